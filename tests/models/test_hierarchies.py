"""Ward's linkage and the hierarchies on the graph of neighbours, against SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg
from clustergauge.models import ward
from clustergauge.models.family import View
from clustergauge.models.neighbour_graph import NeighbourGraph
from clustergauge.models.registry import families


@pytest.mark.parametrize("shape", [(2, 1), (40, 1), (300, 2), (120, 30)])
def test_ward_matches_scipy(shape, monkeypatch):
    monkeypatch.setattr(ward, "_WORK_PER_CALL", 5000)
    rows = np.random.default_rng(0).normal(size=shape)
    tree = linkage(rows, "ward")
    for k, codes in ward.ward_cuts(rows + 1e6, range(1, min(len(rows), 25))).items():
        assert adjusted_rand_score(codes, fcluster(tree, k, "maxclust")) == 1


def test_ward_gives_exactly_k_clusters_among_ties():
    grid = np.array([(x, y) for x in range(9) for y in range(9)] * 2) / 10
    assert all(len(set(codes)) == k for k, codes in ward.ward_cuts(grid, range(1, 100)).items())


def test_ward_states_its_limit():
    with pytest.raises(cg.InputError, match="up to 100,000 rows"):
        cg.choose_k(np.arange(100_001.0)[:, None], algorithm="ward", k=[2])


@pytest.mark.parametrize("shape", [(2, 1), (25, 2), (300, 12)])
def test_neighbours_and_tree(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    graph, distances = NeighbourGraph.of(rows), cdist(rows, rows)
    assert graph.distances == pytest.approx(np.sort(distances)[:, 1:31])
    assert graph.indices.tolist() == distances.argsort()[:, 1:31].tolist()
    assert distances[*graph.tree.T].sum() == pytest.approx(minimum_spanning_tree(distances).sum())


@pytest.mark.parametrize("name", ["hdbscan", "graph"])
def test_hierarchies_are_nested_and_agree_with_hdbscan(name):
    rows, _ = make_moons(400, noise=0.06, random_state=0)
    peer = HDBSCAN(min_cluster_size=50, min_samples=6, copy=True).fit_predict(rows)
    found = families()[name].sweep(View.of(rows), [2, 3, 4])
    levels = [one.partition.codes for one in found.values()]
    assert adjusted_rand_score(peer[peer >= 0], levels[0][peer >= 0]) == 1
    assert len(set(zip(*levels, strict=True))) == 4


def test_gap_has_no_answer_where_its_references_have_too_few_peaks():
    rows, _ = make_blobs(60, n_features=3, centers=3, random_state=1)
    choice = cg.choose_k(rows, algorithm="hdbscan", k="3-5", gap=True, n_references=2)
    assert (choice.k, choice.rules["gap"].k) == (3, None)


def test_a_larger_k_is_advised_only_while_there_may_be_more_peaks():
    rows, _ = make_blobs(90, centers=[(0, 0), (9, 1), (4, 9)], cluster_std=0.6, random_state=0)
    graph, options = np.exp(-cdist(rows, rows) / 3), {"algorithm": "hdbscan", "similarity": "graph"}
    choice = cg.choose_k(graph, **options)
    assert (choice.k, [note for note in choice.notes if "larger k" in note]) == (3, [])
    with pytest.warns(cg.ClusterGaugeWarning, match="try larger k"):
        cg.choose_k(graph, k=3, **options)
