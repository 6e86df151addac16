"""Runs every rule that the curves at hand allow, and lays out their answers for a result."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from clustergauge.data.options import check_count, check_name
from clustergauge.errors import InputError
from clustergauge.rules import bends, gap, pk, senseclusters, variance
from clustergauge.rules.choice import Curve, RuleChoice, best, decide, no_answer
from clustergauge.rules.criteria import Curves
from clustergauge.runtime.arrays import Column

Compat = Literal["senseclusters"]
Rules = Mapping[str, RuleChoice]

# Tibshirani and Walther's threshold.
STRONG_PREDICTION = 0.8

_NEEDS_N = "it needs the number of rows, n"
_NEEDS_SQUARES = "it needs sums of squares, or an I1 curve and n"
_VARIANCE_RULES = ("calinski_harabasz", "ch_second_difference", "hartigan", "krzanowski_lai")


@dataclass(frozen=True)
class RuleOptions:
    """`stopping_rules` says what each option means."""

    pk1_threshold: float
    gap_selection: gap.GapSelection
    compat: Compat | None
    delta: int | None
    precision: int | None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "RuleOptions":
        """Checked, from the arguments of a public function."""
        compat, threshold = given["compat"], given["pk1_threshold"]
        if compat is not None:
            compat = check_name("compat mode", compat, get_args(Compat))
        for name, most in (("delta", senseclusters.MAX_DELTA), ("precision", 15)):
            if given[name] is None:
                continue
            if compat is None:
                raise InputError(
                    f'{name} belongs to compat="senseclusters" (--compat senseclusters). '
                    "Add that, or leave it out to work at full precision."
                )
            check_count(name, given[name], 0, most)
        if not isinstance(threshold, numbers.Real) or not math.isfinite(threshold):
            raise InputError(f"pk1_threshold is {threshold!r}. Give a number, such as -0.7.")
        selection = check_name("gap selection", given["gap_selection"], gap.SELECTIONS)
        return cls(given["pk1_threshold"], selection, compat, given["delta"], given["precision"])


def apply_rules(curves: Curves, options: RuleOptions) -> dict[str, RuleChoice]:
    """In compat mode, `curves` must have been through `senseclusters.as_printed`."""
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
    answers += [bends.knee(values, rises=rises), bends.elbow(values, rises=rises)]
    answers += [*_variance_rules(curves), *_h1_rules(curves)]
    return {answer.name: answer for answer in answers}


def resampling_rules(agreement: Curve, strength: Curve) -> dict[str, RuleChoice]:
    """Stability is the k at which clusterings of different resamples agree best; it leans low.

    Prediction strength is the largest k whose weakest cluster the other half still predicts.
    """
    name = "prediction_strength"
    if strong := [k for k, value in strength.items() if value > STRONG_PREDICTION]:
        predicted = decide(name, strength, max(strong), lowest=1)
    else:
        predicted = no_answer(name, f"no k is above {STRONG_PREDICTION}", strength)
    return {"stability": best("stability", agreement), name: predicted}


def rule_content(curves: Curves | None, rules: Rules) -> dict[str, Any]:
    """The part of a result's JSON that the rules make."""
    return {
        "criterion": curves and curves.criterion.name,
        "curve": curves.values if curves else {},
        "rules": {name: rule.to_dict() for name, rule in rules.items()},
    }


def rule_tables(curves: Curves | None, rules: Rules) -> dict[str, dict[str, Column]]:
    criterion = {curves.criterion.name: curves.values} if curves else {}
    scores = {name: rule.scores for name, rule in rules.items()}
    return {"rules": answers_table(rules), "scores": scores_table(criterion | scores)}


def answers_table(rules: Rules) -> dict[str, Column]:
    return {
        "rule": list(rules),
        "k": [rule.k for rule in rules.values()],
        "remark": [_remark(rule) for rule in rules.values()],
    }


def scores_table(curves: Mapping[str, Curve]) -> dict[str, Column]:
    """A row for each k and a column for each curve that has values."""
    ks = sorted({k for curve in curves.values() for k in curve})
    return {"k": ks} | {name: [curve.get(k) for k in ks] for name, curve in curves.items() if curve}


def _remark(rule: RuleChoice) -> str:
    if rule.k is None:
        return f"no answer: {rule.reason}"
    remarks = [rule.warning] if rule.warning else []
    if rule.caveat:
        remarks.append("its knee, which cannot be 2; not used for the recommendation")
    remarks += [f"{name} says {k}" for name, k in rule.selections.items() if k != rule.k]
    return "; ".join(remarks)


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
        return [no_answer(name, "it needs an H1 curve") for name in variance.PEDERSEN_RULES]
    if curves.n is None:
        adapted = [no_answer(name, _NEEDS_N) for name in variance.PEDERSEN_RULES[1:]]
    else:
        adapted = variance.pedersen_rules(curves.h1, curves.n)
    return [variance.knee_of_inverse(curves.h1), *adapted]
