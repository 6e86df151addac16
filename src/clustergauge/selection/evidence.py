"""The clusterings of a sample, and what is known about them and about the data.

An entry is worked out when it is first read, and then kept. The decision reads only these entries,
never the data.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from clustergauge.data.partition import Partition
from clustergauge.errors import Notes
from clustergauge.models.family import Clustering, View
from clustergauge.models.model import predict_each
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner
from clustergauge.selection import sweeps, unclustered
from clustergauge.selection.features import information
from clustergauge.selection.hopkins import hopkins_statistic
from clustergauge.selection.options import EUCLIDEAN_LIKE, SearchOptions
from clustergauge.selection.pool import is_of_outliers, make_pool, sweep_of
from clustergauge.selection.sample import Sample, has_enough_rows
from clustergauge.selection.separation import THRESHOLDS, Separation, Thresholds
from clustergauge.selection.sweeps import ScoredSweep

Entry = TypeVar("Entry")

# Where nothing else speaks for clusters, a narrow pass along an axis must show this much better.
_ON_ITS_OWN = 1.25


@dataclass(frozen=True, eq=False)
class Evidence:
    """The families of `options` on `sample`."""

    sample: Sample
    options: SearchOptions
    notes: Notes
    _entries: dict[Any, Any] = field(default_factory=dict, repr=False)

    # The clusterings

    @property
    def clusterings(self) -> list[Clustering]:
        """Those of the families asked for, in their order."""
        return self._swept[0]

    @lazy
    def ks(self) -> Sequence[int]:
        """The values of k to choose from. SenseClusters' delta rule changes those asked for, and
        where none were, the ranker has no limit."""
        if self.options.rules.compat:
            return range(1, len(self.clusterings) + 1)
        if self.options.by_ranker and self.options.ks_are_default:
            return sorted({*self.options.ks, *(one.k for one in self._faithful(self.pool))})
        return self.options.ks

    @lazy
    def pool(self) -> list[Clustering]:
        """What the ranker weighs. It is the same whatever family or k was asked for."""
        if not self.options.is_automatic:
            return self.automatic.pool
        made = self._made
        return [one for one in made if not is_of_outliers(one) or self.shows_gaps(one)] or made

    @lazy
    def _swept(self) -> tuple[list[Clustering], int | None]:
        options, view = self.options, self.sample.views[0]
        if options.rules.compat:
            return sweeps.sweep_as_senseclusters(options.families[0], view, options, self.notes)
        if not options.by_ranker:
            each = (sweeps.run_sweep(one, view, self.ks, self.notes) for one in options.families)
            return [clustering for own in each for clustering in own], None
        ks = [k for k in self.ks if k < self.sample.data.n]
        if not options.is_automatic:
            return sweep_of(options.families[0], self.sample, view, ks), None
        kmeans = options.families[0]
        own = self._faithful([one for one in self._made_in(view) if one.family == kmeans])
        missing = [k for k in options.ks if k in ks and k not in {one.k for one in own}]
        assert view.exemplars is not None
        exact = View.of(view.exemplars, projection=view.projection, exemplars=view.exemplars)
        plain = kmeans.configured(quick=False, n_trials=1)
        return [*self._made, *sweep_of(plain, self.sample, exact, missing)], None

    def _faithful(self, clusterings: Sequence[Clustering]) -> list[Clustering]:
        """Without those that have a cluster only thanks to the jitter of categories or ratings."""
        if self.sample.views[0].is_continuous:
            return list(clusterings)
        return [one for one, own in self.partitions(clusterings).items() if own.k == one.k]

    @lazy
    def _made(self) -> list[Clustering]:
        return [one for view in self.sample.views for one in self._made_in(view)]

    def _made_in(self, view: View) -> list[Clustering]:
        families = self.options.families
        return self._kept(("pool", view), lambda: make_pool(self.sample, view, families))

    @lazy
    def in_range(self) -> list[Clustering]:
        """The splits that may be chosen."""
        splits = [one for one in self.clusterings if one.k > 1 and one.k in self.ks]
        return self._faithful(splits) if self.options.by_ranker else splits

    # What is known about each clustering

    def view_of(self, clustering: Clustering) -> View:
        """The view that it is judged in."""
        return clustering.view if clustering.view in self.sample.views else self.sample.views[0]

    def information(self, clustering: Clustering) -> float:
        graph, codes = self.view_of(clustering).graph, clustering.partition.codes
        return self._kept(("nats", clustering), lambda: information(graph.links_between(codes)))

    def is_separated(self, clustering: Clustering, thresholds: Thresholds = THRESHOLDS) -> bool:
        """Whether a valley parts every two neighbouring clusters."""
        return self._separation(clustering).is_separated(clustering, thresholds)

    def is_bent(self, clustering: Clustering) -> bool:
        """Whether some cluster is hollow, as an arc or a ring is."""
        return self._separation(clustering).is_bent(clustering)

    def _separation(self, clustering: Clustering) -> Separation:
        view = self.view_of(clustering)
        return self._kept(view, lambda: Separation(view.graph))

    def shows_gaps(self, clustering: Clustering) -> bool:
        return self.view_of(clustering).is_continuous and self.is_separated(clustering)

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
                family = sweep[0].family.configured(quick=False, n_trials=options.n_trials)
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

    @lazy
    def has_gaps(self) -> bool:
        """Whether gaps part some clustering of the automatic families."""
        if not (self.has_table or self.options.by_ranker):
            return False
        automatic, limits = self.automatic, THRESHOLDS
        if (view := automatic.sample.continuous) is None:
            return False
        if self.p_value >= unclustered.SIGNIFICANCE:
            limits = replace(limits, axis=limits.axis * _ON_ITS_OWN)
        by_k = sorted(automatic._made_in(view), key=lambda one: one.k)
        return any(automatic.is_separated(one, limits) for one in by_k)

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
        if not options.by_ranker:
            table = replace(sample.data, documents=None)
            sample = Sample.bounded(table, options.random_state, transforms=options.transforms)
        options = replace(options, algorithm="auto", ks=[1], by_ranker=True)
        return Evidence(sample, options, Notes())

    @lazy
    def p_value(self) -> float:
        """Of being no easier to cluster than data without clusters."""
        if self.options.is_automatic:
            views, category_of = self.sample.views, self.sample.data.category_of
            view = next((one for one in views if one.name == "unskewed"), views[0])
            columns = view.columns
            if columns is None:
                columns, category_of = view.rows, None
            seed = self.options.random_state
            return unclustered.p_value(columns, category_of, seed, self._threads)
        documents = self.sample.data.documents
        if self.has_table or self.options.by_ranker or documents is None:
            return self.automatic.p_value
        return unclustered.p_value_of_documents(documents, self.options.random_state, self._threads)

    @lazy
    def hopkins(self) -> float:
        if not self.has_table:
            return math.nan
        view = self.automatic.sample.views[0]
        columns = view.rows if view.to_columns is None else view.rows @ view.to_columns
        return hopkins_statistic(columns, None, self.options.random_state, self._threads)

    @property
    def _threads(self) -> Runner:
        return self.options.threads

    def _kept(self, key: Any, measure: Callable[[], Entry]) -> Entry:
        if key not in self._entries:
            self._entries[key] = measure()
        entry: Entry = self._entries[key]
        return entry
