"""Estimates against exact values."""

import numpy as np
import pytest
from scipy import sparse

import clustergauge as cg
from clustergauge.data import rows as points
from clustergauge.data.partition import Partition
from clustergauge.inference import control_variates, estimates, policy, sampled_distances, sampling
from clustergauge.measures.catalog import find_measure
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.internal import InternalTallies

ON_SUMS = ["silhouette", "silhouette_macro", "beta_cv", "normalized_cut_distance"]
ON_SUMS += ["modularity_distance"]
ON_AFFINITIES = ["normalized_cut_affinity", "modularity_affinity"]


def skewed(seed=0, d=3, sizes=(4000, 1500, 400, 90, 10)):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    spreads = rng.uniform(0.5, 2, (len(sizes), d))
    X = rng.uniform(-5, 5, (len(sizes), d))[labels] + spreads[labels] * rng.normal(
        size=(len(labels), d)
    )
    return X, labels


def assert_near(estimated, exact, tolerance):
    """Twice a 95% margin is missed about once in ten thousand times."""
    for name, score in estimated.measures.items():
        margin = score.high - score.value
        assert 0 < margin <= tolerance, name
        assert abs(score.value - exact[name]) <= 2 * margin, name


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_estimates_lie_near_the_exact_values(metric, form):
    X, labels = skewed()
    options = {"metric": metric, "measures": ON_SUMS + ON_AFFINITIES, "sigma": 6}
    estimated = cg.evaluate(form(X), labels, tolerance=0.02, **options)
    assert_near(estimated, cg.evaluate(X, labels, **options), 0.02)


def test_intervals_cover_about_as_often_as_they_claim(monkeypatch):
    monkeypatch.setattr(estimates, "_FIRST_DRAWS", 256)
    X, labels = skewed(sizes=(1500, 500, 100, 10))
    exact = cg.evaluate(X, labels, measures=ON_SUMS)
    results = [
        cg.evaluate(X, labels, measures=ON_SUMS, tolerance=0.1, random_state=seed, n_jobs=1)
        for seed in range(100)
    ]
    for name in ON_SUMS:
        scores = [result.measures[name] for result in results]
        assert sum(score.low <= exact[name] <= score.high for score in scores) >= 88, name
        spread = np.std([score.value for score in scores])
        assert np.mean([score.high - score.value for score in scores]) < 3.5 * spread, name


@pytest.mark.parametrize("limit", [None, "_MOST_COVARIANCE_VALUES", "_MOST_CLUSTERS"])
def test_sampled_rows_have_exact_silhouettes_and_rare_clusters_are_whole(monkeypatch, limit):
    if limit:
        monkeypatch.setattr(control_variates, limit, 0)
    monkeypatch.setattr(sampled_distances, "_MOST_SUMS_PER_PASS", 900)
    X, labels = skewed(d=12)
    labels[::50] = -1
    exact, estimated = (
        cg.evaluate(X, labels, measures="silhouette", tolerance=t) for t in (None, 0.02)
    )
    sampled = ~np.isnan(estimated.points["silhouette"])
    assert sampled[labels == 4].all()
    assert 500 < sampled.sum() < 3000
    assert estimated.points["silhouette"][sampled] == pytest.approx(
        exact.points["silhouette"][sampled]
    )
    assert estimated.clusters["silhouette"][4] == pytest.approx(exact.clusters["silhouette"][4])
    assert_near(estimated, exact, 0.02)


def test_moments_cut_the_variance(monkeypatch):
    X, labels = skewed(d=12)
    guided = cg.evaluate(X, labels, measures="silhouette", tolerance=0.5).measures["silhouette"]
    monkeypatch.setattr(control_variates, "_MOST_CLUSTERS", 0)
    plain = cg.evaluate(X, labels, measures="silhouette", tolerance=0.5).measures["silhouette"]
    assert guided.high - guided.low < (plain.high - plain.low) / 5


def test_sampling_goes_on_until_the_tolerance_is_met():
    X, labels = skewed(sizes=(20_000, 9_000, 1_000))
    first = cg.evaluate(X, labels, measures="silhouette", tolerance=1).measures["silhouette"]
    tolerance = (first.high - first.value) / 2
    closer = cg.evaluate(X, labels, measures="silhouette", tolerance=tolerance)
    assert_near(closer, {"silhouette": cg.silhouette(X, labels)}, tolerance)


def test_a_tolerance_that_needs_most_rows_gives_the_exact_value():
    X, labels = skewed()
    score = cg.evaluate(X, labels, tolerance=1e-7).measures["silhouette"]
    assert score.low == score.value == score.high == pytest.approx(cg.silhouette(X, labels))


def test_heavy_rows_are_drawn_as_their_copies_would_be():
    X, labels = skewed()
    weights = np.random.default_rng(1).zipf(1.7, len(X)).clip(max=10_000)
    options = {"measures": ON_SUMS + ON_AFFINITIES, "sample_weight": weights, "sigma": 3}
    assert_near(
        cg.evaluate(X, labels, tolerance=0.02, **options), cg.evaluate(X, labels, **options), 0.02
    )


@pytest.mark.parametrize("sizes_at_once", [15, 1 << 20])
def test_the_sample_does_not_depend_on_pieces_or_threads(monkeypatch, sizes_at_once):
    X, labels = skewed()
    whole = cg.evaluate(X, labels, measures=ON_SUMS, tolerance=0.02).to_pandas()
    monkeypatch.setattr(points, "_VALUES_PER_PIECE", 5000)
    monkeypatch.setattr(sampling, "_ROWS_PER_CLUSTER_IN_PIECE", 1)
    monkeypatch.setattr(sampling, "_MOST_SIZES_AT_ONCE", sizes_at_once)
    pieces = cg.evaluate(X, labels, measures=ON_SUMS, tolerance=0.02, n_jobs=3).to_pandas()
    assert pieces["value"].tolist() == pytest.approx(whole["value"].tolist(), rel=1e-11)


def test_much_work_switches_to_estimates_and_says_so(monkeypatch):
    X, labels = skewed(d=12, sizes=(9000, 3000, 10))
    exact = cg.evaluate(X, labels)
    monkeypatch.setattr(policy, "MOST_EXACT_WORK", 1e6)
    result = cg.evaluate(X, labels, measures="all")
    stored = result.to_dict()["measures"]
    assert stored["silhouette"]["high"] - stored["silhouette"]["low"] <= 0.004
    assert stored["modularity_affinity"]["low"] < stored["modularity_affinity"]["high"]
    assert stored["davies_bouldin"] == {"value": pytest.approx(exact["davies_bouldin"])}
    assert stored["dunn"] == {"value": pytest.approx(exact["dunn"])}
    assert "exact=True" in stored["widest_gap"]["reason"]
    assert any(note.startswith("Estimated from") for note in result.notes)
    assert cg.compare(X, {"a": labels, "b": labels % 2})["b"].measures["silhouette"].low is not None

    assert cg.evaluate(X, labels, exact=True).to_dict()["measures"] == exact.to_dict()["measures"]
    assert cg.silhouette(X, labels) == pytest.approx(exact["silhouette"], rel=1e-12)
    assert cg.dunn(X, labels) == exact["dunn"]
    assert 1e-9 < abs(cg.silhouette(X, labels, tolerance=0.002) - exact["silhouette"]) < 0.004
    cosine = cg.evaluate(X, labels, metric="cosine").measures["silhouette"]
    assert (cosine.low, cosine.value) == (None, cg.silhouette(X, labels, metric="cosine"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": 0}, "positive"),
        ({"tolerance": 0.1, "exact": True}, "one of them"),
        ({"random_state": -1}, "whole number"),
        ({"device": "gpu"}, "cpu, cuda"),
        ({"device": "cuda", "metric": "chebyshev"}, "dense data under"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate([0, 1, 5, 7], [0, 0, 1, 1], **options)


def test_estimates_rest_on_the_same_sigma_as_exact_values():
    X, labels = skewed()
    exact, estimated = (
        cg.evaluate(X, labels, measures=ON_AFFINITIES, tolerance=t) for t in (None, 0.02)
    )
    assert estimated.settings["sigma"] == exact.settings["sigma"]
    assert_near(estimated, exact, 0.02)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_weights_that_are_shares(metric):
    X, labels = skewed()
    options = {"measures": ON_SUMS, "metric": metric}
    shares = np.full(len(X), 1 / len(X))
    estimated = cg.evaluate(X, labels, tolerance=0.02, sample_weight=shares, **options)
    assert_near(estimated, cg.evaluate(X, labels, **options), 0.02)


def with_far_rows(values):
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=6000)
    X = rng.uniform(-6, 6, (4, 8))[labels] + rng.normal(size=(6000, 8))
    X[: len(values), 0] = values
    return X, labels


def test_intervals_cover_where_a_few_rows_lie_far_off(monkeypatch):
    monkeypatch.setattr(estimates, "_FIRST_DRAWS", 256)
    X, labels = with_far_rows([9999] * 6)
    options = {"measures": ["silhouette", "beta_cv"], "n_jobs": 1}
    exact = cg.evaluate(X, labels, **options)
    results = [cg.evaluate(X, labels, tolerance=0.1, random_state=s, **options) for s in range(40)]
    for name in options["measures"]:
        scores = [result.measures[name] for result in results]
        assert all(score.low < score.high for score in scores)
        assert sum(score.low <= exact[name] <= score.high for score in scores) >= 35, name


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("weighted", [False, True])
def test_far_rows_are_measured_in_full_even_behind_farther_ones(form, weighted):
    X, labels = with_far_rows([999_999] + [9999] * 6 + [99] * 12)
    labels[100::50] = -1
    weights = np.random.default_rng(0).integers(1, 4, len(X)) if weighted else None
    options = {"measures": ON_SUMS, "sample_weight": weights}
    estimated = cg.evaluate(form(X), labels, tolerance=0.02, **options)
    exact = cg.evaluate(X, labels, **options)
    assert_near(estimated, exact, 0.02)
    assert estimated.points["silhouette"][:19] == pytest.approx(exact.points["silhouette"][:19])
    assert any("19 rows lie far" in note and "in full" in note for note in estimated.notes)


def test_too_many_far_rows_are_sampled_apart(monkeypatch):
    monkeypatch.setattr(estimates, "_FIRST_DRAWS", 64)
    X, labels = with_far_rows(np.linspace(900, 1100, 200))
    options = {"measures": ["silhouette", "beta_cv", "davies_bouldin"]}
    estimated = cg.evaluate(X, labels, tolerance=0.1, **options)
    exact = cg.evaluate(X, labels, **options)
    assert estimated.measures.pop("davies_bouldin").value == pytest.approx(exact["davies_bouldin"])
    assert_near(estimated, exact, 0.1)
    assert any("sampled apart" in note for note in estimated.notes)


def test_estimating_leaves_the_exact_tallies_exact():
    X, labels = skewed()
    partition = Partition.from_codes(labels, np.unique(labels))
    tallies = InternalTallies(points.Rows(X), partition, Runner())
    measures = [find_measure(name) for name in ("silhouette", "beta_cv", "modularity_affinity")]
    found = estimates.estimate(tallies, measures, 0.05, random_state=0)
    exact = cg.evaluate(X, labels, measures=[measure.name for measure in measures])
    for measure in measures:
        estimated = found.scores[measure.name].value
        assert measure.formula(found.tallies) == estimated
        assert measure.formula(tallies) == pytest.approx(exact[measure.name], rel=1e-12)
        assert estimated != pytest.approx(exact[measure.name], rel=1e-9)
