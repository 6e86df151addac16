"""The table of evidence: a row for each clustering of the sample, and what is known about it.

Testing every border of every clustering would be slow, so an entry is worked out when it is first
read, and then kept. The decision reads only these entries, never the data.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.errors import Notes
from clustergauge.measures.catalog import find_measure
from clustergauge.models.family import Clustering, View
from clustergauge.models.gmm import FULL_COLUMNS, tied_bic
from clustergauge.models.model import predict_each
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner
from clustergauge.scoring.options import ScoringOptions
from clustergauge.selection import sweeps, unclustered
from clustergauge.selection.hopkins import hopkins_statistic
from clustergauge.selection.options import DEFAULT_KS, EUCLIDEAN_LIKE, SearchOptions
from clustergauge.selection.sample import Sample, has_enough_rows
from clustergauge.selection.separation import Separation, Thresholds
from clustergauge.selection.sweeps import ScoredSweep

Entry = TypeVar("Entry")

_SILHOUETTE_ROWS = 1500


@dataclass(frozen=True, eq=False)
class Evidence:
    """Every family of `options` on every view of `sample`. Tests of the data as a whole use the
    first view."""

    sample: Sample
    options: SearchOptions
    notes: Notes
    _entries: dict[Any, Any] = field(default_factory=dict, repr=False)

    # The rows of the table

    @property
    def clusterings(self) -> list[Clustering]:
        """In the order of the families."""
        return self._swept[0]

    @lazy
    def ranked(self) -> list[Clustering]:
        """The most informative first."""
        return sorted(self.clusterings, key=self.information, reverse=True)

    @property
    def ks(self) -> Sequence[int]:
        """The values of k to choose from. SenseClusters' delta rule changes those asked for."""
        return range(1, len(self.clusterings) + 1) if self.options.rules.compat else self.options.ks

    def in_range(self, algorithm: str | None = None) -> list[Clustering]:
        """The ranked clusterings with a k that was asked for, of one family or of all."""
        return [c for c in self.ranked if c.k in self.ks and algorithm in (None, c.algorithm)]

    @lazy
    def _swept(self) -> tuple[list[Clustering], int | None]:
        options, views = self.options, self.sample.views
        if options.rules.compat:
            return sweeps.sweep_as_senseclusters(options.families[0], views[0], options, self.notes)
        ks, notes = options.ks, self.notes
        if options.by_separation:  # a narrow range must not hide valleys; k may shrink unremarked
            ks, notes = sorted(k for k in {*ks, *DEFAULT_KS} if k < self.sample.data.n), Notes()
        pairs = [(family, view) for view in views for family in options.families]
        return [one for pair in pairs for one in sweeps.run_sweep(*pair, ks, notes)], None

    # What is known about each clustering

    def information(self, clustering: Clustering) -> float:
        return self._separation(clustering.view).information(clustering)

    def is_separated(self, clustering: Clustering, thresholds: Thresholds) -> bool:
        """Whether a valley parts every two neighbouring clusters."""
        return self._separation(clustering.view).is_separated(clustering, thresholds)

    def is_solid(self, clustering: Clustering) -> bool:
        return self._separation(clustering.view).is_solid(clustering)

    def shared_rows(self, one: Clustering, other: Clustering) -> Ints:
        """The rows that each cluster of `one` shares with each of `other`."""
        cells = one.partition.codes.astype(np.int64) * other.k + other.partition.codes
        return np.bincount(cells, minlength=one.k * other.k).reshape(one.k, other.k)

    def quick_silhouettes(self, clusterings: Sequence[Clustering]) -> list[float]:
        """On the first rows of the first view. An undefined one counts as -1."""

        def measure() -> list[float]:
            first = np.arange(min(self.sample.data.n, _SILHOUETTE_ROWS))
            partitions = {one: one.partition.take(first) for one in clusterings}
            data, options = self.sample.views[0].data.take(first), ScoringOptions(self._threads)
            measures = [find_measure("silhouette")]
            scores = sweeps.ranking_scores(data, partitions, measures, options, Notes())
            return [max(sweeps.merit(scores[one]), -1.0) for one in clusterings]

        return self._kept(("silhouettes", *clusterings), measure)

    def tied_bics(self, clusterings: Sequence[Clustering]) -> list[float]:
        """For each, the BIC of Gaussians that share one shape, fitted from its partition."""

        def measure() -> list[float]:
            return list(self._threads.map(_tied_bic, clusterings, "Mixtures"))

        return self._kept(("tied", *clusterings), measure)

    def leading_tied_bic(self, clustering: Clustering) -> float:
        """As `tied_bics`, on the rows and columns that the `bic` of a full mixture covers."""
        view, inliers = clustering.view, clustering.view.graph.inliers
        rows, codes = view.rows[inliers, :FULL_COLUMNS], clustering.partition.codes[inliers]
        return self._kept(("leading", clustering), lambda: tied_bic(rows, codes))

    def p_value_within(self, clustering: Clustering, cluster: int) -> float:
        """The test for k = 1, on one cluster's rows."""
        columns = _columns(clustering.view)[clustering.partition.codes == cluster]
        return self._kept(("p", clustering, cluster), lambda: self._p_value(columns))

    def partitions(self, clusterings: Sequence[Clustering]) -> dict[Clustering, Partition]:
        """Of the sampled rows as given. Rows that were jittered are assigned afresh."""
        known = self._kept("partitions", dict[Clustering, Partition])
        fresh = [c for c in clusterings if c not in known and c.view.projection is not None]
        if fresh:
            predicted = predict_each([one.model for one in fresh], self.sample.data.vectors.values)
            for one, codes in zip(fresh, predicted, strict=True):
                known[one] = Partition.from_codes(codes, one.partition.names)
        return {one: known.get(one, one.partition) for one in clusterings}

    def scored(self, sweep: Sequence[Clustering], others: Sequence[Clustering] = ()) -> ScoredSweep:
        """The measures of all these, and the rules' reading of those in `sweep`."""

        def score() -> ScoredSweep:
            data, options, references = self.sample.data, self.options, None
            partitions = self.partitions([*sweep, *others])
            if options.n_references:
                family = sweep[0].family.configured(quick=False)
                references = sweeps.reference_curves(family, data, self.ks, options)
            return sweeps.score_sweep(
                data,
                {one: partitions[one] for one in sweep},
                {one: partitions[one] for one in others},
                options,
                self.notes,
                references=references,
                delta_end=self._swept[1],
            )

        return self._kept(("scored", tuple(sweep), tuple(others)), score)

    # What is known about the data

    @property
    def n_dimensions(self) -> int:
        return self.sample.views[0].data.vectors.d

    @property
    def has_documents(self) -> bool:
        return self.sample.data.documents is not None

    @property
    def has_table(self) -> bool:
        return self.sample.data.points is not None

    @property
    def is_topical(self) -> bool:
        """Whether rows are documents, or sparse as documents are."""
        return self.has_documents or self.sample.data.vectors.is_sparse

    @lazy
    def can_test_for_one_cluster(self) -> bool:
        data = self.sample.data
        if data.is_graph or not has_enough_rows(data):
            return False
        metrics = (*EUCLIDEAN_LIKE, "manhattan")
        return data.points is None or (
            not data.points.is_sparse and data.points.metric.name in metrics
        )

    @property
    def automatic(self) -> "Evidence":
        """What "auto" would gather on the same rows, on which the test for k = 1 draws."""
        return self if self.options.is_automatic else self._automatic

    @lazy
    def _automatic(self) -> "Evidence":
        options, sample = self.options, self.sample
        if not options.by_separation:
            sample = Sample.bounded(replace(sample.data, documents=None), options.random_state)
        options = replace(options, algorithm="auto", ks=[1], by_separation=True)
        return Evidence(sample, options, Notes())

    @lazy
    def p_value(self) -> float:
        """Of being no easier to cluster than data without clusters."""
        if self.options.is_automatic:
            return self._p_value(_columns(self.sample.views[0]))
        documents = self.sample.data.documents
        if self.has_table or self.options.by_separation or documents is None:
            return self.automatic.p_value
        return unclustered.p_value_of_documents(documents, self.options.random_state, self._threads)

    @lazy
    def hopkins(self) -> float:
        if not self.has_table:
            return math.nan
        columns = _columns(self.automatic.sample.views[0])
        return hopkins_statistic(columns, None, self.options.random_state, self._threads)

    @property
    def _threads(self) -> Runner:
        return self.options.threads

    def _p_value(self, columns: Floats) -> float:
        return unclustered.p_value(columns, self.options.random_state, self._threads)

    def _separation(self, view: View) -> Separation:
        return self._kept(view, lambda: Separation(view.graph))

    def _kept(self, key: Any, measure: Callable[[], Entry]) -> Entry:
        if key not in self._entries:
            self._entries[key] = measure()
        entry: Entry = self._entries[key]
        return entry


def _columns(view: View) -> Floats:
    return view.rows if view.columns is None else view.columns


def _tied_bic(clustering: Clustering) -> float:
    return tied_bic(clustering.view.rows, clustering.partition.codes)
