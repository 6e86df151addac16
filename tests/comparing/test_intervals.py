"""The intervals, against leaving out every row in turn and against a known population."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn import metrics

import clustergauge as cg
from benchmarks.suites import intervals as simulation
from clustergauge.inference import jackknife, silhouette_influence

BLOBS = simulation.SHAPES["3 touching blobs, d = 2"]


def drawn(n, draw=BLOBS):
    return draw(n, np.random.default_rng(0))


def ends(difference):
    return difference.estimate, difference.low, difference.high


def half_width(difference):
    return (difference.high - difference.low) / 2


def macro_silhouette(X, labels):
    values = metrics.silhouette_samples(X, labels)
    return np.mean([values[labels == label].mean() for label in set(labels)])


def noise_as_zero(X, labels):
    kept = labels >= 0
    return metrics.silhouette_samples(X[kept], labels[kept]).sum() / len(X)


@pytest.mark.parametrize(
    ("measure", "peer", "draw"),
    [
        ("silhouette", metrics.silhouette_score, BLOBS),
        ("silhouette", noise_as_zero, simulation.with_noise),
        ("silhouette_macro", macro_silhouette, BLOBS),
        ("adjusted_rand", metrics.adjusted_rand_score, BLOBS),
    ],
)
def test_influence_is_what_leaving_a_row_out_does_to_scikit_learns_score(measure, peer, draw):
    X, truth, labelings = drawn(150, draw)
    result = cg.compare(X, labelings, truth=truth, measures=[measure])
    result.difference("base", "different")
    data, labels, held = X, labelings["base"], result._intervals
    if measure == "adjusted_rand":
        cells = held._cells["base"]
        data, found = truth, cells.moves[measure][cells.cell_of_row]
    else:
        found = held._influences["base", measure].values
    without = [peer(np.delete(data, i, axis=0), np.delete(labels, i)) for i in range(150)]
    expected = np.mean(without) - without
    assert np.linalg.norm(found - expected) < 0.08 * np.linalg.norm(expected)


def test_coverage():
    measures = ["silhouette", "adjusted_rand"]
    populations = dict.fromkeys(measures, simulation.compared(BLOBS, 15_000, 0, measures))
    found = simulation.hits(BLOBS, 300, populations, 120)
    for measure in measures:
        assert 0.9 <= np.mean([found[measure, "similar"], found[measure, "different"]]) <= 0.99


def test_coverage_of_the_grouped_jackknife():
    measures = ["calinski_harabasz"]
    populations = dict.fromkeys(measures, simulation.compared(BLOBS, 200_000, 0, measures))
    assert 0.9 <= np.mean(list(simulation.hits(BLOBS, 200, populations, 160).values())) <= 0.99


@pytest.mark.parametrize("measure", ["silhouette", "adjusted_rand", "davies_bouldin", "beta_cv"])
def test_swapping_mirrors_and_renaming_ties(measure):
    X, truth, labelings = drawn(200)
    labelings["renamed"] = 5 - labelings["base"]
    result = cg.compare(X, labelings, truth=truth, measures=[measure])
    estimate, low, high = ends(result.difference("base", "different"))
    assert low < estimate < high
    assert ends(result.difference("different", "base")) == pytest.approx((-estimate, -high, -low))
    tie = result.difference("base", "renamed")
    assert (ends(tie), tie.winner, tie.too_close_to_call) == ((0, 0, 0), None, True)


@pytest.mark.parametrize("measure", ["silhouette", "adjusted_rand"])
def test_row_order_weights_threads_and_storage(measure):
    X, truth, labelings = drawn(120)

    def found(rows=slice(None), form=np.asarray, **options):
        chosen = {name: labels[rows] for name, labels in labelings.items()}
        result = cg.compare(form(X[rows]), chosen, truth=truth[rows], measures=measure, **options)
        return ends(result.difference("base", "different"))

    expected, weights = pytest.approx(found()), np.arange(120) % 4
    assert found(np.random.default_rng(0).permutation(120), n_jobs=3) == expected
    assert found(form=sparse.csr_array) == expected
    assert found(form=pdist, metric="precomputed") == expected
    assert found(form=lambda rows: rows * 2.0**600) == expected
    assert found(sample_weight=weights) == pytest.approx(found(np.repeat(np.arange(120), weights)))


@pytest.mark.parametrize(
    ("measure", "tolerance"), [("silhouette", 0.15), ("beta_cv", 0.4), ("calinski_harabasz", 0.4)]
)
def test_a_sample_of_the_rows_gives_about_the_same_width(monkeypatch, measure, tolerance):
    X, _, labelings = drawn(2000)

    def width():
        return half_width(
            cg.compare(X, labelings, measures=measure).difference("base", "different")
        )

    whole = width()
    monkeypatch.setattr(silhouette_influence, "MOST_ROWS", 500)
    monkeypatch.setattr(silhouette_influence, "_MOST_SOURCES", 250)
    monkeypatch.setattr(jackknife, "MOST_ROWS_FOR_PAIRS", 400)
    monkeypatch.setattr(jackknife, "MOST_ROWS_FOR_SUMS", 400)
    assert width() != whole
    assert width() == pytest.approx(whole, rel=tolerance)


def test_estimated_scores_widen_the_interval():
    X, _, labelings = drawn(12_000)
    exact = cg.compare(X, labelings, measures="silhouette").difference("base", "different")
    result = cg.compare(X, labelings, measures="silhouette", tolerance=0.02)
    parts = [half_width(result[name].measures["silhouette"]) for name in ("base", "different")]
    assert min(parts) > 0
    expected = np.linalg.norm([half_width(exact), *parts])
    assert half_width(result.difference("base", "different")) == pytest.approx(expected)


def test_one_row_is_never_enough_to_win():
    X, truth, _ = drawn(3000)
    nearly = truth.copy()
    nearly[0] = (nearly[0] + 1) % 3
    result = cg.compare(X, [truth, nearly], truth=truth, measures="adjusted_rand,silhouette")
    assert all(d.estimate != 0 and d.too_close_to_call for d in result.differences)


@pytest.mark.parametrize("noise", [None, "drop", "cluster", "singletons"])
def test_every_measure_has_an_interval_around_its_estimate_or_a_reason(noise):
    X, truth, labelings = drawn(60, simulation.with_noise if noise else BLOBS)
    del labelings["similar"]
    result = cg.compare(X + 9, labelings, truth=truth, measures="all", noise=noise)
    absent = {d.measure for d in result.differences if d.reason}
    assert absent == {"dbcv", "dunn", "separation_index", "widest_gap"}
    assert all(d.low <= d.estimate <= d.high for d in result.differences if not d.reason)


def test_reasons_for_no_interval():
    X, _, labelings = drawn(100)
    labelings["one"] = np.zeros(100, dtype=int)
    weighted = cg.compare(X, labelings, sample_weight=np.full(100, 1.5))
    assert "whole numbers" in weighted.difference("base", "similar").reason
    result = cg.compare(X, labelings)
    undefined = result.difference("base", "one")
    assert "only one cluster" in undefined.reason
    assert (undefined.winner, undefined.too_close_to_call) == (None, False)
    X[:, 0] *= 10
    assert "changed in place" in result.difference("base", "similar").reason
