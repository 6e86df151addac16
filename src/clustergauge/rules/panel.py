"""Runs every rule that the curves at hand allow, and says why the others cannot run."""

import math
import numbers
from dataclasses import dataclass, replace

from clustergauge.data.options import check_count, check_name
from clustergauge.errors import InputError, Notes
from clustergauge.rules import gap, pedersen, pk, senseclusters, shape, variance
from clustergauge.rules.choice import Curve, RuleChoice, no_answer
from clustergauge.rules.criteria import Criterion
from clustergauge.rules.recommendation import Recommendation

_NEEDS_N = "it needs the number of rows, n"
_NEEDS_SQUARES = "it needs sums of squares, or an I1 curve and n"
_VARIANCE_RULES = ("calinski_harabasz", "ch_second_difference", "hartigan", "krzanowski_lai")


@dataclass(frozen=True)
class Curves:
    """The criterion over k, and whatever else is known about the same partitions."""

    criterion: Criterion
    values: Curve
    n: int | None = None
    n_features: int | None = None
    within: Curve | None = None  # sums of squares
    total: float | None = None  # the sum of squares at k = 1
    h1: Curve | None = None
    references: gap.References | None = None

    def up_to(self, end: int) -> "Curves":
        def cut(curve: Curve | None) -> Curve:
            return {k: value for k, value in (curve or {}).items() if k <= end}

        return replace(self, values=cut(self.values), within=cut(self.within), h1=cut(self.h1))


@dataclass(frozen=True)
class RuleOptions:
    pk1_threshold: float
    gap_selection: str
    compat: str | None
    delta: int | None
    precision: int | None


def rule_options(
    pk1_threshold: float,
    gap_selection: str,
    compat: str | None,
    delta: int | None,
    precision: int | None,
) -> RuleOptions:
    if compat is not None:
        compat = check_name("compat mode", compat, ["senseclusters"])
    for name, value, most in (
        ("delta", delta, senseclusters.MAX_DELTA),
        ("precision", precision, 15),
    ):
        if value is not None and compat is None:
            raise InputError(
                f'{name} belongs to compat="senseclusters" (--compat senseclusters). '
                "Add that, or leave it out to work at full precision."
            )
        if value is not None:
            check_count(name, value, 0, most)
    if not isinstance(pk1_threshold, numbers.Real) or not math.isfinite(pk1_threshold):
        raise InputError(f"pk1_threshold is {pk1_threshold!r}. Give a number, such as -0.7.")
    selection = check_name("gap selection", gap_selection, gap.SELECTIONS)
    return RuleOptions(pk1_threshold, selection, compat, delta, precision)


def apply_rules(curves: Curves, options: RuleOptions) -> dict[str, RuleChoice]:
    """In compat mode, `curves` must have been through `as_senseclusters_reads`."""
    values, rises = curves.values, curves.criterion.rises
    if options.compat:
        program = senseclusters.SenseClusters(
            curves.criterion, 4 if options.precision is None else options.precision
        )
        answers = [
            program.pk1(values, options.pk1_threshold),
            program.pk2(values),
            program.pk3(values),
        ]
        if curves.references is not None:
            answers.append(program.gap(values, curves.references))
    else:
        answers = [
            pk.pk1(values, rises=rises, threshold=options.pk1_threshold),
            pk.pk2(values, rises=rises),
            pk.pk3(values, rises=rises),
        ]
        if curves.references is not None:
            answers.append(_gap(curves, curves.references, options.gap_selection))
    answers += [shape.knee(values, rises=rises), shape.elbow(values, rises=rises)]
    answers += [*_variance_rules(curves), *_h1_rules(curves)]
    return {answer.name: answer for answer in answers}


def as_senseclusters_reads(curves: Curves, end: int | None, notes: Notes) -> Curves:
    """Three digits of the criterion, as far as `end`, where the delta rule stopped."""
    if min(curves.values.values()) <= 0:
        raise InputError("SenseClusters' rules divide by the criterion, which must be above 0.")
    curves = replace(curves, values=senseclusters.printed(curves.values))
    if end is None:
        notes.warn(
            f"The delta rule had not ended the sweep by k = {max(curves.values)}. SenseClusters "
            "would go on, and its answers change with the sweep's length."
        )
        return curves
    notes.add(f"SenseClusters' delta rule ends the sweep at k = {end}; its answers depend on that.")
    return curves.up_to(end)


def senseclusters_answer(rules: dict[str, RuleChoice]) -> Recommendation:
    if (k := rules["pk3"].k) is None:
        return Recommendation(None, "The sweep ended too early for PK3; try a smaller delta.")
    return Recommendation(k, "That is the answer of PK3, which SenseClusters gives by default.")


def check_for_senseclusters(criterion: Criterion, ks: list[int]) -> None:
    if criterion.name not in ("i1", "i2", "e1", "h1", "h2"):
        raise InputError("SenseClusters reads only the criteria i1, i2, e1, h1 and h2. Name one.")
    if ks != list(range(1, len(ks) + 1)) or len(ks) < 2:
        raise InputError(
            "SenseClusters reads k = 1, 2, 3 and so on without gaps. "
            "Give such a range, or leave compat out."
        )


def _gap(curves: Curves, references: gap.References, selection: str) -> RuleChoice:
    if curves.criterion.name == "wss":
        return gap.tibshirani_gap(curves.values, references, selection)
    return gap.adapted_gap(curves.values, references, selection, rises=curves.criterion.rises)


def _variance_rules(curves: Curves) -> list[RuleChoice]:
    within, n = curves.within, curves.n
    if not within:
        return [no_answer(name, _NEEDS_SQUARES) for name in _VARIANCE_RULES]
    if n is None or curves.total is None:
        reason = _NEEDS_N if n is None else "it needs the value at k = 1"
        answers = [no_answer(name, reason) for name in _VARIANCE_RULES[:2]]
    else:
        index = variance.calinski_harabasz(within, n, curves.total)
        answers = [index, variance.ch_second_difference(index.scores)]
    answers.append(no_answer("hartigan", _NEEDS_N) if n is None else variance.hartigan(within, n))
    if curves.n_features is None:
        return [*answers, no_answer("krzanowski_lai", "it needs the number of columns, n_features")]
    return [*answers, variance.krzanowski_lai(within, curves.n_features)]


def _h1_rules(curves: Curves) -> list[RuleChoice]:
    if not curves.h1:
        return [no_answer(name, "it needs an H1 curve") for name in pedersen.NAMES]
    if curves.n is None:
        adapted = [no_answer(name, _NEEDS_N) for name in pedersen.NAMES[1:]]
    else:
        adapted = pedersen.pedersen_rules(curves.h1, curves.n)
    return [pedersen.knee_of_inverse(curves.h1), *adapted]
