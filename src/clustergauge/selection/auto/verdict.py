"""Picks one partition of the sample: the most informative whose clusters are all parted by gaps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.measures.catalog import find_measure
from clustergauge.models.mixtures import alike_mixture_bic
from clustergauge.models.neighbours import Neighbours
from clustergauge.runtime.arrays import Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner
from clustergauge.scoring.options import Options
from clustergauge.scoring.panel import score_labelings
from clustergauge.selection.auto import unclustered
from clustergauge.selection.auto.gaps import Gaps, Thresholds
from clustergauge.selection.auto.proposals import MIXTURE_COLUMNS, Proposal, propose
from clustergauge.selection.auto.sample import Sample

# Gaps are looked for at these k even outside the range asked for, lest a narrow range hide them.
_ALWAYS_TRIED = range(1, 21)
# With more columns, a mixture with full covariances tends to part a core from its halo.
_FEW_COLUMNS = 4
_SILHOUETTE_ROWS = 1500
_NEAR_MISS = 0.8
_ON_ITS_OWN = 1.25
# A coarser level keeps at least this share of the rows with most of their finer cluster.
_NESTED = 0.95


@dataclass(frozen=True)
class Verdict:
    """`runners_up` maps "coarser" or "finer" to another level. `doubt` blames the range."""

    chosen: Proposal
    reason: str
    runners_up: dict[str, Proposal] = field(default_factory=dict)
    doubt: str | None = None


@dataclass(eq=False)
class Inquiry:
    """What is known about a sample. Each part is worked out when it is first needed.

    The proposals are made by `workers`, if given.
    """

    sample: Sample
    ks: Sequence[int]
    random_state: int
    runner: Runner
    thresholds: Thresholds = field(default_factory=Thresholds)
    workers: Runner | None = None

    @lazy
    def gaps(self) -> Gaps:
        return Gaps(Neighbours.of(self.sample.rows))

    @lazy
    def proposals(self) -> list[Proposal]:
        """The most informative first."""
        ks = sorted(k for k in {*self.ks, *_ALWAYS_TRIED} if k < len(self.sample.rows))
        found = propose(self.gaps.graph, ks, self.random_state, self.workers or self.runner)
        return sorted(found, key=self.gaps.information, reverse=True)

    @lazy
    def p_value(self) -> float:
        return unclustered.p_value(self.sample.columns, self.random_state, self.runner)

    @property
    def beats_references(self) -> bool:
        return self.p_value < unclustered.SIGNIFICANCE

    @property
    def has_gaps(self) -> bool:
        return self.first_with_gaps(self.proposals) is not None

    @lazy
    def limits(self) -> Thresholds:
        """Where nothing else speaks for clusters, a narrow pass along an axis is not believed."""
        strict = replace(self.thresholds, axis=self.thresholds.axis * _ON_ITS_OWN)
        clustered = self.beats_references or self.first_with_gaps(self.proposals, strict)
        return self.thresholds if clustered else strict

    def first_with_gaps(
        self, proposals: Iterable[Proposal], limits: Thresholds | None = None
    ) -> Proposal | None:
        return next((p for p in proposals if self.gaps.separate(p, limits or self.limits)), None)

    def in_range(self, algorithm: str | None = None) -> list[Proposal]:
        return [p for p in self.proposals if p.k in self.ks and algorithm in (None, p.algorithm)]

    def verdict(self) -> Verdict:
        parted = self.first_with_gaps(self.in_range())
        anywhere = self.first_with_gaps(self.proposals)
        verdict = self._overlapping(anywhere) if parted is None else self._parted(parted)
        top, doubt = max(self.ks), None
        if anywhere is not None and anywhere.k not in self.ks:
            doubt = f"Gaps part the data into {anywhere.k} clusters, outside the range of k."
        elif verdict.chosen.k == top and (verdict.chosen is not parted or top >= _ALWAYS_TRIED[-1]):
            doubt = f"The recommended k = {top} is at the top of the range; try larger k."
        return replace(verdict, doubt=doubt if len(self.ks) > 1 else None)

    def _parted(self, parted: Proposal) -> Verdict:
        finer = self._alike_mixture
        if finer and finer.k > parted.k and self._hides_more(parted, finer):
            reason = (
                f"Overlapping clusters of one shape fit the data best (the lowest BIC). Gaps part "
                f"only {parted.k} groups of them."
            )
            return Verdict(finer, reason, {"coarser": parted})
        reason = "It is the finest candidate in which a gap parts every two neighbouring clusters."
        levels = {"coarser": self._coarser(parted), "finer": self._finer(parted)}
        return Verdict(parted, reason, {name: p for name, p in levels.items() if p is not None})

    def _overlapping(self, outside_range: Proposal | None) -> Verdict:
        several = [p for p in self.in_range() if p.k > 1]
        whole = next(p for p in self.proposals if p.k == 1)
        p_text = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.2g}"
        if outside_range is not None:
            finding = "No candidate in the range of k has gaps between all its clusters."
        elif self.beats_references:
            finding = (
                "No gap parts the data, but it is lumpier than unclustered data with the same "
                f"correlation and skew ({p_text}): its groups overlap, or it is one bent cloud."
            )
        else:
            finding = (
                "No gap parts the data, and it is no lumpier than unclustered data with the same "
                f"correlation and skew ({p_text})."
            )
            several = [] if 1 in self.ks else several
        if not several:
            return Verdict(whole, finding)
        mixtures = [p for p in several if p.bic is not None]
        if self._alike_mixture is not None:
            chosen, merit = (
                self._alike_mixture,
                "Clusters of one shape fit it best (the lowest BIC).",
            )
        elif mixtures and self.sample.rows.shape[1] <= _FEW_COLUMNS:
            chosen = min(mixtures, key=lambda p: p.bic or 0.0)
            merit = "This mixture fits it best (the lowest BIC)."
        else:
            by_means = [p for p in several if p.algorithm == "kmeans"] or several
            chosen = by_means[int(np.argmax(self._silhouettes(by_means)))]
            merit = "This k has the best silhouette."
        return Verdict(chosen, f"{finding} {merit}")

    @lazy
    def _alike_mixture(self) -> Proposal | None:
        """The best k-means by BIC, if clusters of one shape beat mixtures of free shapes.

        With many columns, groups that overlap too much for a gap still show in the likelihood.
        """
        rows = self.sample.rows
        by_means = [p for p in self.in_range("kmeans") if p.k > 1]
        if rows.shape[1] <= _FEW_COLUMNS or not by_means:
            return None
        bics = self.runner.map(lambda p: alike_mixture_bic(rows, p.labels), by_means, "Mixtures")
        best = by_means[int(np.argmin(list(bics)))]
        widest = np.ascontiguousarray(rows[:, :MIXTURE_COLUMNS])
        rival = min(p.bic for p in self.proposals if p.bic is not None)
        usual = self.gaps.graph.usual  # the rows that the other mixtures were fitted to
        return best if alike_mixture_bic(widest[usual], best.labels[usual]) < rival else None

    def _hides_more(self, parted: Proposal, finer: Proposal) -> bool:
        """Whether the cluster that `finer` divides most is solid, yet fails the test for k = 1."""
        shared = _shared_rows(parted, finer)
        divided = int((shared.sum(axis=1) - shared.max(axis=1)).argmax())
        columns = self.sample.columns[parted.labels == divided]
        return self.gaps.is_solid(parted) and (
            unclustered.p_value(columns, self.random_state, self.runner) < unclustered.SIGNIFICANCE
        )

    def _coarser(self, chosen: Proposal) -> Proposal | None:
        """Any union of clusters has gaps too. It is a level only if its silhouette is better."""
        nested = [
            p
            for p in self.in_range()
            if 1 < p.k < chosen.k
            and _shared_rows(chosen, p).max(axis=1).sum() >= _NESTED * len(p.labels)
        ]
        each_k = ([p for p in nested if p.k == k] for k in sorted({p.k for p in nested}))
        levels = [p for same_k in each_k if (p := self.first_with_gaps(same_k))]
        if not levels:
            return None
        best = int(np.argmax(self._silhouettes([chosen, *levels])))
        return levels[best - 1] if best else None

    def _finer(self, chosen: Proposal) -> Proposal | None:
        """A level whose weakest gap falls just short."""
        limits = self.limits
        eased = replace(limits, axis=limits.axis * _NEAR_MISS, contact=limits.contact * _NEAR_MISS)
        return self.first_with_gaps((p for p in self.in_range() if p.k > chosen.k), eased)

    def _silhouettes(self, proposals: Sequence[Proposal]) -> list[float]:
        rows = self.sample.rows[:_SILHOUETTE_ROWS]
        partitions = {
            at: Partition.from_codes(p.labels[: len(rows)], np.arange(p.k))
            for at, p in enumerate(proposals)
        }
        dataset = Dataset(len(rows), points=Rows(rows), labelings=partitions)
        scored = score_labelings(dataset, [find_measure("silhouette")], Options(self.runner))
        values = [scored[at].ranking_score("silhouette") for at in partitions]
        return [float(value) for value in np.nan_to_num(values, nan=-1.0)]


def _shared_rows(one: Proposal, other: Proposal) -> Ints:
    cells = one.labels * other.k + other.labels
    return np.bincount(cells, minlength=one.k * other.k).reshape(one.k, other.k)
