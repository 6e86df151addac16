"""Rules that look only at how a curve bends."""

from clustergauge.rules.choice import (
    Curve,
    RuleChoice,
    best,
    interior,
    no_answer,
    rounding_error,
    too_short,
)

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
