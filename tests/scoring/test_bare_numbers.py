"""A function that returns a bare number warns of what a result would say in its notes."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.cluster import KMeans

import clustergauge as cg

rng = np.random.default_rng(0)
LABELS = np.arange(60) % 3
X = rng.normal(size=(60, 2)) + 4 * LABELS[:, None]
FRAME = pd.DataFrame(X, columns=["height", "width"])
SILHOUETTE = metrics.silhouette_score(X, LABELS)

pytestmark = pytest.mark.filterwarnings("error")


def warned(call):
    """The value, and the texts of the warnings, which must all point at this file."""
    with pytest.warns(cg.ClusterGaugeWarning) as caught:
        value = call()
    assert {warning.filename for warning in caught} == {__file__}
    return value, [str(warning.message) for warning in caught]


def with_gap(frame):
    return frame.assign(width=frame["width"].mask(frame.index == 7))


def test_a_column_that_is_left_out():
    frame = FRAME.assign(colour=rng.choice(["red", "blue"], 60))
    value, [text] = warned(lambda: cg.silhouette(frame, LABELS))
    assert value == pytest.approx(SILHOUETTE)
    assert "colour" in text


def test_a_row_that_is_dropped():
    value, [text] = warned(lambda: cg.silhouette(with_gap(FRAME), LABELS))
    assert value == pytest.approx(
        metrics.silhouette_score(np.delete(X, 7, 0), np.delete(LABELS, 7))
    )
    assert text in cg.evaluate(with_gap(FRAME), LABELS).notes


def test_a_cell_that_is_filled_in():
    value, [text] = warned(lambda: cg.silhouette(with_gap(FRAME), LABELS, missing="impute"))
    filled = with_gap(FRAME).fillna(with_gap(FRAME).median())
    assert value == pytest.approx(metrics.silhouette_score(filled, LABELS))
    assert "1 empty cell" in text


def test_each_change_has_its_own_warning():
    frame = with_gap(FRAME).assign(colour=rng.choice(["red", "blue"], 60))
    _, texts = warned(lambda: cg.davies_bouldin(frame, LABELS))
    assert len(texts) == 2


def test_rows_without_a_class():
    value, [text] = warned(lambda: cg.adjusted_rand(["a", "a", "b", "b", None], [0, 0, 1, 1, 0]))
    assert value == 1
    assert "1 row with no true class" in text


def test_a_scorer_warns_too():
    truth = [None, *LABELS[1:]]
    fitted = KMeans(3, n_init=1, random_state=0).fit(X)
    value, [text] = warned(lambda: cg.scorer("adjusted_rand")(fitted, X, truth))
    assert value == pytest.approx(metrics.adjusted_rand_score(LABELS[1:], fitted.labels_[1:]))
    assert "1 row with no true class" in text


@pytest.mark.parametrize(
    ("data", "labels", "options"),
    [
        (X, LABELS, {}),
        (FRAME, LABELS, {}),
        (FRAME.assign(cluster=LABELS), "cluster", {}),
        (FRAME.assign(times=1), LABELS, {"sample_weight": "times"}),
        (FRAME.assign(colour="red"), LABELS, {"ignore": ["colour"]}),
        (FRAME.assign(colour="red"), LABELS, {"columns": ["height", "width"]}),
        (np.vstack([X, [[2.0, 2.0]]]), [*LABELS, -1], {}),
        (X, LABELS, {"exact": False}),
    ],
    ids=["array", "frame", "labels", "weights", "ignored", "chosen", "noise", "small"],
)
def test_what_the_user_asked_for_is_no_surprise(data, labels, options):
    assert cg.silhouette(data, labels, **options) == pytest.approx(SILHOUETTE)


@pytest.fixture(scope="module")
def large():
    """Too many rows for all pairs, but so few distinct ones that weights give the exact value."""
    values, times = rng.normal(size=(200, 2)), 1200
    labels = (values[:, 0] > 0).astype(int)
    exact = cg.silhouette(values, labels, sample_weight=np.full(200, times))
    return np.tile(values, (times, 1)), np.tile(labels, times), exact


def test_exact_false_estimates_large_data_and_says_so(large):
    data, labels, exact = large
    value, [text] = warned(lambda: cg.silhouette(data, labels, exact=False))
    score = cg.evaluate(data, labels, measures="silhouette").measures["silhouette"]
    assert value == score.value
    assert 1e-9 < abs(value - exact) < 0.004
    assert "estimate" in text
    assert f"{score.low:.4f} to {score.high:.4f}" in text


def test_a_tolerance_asks_for_an_estimate(large):
    data, labels, exact = large
    assert 1e-9 < abs(cg.silhouette(data, labels, tolerance=0.01) - exact) < 0.02


def test_a_scorer_says_that_it_estimates(large):
    data, labels, exact = large
    fitted = SimpleNamespace(predict=lambda _: labels)
    value, [text] = warned(lambda: cg.scorer("silhouette")(fitted, data))
    assert 1e-9 < abs(value - exact) < 0.004
    assert "estimated" in text
