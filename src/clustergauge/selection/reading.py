"""From what was passed as X to the `Subject` of a search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data import matrices
from clustergauge.data.dataset import Dataset, check_dataset
from clustergauge.data.documents.reading import as_documents, holds_documents
from clustergauge.data.large import tables as large_tables
from clustergauge.data.large.chunks import ChunkedRows
from clustergauge.data.metrics import MetricLike, check_metric
from clustergauge.data.partition import Partition
from clustergauge.data.scaling import scale_choice
from clustergauge.errors import InputError, Notes, counted
from clustergauge.runtime.cluster import is_dask
from clustergauge.runtime.threads import Runner
from clustergauge.selection.subject import MOST_FETCHED_ROWS, Subject


@dataclass(frozen=True)
class Reading:
    """The user's options for reading X. `weighting` holds those of `as_documents`."""

    scale: str | bool | None
    metric: MetricLike | None
    missing: str | None
    columns: Sequence[str] | None
    ignore: Sequence[str] | None
    noise_label: object
    weighting: Mapping[str, Any]
    random_state: int

    def means_documents(self, X: Any) -> bool:
        return holds_documents(X) or any(value is not None for value in self.weighting.values())

    def subject(
        self, X: Any, labelings: Mapping[Any, Any], notes: Notes, runner: Runner, *, by_angle: bool
    ) -> Subject:
        """`by_angle` asks for unit vectors, as CLUTO's methods and criteria need."""
        if X is None:
            raise InputError("X is None. Give the data, or for a curve alone use stopping_rules.")
        if not by_angle:
            return self._table(X, labelings, notes, runner, self.metric)
        if self.metric is not None and check_metric(self.metric).name != "cosine":
            raise InputError(
                f"metric is {self.metric!r}, but documents and CLUTO's methods are compared by "
                "angle. Leave it out, or for a table use kmeans, ward or gmm and the criterion wss."
            )
        is_graph = str(self.weighting["similarity"]).strip().lower() == "graph"
        if not (holds_documents(X) or matrices.is_sparse(X) or is_graph):
            table = self._table(X, labelings, notes, runner, "cosine")
            if table.sample is None:
                return _with_directions(table, notes, self.weighting)
            if labelings:
                raise InputError(
                    "CLUTO's criteria need all rows at once, and these are read in chunks. Load "
                    "them first, or leave out the criterion and the weighting."
                )
            return replace(table, sample=_with_directions(table.sample, notes, self.weighting))
        if self.columns or self.ignore or scale_choice(self.scale):
            raise InputError("columns, ignore and scale are for tables, but X holds documents.")
        return self._documents(X, labelings, notes, runner)

    def _table(
        self,
        X: Any,
        labelings: Mapping[Any, Any],
        notes: Notes,
        runner: Runner,
        metric: MetricLike | None,
    ) -> Subject:
        dataset = check_dataset(
            X,
            labelings,
            notes,
            runner,
            metric=metric,
            scale=scale_choice(self.scale),
            missing=self.missing,
            columns=self.columns,
            ignore=self.ignore,
            noise_label=self.noise_label,
        )
        points, sample = dataset.points, None
        assert points is not None
        if isinstance(points.values, ChunkedRows) and points.n <= MOST_FETCHED_ROWS:
            points = replace(points, values=points.values.in_memory())
        elif points.is_chunked:
            rng = np.random.default_rng(self.random_state)
            rows = np.sort(rng.choice(points.n, MOST_FETCHED_ROWS, replace=False))
            sample = Subject(len(rows), None, points.take(rows))
        return Subject(
            dataset.n_rows,
            dataset.rows,
            points,
            None,
            _fetched(dataset),
            sample,
            dataset.feature_names,
        )

    def _documents(
        self, X: Any, labelings: Mapping[Any, Any], notes: Notes, runner: Runner
    ) -> Subject:
        weighting = self.weighting
        if _holds_word_counts(X) and not self.means_documents(X):
            notes.add(
                "X holds counts, so they were weighted by idf, lest the commonest columns decide. "
                'To use them as given, pass column_model="none".'
            )
            weighting = {**weighting, "column_model": "idf"}
        documents = as_documents(X, **weighting)
        notes.add(*documents.notes)
        partitions: Mapping[Any, Partition] = {}
        if labelings:
            given = check_dataset(None, labelings, notes, runner, noise_label=self.noise_label)
            if given.n_rows != documents.n_input:
                raise InputError(
                    f"There are {counted(documents.n_input, 'document')}, but the labellings have "
                    f"{counted(given.n_rows, 'row')}. Give one label for each document, in order."
                )
            partitions = {name: part.take(documents.kept) for name, part in _fetched(given).items()}
        rows = None if documents.kept.all() else np.flatnonzero(documents.kept)
        return Subject(documents.n_input, rows, documents=documents, labelings=partitions)


def opened(X: Any, notes: Notes, runner: Runner) -> Any:
    """X as `large_tables.opened` gives it, but a Dask bag or series of texts as a list."""
    if is_dask(X) and getattr(X, "ndim", 1) == 1 and not hasattr(X, "chunks"):
        parts = runner.adopt(X.to_delayed())
        firsts = (first for part in parts for first in runner.map(_first, [part], "Reading"))
        if isinstance(next((first for first in firsts if first is not None), None), str):
            notes.add("The texts were fetched, as documents are clustered in memory.")
            return [text for part in runner.map(list, parts, "Reading") for text in part]
    return large_tables.opened(X, notes, runner)


def _first(part: Any) -> Any:
    return next(iter(part), None)


def _fetched(dataset: Dataset) -> dict[Any, Partition]:
    """The labellings, with any codes that a cluster's workers hold brought here."""
    return {
        name: Partition(given.codes, given.names, given.sizes, noise=given.noise)
        for name, given in dataset.labelings.items()
    }


def _holds_word_counts(X: Any) -> bool:
    if not matrices.is_sparse(X) or X.ndim != 2 or X.dtype.kind not in "iuf":
        return False
    values = X.tocsr().data
    mostly_empty = len(values) < X.shape[0] * X.shape[1] / 2
    return bool(mostly_empty and (values >= 0).all() and (values == np.rint(values)).all())


def _with_directions(subject: Subject, notes: Notes, weighting: Mapping[str, Any]) -> Subject:
    """A table's rows as unit vectors too, which CLUTO's methods and criteria work on."""
    documents = as_documents(subject.points.values, **weighting)
    notes.add(*documents.notes)
    if documents.kept.all():
        return replace(subject, documents=documents)
    kept = np.flatnonzero(documents.kept)
    return Subject(
        subject.n_rows,
        kept if subject.rows is None else subject.rows[kept],
        subject.points.take(kept),
        documents,
        {name: partition.take(kept) for name, partition in subject.labelings.items()},
    )
