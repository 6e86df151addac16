"""PK1, PK2 and PK3 (Pedersen and Kulkarni, 2006), at full precision."""

import statistics
from dataclasses import replace

from clustergauge.rules.choice import (
    Curve,
    RuleChoice,
    decide,
    edge_warning,
    interior,
    no_answer,
    peak,
    rounding_error,
    too_short,
)

PK1_THRESHOLD = -0.7


def pk1(curve: Curve, *, rises: bool, threshold: float = PK1_THRESHOLD) -> RuleChoice:
    """The last k before the standardised criterion passes `threshold`.

    For a falling criterion the threshold is mirrored, so that one value serves both kinds.
    """
    ks = list(curve)
    spread = statistics.pstdev(curve.values())
    if spread <= rounding_error(curve):
        return no_answer("pk1", "the criterion does not vary")
    scores = standardised(curve, statistics.fmean(curve.values()), spread)
    sign = 1 if rises else -1
    passed = [k for k, score in scores.items() if sign * score > threshold]
    if not passed:
        return no_answer("pk1", f"no score passes the threshold {sign * threshold:g}", scores)
    k = ks[ks.index(passed[0]) - 1]
    return RuleChoice("pk1", k, scores, warning=edge_warning(k, dict.fromkeys(ks[:-1], 0.0), 1))


def pk2(curve: Curve, *, rises: bool) -> RuleChoice:
    """Among the k whose step from k - 1 is unusually large, the one with the smallest step."""
    scores = step_ratios({k: value for k, value in curve.items() if value > 0}, rises=rises)
    return _nearest_beyond_band("pk2", scores, above=True) if scores else too_short("pk2", 2)


def pk3(curve: Curve, *, rises: bool) -> RuleChoice:
    """Among the k that stand out from their two neighbours, the one that does so least."""
    scores = neighbour_ratios(curve)
    return _nearest_beyond_band("pk3", scores, above=rises) if scores else too_short("pk3", 3)


def standardised(curve: Curve, mean: float, spread: float) -> Curve:
    return {k: (curve[k] - mean) / spread for k in list(curve)[1:]}


def step_ratios(curve: Curve, *, rises: bool) -> Curve:
    steps = [k for k in curve if k - 1 in curve]
    return {k: curve[k] / curve[k - 1] if rises else curve[k - 1] / curve[k] for k in steps}


def neighbour_ratios(curve: Curve) -> Curve:
    around = {k: curve[k - 1] + curve[k + 1] for k in interior(curve)}
    return {k: 2 * curve[k] / total for k, total in around.items() if total > 0}


def with_band(choice: RuleChoice, low: float, high: float) -> RuleChoice:
    ends = {"band_low": low, "band_high": high}
    return replace(choice, series={end: dict.fromkeys(choice.scores, ends[end]) for end in ends})


def _nearest_beyond_band(name: str, scores: Curve, *, above: bool) -> RuleChoice:
    mean, spread = statistics.fmean(scores.values()), statistics.pstdev(scores.values())
    sign, reach = 1 if above else -1, spread + rounding_error(scores)
    beyond = {k: score for k, score in scores.items() if sign * (score - mean) > reach}
    k = peak(beyond, higher=not above)
    if k is None:
        choice = no_answer(name, "no score stands out by a standard deviation", scores)
    else:
        choice = decide(name, scores, k)
    return with_band(choice, mean - spread, mean + spread)
