"""From a clustering to its model. What needs all rows is done at once, and the rest on demand."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.metrics import EUCLIDEAN
from clustergauge.data.new_rows import Reader
from clustergauge.data.options import DataOptions
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.schema import Schema
from clustergauge.data.transform import NEW_CATEGORY, filled
from clustergauge.errors import InputError, Notes, counted
from clustergauge.explaining.assigner import Assigner, Exceptions, Fills, Fingerprint
from clustergauge.explaining.classifier import learn_classifier
from clustergauge.explaining.drift import Census, Events
from clustergauge.explaining.landmarks import Reach, held_out_distances
from clustergauge.explaining.model import ClusterModel, Contents
from clustergauge.explaining.sample import Sample, cluster_codes, model_pieces, runner_of_pieces
from clustergauge.models.model import Model, blocks_of
from clustergauge.runtime.arrays import Bools, Floats, Ints, Sparse
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances.metric import Distance

MOST_CLUSTERS = 1000


class Placing(NamedTuple):
    """A way to place a row, as in `Assigner`, with its `method` in words."""

    rule: Model
    clusters: Ints
    method: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Recipe:
    """It holds no more than a sample, so a result can keep it.

    `codes` are the sampled rows' clusters, and `assigned` those that the `rule` would give to such
    rows if they were new. `labels` and `clusters` are as in `Contents` and `Assigner`.
    """

    sample: Sample
    codes: Ints
    k: int
    labels: list[Any]
    n_rows: int
    schema: Schema | None
    reader: Reader
    fills_by_cluster: bool
    rule: Model | None
    clusters: Ints
    method: str
    assigned: Ints
    is_learned: bool = False
    exceptions: Exceptions | None = None
    names: list[str] | None = None
    fitted: tuple[Reach, Bools] | None = None

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        options: DataOptions,
        sample: Sample,
        codes: Ints,
        labels: list[Any],
        k: int,
        runner: Runner,
        own: Placing | None = None,
    ) -> "Recipe":
        """By the clustering's `own` way to place a row, or by the best to be learned."""
        reader = Reader.of(dataset, options)
        is_learned, assigned = own is None, codes
        if own is None:
            rule, method, assigned = learn_classifier(sample, codes, _own_units(reader), runner)
            own = Placing(rule, np.arange(k), method)
        return cls(
            sample=sample,
            codes=codes,
            k=k,
            labels=labels,
            n_rows=dataset.n,
            schema=dataset.schema,
            reader=reader,
            # Rows that were filled in to be clustered must be filled in alike to get their labels.
            fills_by_cluster=options.missing_policy not in ("impute", "pairwise"),
            rule=own.rule,
            clusters=own.clusters,
            method=own.method,
            assigned=assigned,
            is_learned=is_learned,
        )

    @property
    def tested(self) -> tuple[int, int]:
        """Of the rows that were left out, how many got their own label, and how many there were."""
        rows = self.sample.is_drawn & (self.codes >= 0) & self.is_learned
        return int((self.assigned == self.codes)[rows].sum()), int(rows.sum())

    def with_exceptions(
        self, dataset: Dataset, partition: Partition, threads: Runner, notes: Notes
    ) -> "Recipe":
        """So that the model gives every one of these rows its own label. It costs a pass."""
        assert self.rule is not None
        fingerprint = Fingerprint.fit(self.sample.values)
        runner = runner_of_pieces(dataset, threads)
        pieces = (values for _, values in model_pieces(dataset))
        parts = runner.map(partial(_ruled, self.rule, fingerprint), pieces, "Checking the model")
        ruled, keys = map(np.concatenate, zip(*parts, strict=True))
        ruled, codes = self.clusters[ruled], cluster_codes(partition, partition.codes, noise=self.k)
        differs = (ruled != codes) & (codes != LEFT_OUT)
        recipe = self if self.is_learned else replace(self, assigned=ruled[self.sample.rows])
        if not differs.any():
            return recipe
        rows = np.flatnonzero(differs)
        rows = rows[~np.isin(keys[rows], keys[ruled == codes])]
        rows = rows[np.unique(keys[rows], return_index=True)[1]]
        exceptions = Exceptions(fingerprint, keys[rows], codes[rows]) if len(rows) else None
        if exceptions is not None:
            ruled = exceptions.of_keys(keys, 0 * keys, ruled)
        if twins := int(((ruled != codes) & differs).sum()):
            notes.add(
                f"The model gives {counted(twins, 'row')} another label: that of an equal row in "
                "another cluster."
            )
        return replace(recipe, exceptions=exceptions)

    def with_reach(self) -> tuple["Recipe", Floats]:
        """And the sampled rows' held-out distances to the clusters, which are too many to keep."""
        distances = held_out_distances(self.sample, self.codes, self.k)
        reach = Reach.fit(self.sample, self.codes, distances)
        remoteness = reach.remoteness(distances)
        is_unusual = (remoteness > 1) & np.isfinite(remoteness)
        return replace(self, fitted=(reach, is_unusual)), distances

    def __getstate__(self) -> dict[str, Any]:
        """A user's function may not survive pickling, and the result that holds this must."""
        if not callable(self.sample.distance.metric.function):
            return vars(self)
        sample = replace(self.sample, distance=Distance(EUCLIDEAN))
        return vars(replace(self, sample=sample, rule=None, fitted=None))

    @lazy
    def model(self) -> ClusterModel:
        if self.rule is None:
            raise InputError("A copy of a result has no model if the metric was a function.")
        recipe = self if self.fitted else self.with_reach()[0]
        assert recipe.fitted is not None
        (reach, is_unusual), sample, reader = recipe.fitted, self.sample, self.reader
        fills, features, variables = None, None, reader.variables
        if sample.features is not None and reader.transform is not None:
            features = sample.features[sample.is_drawn]
            if self.fills_by_cluster:
                complete = filled(reader.transform.fills, sample.features)
                fills = Fills.fit(complete, self.codes, self.k, variables)
            for at in (at for at, variable in enumerate(variables) if variable.categories):
                _mark_as_new(features[:, at])
        events = Events.of(np.empty((0, 0)) if features is None else features, variables)
        assigner = Assigner(reader, fills, self.rule, self.clusters, self.exceptions, reach, events)
        drawn = sample.is_drawn
        baseline = Census.of(self.assigned[drawn], self.k, is_unusual[drawn], events, features)
        # New rows with empty cells are assigned too, so the old ones belong in the comparison.
        if sample.incomplete is not None and len(sample.incomplete):
            baseline += assigner.place(sample.incomplete).census
        right, n_tested = self.tested
        accuracy = right / n_tested if n_tested else None
        contents = Contents(
            self.labels,
            self.method,
            self.n_rows,
            accuracy,
            n_tested,
            self.schema,
            assigner,
            baseline,
        )
        return ClusterModel(
            contents, self.names or [f"cluster {own}" for own in self.labels[: self.k]]
        )


def _own_units(reader: Reader) -> Floats | None:
    """For each coordinate, what standardising divided it by."""
    transform = reader.transform
    if transform is None or transform.scaling is None:
        return None
    units = np.multiply(transform.scaling.sizes, transform.scaling.deviations)
    if (indicators := transform.indicators) is None:
        return np.asarray(units)
    is_flag = [not places for places in indicators.places]
    steps = np.array(indicators.steps)
    units = np.where(steps, np.array(is_flag) / np.where(steps, steps, 1), units)
    return np.repeat(units, indicators.widths)


def _ruled(rule: Model, fingerprint: Fingerprint, rows: Floats | Sparse) -> tuple[Ints, Floats]:
    blocks = blocks_of(rows)
    keys = [fingerprint.apply(block)[0] for block in blocks]
    return np.concatenate([rule.predict(block) for block in blocks]), np.concatenate(keys)


def _mark_as_new(cells: Floats) -> None:
    """A category that was seen once would be new to the other rows, which says how often fresh
    rows will bring a new one."""
    found, counts = np.unique(cells, return_counts=True)
    cells[np.isin(cells, found[counts == 1])] = NEW_CATEGORY
