"""The gap statistic: the gap between a curve and the curves of data without clusters."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, get_args

from clustergauge.rules.choice import Curve, RuleChoice, decide, no_answer

# The names are those of maxSE in R's cluster package. The first is the original rule.
GapSelection = Literal["Tibs2001SEmax", "firstSEmax", "globalSEmax", "firstmax", "globalmax"]
SELECTIONS: tuple[GapSelection, ...] = get_args(GapSelection)

References = Mapping[int, Sequence[float]]  # for each k, the criterion on every reference


def tibshirani_gap(within: Curve, references: References, selection: str) -> RuleChoice:
    """How far log W lies below its mean on the references (Tibshirani, Walther, Hastie, 2001)."""
    usable = [k for k in within if k in references and min(references[k]) > 0]
    logs = {k: [math.log(w) for w in references[k]] for k in usable}
    observed = {k: math.log(within[k]) if within[k] > 0 else -math.inf for k in usable}
    return adapted_gap(observed, logs, selection, rises=False)


def adapted_gap(curve: Curve, references: References, selection: str, *, rises: bool) -> RuleChoice:
    """How much better the criterion itself is than its mean on the references."""
    expected, errors = summarise({k: references[k] for k in curve if k in references})
    gap = {k: curve[k] - mean if rises else mean - curve[k] for k, mean in expected.items()}
    if len(gap) < 2:
        return no_answer("gap", "it needs 2 values of k", gap)
    answers = select(gap, errors)
    choice = decide("gap", gap, answers[selection], lowest=1)
    return replace(choice, series={"expected": expected, "se": errors}, selections=answers)


def summarise(references: References) -> tuple[Curve, Curve]:
    """The references' mean, and the standard error of a gap from it."""
    means = {k: statistics.fmean(values) for k, values in references.items()}
    errors = {
        k: statistics.pstdev(values) * math.sqrt(1 + 1 / len(values))
        for k, values in references.items()
    }
    return means, errors


def select(gap: Curve, errors: Curve) -> dict[str, int]:
    """The answer of every selection rule."""

    def first_not_passed(slack: Curve) -> int:
        steps = pairwise(gap)
        return next((k for k, after in steps if gap[k] >= gap[after] - slack[after]), max(gap))

    def first_within_error_of(top: int) -> int:
        return next(k for k in gap if gap[k] >= gap[top] - errors[top])

    first_peak = first_not_passed(dict.fromkeys(gap, 0.0))
    highest = max(gap, key=gap.__getitem__)
    answers = (
        first_not_passed(errors),
        first_within_error_of(first_peak),
        first_within_error_of(highest),
        first_peak,
        highest,
    )
    return dict(zip(SELECTIONS, answers, strict=True))
