"""How far the rules back a k, and which other values of k they point to.

No rule is trusted alone: a sharp bend and the best silhouette each turn up in data that the
algorithm has cut wrongly, but seldom at the same k.
"""

import math
from collections.abc import Mapping

from clustergauge.rules.bends import elbow
from clustergauge.rules.choice import Curve, RuleChoice
from clustergauge.rules.recommendation import GOOD_SILHOUETTE, MARKED_RATIO, Confidence

# In a table, a long cloud cut in two can reach a gain ratio just short of this.
_SHARP_RATIO = 3.0
# A sharp bend is this many times the next, and a leading silhouette this many times the next.
_LONE_BEND, _LEAD = 1.5, 1.2
# Halving a skewed cloud can reach 0.7, Kaufman and Rousseeuw's bound for "a strong structure".
_STRONG_SILHOUETTE = 0.75
# In a table, a lead under this is only the least poor of poor clusterings.
_LEAST_SILHOUETTE = 0.15
# What another level must reach: a gain ratio, or a share of the best silhouette.
_LEVEL_RATIO, LEVEL_SHARE = 1.3, 0.8


def confidence_in(k: int, rules: Mapping[str, RuleChoice], *, topical: bool) -> Confidence:
    """Documents (`topical`) have low silhouettes and mild bends even where topics are plain."""
    if k == 1:  # only a likelihood can speak for it
        return "likely"
    silhouettes, ratio = _defined(rules["silhouette"]), rules.get("gain_ratio")
    own, is_best = silhouettes.get(k, 0.0), rules["silhouette"].k == k
    fits_best = "bic" in rules and rules["bic"].k == k
    if ratio is None or len(ratio.scores) < 3 or k not in ratio.scores:
        if not is_best or own <= 0:
            return "weak"
        return _without_a_curve(k, silhouettes, topical=topical, fits_best=fits_best)
    bend = ratio.scores[k] if ratio.k == k else 1.0
    least = MARKED_RATIO if topical else _SHARP_RATIO
    is_sharp = bend >= max(least, _LONE_BEND * _best_other(ratio.scores, k))
    if is_sharp and is_best:
        return "clear"
    is_backed = bend >= MARKED_RATIO or fits_best or topical or own >= _STRONG_SILHOUETTE
    return "likely" if is_sharp or (is_best and is_backed) else "weak"


def _without_a_curve(k: int, silhouettes: Curve, *, topical: bool, fits_best: bool) -> Confidence:
    """`k` has the best of the silhouettes."""
    own = silhouettes[k]
    if own >= _STRONG_SILHOUETTE and len(_high_peaks(silhouettes)) == 1:
        return "clear"
    leads = len(silhouettes) > 1 and own >= _LEAD * _best_other(silhouettes, k)
    stands_out = (leads or k < max(silhouettes)) if topical else leads and own >= _LEAST_SILHOUETTE
    return "likely" if own >= GOOD_SILHOUETTE or stands_out or fits_best else "weak"


def lowered(confidence: Confidence) -> Confidence:
    return "likely" if confidence == "clear" else "weak"


def other_levels(rules: Mapping[str, RuleChoice]) -> list[tuple[int, str]]:
    """Each k that a rule has a word for, with that word, the best grounded first."""
    silhouettes = _defined(rules["silhouette"])
    ratios = _defined(rules["gain_ratio"]) if "gain_ratio" in rules else {}
    apart = _high_peaks(silhouettes)
    bends = [k for k in _peaks(ratios) if ratios[k] >= _LEVEL_RATIO]

    def stands_apart(k: int) -> tuple[int, str]:
        how = "best" if k == apart[0] else "better than at the nearest other values of k"
        return k, f"Its clusters stand apart {how} (silhouette {silhouettes[k]:.3f})."

    def levels_off(k: int) -> tuple[int, str]:
        return k, f"After it, the benefit of one more cluster drops (gain ratio {ratios[k]:.1f})."

    by_likelihood = _coarser_mixture(rules["bic"]) if "bic" in rules else []
    best, others = map(stands_apart, apart[:1]), map(stands_apart, apart[1:])
    return [*by_likelihood, *best, *map(levels_off, bends), *others]


def _coarser_mixture(bic: RuleChoice) -> list[tuple[int, str]]:
    """Real clusters never fit a model exactly, so the BIC goes on rewarding splits of them."""
    k = elbow({k: v for k, v in _defined(bic).items() if k <= (bic.k or 0)}, rises=False).k
    reason = "After it, more clusters improve the description only slowly (the BIC's elbow)."
    return [] if k is None else [(k, reason)]


def _defined(rule: RuleChoice) -> Curve:
    return {k: score for k, score in rule.scores.items() if not math.isnan(score)}


def _best_other(scores: Curve, k: int) -> float:
    return max((score for other, score in scores.items() if other != k), default=-math.inf)


def _high_peaks(silhouettes: Curve) -> list[int]:
    top = max(silhouettes.values(), default=0.0)
    return [k for k in _peaks(silhouettes) if 0 < LEVEL_SHARE * top <= silhouettes[k]]


def _peaks(scores: Curve) -> list[int]:
    """Each k that scores above its neighbours, the highest first."""
    padded = [-math.inf, *scores.values(), -math.inf]
    peaks = [k for at, k in enumerate(scores) if padded[at] < scores[k] >= padded[at + 2]]
    return sorted(peaks, key=lambda k: -scores[k])
