"""Leiden's communities, against the definition of modularity."""

import itertools

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from clustergauge.models.family import View
from clustergauge.models.leiden import Leiden, Links, communities, shared_neighbours
from clustergauge.tallies.spanning import matrix_tree

ROWS = make_blobs(300, 3, centers=6, cluster_std=2.5, random_state=0)[0]


def _modularity(weights, codes, resolution):
    volumes = weights.sum(axis=1)
    surplus = weights - resolution * np.outer(volumes, volumes) / volumes.sum()
    return surplus[codes[:, None] == codes].sum() / volumes.sum()


def test_links_weigh_the_jaccard_index_of_neighbourhoods():
    starts, ends, weights = shared_neighbours(View.of(ROWS).graph)
    near = [set(own[:18]) for own in cdist(ROWS, ROWS).argsort()]  # itself, and the root of 300
    sources = np.repeat(np.arange(300), np.diff(starts))
    pairs = zip(sources, ends, strict=True)
    expected = [max(len(near[a] & near[b]) / len(near[a] | near[b]), 1e-3) for a, b in pairs]
    assert weights == pytest.approx(expected)


def test_it_comes_close_to_the_best_partition_of_a_small_graph():
    rng, planted = np.random.default_rng(0), np.repeat([0, 1, 2], 3)
    weights = np.triu(rng.random((9, 9)) * np.where(planted[:, None] == planted, 1, 0.25), 1)
    graph = csr_array(weights + weights.T)
    links = Links(graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data)
    every = (np.array([0, *codes]) for codes in itertools.product(range(3), repeat=8))
    best = max(_modularity(weights + weights.T, codes, 1) for codes in every)
    assert _modularity(graph.toarray(), communities(0, links, 1.0), 1) == pytest.approx(best, 0.02)


@pytest.mark.parametrize("resolution", [0.1, 1.0, 5.0])
def test_communities_are_connected_and_no_two_gain_by_joining(resolution):
    links = shared_neighbours(View.of(ROWS).graph)
    weights = csr_array((links.weights, links.ends, links.starts)).toarray()
    codes = communities(0, links, resolution)
    assert connected_components(weights * (codes[:, None] == codes))[0] == codes.max() + 1
    reached = _modularity(weights, codes, resolution)
    for one, other in itertools.combinations(range(codes.max() + 1), 2):
        assert _modularity(weights, np.where(codes == one, other, codes), resolution) <= reached


def test_a_sweep_seeks_the_values_of_k_that_its_ladder_skips():
    view, ks = View.of(ROWS), range(1, 16)
    quick, full = Leiden(quick=True).sweep(view, ks), Leiden().sweep(view, ks)
    assert set(quick) < set(full)
    assert all(found.k == k for k, found in full.items())


def test_the_tree_of_a_matrix_is_as_short_as_scipys():
    distances = cdist(ROWS, ROWS)
    expected = minimum_spanning_tree(distances).sum()
    assert matrix_tree(distances).weights.sum() == pytest.approx(expected)
