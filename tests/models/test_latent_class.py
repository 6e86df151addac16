"""Latent classes, against their likelihood written out in full and against scikit-learn."""

import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import clustergauge as cg
from clustergauge.data.dataset import Dataset
from clustergauge.data.rows import Rows
from clustergauge.models.family import View
from clustergauge.models.latent_class import LatentClass

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.ClusterGaugeWarning")

CLASSES = np.repeat([0, 1, 2], 200)


def answers(n_columns, loyalty, seed=0):
    """Each row gives its class's answer, or else one of four at random."""
    rng = np.random.default_rng(seed)
    shape = len(CLASSES), n_columns
    return np.where(rng.random(shape) < loyalty, CLASSES[:, None], rng.integers(0, 4, shape))


def with_indicators(categories, step=0.7):
    rows = step * np.eye(4)[categories].reshape(len(categories), -1)
    data = Dataset(len(rows), points=Rows(rows))
    return View(replace(data, category_of=np.repeat(np.arange(categories.shape[1]), 4)))


def textbook_bic(categories, start):
    """Lazarsfeld's model by plain EM, with a table of probabilities for each column."""
    (n, d), k = categories.shape, start.max() + 1
    shares = np.eye(k)[start] + 1e-3
    for _ in range(200):
        joint = np.tile(shares.sum(axis=0) / shares.sum(), (n, 1))
        for column in categories.T:
            table = np.eye(4)[column].T @ shares / shares.sum(axis=0)
            joint *= table[column]
        shares = joint / joint.sum(axis=1, keepdims=True)
    return -2 * np.log(joint.sum(axis=1)).sum() + (k - 1 + k * d * 3) * math.log(n)


@pytest.mark.parametrize("quick", [False, True])
def test_the_bic_of_categories_is_the_textbooks(quick):
    categories = answers(8, 0.6)
    found = LatentClass(quick=quick).sweep(with_indicators(categories), range(1, 7))
    assert found[1].bic == pytest.approx(textbook_bic(categories, 0 * CLASSES), abs=0.1)
    assert found[3].bic == pytest.approx(textbook_bic(categories, CLASSES), abs=1)
    assert min(found, key=lambda k: found[k].bic) == 3
    assert adjusted_rand_score(CLASSES, found[3].partition.codes) > 0.9


def test_a_column_of_few_values_counts_as_its_indicators_do():
    categories = answers(8, 0.6)
    as_codes = LatentClass().sweep(View.of(categories * 1.0), [3])[3]
    as_indicators = LatentClass().sweep(with_indicators(categories), [3])[3]
    assert as_codes.bic == pytest.approx(as_indicators.bic, abs=0.1)


def test_numbers_are_a_diagonal_mixture():
    rows, _ = make_blobs(
        1500, 4, centers=3 * np.eye(4)[:3], cluster_std=[0.7, 1, 1.3], random_state=0
    )
    rows *= [1, 10, 1000, 0.1]
    ours = LatentClass().sweep(View.of(rows), [3])[3]
    start = [rows[ours.partition.codes == code].mean(axis=0) for code in range(3)]
    peer = GaussianMixture(3, covariance_type="diag", means_init=start, tol=1e-7, random_state=0)
    assert adjusted_rand_score(peer.fit_predict(rows), ours.partition.codes) > 0.98
    assert ours.bic == pytest.approx(peer.bic(rows), abs=1)


def test_a_new_category_favours_no_class():
    categories = answers(8, 0.8)
    view = with_indicators(categories)
    found = LatentClass().sweep(view, [3])[3]
    rows = view.rows.copy()
    rows[:, :12] = 0
    assert adjusted_rand_score(CLASSES, found.model.predict(rows)) > 0.9


def test_mixed_columns_give_stable_classes():
    rng = np.random.default_rng(1)
    flags = rng.random((600, 4)) < np.where(CLASSES == 0, 0.95, 0.05)[:, None]
    amounts = rng.normal(5 * (CLASSES == 1)[:, None], 1, (600, 2))
    X = np.column_stack([flags, amounts, np.ones(600)])
    found = cg.choose_k(X, algorithm="latent_class", k=range(2, 7), stability=True, n_resamples=2)
    assert found.k == 3
    assert adjusted_rand_score(CLASSES, found.labels) > 0.95
    assert min(found.clusters["stability"]) > 0.95


@pytest.mark.parametrize("n_values", [2, 5])
def test_independent_answers_are_one_class(n_values):
    X = np.random.default_rng(2).integers(0, n_values, (500, 6))
    found = LatentClass().sweep(View.of(X * 1.0), range(1, 6))
    assert min(found, key=lambda k: found[k].bic) == 1


def test_too_many_columns_are_refused():
    with pytest.raises(cg.InputError, match="up to 2,000 columns"):
        LatentClass().sweep(View.of(np.eye(3, 2001)), [2])
