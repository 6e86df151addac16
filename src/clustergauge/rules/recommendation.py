"""The one k that we recommend. docs/choose-k.md gives the method and the evidence for it.

The published rules are not counted as votes: most read the same curve in much the same way, and
err low together.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

from clustergauge.rules.choice import Curve, RuleChoice, best, no_answer, peak, rounding_error
from clustergauge.rules.criteria import Criterion

# Added to every gain, as a share of the largest, so that two tiny gains have no large ratio.
_GAIN_FLOOR = 0.01
_CLEAR_RATIO = 2.0
# The silhouette has a peak once it ends this far below its best.
_PEAK_FALL = 0.05
# Kaufman and Rousseeuw's bound for "a reasonable structure".
_GOOD_SILHOUETTE = 0.5


@dataclass(frozen=True)
class Recommendation:
    """`reason` is a sentence. `doubt` is another, where the range searched may be to blame."""

    k: int | None
    reason: str
    doubt: str | None = None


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


def from_curve(ratio: RuleChoice, criterion: Criterion) -> Recommendation:
    if ratio.k is None:
        return Recommendation(None, f"The gain ratio has no answer: {ratio.reason}.")
    score = ratio.scores[ratio.k]
    reason = (
        f"After it, the gain in {criterion.title} from one more cluster drops most sharply "
        f"(gain ratio {score:.1f})."
    )
    if score >= _CLEAR_RATIO:
        return Recommendation(ratio.k, reason)
    reason += " That is a mild drop, so other values of k are defensible too."
    return Recommendation(ratio.k, reason, doubt_about(ratio))


def from_silhouette(silhouette: RuleChoice) -> Recommendation:
    if silhouette.k is None:
        return Recommendation(None, f"The silhouette has no answer: {silhouette.reason}.")
    reason = f"It has the best silhouette ({silhouette.scores[silhouette.k]:.3f})."
    return Recommendation(silhouette.k, reason, doubt_about(silhouette))


def from_bic(bic: RuleChoice) -> Recommendation:
    reason = "Its mixture fits best for its number of parameters (the lowest BIC)."
    return Recommendation(bic.k, reason, doubt_about(bic))


def from_sweep(
    ratio: RuleChoice, silhouette: RuleChoice, criterion: Criterion, *, topical: bool
) -> Recommendation:
    """Join the two views of a sweep over consecutive k.

    For documents (`topical`) a peak of the silhouette is the surest sign, as splitting one topic
    ruins it. On real collections it often climbs for ever, and in tables it merges clusters that
    lie close, so there the gain ratio decides. That ratio cannot see the ends of the range.
    """
    scores = {k: score for k, score in silhouette.scores.items() if not math.isnan(score)}
    top = peak(scores)
    if top is None:
        return from_curve(ratio, criterion)
    last = max(scores)
    peaked = scores[last] < (1 - _PEAK_FALL) * scores[top] and scores[top] > 0
    if topical:  # each further split ruins another topic, while one bad split is made up for
        peaked = peaked and scores[last] <= scores[min(k for k in scores if k > top)]
    if ratio.k is None or len(ratio.scores) < 3 or (peaked and topical):
        return from_silhouette(silhouette)
    if top not in ratio.scores and (peaked or scores[top] >= _GOOD_SILHOUETTE):
        return from_silhouette(silhouette)
    if peaked and scores.get(ratio.k, 0) < scores[top] / 2:
        return from_silhouette(silhouette)
    choice = from_curve(ratio, criterion)
    if peaked or top <= ratio.k:
        return choice
    rising = f" The silhouette has not fallen off by k = {last}, so finer clusters may exist."
    return replace(choice, reason=choice.reason + rising)


def doubt_about(rule: RuleChoice) -> str | None:
    return rule.warning and f"The recommended k = {rule.k} is {rule.warning}."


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
