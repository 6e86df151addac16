"""The data of a search, checked, scaled and ready to be clustered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clustergauge.errors import InputError, Notes, counted
from clustergauge.inputs import matrices
from clustergauge.inputs.dataset import Dataset, check_dataset
from clustergauge.inputs.documents.vectors import Documents, as_documents, holds_documents
from clustergauge.inputs.large import tables as large_tables
from clustergauge.inputs.large.chunks import ChunkedRows
from clustergauge.inputs.metrics import MetricLike, check_metric
from clustergauge.inputs.partition import LEFT_OUT, Partition
from clustergauge.inputs.points import Points
from clustergauge.inputs.scaling import scale_choice
from clustergauge.runtime.arrays import AnyArray, Ints
from clustergauge.runtime.cluster import is_dask
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner

_MAX_DENSE_CELLS = 50_000_000
# Of data that comes in chunks, no more rows than this are fetched to be searched.
MOST_FETCHED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Subject:
    """`rows` gives the places of the rows in use among the user's `n_rows`; None means all.

    A table has `table`, text has `documents`, and a table judged by CLUTO's criteria has both.
    A table that stays in chunks has a random `sample` of its rows in memory.
    """

    n_rows: int
    rows: Ints | None
    table: Points | None = None
    documents: Documents | None = None
    labelings: Mapping[Any, Partition] = field(default_factory=dict)
    sample: "Subject | None" = None
    feature_names: tuple[str, ...] | None = None

    @property
    def n(self) -> int:
        return self.n_rows if self.rows is None else len(self.rows)

    @property
    def is_graph(self) -> bool:
        return self.documents is not None and self.documents.is_graph

    @property
    def n_features(self) -> int | None:
        if self.documents is None:
            return self.points.d
        return None if self.is_graph else self.documents.n_columns

    @lazy
    def points(self) -> Points:
        """What the measures see. A graph has none."""
        if self.table is not None:
            return self.table
        assert self.documents is not None
        return Points(self.documents.vectors(), check_metric("cosine"))

    def take(self, rows: Ints) -> "Subject":
        """Some of the rows in use, as a subject of their own. Documents keep their weights."""
        documents = self.documents
        if documents is not None:
            right = documents.right[rows]
            documents = replace(
                documents,
                left=right if documents.left is documents.right else documents.left[rows],
                right=right,
                kept=np.ones(len(rows), bool),
                raw=documents.counts[rows],
            )
        return Subject(len(rows), None, self.table and self.table.take(rows), documents)

    def labels_of(self, partition: Partition) -> AnyArray:
        """A label for each of the user's rows, with -1 for those that were left out."""
        labelled = np.flatnonzero(partition.codes != LEFT_OUT)
        names = partition.names
        labels = np.full(self.n_rows, -1, np.int64 if names.dtype.kind == "i" else object)
        places = labelled if self.rows is None else self.rows[labelled]
        labels[places] = names[partition.codes[labelled]]
        return labels

    def rows_without_label(self, labeling: str) -> Ints:
        """The user's rows that are not in use, or that the ready labelling so named skips."""
        in_use = np.zeros(self.n_rows, bool)
        given = (p.codes != LEFT_OUT for name, p in self.labelings.items() if str(name) == labeling)
        in_use[slice(None) if self.rows is None else self.rows] = next(given, True)
        return np.flatnonzero(~in_use)

    def count_distinct(self, enough: int) -> int:
        """The number of different rows, counted only as far as `enough`."""
        if self.sample is not None:
            return self.sample.count_distinct(enough)
        values = self.points.values if self.documents is None else self.documents.right
        if self.documents is None and not self.points.has_coordinates:
            return min(self.n, enough)
        seen: set[bytes] = set()
        for row in range(self.n):
            if isinstance(values, np.ndarray):
                seen.add((values[row] + 0.0).tobytes())  # adding zero turns -0.0 into 0.0
            else:
                entries = slice(values.indptr[row], values.indptr[row + 1])
                seen.add(
                    values.indices[entries].tobytes() + values.data[entries].round(14).tobytes()
                )
            if len(seen) == enough:
                break
        return len(seen)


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
        for note in documents.notes:
            notes.add(note)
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


def dense_rows(rows: Any, purpose: str) -> AnyArray:
    if isinstance(rows, np.ndarray):
        return rows
    if (cells := rows.shape[0] * rows.shape[1]) > _MAX_DENSE_CELLS:
        raise InputError(
            f"{purpose} needs a full matrix, which would have {cells:,} cells; the limit is "
            f"{_MAX_DENSE_CELLS:,}. Use rbr, which works on sparse rows."
        )
    return np.asarray(rows.toarray())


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
    for note in documents.notes:
        notes.add(note)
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
