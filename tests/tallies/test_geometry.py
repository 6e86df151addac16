"""The neighbour search, spanning trees and PCA, against SciPy and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn import decomposition

import clustergauge as cg
from clustergauge.data.metrics import Metric
from clustergauge.data.rows import Rows
from clustergauge.tallies.neighbours import NeighbourSearch
from clustergauge.tallies.pca import PCA, classical_scaling, principal_scores
from clustergauge.tallies.spanning import components, euclidean_tree, graph_forest

SEEDS = st.integers(0, 2**32 - 1)


def clumps(seed, n, d):
    rng = np.random.default_rng(seed)
    return rng.normal(0, 20, (6, d))[rng.integers(6, size=n)] + rng.normal(size=(n, d))


def on_a_grid(seed, n):
    """Full of ties and copies."""
    return np.random.default_rng(seed).integers(6, size=(n, 2)).astype(float)


@given(SEEDS, st.integers(6, 500), st.integers(1, 5))
def test_neighbours_come_nearest_first_and_then_in_order(seed, n, k):
    X = on_a_grid(seed, n)
    squares = cdist(X, X, "sqeuclidean")
    np.fill_diagonal(squares, np.inf)
    found = NeighbourSearch.of_coordinates(X).among_themselves(k)
    assert found.indices.tolist() == squares.argsort(kind="stable")[:, :k].tolist()
    assert found.distances.tolist() == np.sort(squares)[:, :k].tolist()


def test_copies_can_be_passed_over():
    known = np.array([[0.0], [0.0], [3.0], [1.0]])
    found = NeighbourSearch.of_coordinates(known).query(known[:1], 3, skip_copies=True)
    assert found.distances.tolist() == [[1, 9, np.inf]]
    assert found.indices[0, :2].tolist() == [3, 2]


@pytest.mark.parametrize("d", [2, 20, 120])
@pytest.mark.parametrize("indexed", [False, True])
def test_new_rows(d, indexed):
    known, new = np.split(clumps(0, 400, d), [300])
    found = NeighbourSearch.of_coordinates(known, indexed=indexed).query(new, 2)
    squares = cdist(new, known, "sqeuclidean")
    assert found.indices.tolist() == squares.argsort()[:, :2].tolist()
    np.testing.assert_allclose(found.distances, np.sort(squares)[:, :2], rtol=1e-10)


def test_a_new_row_is_not_taken_for_the_known_row_in_its_place():
    known, new = np.split(clumps(0, 80, 3), 2)
    search = NeighbourSearch.of(Rows(known, Metric("chebyshev", "chebyshev")))
    assert search.nearest(new).tolist() == cdist(new, known, "chebyshev").argmin(axis=1).tolist()


@given(SEEDS, st.integers(7, 400), st.sampled_from([0, 1, 6]), st.booleans())
def test_the_tree_spans_and_is_minimal(seed, n, k, with_ties):
    X = on_a_grid(seed, n) if with_ties else clumps(seed, n, 3)
    neighbours = NeighbourSearch.of_coordinates(X).among_themselves(k) if k else None
    edges, weights = euclidean_tree(X, neighbours)
    squares = cdist(X, X, "sqeuclidean")
    expected = minimum_spanning_tree(squares + 1).data - 1  # SciPy reads 0 as no edge
    assert not components(edges.T, n).any()
    np.testing.assert_allclose(weights, squares[tuple(edges.T)])
    np.testing.assert_allclose(np.sort(weights), np.sort(expected), atol=1e-11)


def test_the_longest_edge_is_sought_within_clusters_only():
    X, labels = clumps(0, 1500, 2), np.arange(1500) % 3
    trees = (minimum_spanning_tree(cdist(*[X[labels == code]] * 2)) for code in range(3))
    assert cg.widest_gap(X, labels) == pytest.approx(max(tree.max() for tree in trees))


@given(SEEDS, st.integers(2, 60), st.floats(0, 0.3))
def test_a_graph_has_a_tree_for_each_part(seed, n, density):
    rng = np.random.default_rng(seed)
    table = np.triu(rng.random((n, n)) * (rng.random((n, n)) < density), 1)
    edges = np.argwhere(table)
    forest = graph_forest(edges, table[table > 0], n)
    graph = sparse.csr_matrix(table)
    assert forest.weights.tolist() == sorted(minimum_spanning_tree(graph).data)
    parts = connected_components(graph, directed=False)[1].tolist()
    assert components(edges.T, n).tolist() == components(forest.edges.T, n).tolist() == parts


@pytest.mark.parametrize("solver", ["covariance", "svd", "randomized"])
def test_pca_places_new_rows_as_scikit_learn_does(solver):
    fitted, new = np.split(clumps(0, 200, 8), 2)
    ours, theirs = PCA.fit(fitted, 3, solver=solver), decomposition.PCA(3).fit(fitted)
    scores = ours.transform(new)
    np.testing.assert_allclose(np.abs(scores), np.abs(theirs.transform(new)), atol=1e-8)
    np.testing.assert_allclose(ours.singular_values, theirs.singular_values_)
    expected = theirs.inverse_transform(theirs.transform(new))
    np.testing.assert_allclose(ours.inverse_transform(scores), expected, atol=1e-8)


def test_flat_axes_can_be_left_out():
    X = clumps(0, 50, 2)
    assert PCA.fit(np.c_[X, X.sum(axis=1)]).without_flat_axes().axes.shape == (3, 2)
    assert PCA.fit(np.ones((50, 3))).without_flat_axes().axes.shape == (3, 1)


@pytest.mark.parametrize("d", [5, 90])
def test_rows_and_their_distances_give_one_picture(d):
    X = clumps(0, 40, d)
    reference = decomposition.PCA(2).fit(X)
    for scores, shares in (
        principal_scores(X, 2),
        principal_scores(sparse.csr_array(X), 2),
        classical_scaling(-cdist(X, X, "sqeuclidean") / 2, 2),
    ):
        np.testing.assert_allclose(np.abs(scores), np.abs(reference.transform(X)), atol=1e-7)
        np.testing.assert_allclose(shares, reference.explained_variance_ratio_)
