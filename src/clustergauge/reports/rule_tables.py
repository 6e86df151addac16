"""The rules' answers and curves as tables, for both results that hold them."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from clustergauge.reports.views.document import Block, Paragraph, Table
from clustergauge.rules.choice import Curve, RuleChoice
from clustergauge.rules.panel import Curves
from clustergauge.runtime.arrays import Column

_PEDERSEN = ("pedersen_ch", "pedersen_nch")
# The rest are in the result's data; more columns would not fit a terminal.
_SHOWN_BY_K = ("pk1", "pk2", "pk3", "knee", "gap", "calinski_harabasz", "hartigan")

Rules = Mapping[str, RuleChoice]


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


def scores_of(rules: Rules) -> dict[str, Curve]:
    return {name: rule.scores for name, rule in rules.items()}


def curve_content(curves: Curves | None, rules: Rules) -> dict[str, Any]:
    return {
        "criterion": curves and curves.criterion.name,
        "curve": curves.values if curves else {},
        "rules": {name: rule.to_dict() for name, rule in rules.items()},
    }


def answer_blocks(rules: Rules) -> list[Block]:
    ran = {name: rule for name, rule in rules.items() if rule.scores or rule.k}
    idle = defaultdict(list)
    for name, rule in rules.items():
        if name not in ran:
            idle[rule.reason].append(name)
    blocks: list[Block] = [Table("What each rule said", answers_table(ran))] if ran else []
    if idle:
        reasons = "; ".join(
            f"{', '.join(names)} ({_said_of(names, reason)})" for reason, names in idle.items()
        )
        blocks.append(Paragraph(f"Not run: {reasons}."))
    return blocks


def _said_of(names: list[str], reason: str | None) -> str:
    return str(reason).replace("it needs", "they need") if len(names) > 1 else str(reason)


def curve_blocks(curves: Curves, rules: Rules, first: Mapping[str, Curve]) -> list[Block]:
    """The criterion beside the curves in `first` and the main rules' scores."""
    shown = {name: rules[name].scores for name in _SHOWN_BY_K if name in rules}
    columns = {curves.criterion.name: curves.values, **first, **shown}
    blocks: list[Block] = [Table("Scores by k", scores_table(columns))]
    if rules[_PEDERSEN[0]].scores:
        columns = {"h1": curves.h1 or {}, "1/h1": rules["knee_inverse_h1"].series["inverse_h1"]}
        for name in _PEDERSEN:
            change = f"{name.removeprefix('pedersen_')} change"
            columns |= {name: rules[name].scores, change: rules[name].series["change"]}
        caption = f"A change runs from k to k + 1. {rules[_PEDERSEN[0]].caveat}"
        blocks.append(Table("Pedersen's CH and nCH", scores_table(columns), caption, max_rows=None))
    return blocks


def _remark(rule: RuleChoice) -> str:
    if rule.k is None:
        return f"no answer: {rule.reason}"
    remarks = [rule.warning] if rule.warning else []
    if rule.caveat:
        remarks.append("its knee, which cannot be 2; not used for the recommendation")
    remarks += [f"{name} says {k}" for name, k in rule.selections.items() if k != rule.k]
    return "; ".join(remarks)
