"""A bounded sample of the rows, kept by a result and laid flat only if a picture is wanted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.documents.vectors import Documents
from clustergauge.data.metrics import EUCLIDEAN, Metric
from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Ints

# Rows under any other metric are laid flat from their distances, which costs more.
METRICS_FOR_PCA = ("euclidean", "sqeuclidean", "cosine")

_MOST_ROWS, _MOST_SPARSE_ROWS, _MOST_DISTANCE_ROWS, _FEWEST_ROWS = 2000, 1000, 500, 100
_MOST_VALUES = 1 << 19
_LEAST_OF_A_CLUSTER = 8
_MANY_CLUSTERS, _RARE_AMONG_MANY = 70, 10
_MOST_RARE_ROWS = 600
_SEARCH_STEP = 1 << 16


@dataclass(frozen=True, eq=False)
class RowSample:
    """A copy of some `rows` of the `n` that were measured, and the `columns`' names.

    `n_drawn` of them were drawn evenly, and the rest were added for rare clusters.
    """

    n: int
    n_drawn: int
    rows: Ints
    points: Rows
    columns: tuple[str, ...] | None
    has_own_metric: bool = True

    @classmethod
    def of(
        cls, points: Rows, partitions: Iterable[Partition], columns: Iterable[str] | None = None
    ) -> "RowSample":
        """Rows drawn evenly, and a few more of each cluster that such a draw could miss."""
        if callable(points.metric.function):  # a user's function may not survive pickling
            sample = cls.of(replace(points, metric=EUCLIDEAN), partitions, columns)
            return replace(sample, has_own_metric=False)
        size = _sample_size(points)
        names = None if columns is None else tuple(columns)
        if points.is_chunked:  # any but the rows at hand would cost a pass
            rows, values = points.at_hand()
            places = np.sort(_drawn(len(rows), size))
            held = replace(points, values=values[places])
            return cls(points.n, len(places), rows[places], held, names)
        if not points.has_coordinates and points.values.size <= _MOST_VALUES:
            whole = replace(points, values=points.values.copy())  # quicker than picking rows
            return cls(points.n, points.n, np.arange(points.n), whole, names)
        rows = _drawn(points.n, size)
        if points.n > size:
            rare = np.concatenate([rows[:0], *(_rare_rows(one, rows) for one in partitions)])
            rows = np.union1d(rows, rare[:_MOST_RARE_ROWS])
        return cls(points.n, min(size, points.n), rows, points.take(rows), names)

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> "RowSample | None":
        """One sample for all of a dataset's labellings, if it has points."""
        if dataset.points is None:
            return None
        return cls.of(dataset.points, dataset.labelings.values(), dataset.feature_names)

    @classmethod
    def for_maps(cls, dataset: Dataset, partition: Partition) -> "RowSample | None":
        """Of points or documents. A graph has no map."""
        if dataset.documents is None:
            names = dataset.feature_names if dataset.category_of is None else None
            return cls.of(dataset.vectors, [partition], names)
        return None if dataset.is_graph else cls.of_documents(dataset.documents, [partition])

    @classmethod
    def of_documents(cls, documents: Documents, partitions: Iterable[Partition]) -> "RowSample":
        """Under correlation the vectors would be full, so their distances are kept instead."""
        sample = cls.of(Rows(documents.right, Metric("cosine")), partitions)
        if documents.left is documents.right:
            return sample
        correlations = (documents.left[sample.rows] @ documents.right[sample.rows].T).toarray()
        chords = np.sqrt(np.maximum(2 - 2 * correlations, 0))
        return replace(sample, points=Rows(chords, Metric("precomputed")))

    def part_of(self, partition: Partition) -> Partition:
        """The sampled rows' codes, with the names and sizes of the whole."""
        return Partition(
            partition.codes[self.rows], partition.names, partition.sizes, None, partition.noise
        )


def _sample_size(points: Rows) -> int:
    if points.metric.name not in METRICS_FOR_PCA and (points.d > 2 or not points.has_coordinates):
        most = _MOST_DISTANCE_ROWS
    else:
        most = _MOST_SPARSE_ROWS if points.is_sparse else _MOST_ROWS
    width = points.values_per_row if points.has_coordinates else 1
    return max(_FEWEST_ROWS, min(most, _MOST_VALUES // width))


def _drawn(n: int, size: int) -> Ints:
    if n <= size:
        return np.arange(n)
    return np.random.default_rng(0).choice(n, size, replace=False, shuffle=False)


def _rare_rows(partition: Partition, drawn: Ints) -> Ints:
    """The first rows of the clusters that `drawn` has too few of."""
    seen = np.bincount(partition.codes[drawn] + 1, minlength=partition.k + 1)[1:]
    wanted = np.where(seen < _LEAST_OF_A_CLUSTER // 2, _LEAST_OF_A_CLUSTER, 0)
    if partition.k > _MANY_CLUSTERS:  # each costs a search, and colours no longer tell them apart
        wanted[np.argpartition(partition.sizes, _RARE_AMONG_MANY)[_RARE_AMONG_MANY:]] = 0
    if partition.weights is None:
        wanted = np.minimum(wanted, partition.sizes)
    found, sought = [drawn[:0]], np.flatnonzero(wanted).tolist()
    for start in range(0, len(partition.codes), _SEARCH_STEP):
        if not (sought := [code for code in sought if wanted[code]]):
            break
        piece = partition.codes[start : start + _SEARCH_STEP]
        for code in sought:
            found.append(start + np.flatnonzero(piece == code)[: wanted[code]])
            wanted[code] -= len(found[-1])
    return np.concatenate(found)
