"""What a search for k returns."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from clustergauge.reports import rule_tables
from clustergauge.results import Result
from clustergauge.rules.choice import Curve, RuleChoice
from clustergauge.rules.panel import Curves
from clustergauge.runtime.arrays import AnyArray, Column, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.selection.every_row import LabelsOnDemand
from clustergauge.selection.maps import Maps
from clustergauge.selection.profile import Profile


@dataclass(frozen=True, eq=False)
class Candidate:
    """One clustering that was considered.

    `k` counts its clusters without noise, and `labels` has an entry for every row of X, with -1
    for rows that were left out. `coverage` is the share of the rows in use that are in a cluster.
    `scores` holds what it was ranked by, so the silhouette counts each noise row as 0.
    `gaps` says whether one parts every two neighbouring clusters; only "auto" looks.
    """

    algorithm: str
    k: int
    _labels: AnyArray | LabelsOnDemand = field(repr=False)
    sizes: AnyArray = field(repr=False)
    coverage: float
    scores: Mapping[str, float]
    _names: AnyArray = field(repr=False)  # of the clusters, in the order of `sizes`
    gaps: bool | None = None

    @lazy
    def labels(self) -> AnyArray:
        """For data in chunks, those of any but the recommended candidate cost a pass over it."""
        return self._labels.fetch() if isinstance(self._labels, LabelsOnDemand) else self._labels

    @property
    def _merit(self) -> float:
        """The silhouette, with an undefined one below all others."""
        silhouette = self.scores.get("silhouette", math.nan)
        return -math.inf if math.isnan(silhouette) else silhouette

    def to_dict(self) -> dict[str, Any]:
        names = ("algorithm", "k", "sizes", "coverage", "scores")
        return {name: getattr(self, name) for name in names} | (
            {} if self.gaps is None else {"gaps": self.gaps}
        )


@dataclass(frozen=True)
class Tendency:
    """The test for k = 1. The data is `clustered` if gaps part it, or if `p_value` is under 0.01.

    `p_value` is that of being no lumpier than unclustered data with the same correlation and
    skew. `gaps` is None where none were looked for. `hopkins` is for information: it does not
    decide, as a single Gaussian scores high too. It is NaN for documents.
    """

    clustered: bool
    gaps: bool | None
    p_value: float
    hopkins: float

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, eq=False, repr=False)
class ChoiceOfK(Result):
    """The recommended `k`, with its `labels`, the `algorithm` that made them, and the `reason`.

    `rules` maps each rule's name to its answer, and `curve` holds the criterion that they read.
    `candidates` lists the clusterings that were considered: for "auto", the sweep that the rules
    read and the best of each family. `runners_up` maps "coarser" or "finer" to another level,
    where the data has one. `tendency` is the test for k = 1, if it was made. `clusters` is a table
    of each `cluster`, its `size` and, if asked for, its `stability`.
    """

    _kind = "choose-k"

    reason: str
    rules: Mapping[str, RuleChoice]
    candidates: list[Candidate]
    runners_up: Mapping[str, Candidate]
    tendency: Tendency | None
    clusters: Mapping[str, AnyArray]
    notes: list[str]
    settings: dict[str, Any]
    _chosen: Candidate
    _curves: Curves | None
    _maps: Maps | None
    _unlabelled: Ints  # the rows whose -1 means "left out", and not "noise"
    _profile: Profile | None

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
            "clusters": self.clusters,
            **self._means(),
            "runners_up": {name: level.to_dict() for name, level in self.runners_up.items()},
            "tendency": self.tendency and self.tendency.to_dict(),
            **rule_tables.curve_content(self._curves, self.rules),
            "candidates": [candidate.to_dict() for candidate in self.candidates],
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        criterion = {self._curves.criterion.name: self.curve} if self._curves else {}
        return {
            "rules": rule_tables.answers_table(self.rules),
            "scores": rule_tables.scores_table(criterion | rule_tables.scores_of(self.rules)),
            "candidates": self._candidates_table(),
            "clusters": self.clusters,
            **self._means(),
        }

    def _means(self) -> dict[str, dict[str, Column]]:
        return {"means": self._profile.table()} if self._profile else {}

    def _candidates_table(self) -> dict[str, Column]:
        names = dict.fromkeys(name for candidate in self.candidates for name in candidate.scores)
        described = {
            name: [getattr(candidate, name) for candidate in self.candidates]
            for name in ("algorithm", "k", "coverage" if self._chosen.gaps is None else "gaps")
        }
        return {**described, **{n: [c.scores.get(n) for c in self.candidates] for n in names}}
