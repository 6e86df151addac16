"""The answers of SenseClusters 1.03, for people who must reproduce them.

That program reads three printed digits of each criterion, rounds every step, and answers 1
where a rule has no answer.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from clustergauge.errors import InputError, Notes
from clustergauge.rules import gap, pk
from clustergauge.rules.choice import Curve, RuleChoice, decide, no_answer, too_short
from clustergauge.rules.criteria import Criterion, Curves

MAX_DELTA = 9  # the program misreads larger ones


def check_curve(criterion: Criterion, ks: list[int]) -> None:
    if criterion.name not in ("i1", "i2", "e1", "h1", "h2"):
        raise InputError("SenseClusters reads only the criteria i1, i2, e1, h1 and h2. Name one.")
    if ks != list(range(1, len(ks) + 1)) or len(ks) < 2:
        raise InputError(
            "SenseClusters reads k = 1, 2, 3 and so on without gaps. "
            "Give such a range, or leave compat out."
        )


def as_printed(curves: Curves, end: int | None, notes: Notes) -> Curves:
    """Three digits of the criterion, as far as `end`, where the delta rule stopped."""
    if min(curves.values.values()) <= 0:
        raise InputError("SenseClusters' rules divide by the criterion, which must be above 0.")
    curves = replace(curves, values=printed(curves.values))
    if end is None:
        notes.warn(
            f"The delta rule had not ended the sweep by k = {max(curves.values)}. SenseClusters "
            "would go on, and its answers change with the sweep's length."
        )
        return curves
    notes.add(f"SenseClusters' delta rule ends the sweep at k = {end}; its answers depend on that.")
    return curves.up_to(end)


def printed(curve: Curve) -> Curve:
    return {k: float(f"{value:.2e}") for k, value in curve.items()}


def end_of_sweep(curve: Curve, criterion: Criterion, delta: int | None) -> int | None:
    """The first k that improves on k - 1 by at most `delta` units of the last printed digit."""
    threshold, stale = 0.0, False
    for k, value in curve.items():
        exponent = int(f"{value:.2e}".partition("e")[2])
        units = (0 if exponent >= 2 else 1) if delta is None else delta
        # This product, and the threshold's lag of one step, decide steps that equal it.
        current = float(f"1e{exponent}") * (units / 100)
        if stale or not threshold:
            threshold = current
        stale = current != threshold
        if k - 1 in curve and criterion.sign * (value - curve[k - 1]) <= threshold:
            return k
    return None


@dataclass(frozen=True)
class SenseClusters:
    """The rules, for a printed curve that runs from k = 1 to the end of its sweep."""

    criterion: Criterion
    precision: int = 4

    def pk1(self, curve: Curve, threshold: float) -> RuleChoice:
        mean, spread = self._mean_and_spread(curve.values())
        scores = self._rounded(pk.standardised(curve, mean, spread)) if spread else {}
        sign = self.criterion.sign
        passed = [k - 1 for k, score in scores.items() if sign * score > sign * threshold]
        return decide("pk1", scores, passed[0]) if passed else _fallback("pk1", scores)

    def pk2(self, curve: Curve) -> RuleChoice:
        scores = pk.step_ratios(curve, rises=self.criterion.rises)
        return self._smallest_outside_band("pk2", scores, at_least_one=True)

    def pk3(self, curve: Curve) -> RuleChoice:
        scores = pk.neighbour_ratios(curve)
        if not scores:
            return too_short("pk3", 3)
        return self._smallest_outside_band("pk3", scores, at_least_one=self.criterion.rises)

    def gap(self, curve: Curve, references: gap.References) -> RuleChoice:
        if not curve.keys() <= references.keys():
            return no_answer("gap", "the reference does not cover every k of the curve")
        expected, errors = map(self._rounded, gap.summarise({k: references[k] for k in curve}))
        scores = self._rounded({k: value - expected[k] for k, value in curve.items()})
        name, sign = self.criterion.name, self.criterion.sign
        passed = [
            k
            for k in range(1 if name in ("i1", "i2") else 2, max(scores))
            if sign * scores[k] >= sign * scores[k + 1] - errors[k + 1]
            and not (name in ("h1", "h2") and scores[k] < 0)
        ]
        choice = decide("gap", scores, passed[0]) if passed else _fallback("gap", scores)
        return replace(choice, series={"expected": expected, "se": errors})

    def _smallest_outside_band(self, name: str, exact: Curve, *, at_least_one: bool) -> RuleChoice:
        scores = self._rounded(exact)
        mean, spread = self._mean_and_spread(scores.values())
        low, high = round(mean - spread, self.precision), round(mean + spread, self.precision)
        outside = [
            k for k, v in scores.items() if not low <= v <= high and (v >= 1) == at_least_one
        ]
        if not outside:
            return pk.with_band(_fallback(name, scores), low, high)
        return pk.with_band(decide(name, scores, min(outside, key=scores.__getitem__)), low, high)

    def _mean_and_spread(self, values: Iterable[float]) -> tuple[float, float]:
        """The deviation is taken around the mean as rounded."""
        listed = list(values)
        mean = round(sum(listed) / len(listed), self.precision)
        spread = math.sqrt(sum((value - mean) ** 2 for value in listed) / len(listed))
        return mean, round(spread, self.precision)

    def _rounded(self, curve: Curve) -> Curve:
        return {k: round(value, self.precision) for k, value in curve.items()}


def _fallback(name: str, scores: Curve) -> RuleChoice:
    return RuleChoice(name, 1, scores, warning="no k passed, for which SenseClusters prints 1")
