"""What a search for k returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from clustergauge.analyses.choosing import rule_tables
from clustergauge.analyses.result import Result
from clustergauge.errors import counted
from clustergauge.inputs.k_range import describe_k_values
from clustergauge.rules.choice import Curve, RuleChoice
from clustergauge.rules.panel import Curves
from clustergauge.runtime.arrays import AnyArray
from clustergauge.views.document import Block, Column, Document, Table


@dataclass(frozen=True, eq=False)
class Candidate:
    """One clustering that was considered.

    `k` counts its clusters without noise, and `labels` has an entry for every row of X, with -1
    for rows that were left out. `coverage` is the share of the rows in use that are in a cluster.
    `scores` holds what it was ranked by, so the silhouette counts each noise row as 0.
    """

    algorithm: str
    k: int
    labels: AnyArray = field(repr=False)
    sizes: AnyArray = field(repr=False)
    coverage: float
    scores: Mapping[str, float]

    def to_dict(self) -> dict[str, Any]:
        names = ("algorithm", "k", "sizes", "coverage", "scores")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, eq=False, repr=False)
class ChoiceOfK(Result):
    """The recommended `k`, with its `labels`, the `algorithm` that made them, and the `reason`.

    `rules` maps each rule's name to its answer, and `curve` holds the criterion that they read.
    `candidates` lists every clustering that was considered.
    """

    _kind = "choose-k"

    reason: str
    rules: Mapping[str, RuleChoice]
    candidates: list[Candidate]
    notes: list[str]
    settings: dict[str, Any]
    _chosen: Candidate
    _curves: Curves | None

    @property
    def k(self) -> int:
        return self._chosen.k

    @property
    def labels(self) -> AnyArray:
        return self._chosen.labels

    @property
    def algorithm(self) -> str:
        return self._chosen.algorithm

    @property
    def curve(self) -> Curve:
        return self._curves.values if self._curves else {}

    def _content(self) -> dict[str, Any]:
        return {
            "k": self.k,
            "algorithm": self.algorithm,
            "reason": self.reason,
            "sizes": self._chosen.sizes,
            **rule_tables.curve_content(self._curves, self.rules),
            "candidates": [candidate.to_dict() for candidate in self.candidates],
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        criterion = {self._curves.criterion.name: self.curve} if self._curves else {}
        return {
            "rules": rule_tables.answers_table(self.rules),
            "scores": rule_tables.scores_table(criterion | rule_tables.scores_of(self.rules)),
            "candidates": self._candidates_table(),
        }

    def _candidates_table(self) -> dict[str, Column]:
        names = dict.fromkeys(name for candidate in self.candidates for name in candidate.scores)
        described = {
            name: [getattr(candidate, name) for candidate in self.candidates]
            for name in ("algorithm", "k", "coverage")
        }
        return {**described, **{n: [c.scores.get(n) for c in self.candidates] for n in names}}

    def _document(self) -> Document:
        sizes = sorted(self._chosen.sizes.tolist(), reverse=True)
        listed = ", ".join(f"{size:,}" for size in sizes[:12]) + (", ..." if sizes[12:] else "")
        verdict = f"Recommended: k = {self.k}, by {self.algorithm}. {self.reason}"
        blocks: list[Block] = []
        one_sweep = len({candidate.algorithm for candidate in self.candidates}) == 1
        if not one_sweep or self._curves is None:
            blocks.append(Table("Candidates", self._candidates_table()))
        blocks += rule_tables.answer_blocks(self.rules)
        if self._curves is not None and one_sweep:
            deciding = [name for name in ("gain_ratio", "silhouette") if name in self.rules]
            first = {name: self.rules[name].scores for name in deciding}
            blocks += rule_tables.curve_blocks(self._curves, self.rules, first)
        ks = sorted({candidate.k for candidate in self.candidates})
        return Document(
            f"How many clusters? {counted(len(self.labels), 'row')}, k = {describe_k_values(ks)}",
            verdict + (f" Cluster sizes: {listed}." if self.k > 1 else ""),
            blocks,
            self.notes,
            self.settings,
        )
