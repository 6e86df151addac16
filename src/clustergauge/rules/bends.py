"""Rules that look only at how a curve bends."""

import math
from itertools import pairwise

from clustergauge.rules.choice import (
    Curve,
    RuleChoice,
    best,
    interior,
    no_answer,
    rounding_error,
    too_short,
)
from clustergauge.rules.criteria import Criterion

# Added to every gain, as a share of the largest, so that two tiny gains have no large ratio.
_GAIN_FLOOR = 0.01
_NO_BEND = "the curve does not level off anywhere"


def _second_differences(curve: Curve, *, rises: bool) -> Curve:
    """Signed so that levelling off is positive."""
    sign, error = -1 if rises else 1, rounding_error(curve)
    bends = {k: sign * (curve[k - 1] - 2 * curve[k] + curve[k + 1]) for k in interior(curve)}
    return {k: bend if abs(bend) > error else 0.0 for k, bend in bends.items()}


def knee(curve: Curve, *, rises: bool, name: str = "knee", lowest: int = 2) -> RuleChoice:
    """The largest second difference."""
    scores = _second_differences(curve, rises=rises)
    if not scores:
        return too_short(name, 3)
    if max(scores.values()) <= 0:
        return no_answer(name, _NO_BEND, scores)
    return best(name, scores, lowest=lowest)


def elbow(curve: Curve, *, rises: bool) -> RuleChoice:
    """The point furthest from the chord between the ends, with both axes scaled to 0..1."""
    if len(curve) < 3:
        return no_answer("elbow", "it needs 3 values of k")
    first, *inner, last = curve
    height = max(curve.values()) - min(curve.values())
    if height <= rounding_error(curve):
        return no_answer("elbow", _NO_BEND)
    slope = (curve[last] - curve[first]) / (last - first)
    sign = 1 if rises else -1
    scores = {k: sign * (curve[k] - curve[first] - slope * (k - first)) / height for k in inner}
    if max(scores.values()) * height <= rounding_error(curve):
        return no_answer("elbow", _NO_BEND, scores)
    return best("elbow", scores)


def gain_ratio(curve: Curve, criterion: Criterion) -> RuleChoice:
    """The k at which the gain from one more cluster drops by the largest factor.

    Unlike a knee it is not drawn to the first, large gains, and unlike an elbow it hardly
    depends on the range. Sums of squares shrink by factors, so their logarithm is used.
    """
    if len(curve) < 3:
        return no_answer("gain_ratio", "it needs 3 values of k")
    if criterion.name == "wss":
        least = rounding_error(curve) or 1.0
        curve = {k: math.log(max(value, least) / least) for k, value in curve.items()}
    ks = list(curve)
    gains = _never_rising(
        [criterion.sign * (curve[b] - curve[a]) / (b - a) for a, b in pairwise(ks)]
    )
    if gains[0] <= rounding_error(curve):
        return no_answer("gain_ratio", "the criterion does not improve with k")
    gains = [max(gain, 0) + _GAIN_FLOOR * gains[0] for gain in gains]
    scores = {}
    for place, (before, after) in enumerate(pairwise(gains), start=1):
        later = len(gains) - place  # a drop with few gains after it may be a bad run
        scores[ks[place]] = (before / after) ** (later / (later + 1))
    if max(scores.values()) <= 1 + 1e-6:
        return no_answer("gain_ratio", "the gains do not shrink anywhere in this range", scores)
    return best("gain_ratio", scores)


def _never_rising(values: list[float]) -> list[float]:
    """The nearest sequence that never rises: each rise is pooled with the values before it."""
    pools: list[tuple[float, int]] = []
    for value in values:
        total, count = value, 1
        while pools and pools[-1][0] / pools[-1][1] < total / count:
            earlier_total, earlier_count = pools.pop()
            total, count = total + earlier_total, count + earlier_count
        pools.append((total, count))
    return [total / count for total, count in pools for _ in range(count)]
