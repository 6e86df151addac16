"""What holds for every curve, and the rules' corner cases."""

import json
import math
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.isotonic import isotonic_regression

import clustergauge as cg
from clustergauge.rules import bends, gap, recommendation, variance
from clustergauge.rules.choice import best
from clustergauge.rules.criteria import find_criterion

CRITERIA = st.sampled_from(["i1", "i2", "e1", "h1", "h2", "wss", None])
CURVES = st.dictionaries(st.integers(1, 12), st.integers(0, 1000).map(float), min_size=3)


def quietly(*arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cg.ClusterGaugeWarning)
        return cg.stopping_rules(*arguments, **options)


def rising(gains):
    return dict(enumerate(np.cumsum([10.0, *gains]).tolist(), 1))


@given(CURVES, CRITERIA, st.none() | CURVES)
def test_every_rule_has_a_k_on_the_curve_or_a_reason(curve, criterion, reference):
    result = quietly(curve, criterion=criterion, n=1000, n_features=3, reference=reference)
    for rule in result.rules.values():
        assert (rule.k in curve) != bool(rule.reason)
    assert result.k is None or result.k in curve
    json.dumps(result.to_dict(), allow_nan=False)
    assert "Stopping rules" in repr(result)


@given(CURVES, st.sampled_from(["i2", "e1", "h1", "wss"]), st.sampled_from([2.0**-40, 2.0**40]))
def test_the_unit_of_the_criterion_moves_no_answer(curve, criterion, unit):
    plain = quietly(curve, criterion=criterion, n=50)
    scaled = quietly({k: unit * value for k, value in curve.items()}, criterion=criterion, n=50)
    assert [rule.k for rule in plain.rules.values()] == [rule.k for rule in scaled.rules.values()]


@given(st.lists(st.integers(-50, 50).map(float), min_size=1))
def test_gains_are_pooled_as_by_isotonic_regression(gains):
    expected = isotonic_regression(gains, increasing=False)
    assert bends._never_rising(gains) == pytest.approx(expected.tolist())


@pytest.mark.parametrize("top", [6, 10, 20, 40])
def test_the_recommendation_ignores_the_range_and_the_first_large_gains(top):
    gains = [40, 22, 14, 9] + [1.5 * 0.98**step for step in range(top - 5)]
    result = cg.stopping_rules(rising(gains), criterion="i2")
    assert (result.k, result.rules["knee"].k) == (5, 2)


def test_one_bad_run_is_not_taken_for_the_drop():
    gains = [30, 25, 20, 4, 3.8, 3.6, -1, 8, 3.2, 3, 2.9]
    assert cg.stopping_rules(rising(gains), criterion="i2").k == 4


@pytest.mark.parametrize("gain", [0, 0.1])
def test_a_straight_line_has_no_answer(gain):
    result = cg.stopping_rules(rising([gain] * 7), criterion="i2")
    assert [result.k, result.rules["knee"].k, result.rules["elbow"].k] == [None] * 3
    assert "No k is recommended" in repr(result)


def test_answers_at_the_edge_of_the_range_are_flagged():
    def flag(gains, first=1):
        curve = {k + first - 1: value for k, value in rising(gains).items()}
        return quietly(curve, criterion="i2").rules["knee"].warning

    assert "top" in flag([9, 9, 9, 1])
    assert "bottom" in flag([9, 1, 1, 1], first=4)
    assert flag([9, 1, 1, 1]) is None
    assert flag([9, 9, 1, 1]) is None


def test_a_curve_with_gaps_is_read_by_its_slopes():
    result = cg.stopping_rules({2: 10, 4: 30, 8: 70, 16: 78, 32: 90}, criterion="i2")
    assert result.k == 8
    assert "consecutive" in result.rules["pk3"].reason


def test_perfect_clusters():
    within = {1: 90.0, 2: 40.0, 3: 0.0, 4: 0.0}
    assert variance.hartigan(within, 30).k == 3
    index = variance.calinski_harabasz(within, 30, 90.0)
    assert (index.k, index.scores[3]) == (3, math.inf)
    assert cg.stopping_rules(within, criterion="wss").k == 3


def test_hartigan_may_have_no_answer():
    rule = variance.hartigan({k: 1 / k for k in range(1, 6)}, 10_000)
    assert (rule.k, len(rule.scores)) == (None, 4)


def test_gap_by_hand():
    references = {1: [math.e**2, math.e**4], 2: [math.e**3, math.e**3]}
    rule = gap.tibshirani_gap({1: math.e**3, 2: math.e}, references, "Tibs2001SEmax")
    assert rule.scores == pytest.approx({1: 0, 2: 2})
    assert rule.series["se"] == pytest.approx({1: math.sqrt(1.5), 2: 0})
    falling = gap.adapted_gap({1: 9, 2: 4}, {1: [9], 2: [7]}, "globalmax", rises=False)
    assert (falling.k, falling.scores) == (2, {1: 0, 2: 3})


@pytest.mark.parametrize(("tail", "k"), [([0.091, 0.096, 0.095], 3), ([0.095, 0.08, 0.07], 7)])
def test_one_dip_of_a_climbing_silhouette_is_no_peak(tail, k):
    criterion = find_criterion("i2")
    curve = dict(enumerate([10, 20, 30, 32, 34, 36, 38, 39.5, 41, 42.5], 1))
    silhouettes = dict(enumerate([0.04, 0.08, 0.085, 0.09, 0.1, 0.107, *tail], 2))
    ratio, silhouette = bends.gain_ratio(curve, criterion), best("silhouette", silhouettes)
    assert recommendation.from_sweep(ratio, silhouette, topical=True).choice == k
