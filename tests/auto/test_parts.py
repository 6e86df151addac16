"""The lean clusterers and the test for a valley, against SciPy, scikit-learn and hand counts."""

import math

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from clustergauge.models import centres, mixtures
from clustergauge.models.hierarchies import density_levels, graph_levels
from clustergauge.models.neighbours import Neighbours
from clustergauge.rules.valley import empty_stretch_evidence, valley_evidence

X, TRUTH = make_blobs(600, centers=[(0, 0, 0), (4, 0, 1), (0, 5, 0)], random_state=0)


@pytest.mark.parametrize("shape", [(2, 1), (25, 2), (300, 12)])
def test_neighbours_and_tree(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    graph, distances = Neighbours.of(rows), cdist(rows, rows)
    assert graph.distances == pytest.approx(np.sort(distances)[:, 1:31])
    assert graph.indices.tolist() == distances.argsort()[:, 1:31].tolist()
    assert distances[*graph.tree.T].sum() == pytest.approx(minimum_spanning_tree(distances).sum())


def test_hierarchies_are_nested_and_agree_with_hdbscan():
    rows, _ = make_moons(400, noise=0.06, random_state=0)
    peer = HDBSCAN(min_cluster_size=50, min_samples=6, copy=True).fit_predict(rows)
    graph = Neighbours.of(rows)
    for levels in (density_levels(graph, [2, 3, 4], 5), graph_levels(graph, [2, 3, 4])):
        assert adjusted_rand_score(peer[peer >= 0], levels[2][peer >= 0]) == 1
        assert len(set(zip(*levels.values(), strict=True))) == 4


def test_lloyd_matches_scikit_learn():
    start = centres.spread_out(X, 5, np.random.default_rng(0))
    peer = KMeans(5, init=start, n_init=1, tol=0).fit(X)
    within, means = centres.lloyd(X, start, 300)
    assert within == pytest.approx(peer.inertia_)
    assert means == pytest.approx(peer.cluster_centers_)


def test_mixture_matches_scikit_learn(monkeypatch):
    monkeypatch.setattr(mixtures, "_MIXTURE_TOLERANCE", 1e-6)
    terms, peer = mixtures.quadratic_terms(X), GaussianMixture(3, tol=1e-6, random_state=0).fit(X)
    mixture = mixtures.fit_mixture(X, terms, TRUTH)
    assert mixture.bic == pytest.approx(peer.bic(X), abs=1)
    assert adjusted_rand_score(peer.predict(X), mixture.predict(terms)) > 0.99


def test_clusters_of_one_shape_match_a_tied_mixture():
    slanted = X @ [[3, 2, 0], [0, 1, 0], [1, 0, 1]]
    means = centres.means_of(slanted, TRUTH)
    peer = GaussianMixture(3, covariance_type="tied", means_init=means, tol=1e-6, random_state=0)
    expected = peer.fit(slanted).bic(slanted)
    assert mixtures.alike_mixture_bic(slanted, TRUTH) == pytest.approx(expected, abs=2)


def test_valleys():
    even = np.linspace(0, 1, 40)
    assert valley_evidence(even, even + 5, 0.1) == pytest.approx(40 * math.log(2))
    assert valley_evidence(even, even + 1.025, 0.1) < 0.3
    slope = np.linspace(0, 1, 400) ** 3
    assert valley_evidence(slope[:300], slope[300:], 0.1) == 0
    assert valley_evidence(even + 5, even, 0.1) == 0
    assert empty_stretch_evidence(even[::13], 2 * even + 5) == pytest.approx(2 * math.log(5))
    assert empty_stretch_evidence(even, even + 0.5) == 0
