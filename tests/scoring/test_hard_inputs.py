"""Inputs on which widely used tools go wrong. The fractions come from rational arithmetic."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.neighbors import kneighbors_graph

import clustergauge as cg

x = np.array([0.0, 1, 2, 10, 11, 13])[:, None]
LABELS = [0, 0, 0, 1, 1, 1]
FOUR = ["silhouette", "calinski_harabasz", "davies_bouldin", "dunn"]
BASE = [3339757 / 3984120, 961 / 10, 16 / 93, 8 / 3]
PERFECT = [1, math.inf, 0, math.inf]

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True, params=["numpy", "kernels"])
def either_way(request, monkeypatch):
    """Inputs this small would never reach the kernels that large ones depend on."""
    if request.param == "kernels":
        monkeypatch.setattr("clustergauge.tallies.distances.metric._MOST_SMALL_ROWS", 0)


def four(X, labels=LABELS, **options):
    result = cg.evaluate(X, labels, measures=FOUR, **options)
    return [result[name] for name in FOUR]


def exactly(values):
    return pytest.approx(values, rel=1e-12, abs=0, nan_ok=True)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (x, BASE),
        (x + 1e8, BASE),
        (x + 1.7e9, BASE),
        (x * 2.0**-30, BASE),
        (x * 2.0**600, BASE),
        (x * 2.0**-600, BASE),
        ((x / 8 + 1e4).astype(np.float32), BASE),
        ((x * 2.0**100).astype(np.float32), BASE),
        (np.hstack([x, np.full((6, 1), 1e9)]), BASE),
        (np.hstack([x, np.full((6, 20), 1e9)]), BASE),
        (np.hstack([x + 1e8, np.full((6, 200), 0.1)]), BASE),
        (np.c_[[0, 0, 0, 5, 5, 5]], PERFECT),
        (np.c_[[0.1, 0.1, 0.1, 0.7, 0.7, 0.7]], PERFECT),
        (np.c_[[0, 0, 1, 1, 5, 5]], [4919 / 11088, 100 / 17, 2 / 3, 0]),
        (np.full((6, 2), 0.3), [0, math.nan, math.nan, math.nan]),
        (np.zeros((6, 2)), [0, math.nan, math.nan, math.nan]),
        (np.c_[[-1, 0, 1, -5, 0, 5]], [23 / 396, 0, math.inf, 0]),
        (np.c_[[-1, 0, 1, -5, 0, 5]] * 0.1 + 0.3, [23 / 396, 0, math.inf, 0]),
    ],
)
def test_shifted_scaled_and_degenerate_data(form, X, expected):
    assert four(form(X)) == exactly(expected)


@pytest.mark.parametrize("names", [(5, 9), ("b", "a"), (2**32, -(2**62)), ((1, 2), (0, 1))])
def test_labels_are_only_names(names):
    assert four(x, [names[label] for label in LABELS]) == exactly(BASE)


def test_a_cluster_of_one_row():
    assert four([0, 1, 2, 10], [0, 0, 0, 1]) == exactly([1837 / 2880, 243 / 4, 2 / 27, 4])


@pytest.mark.parametrize(
    ("labels", "reason"), [([0] * 6, "one cluster"), (range(6), "of its own"), ([-1] * 6, "noise")]
)
def test_too_few_or_too_many_clusters_are_undefined(labels, reason):
    for score in cg.evaluate(x, labels).measures.values():
        assert math.isnan(score.value)
        assert reason in score.reason
    with pytest.warns(cg.UndefinedMeasureWarning, match=reason):
        assert math.isnan(cg.silhouette(x, labels))


def test_the_sum_of_squares_is_defined_for_one_cluster():
    assert cg.wss(x, [0] * 6) == exactly(x.var() * 6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_is_named(form, value):
    X = np.hstack([x, x])
    X[4, 1] = value
    with pytest.raises(cg.InputError, match="row 4, column 1"):
        cg.silhouette(form(X), LABELS)


@pytest.mark.parametrize(
    ("noise", "expected"),
    [
        (None, BASE[0]),
        ("drop", BASE[0]),
        ("singletons", 3339757 / 5312160),
        ("cluster", 12692531 / 26560800),
    ],
)
def test_noise(noise, expected):
    result = cg.evaluate([*x[:, 0], -20, 30], [*LABELS, -1, -1], noise=noise)
    assert result["silhouette"] == exactly(expected)
    assert result.coverage == 3 / 4
    assert any("75.0%" in note for note in result.notes)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_zero_row_has_no_cosine(form):
    with pytest.raises(cg.InputError, match="row 2"):
        cg.silhouette(
            form(np.array([[1.0, 0], [0, 1], [0, 0], [1, 1]])), [0, 0, 1, 1], metric="cosine"
        )


def test_parallel_rows_have_no_cosine_distance():
    X = np.outer([0.1, 0.3, 0.7, 1.1, 1.3, 1e200], [1, 2, 3])
    assert cg.silhouette(X, LABELS, metric="cosine") == 0
    assert math.isnan(cg.evaluate(X, LABELS, metric="cosine", measures=["dunn"])["dunn"])


def test_distances_passed_as_features_are_noticed():
    with pytest.warns(cg.ClusterGaugeWarning, match='metric="precomputed"'):
        cg.silhouette(squareform(pdist(x)), LABELS)


@pytest.mark.parametrize("distances", [pdist(x), squareform(pdist(x)), pdist(x) * 2.0**600])
def test_precomputed(distances):
    assert four(distances, metric="precomputed") == exactly([BASE[0], math.nan, math.nan, BASE[3]])


@pytest.mark.parametrize(
    ("distances", "message"),
    [
        (np.triu(squareform(pdist(x))), "absent distance is not zero"),
        (squareform(pdist(x)) + np.eye(6), "diagonal"),
        (kneighbors_graph(x, 2, mode="distance"), "absent distance is not zero"),
        (-pdist(x), "negative"),
        (pdist(x)[:-1], "fits no n"),
        (np.hstack([x, x]), "square or condensed"),
    ],
)
def test_incomplete_precomputed_distances_are_refused(distances, message):
    with pytest.raises(cg.InputError, match=message):
        cg.silhouette(distances, LABELS, metric="precomputed")


def test_indexes_in_another_order_are_never_paired_silently():
    frame = pd.DataFrame({"x": x[:, 0]}, index=list("abcdef"))
    shuffled = pd.Series(LABELS, index=frame.index).iloc[[3, 0, 4, 1, 5, 2]]
    with pytest.raises(cg.InputError, match="another order"):
        cg.silhouette(frame, shuffled)
    with pytest.raises(cg.InputError, match="another order"):
        cg.rand(shuffled.sort_index(), shuffled)
    assert four(frame, shuffled.reindex(frame.index)) == exactly(BASE)


def test_pair_counts_do_not_overflow():
    rows = np.arange(240_000)
    assert cg.adjusted_rand(rows // 120_000, rows // 80_000) == 959984 / 2159979
    assert cg.rand(rows // 120_000, rows // 80_000) == 519997 / 719997


@pytest.mark.parametrize("labels", [[7] * 5, list(range(5))])
@pytest.mark.parametrize(
    "name", ["adjusted_rand", "nmi_arithmetic", "adjusted_mutual_information", "fowlkes_mallows"]
)
def test_identical_trivial_partitions_agree(name, labels):
    assert getattr(cg, name)(labels, labels) == 1


@pytest.mark.parametrize(("truth", "labels"), [([], []), ([0, 1], [0, 1, 1])])
def test_no_rows_or_unequal_lengths(truth, labels):
    with pytest.raises(cg.InputError, match="rows"):
        cg.adjusted_rand(truth, labels)


def test_a_number_and_its_string_are_different_labels():
    with pytest.warns(cg.ClusterGaugeWarning, match="mixed types"):
        assert cg.adjusted_rand([1, "1", 1, "1", 2, 2], [0, 1, 0, 1, 2, 2]) == 1


@pytest.mark.parametrize("gap", [np.nan, None, pd.NA])
def test_rows_without_a_class_are_left_out(gap):
    result = cg.evaluate(None, [0, 0, 1, 1, 0, 1], truth=["a", "a", "b", "b", gap, gap])
    assert result["adjusted_rand"] == 1
    assert result.contingency["count"].sum() == 4
    assert any("2 rows with no true class" in note for note in result.notes)


def test_minus_one_is_an_ordinary_class():
    result = cg.evaluate(None, [0, 0, 1, 1], truth=[-1, -1, 1, 1])
    assert (result["adjusted_rand"], result.pair_tp) == (1, 2)


def test_hashed_ids_are_ordinary_labels():
    ids = np.array([2**32, -(2**63), 2**63 - 1, 2**63 - 2, -5])
    truth = np.arange(20) % 5
    assert cg.adjusted_rand(truth, ids[truth]) == 1
    with_gap = pd.Series([*ids[truth].tolist(), None], dtype="Int64")
    with pytest.warns(cg.ClusterGaugeWarning, match="1 row with no true class"):
        assert cg.adjusted_rand(with_gap, [*truth, 0]) == 1


def test_continuous_labels_are_noticed():
    with pytest.warns(cg.ClusterGaugeWarning, match="continuous"):
        cg.purity(LABELS, [0.12, 0.7, 0.33, 0.91, 0.5, 0.2])
