"""Checks everything that describes the same rows, and lines it up."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.data import frames, matrices
from clustergauge.data.features import read_points
from clustergauge.data.labels import as_label_column, check_weights, encode_labels
from clustergauge.data.large import labels as large_labels
from clustergauge.data.large.tables import LargeTable
from clustergauge.data.metrics import COSINE, MetricLike
from clustergauge.data.missing import POLICIES
from clustergauge.data.options import check_metric, check_name
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.data.spread_metrics import lacks_spread_params, with_spread_params
from clustergauge.errors import InputError, Notes, counted
from clustergauge.runtime.arrays import AnyArray, Floats, Ints, Sparse
from clustergauge.runtime.cluster import is_dask
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner

if TYPE_CHECKING:
    from clustergauge.data.documents.vectors import Documents

_MOST_ADDED_ROWS = 1_000_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """The parts have an entry for each row in use. `rows` gives the places of these among the
    user's `n_rows`, or is None when none was dropped.

    A table has `points`, text has `documents`, and either may be given the other too.
    """

    n_rows: int
    rows: Ints | None = None
    _: KW_ONLY
    points: Rows | None = None
    feature_names: tuple[str, ...] | None = None
    documents: "Documents | None" = None
    labelings: Mapping[Any, Partition] = field(default_factory=dict)
    truth: Partition | None = None
    whole_truth: Partition | None = None  # with the rows of empty documents
    graph: Sparse | None = None
    unscaled: Floats | None = None  # a table's features in their own units, if in memory
    ids: Mapping[str, Any] = field(default_factory=dict)  # a file's, for all of `n_rows`

    @property
    def n(self) -> int:
        return self.n_rows if self.rows is None else len(self.rows)

    @property
    def is_graph(self) -> bool:
        return self.documents is not None and self.documents.is_graph

    @property
    def n_features(self) -> int | None:
        if self.documents is None:
            return self.vectors.d
        return None if self.is_graph else self.documents.n_columns

    @lazy
    def vectors(self) -> Rows:
        """`points`, or else the documents' unit vectors. A graph has neither."""
        if self.points is not None:
            return self.points
        assert self.documents is not None
        return Rows(self.documents.vectors(), COSINE)

    def take(self, rows: Ints) -> "Dataset":
        """Some of the rows in use, in memory, as a dataset of their own."""
        return replace(
            self,
            n_rows=len(rows),
            rows=None,
            points=self.points and self.points.take(rows),
            documents=self.documents and _take_documents(self.documents, rows),
            labelings={name: partition.take(rows) for name, partition in self.labelings.items()},
            truth=self.truth and self.truth.take(rows),
            whole_truth=None,
            graph=None if self.graph is None else self.graph[rows][:, rows],
            unscaled=None,
            ids={},
        )

    def in_memory(self) -> "Dataset":
        return replace(self.with_local_labels(), points=self.points and self.points.in_memory())

    def with_local_labels(self) -> "Dataset":
        """With any labels that a cluster's workers hold brought here."""
        local = {
            name: Partition(given.codes, given.names, given.sizes, given.weights, given.noise)
            for name, given in self.labelings.items()
        }
        return replace(self, labelings=local)

    def labels_of(self, codes: Ints, names: AnyArray) -> AnyArray:
        """A label for each of the user's rows, with -1 for those that were left out."""
        spelled = names.astype(np.int64 if names.dtype.kind == "i" else object)
        labels: AnyArray = np.append(spelled, -1)[codes]  # LEFT_OUT reads the last
        if self.rows is None:
            return labels
        every = np.full(self.n_rows, -1, labels.dtype)
        every[self.rows] = labels
        return every

    def rows_without_label(self, partition: Partition | None = None) -> Ints:
        """The user's rows that are not in use, or that `partition` leaves out."""
        has_label = np.zeros(self.n_rows, bool)
        in_use = slice(None) if self.rows is None else self.rows
        has_label[in_use] = True if partition is None else partition.codes != LEFT_OUT
        return np.flatnonzero(~has_label)

    def count_distinct(self, enough: int) -> int:
        """The number of different rows in memory, counted only as far as `enough`."""
        if self.documents is None and not self.vectors.has_coordinates:
            return min(self.n, enough)
        values = self.vectors.values if self.documents is None else self.documents.right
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


def _take_documents(documents: "Documents", rows: Ints) -> "Documents":  # SHIM: Documents.take
    right = documents.right[rows]
    return replace(
        documents,
        left=right if documents.left is documents.right else documents.left[rows],
        right=right,
        kept=np.ones(len(rows), bool),
        raw=documents.counts[rows],
    )


# SHIM: use data.prepare
def check_dataset(
    X: Any,
    labelings: Mapping[Any, Any],
    notes: Notes,
    runner: Runner,
    *,
    truth: Any = None,
    graph: Any = None,
    sample_weight: Any = None,
    metric: MetricLike | None = None,
    metric_params: Mapping[str, Any] | None = None,
    noise_label: object = -1,
    missing: str | None = None,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    scale: bool | None = False,
    wants_points: bool = True,
) -> Dataset:
    """Where X is a frame, labellings, truth and weights may be names of its columns."""
    checked_metric = check_metric(metric, metric_params)
    if missing is not None:
        missing = check_name("policy for missing values", missing, POLICIES)
    roles = {name: "labels" if len(labelings) == 1 else f"labels {name!r}" for name in labelings}
    given = {roles[name]: labels for name, labels in labelings.items()}
    extras = {"truth": truth, "sample_weight": sample_weight}
    given |= {role: value for role, value in extras.items() if value is not None}
    _refuse_shuffled_indexes({"X": X} | given, notes)

    table = X.head if isinstance(X, LargeTable) else X
    named = {
        role: frames.find_column(table, value)
        for role, value in given.items()
        if isinstance(value, str) and frames.is_frame(table)
    }
    arrays, partitions = _read_columns(X, given, named, notes, runner)
    lengths = {
        role: len(arrays[role]) if role in arrays else partitions[role].n_rows for role in given
    }
    points = feature_names = kept = None
    if X is not None and wants_points:
        if frames.is_frame(X):
            _common_length({"X": len(X)} | lengths)
        points, feature_names, kept = read_points(
            X,
            checked_metric,
            notes,
            runner,
            missing=missing,
            columns=columns,
            ignore=ignore,
            scale=scale,
            label_names=list(named.values()),
            labelings=[array for role, array in arrays.items() if role not in named],
        )
        lengths = {"X": points.n if kept is None else len(kept)} | lengths
    if graph is not None:
        graph = matrices.check_graph(graph, notes)
        lengths["graph"] = graph.shape[0]
    n_rows = _common_length(lengths)

    weights = check_weights(arrays.pop("sample_weight")) if "sample_weight" in arrays else None
    if weights is not None:
        weighed = weights if kept is None else weights[kept]
        if not weighed.any():
            raise InputError("Every row with a weight above zero has a missing value.")
        if points is not None and lacks_spread_params(checked_metric):
            points = with_spread_params(points, weighed)
        partitions = {
            r: Partition.from_codes(p.codes, p.names, weights) for r, p in partitions.items()
        }
    partitions |= {role: encode_labels(a, role, notes, weights) for role, a in arrays.items()}
    for role in roles.values():
        from_table = role in named or hasattr(given[role], "to_frame") or frames.is_frame(table)
        policy = missing or ("drop" if from_table else "error")
        _report_unlabelled_rows(partitions[role], kept, role, policy, notes)
        partitions[role] = partitions[role].with_noise_label(noise_label)
    unmarked = roles and all(partitions[role].noise is None for role in roles.values())
    if unmarked and noise_label not in (None, -1):
        notes.add(f"No row has the label {noise_label!r}, so none counts as noise.")
    rows = None if kept is None else np.flatnonzero(kept)
    if rows is not None:
        partitions = {role: partition.take(rows) for role, partition in partitions.items()}
        graph = None if graph is None else graph[rows][:, rows]
    if "truth" in partitions and (unclassed := _count_unlabelled(partitions["truth"])):
        notes.add(f"External measures leave out {counted(unclassed, 'row')} with no true class.")
    return Dataset(
        n_rows=n_rows,
        rows=rows,
        points=points,
        feature_names=feature_names,
        unscaled=points.unscaled if points else None,
        labelings={name: partitions[role] for name, role in roles.items()},
        truth=partitions.get("truth"),
        graph=graph,
    )


def _read_columns(
    X: Any, given: Mapping[str, Any], named: Mapping[str, str], notes: Notes, runner: Runner
) -> tuple[dict[str, AnyArray], dict[str, Partition]]:
    """Each column as an array or, if it is labels that come in chunks, already encoded."""
    arrays, partitions = {}, {}
    for role, value in given.items():
        name = named.get(role)
        source = value if name is None else X
        if isinstance(source, LargeTable) or is_dask(source):
            parts = large_labels.column_parts(source, name, runner)
            if role == "sample_weight":
                arrays[role] = large_labels.gathered_column(parts, role, runner)
            else:
                partitions[role] = large_labels.encode_in_chunks(
                    parts, role, notes, runner, column_name=name
                )
        else:
            column = value if name is None else frames.label_column(X, name, notes)
            arrays[role] = as_label_column(column, role)
    return arrays, partitions


def _common_length(lengths: Mapping[str, int]) -> int:
    if not lengths:
        raise InputError("X is None. Give the data, one row per point.")
    (first, n_rows), *others = lengths.items()
    for role, length in others:
        if length != n_rows:
            raise InputError(
                f"{first} has {counted(n_rows, 'row')}, but {role} has {length:,}. "
                "They must describe the same rows, in the same order."
            )
    return n_rows


def _refuse_shuffled_indexes(parts: Mapping[str, Any], notes: Notes) -> None:
    """Rows are paired by position. Whether pandas' index should overrule that cannot be known:
    a fresh Series of labels for a shuffled frame has the same keys in another order too."""
    indexes = {
        role: part.index
        for role, part in parts.items()
        if type(part).__module__.startswith("pandas") and hasattr(part, "reindex_like")
    }
    first = next(iter(indexes), "")
    for role, index in indexes.items():
        if len(index) != len(indexes[first]) or index.equals(indexes[first]):
            continue
        if index.isin(indexes[first]).all() and indexes[first].isin(index).all():
            raise InputError(
                f"The indexes of {first} and {role} hold the same keys in another order. To pair "
                f"rows by key, pass {role}.reindex({first}.index); to pair them by position, "
                f"pass {role}.to_numpy()."
            )
        notes.add(f"The indexes of {first} and {role} differ; rows were paired by position.")


def _count_unlabelled(partition: Partition) -> int:
    if partition.weights is None:
        return partition.n_rows - int(partition.n)
    return len(_rows_without_label(partition))


def _rows_without_label(partition: Partition) -> Ints:
    rows = np.flatnonzero(partition.codes == LEFT_OUT)
    return rows[partition.weights_of(rows) > 0]


def _report_unlabelled_rows(
    partition: Partition, kept: AnyArray | None, role: str, policy: str, notes: Notes
) -> None:
    if not _count_unlabelled(partition):
        return
    rows = _rows_without_label(partition)
    rows = rows if kept is None else rows[kept[rows]]
    if not partition.k:
        raise InputError(f"Every row of {role} is empty.")
    if len(rows) and policy == "error":
        raise InputError(
            f"{role} has no value at row {rows[0]} (counted from 0). Give it a label, mark it as "
            'noise with -1, or pass missing="drop".'
        )
    if len(rows):
        notes.add(f"Left out {counted(len(rows), 'row')} with no value in {role}.")


def with_noise_unfolded(dataset: Dataset, notes: Notes) -> Dataset:
    """Repeat each row that any labelling calls noise, in copies that weigh 1 at most."""
    noisy = [p for p in dataset.labelings.values() if p.noise is not None]
    if not noisy or (weights := noisy[0].weights) is None:
        return dataset
    is_noise = np.any([partition.codes == partition.noise for partition in noisy], axis=0)
    copies = np.where(is_noise, np.ceil(weights), 1)
    added, points = copies.sum() - len(copies), dataset.points
    if not added:
        return dataset
    copyable = points is None or (points.has_coordinates and not points.is_chunked)
    beside_rows = dataset.documents is not None or dataset.graph is not None
    if added > _MOST_ADDED_ROWS or beside_rows or not copyable:
        notes.warn(
            "A noise row with a weight above 1 counts here as one cluster of equal rows, not as "
            "that many singletons. To have them apart, repeat those rows."
        )
        return dataset
    rows = np.repeat(np.arange(len(copies)), copies.astype(np.intp))
    shared = (weights / copies)[rows]

    def unfolded(p: Partition) -> Partition:
        return Partition.from_codes(p.codes[rows], p.names, shared, p.noise)

    return replace(
        dataset,
        rows=rows if dataset.rows is None else dataset.rows[rows],
        points=points and points.take(rows),
        labelings={name: unfolded(p) for name, p in dataset.labelings.items()},
        truth=dataset.truth and unfolded(dataset.truth),
    )
