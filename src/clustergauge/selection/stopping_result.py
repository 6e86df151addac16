"""What the stopping rules said of one curve."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from clustergauge.data.k_range import describe_k_values
from clustergauge.reports import rule_tables
from clustergauge.reports.choice_charts import criterion_chart, rule_chart, rule_charts, votes_chart
from clustergauge.reports.views.document import Block, Document, Heading, OnPage, Table
from clustergauge.results import Result
from clustergauge.rules.choice import Curve, RuleChoice
from clustergauge.rules.panel import Curves
from clustergauge.runtime.arrays import Column


@dataclass(frozen=True, eq=False, repr=False)
class StoppingResult(Result):
    """The recommended `k` (None if the curve suggests none) and the `reason` for it.

    `rules` maps each rule's name to its answer, and `curve` holds the values that they read.
    """

    _kind = "stop"

    k: int | None
    reason: str
    rules: Mapping[str, RuleChoice]
    notes: list[str]
    settings: dict[str, Any]
    _curves: Curves

    @property
    def curve(self) -> Curve:
        return self._curves.values

    def _content(self) -> dict[str, Any]:
        verdict = {"k": self.k, "reason": self.reason}
        return verdict | rule_tables.curve_content(self._curves, self.rules)

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        curves = {self._curves.criterion.name: self.curve} | rule_tables.scores_of(self.rules)
        return {
            "rules": rule_tables.answers_table(self.rules),
            "scores": rule_tables.scores_table(curves),
        }

    def _document(self) -> Document:
        verdict = "No k is recommended." if self.k is None else f"Recommended: k = {self.k}."
        return Document(
            f"Stopping rules on {self._curves.criterion.title}, "
            f"k = {describe_k_values(list(self.curve))}",
            f"{verdict} {self.reason}",
            self._blocks(),
            self.notes,
            self.settings,
        )

    def _blocks(self) -> list[Block]:
        if index := self.rules.get(self._curves.criterion.name):
            return [
                OnPage(lambda: iter([rule_chart(index, small=False)])),
                Table("Scores by k", rule_tables.scores_table({index.name: self.curve})),
            ]
        first = {"gain_ratio": self.rules["gain_ratio"].scores}
        return [
            OnPage(self._charts),
            *rule_tables.answer_blocks(self.rules),
            *rule_tables.curve_blocks(self._curves, self.rules, first),
        ]

    def _charts(self) -> Iterator[Block]:
        yield Heading("The curve")
        yield criterion_chart(self._curves, self.rules, self.k)
        yield from votes_chart(self.rules, self.k)
        yield from rule_charts(self.rules, self._curves, self.settings["pk1_threshold"])
        yield Heading("The numbers")
