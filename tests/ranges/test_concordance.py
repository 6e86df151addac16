"""Estimates of the C-index, Gamma and point-biserial, against their exact values."""

import dask.array as da
import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

import clustergauge as cg
from benchmarks.suites.ranges import CONCORDANCE, textbook_concordance
from clustergauge.data import chunks
from clustergauge.inference import pair_estimates, policy

N = 1200
pytestmark = pytest.mark.filterwarnings("ignore:Column 0 holds")


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(policy, "_MOST_ROWS_FOR_ALL_PAIRS", 0)
    monkeypatch.setattr(pair_estimates, "_FIRST_DRAWS", 4096)


def data(kind="plain"):
    rng = np.random.default_rng(0)
    labels = rng.integers(400 if kind == "many" else 4, size=N)
    X = rng.uniform(-4, 4, (400, 4))[labels] + rng.normal(size=(N, 4)) * 2
    if kind == "rare":
        labels[:3], X[:3] = 9, X[:3] + 300
    elif kind == "far":
        X[7, 0] = 9999
    return (np.rint(X / 4) if kind == "ties" else X), labels


def scores(X, labels, tolerance=0.03, **options):
    return cg.evaluate(X, labels, measures=CONCORDANCE, tolerance=tolerance, **options).measures


def assert_near(found, exact, tolerance=0.03):
    for name, score in found.items():
        assert 0 < score.high - score.low <= 2 * tolerance + 1e-12
        assert abs(score.value - exact[name]) <= score.high - score.low, name


@pytest.mark.parametrize("kind", ["many", "rare", "far", "ties"])
def test_estimates_lie_near_the_exact_values(kind, small):
    X, labels = data(kind)
    assert_near(scores(X, labels, 0.02), textbook_concordance(X, labels, "euclidean"), 0.02)


def test_intervals_cover_without_being_idly_wide(small):
    X, labels = data()
    exact = textbook_concordance(X, labels, "euclidean")
    trials = [scores(X, labels, 0.2, random_state=seed) for seed in range(25)]
    for name in CONCORDANCE:
        assert sum(one[name].interval.covers(exact[name]) for one in trials) >= 22
        spread = np.std([one[name].value for one in trials])
        assert np.mean([one[name].high - one[name].value for one in trials]) < 4 * spread


def test_weights_count_as_copies_and_noise_not_at_all(small):
    X, labels = (part[:40] for part in data())
    weights, labels[:4] = np.random.default_rng(1).integers(1, 40, 40), -1
    copies = np.repeat(np.arange(4, 40), weights[4:])
    exact = textbook_concordance(X[copies], labels[copies], "euclidean")
    assert_near(scores(X, labels, sample_weight=weights), exact)


def test_every_form_of_the_data_gives_the_same_estimates(small, monkeypatch):
    X, labels = data("far")
    expected = scores(X, labels, 0.2, n_jobs=1)
    monkeypatch.setattr(chunks, "MOST_LOADED_VALUES", 0)
    for form in (da.from_array(X, (170, 4)), sparse.csr_array(X)):
        for name, score in scores(form, labels, 0.2, n_jobs=3).items():
            assert score.value == pytest.approx(expected[name].value, abs=1e-6)


def test_given_distances(small):
    X, labels = data()
    found = scores(pdist(X, "canberra"), labels, metric="precomputed")
    assert_near(found, textbook_concordance(X, labels, "canberra"))


def test_equal_distances_leave_them_undefined(small, monkeypatch):
    monkeypatch.setattr(pair_estimates, "_MOST_DRAWS", 4096)
    for score in scores(np.ones((N, 2)), data()[1]).values():
        assert "all distances are equal" in score.reason


def test_past_the_limit_the_command_estimates_unasked(cli, tmp_path):
    labels = np.arange(10_002) % 2
    x = labels + 0.3 * (np.arange(10_002) // 2 % 3)
    pl.DataFrame({"x": x, "cluster": labels}).write_csv(path := tmp_path / "rows.csv")
    found = cli("score", path, "--labels", "cluster", "--measures", "c_index", "--json").json
    score, exact = (
        found["measures"]["c_index"],
        cg.c_index(np.repeat(x[:6], 300), np.repeat(labels[:6], 300)),
    )
    assert score["low"] < score["high"] <= score["low"] + 0.004
    assert score["value"] == pytest.approx(exact, abs=0.004)
    assert any("sampled pairs" in note for note in found["notes"])
