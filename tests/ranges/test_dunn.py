"""Dunn from bounds, against all distances from SciPy."""

import math

import dask.array as da
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

import clustergauge as cg
from clustergauge.data import chunks, rows
from clustergauge.inference import policy
from clustergauge.tallies import internal
from clustergauge.tallies.extremes import search

N = 1500
METRICS = [
    *(("euclidean", {}), ("cosine", {}), ("sqeuclidean", {}), ("cityblock", {})),
    *(("chebyshev", {}), ("minkowski", {"p": 3})),
]


def textbook(X, labels, metric="euclidean", **params):
    X, labels = X[labels >= 0].astype(np.float64), labels[labels >= 0]
    if metric == "cosine":  # SciPy's own loses the digits of small distances
        X, metric = X / np.linalg.norm(X, axis=1, keepdims=True), "sqeuclidean"
    distances, apart = pdist(X, metric, **params), pdist(labels[:, None], "cityblock") > 0
    return distances[apart].min() / distances[~apart].max()


def data(kind, seed=0):
    rng = np.random.default_rng(seed)
    k, d = 300 if kind == "many" else 4, 120 if kind == "wide" else 3
    labels, centres = rng.integers(k, size=N), rng.uniform(-10, 10, (k, d))
    X = centres[labels] + rng.normal(size=(N, d)) * (4 if kind in ("mixed", "cells") else 0.3)
    if kind == "cells":
        labels = np.linalg.norm(X[:, None] - centres, axis=2).argmin(axis=1)
    elif kind == "wide":
        X = (X + 3 * rng.normal(size=(N, 6)) @ rng.normal(size=(6, d))).astype(np.float32)
    elif kind == "strays":
        labels[700:703] = (labels[700:703] + 1) % k
        X[900] += 500
    elif kind == "noise":
        labels[rng.random(N) < 0.3] = -1
    elif kind == "far apart":
        X += 1e7 * (labels[:, None] % 2)
    elif kind == "a lone row":
        labels, X[5] = (np.arange(N) == 5).astype(int), 300
    elif kind == "rings":
        X *= (
            (1 + labels[:, None])
            / np.linalg.norm(X, axis=1, keepdims=True)
            * rng.choice([-1, 1], (N, 1))
        )
    return X, labels


KINDS = [
    "apart",
    "mixed",
    "cells",
    "many",
    "wide",
    "strays",
    "noise",
    "far apart",
    "a lone row",
    "rings",
]


@pytest.fixture
def large(monkeypatch):
    """Small data is treated as large, and a pass over all of its pairs is an error."""
    monkeypatch.setattr(policy, "MOST_EXACT_WORK", 0)
    monkeypatch.setattr(policy, "LEAST_BUDGET", 0)
    monkeypatch.setattr(internal, "pass_over_pairs", None)


@pytest.fixture
def streamed(large, monkeypatch):
    monkeypatch.setattr(search, "MOST_WHOLE_ROWS", 0)
    monkeypatch.setattr(search, "MOST_KEPT_ROWS", 60)
    monkeypatch.setattr(rows, "_VALUES_PER_PIECE", 1)


def dunn(X, labels, **options):
    return cg.evaluate(X, labels, measures="dunn", **options).measures["dunn"]


def holds(score, exact):
    low, high = score.interval or (score.value, score.value)
    return low * (1 - 1e-9) <= exact <= high * (1 + 1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_bounds_give_the_exact_value(kind, large):
    X, labels = data(kind)
    for metric, params in METRICS[: None if kind in ("cells", "strays") else 2]:
        score = dunn(X, labels, metric=metric, metric_params=params or None)
        assert score.to_dict() == {
            "value": pytest.approx(textbook(X, labels, metric, **params), rel=1e-9)
        }


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("work", [1e5, 4e6])
def test_a_range_holds_the_exact_value(kind, work, streamed, monkeypatch):
    monkeypatch.setattr(policy, "WORK_FOR_BOUNDS", work)
    X, labels = data(kind, seed=1)
    for metric, params in METRICS[: None if kind in ("cells", "strays") else 2]:
        score = dunn(X, labels, metric=metric, metric_params=params or None)
        assert holds(score, textbook(X, labels, metric, **params)), metric


@pytest.mark.parametrize("kind", ["mixed", "cells", "apart"])
def test_a_range_holds_where_memory_allows_only_some_rows(kind, large, monkeypatch):
    monkeypatch.setattr("clustergauge.tallies.extremes.closest._MOST_SCORES", 60)
    X, labels = data(kind)
    assert holds(dunn(X, labels), textbook(X, labels))


def test_too_little_work_for_all_rows_gives_a_range(large, monkeypatch):
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(4000, 12)), rng.integers(3, size=4000)
    monkeypatch.setattr(policy, "WORK_FOR_BOUNDS", 1e6)
    assert holds(score := dunn(X, labels), textbook(X, labels))
    assert score.certain


@pytest.mark.parametrize("kind", ["apart", "strays", "noise"])
def test_a_few_rows_settle_it_where_clusters_lie_apart(kind, streamed, monkeypatch):
    monkeypatch.setattr(search, "MOST_KEPT_ROWS", 400)
    monkeypatch.setattr("clustergauge.tallies.extremes.outposts._TRIAL_ROWS", 100)
    monkeypatch.setattr(policy, "WORK_FOR_BOUNDS", 2e6)
    X, labels = data(kind)
    assert dunn(X, labels).to_dict() == {"value": pytest.approx(textbook(X, labels), rel=1e-9)}


def test_chunks_and_threads_give_the_same_range(streamed, monkeypatch):
    monkeypatch.setattr(chunks, "MOST_LOADED_VALUES", 0)
    X, labels = data("mixed")
    expected = dunn(X, labels, n_jobs=1)
    assert expected.certain
    found = dunn(da.from_array(X, (170, 3)), labels, n_jobs=3)
    assert found.to_dict() == pytest.approx(expected.to_dict(), rel=1e-10)


@pytest.mark.parametrize(("metric", "form"), [("canberra", np.array), ("cosine", sparse.csr_array)])
def test_any_other_distance_is_bounded_from_above(metric, form, large, monkeypatch):
    monkeypatch.setattr(policy, "_WORK_FOR_A_ONE_SIDED_BOUND", 1e5)
    X, labels = data("noise")
    score = dunn(form(X), labels, metric=metric)
    assert 0 == score.low < textbook(X, labels, metric) <= score.high < math.inf


def test_copies_across_clusters_and_clusters_without_width(streamed):
    labels = np.arange(N) % 3
    assert dunn(np.arange(N) % 7, labels).to_dict() == {"value": 0}
    assert dunn(labels * 1.0, labels).to_dict() == {"value": math.inf}
    assert "coincide" in dunn(labels // 2 * 1.0, labels).reason


def test_the_cosine_panel_visits_no_more_pairs_than_it_needs(monkeypatch):
    X, labels = data("wide")
    expected = cg.evaluate(X, labels, metric="cosine")
    monkeypatch.setattr(internal, "LEAST_BUDGET", 0)
    monkeypatch.setattr(internal, "pass_over_pairs", None)
    found = cg.evaluate(X, labels, metric="cosine", exact=True)
    assert found["dunn"] == pytest.approx(textbook(X, labels, "cosine"), rel=1e-9)
    assert found["silhouette"] == pytest.approx(expected["silhouette"], abs=1e-6)


def test_exact_visits_all_pairs_where_bounds_do_not_settle_it(monkeypatch):
    monkeypatch.setattr(internal, "LEAST_BUDGET", 0)
    X, labels = np.random.default_rng(0).normal(size=(600, 2)), np.arange(600) % 2
    assert cg.dunn(X, labels) == pytest.approx(textbook(X, labels), rel=1e-9)


def test_a_range_is_not_called_a_confidence_interval(streamed):
    result = cg.evaluate(*data("mixed"), measures="dunn")
    assert result.to_dict()["measures"]["dunn"]["certain"] is True
    assert result.to_polars()["certain"].to_list() == [True]
    for view in (str(result), result.to_html()):
        assert "certain range" in view
        assert "95%" not in view
