"""What a rule answers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

Curve: TypeAlias = dict[int, float]  # in order of k

# Scores this close are equal but for rounding, and so count as a tie.
_TIE = 1e-9


@dataclass(frozen=True)
class RuleChoice:
    """One stopping rule's answer.

    Attributes
    ----------
    name : str
        The rule's name.
    k : int or None
        Its answer, if it has one.
    scores : dict of int to float
        For each k, the value that the rule looked at.
    reason : str or None
        Why it has no answer.
    warning : str or None
        Set when the answer lies at the edge of the range searched.
    caveat : str or None
        Set when the rule should never be read without one.
    series : mapping of str to dict
        Further curves over k, such as a band or standard errors.
    selections : mapping of str to int
        The answers of other published ways to read the same scores.
    """

    name: str
    k: int | None
    scores: Curve = field(default_factory=dict)
    reason: str | None = None
    warning: str | None = None
    caveat: str | None = None
    series: Mapping[str, Curve] = field(default_factory=dict)
    selections: Mapping[str, int] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """Its answer and scores, and whichever other fields are set."""
        extras = {
            "reason": self.reason,
            "warning": self.warning,
            "caveat": self.caveat,
            "series": self.series,
            "selections": self.selections,
        }
        return {"k": self.k, "scores": self.scores} | {key: v for key, v in extras.items() if v}


def no_answer(name: str, reason: str, scores: Curve | None = None) -> RuleChoice:
    return RuleChoice(name, None, scores or {}, reason)


def too_short(name: str, consecutive: int) -> RuleChoice:
    return no_answer(name, f"it needs {consecutive} consecutive values of k")


def decide(name: str, scores: Curve, k: int, lowest: int = 2) -> RuleChoice:
    """The answer `k`. `lowest` is the least k that the rule could score on any range."""
    return RuleChoice(name, k, scores, warning=edge_warning(k, scores, lowest))


def edge_warning(k: int, scores: Curve, lowest: int) -> str | None:
    scored = [at for at, score in scores.items() if not math.isnan(score)]
    if k >= scored[-1]:
        return "at the top of the range; try larger k"
    if k <= scored[0] and scored[0] > lowest:
        return "at the bottom of the range; try smaller k"
    return None


def peak(scores: Curve, *, higher: bool = True) -> int | None:
    """The smallest k with the best score. Undefined scores never win."""
    signed = {k: v if higher else -v for k, v in scores.items() if not math.isnan(v)}
    if not signed:
        return None
    top = max(signed.values())
    return min(k for k, value in signed.items() if math.isclose(value, top, rel_tol=_TIE))


def best(name: str, scores: Curve, *, higher: bool = True, lowest: int = 2) -> RuleChoice:
    """The rule "take the best value", for any index."""
    k = peak(scores, higher=higher)
    if k is None:
        return no_answer(name, "it is undefined at every k tried", scores)
    return decide(name, scores, k, lowest)


def interior(curve: Curve) -> list[int]:
    """Every k whose two neighbours are on the curve."""
    return [k for k in curve if k - 1 in curve and k + 1 in curve]


def quotient(numerator: float, denominator: float) -> float:
    """Division in which x/0 is infinite and 0/0 is NaN."""
    if denominator != 0:
        return numerator / denominator
    return math.copysign(math.inf, numerator) if numerator else math.nan


def rounding_error(curve: Curve) -> float:
    """Differences between a curve's values that are smaller than this mean nothing."""
    return 1e-12 * max((abs(value) for value in curve.values()), default=0.0)
