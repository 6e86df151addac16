"""Pedersen's 2005 adaptations of the Calinski-Harabasz index to CLUTO's H1."""

from dataclasses import replace

from clustergauge.rules.choice import Curve, RuleChoice
from clustergauge.rules.shape import knee

CAVEAT = (
    "The factor (N-k)/(k-1) in pedersen_ch and pedersen_nch has a knee of its own, at 3, and "
    "their knees cannot be at 2, so they take no part in the recommendation. pedersen_ch is "
    "better when lower, the reverse of the classic index."
)
NAMES = ("knee_inverse_h1", "pedersen_ch", "pedersen_nch")


def pedersen_rules(h1: Curve, n: int) -> list[RuleChoice]:
    """The knees of (1/H1)(N-k)/(k-1) and of H1(N-k)/(k-1), both undefined at k = 1."""
    return [_adapted("pedersen_ch", _inverse(h1), n), _adapted("pedersen_nch", h1, n)]


def knee_of_inverse(h1: Curve) -> RuleChoice:
    inverse = _inverse(h1)
    choice = knee(inverse, rises=False, name="knee_inverse_h1")
    return replace(choice, series={"inverse_h1": inverse})


def _inverse(h1: Curve) -> Curve:
    return {k: 1 / value for k, value in h1.items() if value > 0}


def _adapted(name: str, curve: Curve, n: int) -> RuleChoice:
    scores = {k: value * (n - k) / (k - 1) for k, value in curve.items() if k > 1}
    bend = knee(scores, rises=False, name=name, lowest=3)
    change = {k: scores[k + 1] - score for k, score in scores.items() if k + 1 in scores}
    series = {"change": change, "second_difference": bend.scores}
    return replace(bend, scores=scores, series=series, caveat=CAVEAT)
