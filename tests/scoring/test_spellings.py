"""Other ways of saying the same thing give the same result, or a message that names the cause."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import clustergauge as cg

X = np.array([[0.0, 1], [1, 1], [2, 0], [10, 7], [11, 9], [13, 8], [40, -30]])
LABELS = np.array([0, 0, 0, 1, 1, 1, -1])


@pytest.mark.parametrize(
    ("labels", "noise_label"),
    [
        (LABELS, "-1.0"),
        (LABELS.astype(float).astype(str), -1),
        (np.array(["a", "b", "Noise"])[LABELS], "noise"),
        ([(0, 0)] * 3 + [(0, 1)] * 3 + [9], np.int64(9)),
    ],
)
def test_the_noise_label(labels, noise_label):
    assert cg.evaluate(X, labels, noise_label=noise_label).coverage == pytest.approx(6 / 7)


def test_a_noise_label_that_no_row_has():
    assert "No row has the label 'other'" in cg.evaluate(X, LABELS, noise_label="other").notes[0]


@pytest.mark.parametrize(
    "measures",
    ["Silhouette, dunn,", np.array(["silhouette", "dunn"]), [cg.silhouette, cg.dunn]],
)
def test_names_of_measures(measures):
    assert list(cg.evaluate(X, LABELS, measures=measures).measures) == ["silhouette", "dunn"]


def test_lazy_frames_and_decimals():
    frame = pl.DataFrame(X, schema=["x", "y"]).with_columns(cluster=LABELS)
    for table in (frame.lazy(), frame.cast({"x": pl.Decimal(10, 3)})):
        assert cg.silhouette(table, "cluster", exact=True) == cg.silhouette(X, LABELS)


def test_a_sparse_row_with_a_gap_can_be_dropped():
    holed = X.copy()
    holed[1, 1] = np.nan
    expected = cg.silhouette(np.delete(X, 1, axis=0), np.delete(LABELS, 1))
    result = cg.evaluate(sparse.csr_array(holed), LABELS, missing="drop")
    assert result["silhouette"] == pytest.approx(expected)
    assert "Dropped 1 of 7 rows for missing values." in result.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise_label": [-1, 0]}, "Give one label"),
        ({"noise_label": np.array([-1, 0])}, "Give one label"),
        ({"measures": 3}, "no measure"),
        ({"columns": np.array([0, 1])}, "no column names"),
        ({"metric": "minkowski", "metric_params": 3}, "dictionary"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate(X, LABELS, **options)
