"""Gaussian mixtures, against scikit-learn."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import clustergauge as cg
from clustergauge.models import gmm
from clustergauge.models.model import cluster_means

X, TRUTH = make_blobs(600, centers=[(0, 0, 0), (4, 0, 1), (0, 5, 0)], random_state=0)


@pytest.mark.parametrize("covariance", ["full", "diagonal", "spherical"])
def test_mixture_matches_scikit_learn(covariance):
    their_name = covariance.removesuffix("onal")
    peer = GaussianMixture(3, covariance_type=their_name, tol=1e-6, random_state=0).fit(X)
    mixture, bic = gmm.fit_mixture(X, TRUTH, covariance, effort=(60, 1e-6))
    assert bic == pytest.approx(peer.bic(X), abs=1)
    assert adjusted_rand_score(peer.predict(X), mixture.predict(X)) > 0.99


def test_clusters_of_one_shape_match_a_tied_mixture():
    slanted = X @ [[3, 2, 0], [0, 1, 0], [1, 0, 1]]
    means = cluster_means(slanted, TRUTH)
    peer = GaussianMixture(3, covariance_type="tied", means_init=means, tol=1e-6, random_state=0)
    expected = peer.fit(slanted).bic(slanted)
    assert gmm.fit_mixture(slanted, TRUTH, "tied")[1] == pytest.approx(expected, abs=2)


def test_a_mixtures_bic_is_in_the_units_of_the_data():
    rows = make_blobs(300, centers=3, random_state=1)[0] @ [[1000, 500], [0, 800]]
    (ours,) = cg.choose_k(rows, algorithm="gmm", k=[3], n_trials=3, scale="none").candidates
    expected = GaussianMixture(3, random_state=0).fit(rows).bic(rows)
    assert ours.scores["bic"] == pytest.approx(expected, rel=1e-4)


def test_the_bic_covers_the_columns_past_those_with_full_covariances():
    rng = np.random.default_rng(0)
    shapes = [np.r_[30, 3, np.full(8, 5), np.ones(4)], np.r_[3, 30, np.full(8, 5), np.ones(4)]]
    rows = np.vstack([rng.normal(size=(2000, 14)) * shape for shape in shapes])
    (ours,) = cg.choose_k(rows, algorithm="gmm", k=[2], n_trials=1, scale="none").candidates
    peer = GaussianMixture(2, n_init=3, random_state=0).fit(rows)
    assert ours.scores["bic"] == pytest.approx(peer.bic(rows), rel=0.005)


@pytest.mark.parametrize(("name", "covariance"), [("tied_gmm", "tied"), ("diagonal_gmm", "diag")])
def test_named_mixtures_match_scikit_learn(name, covariance):
    rows = X * [30, 100, 50] + 1e4
    peer = GaussianMixture(3, covariance_type=covariance, tol=1e-6, random_state=0).fit(rows)
    choice = cg.choose_k(rows, algorithm=name, k=range(2, 6), n_trials=2, scale="none")
    assert (choice.k, choice.algorithm) == (3, name)
    assert choice.rules["bic"].scores[3] == pytest.approx(peer.bic(rows), abs=2)
    assert adjusted_rand_score(peer.predict(rows), choice.labels) > 0.97
