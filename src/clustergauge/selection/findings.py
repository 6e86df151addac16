"""What a search for k finds, whichever way it drew its candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clustergauge.data.labels import number_labels
from clustergauge.data.partition import Partition
from clustergauge.errors import Notes
from clustergauge.rules.choice import RuleChoice
from clustergauge.rules.panel import Curves
from clustergauge.runtime.arrays import Floats
from clustergauge.selection.maps import Maps
from clustergauge.selection.profile import Profile
from clustergauge.selection.result import Candidate, ChoiceOfK, Tendency
from clustergauge.selection.search import Judgement
from clustergauge.selection.stability import Stability
from clustergauge.selection.subject import Subject


@dataclass(frozen=True)
class Extras:
    """The size of the costly additions, gap and stability. None leaves one out."""

    n_references: int | None
    n_resamples: int | None


@dataclass(frozen=True, eq=False)
class Findings:
    """`doubt` is a sentence, where the range searched may be to blame for the choice."""

    candidates: Sequence[Candidate]
    chosen: Candidate
    reason: str
    doubt: str | None
    rules: Mapping[str, RuleChoice]
    curves: Curves | None
    runners_up: Mapping[str, Candidate] = field(default_factory=dict)
    tendency: Tendency | None = None
    jaccard: Floats | None = None

    @classmethod
    def of(cls, judgement: Judgement, notes: Notes) -> "Findings":
        choice, by_k = judgement.choice, judgement.by_k
        if len(judgement.candidates) == 1:
            chosen, reason = judgement.candidates[0], "It is the only candidate."
        elif choice.k is None or choice.k not in by_k:
            notes.warn(f"No candidate could be preferred. {choice.reason}")
            chosen = by_k[min(by_k)]
            reason = "It is merely the smallest, as no candidate could be preferred."
        else:
            chosen, reason = by_k[choice.k], choice.reason
        doubt = choice.doubt if len(by_k) > 1 else None
        return cls(judgement.candidates, chosen, reason, doubt, judgement.rules, judgement.curves)

    def with_stability(self, stability: Stability) -> "Findings":
        return replace(self, rules={**self.rules, **stability.rules}, jaccard=stability.jaccard)

    def with_candidates(self, candidates: Sequence[Candidate]) -> "Findings":
        """Each candidate replaced by the one at its place."""
        chosen = candidates[self.candidates.index(self.chosen)]
        return replace(self, candidates=candidates, chosen=chosen)

    def result(self, subject: Subject, notes: Notes, settings: dict[str, Any]) -> ChoiceOfK:
        clusters = {"cluster": self.chosen._names, "size": self.chosen.sizes}
        return ChoiceOfK(
            self.reason,
            self.rules,
            list(self.candidates),
            self.runners_up,
            self.tendency,
            clusters if self.jaccard is None else clusters | {"stability": self.jaccard},
            list(notes),
            settings,
            self.chosen,
            self.curves,
            Maps.of(subject, self.chosen),
            subject.rows_without_label(self.chosen.algorithm),
            self._profile(subject, settings["noise_label"]),
        )

    def _profile(self, subject: Subject, noise_label: object) -> Profile | None:
        values = subject.table.unscaled if subject.table else None
        if values is None or subject.feature_names is None or self.chosen.k < 2:
            return None
        labels = self.chosen.labels if subject.rows is None else self.chosen.labels[subject.rows]
        partition = Partition.from_codes(*number_labels(labels, "labels"))
        named = np.isin(partition.names, self.chosen._names)  # not the -1 of unlabelled rows
        clustered = partition.only(named[partition.codes]).with_noise_label(noise_label)
        return Profile.of(values, subject.feature_names, clustered.with_noise("drop"))
