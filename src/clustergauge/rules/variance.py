"""Rules on W, the sum of squares within clusters, and Pedersen's 2005 adaptations of the
Calinski-Harabasz index to CLUTO's H1."""

import math
from dataclasses import replace

from clustergauge.rules.bends import knee
from clustergauge.rules.choice import (
    Curve,
    RuleChoice,
    best,
    decide,
    interior,
    no_answer,
    quotient,
    too_short,
)

HARTIGAN_THRESHOLD = 10
_PEDERSEN_CAVEAT = (
    "The factor (N-k)/(k-1) in pedersen_ch and pedersen_nch has a knee of its own, at 3, and "
    "their knees cannot be at 2, so they take no part in the recommendation. pedersen_ch is "
    "better when lower, the reverse of the classic index."
)
PEDERSEN_RULES = ("knee_inverse_h1", "pedersen_ch", "pedersen_nch")


def calinski_harabasz(within: Curve, n: int, total: float) -> RuleChoice:
    """The best ratio of variance between clusters to variance within. `total` is W at k = 1."""
    scores = {
        k: quotient((total - w) * (n - k), w * (k - 1)) for k, w in within.items() if 1 < k < n
    }
    return best("calinski_harabasz", scores)


def ch_second_difference(index: Curve) -> RuleChoice:
    """The sharpest peak or shoulder of the Calinski-Harabasz `index` (Zaki and Meira)."""
    finite = {k: value for k, value in index.items() if math.isfinite(value)}
    return knee(finite, rises=True, name="ch_second_difference", lowest=3)


def hartigan(within: Curve, n: int) -> RuleChoice:
    """The first k at which one more cluster is not worth it: its score is 10 or less."""
    scores = {
        k: quotient(w - within[k + 1], within[k + 1]) * (n - k - 1) if w else 0.0
        for k, w in within.items()
        if k + 1 in within and k + 1 < n
    }
    if not scores:
        return too_short("hartigan", 2)
    for k, score in scores.items():
        if score <= HARTIGAN_THRESHOLD:
            return decide("hartigan", scores, k, lowest=1)
        if within[k + 1] == 0:
            return RuleChoice("hartigan", k + 1, scores)
    return no_answer("hartigan", f"no score falls to {HARTIGAN_THRESHOLD} in this range", scores)


def krzanowski_lai(within: Curve, n_features: int) -> RuleChoice:
    """The largest ratio of successive falls of W, once its fall on even data is allowed for."""
    adjusted = {k: k ** (2 / n_features) * w for k, w in within.items()}
    scores = {
        k: abs(quotient(adjusted[k - 1] - adjusted[k], adjusted[k] - adjusted[k + 1]))
        for k in interior(within)
    }
    return best("krzanowski_lai", scores) if scores else too_short("krzanowski_lai", 3)


def pedersen_rules(h1: Curve, n: int) -> list[RuleChoice]:
    """The knees of (1/H1)(N-k)/(k-1) and of H1(N-k)/(k-1), both undefined at k = 1."""
    return [_pedersen_knee("pedersen_ch", _inverse(h1), n), _pedersen_knee("pedersen_nch", h1, n)]


def knee_of_inverse(h1: Curve) -> RuleChoice:
    inverse = _inverse(h1)
    choice = knee(inverse, rises=False, name="knee_inverse_h1")
    return replace(choice, series={"inverse_h1": inverse})


def _inverse(h1: Curve) -> Curve:
    return {k: 1 / value for k, value in h1.items() if value > 0}


def _pedersen_knee(name: str, curve: Curve, n: int) -> RuleChoice:
    scores = {k: value * (n - k) / (k - 1) for k, value in curve.items() if k > 1}
    bend = knee(scores, rises=False, name=name, lowest=3)
    change = {k: scores[k + 1] - score for k, score in scores.items() if k + 1 in scores}
    series = {"change": change, "second_difference": bend.scores}
    return replace(bend, scores=scores, series=series, caveat=_PEDERSEN_CAVEAT)
