"""The rows to be measured, in memory or in chunks, and the distance between them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data import matrices
from clustergauge.data.chunks import ChunkedRows, edges_every, spans_between
from clustergauge.data.metrics import EUCLIDEAN, Metric
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.threads import Runner

_VALUES_PER_PIECE = 1 << 19


@dataclass(frozen=True, eq=False)
class Rows:
    """Finite `values`: a dense float32 or float64 array, a CSR matrix, `ChunkedRows`, or given
    distances.

    `scale` is a power of two by which passes multiply coordinates so that squares stay within
    the range of floats. It is 1 for all but extreme data.
    """

    values: Floats | Sparse
    metric: Metric = EUCLIDEAN
    scale: float = 1.0

    @property
    def n(self) -> int:
        length = int(self.values.shape[0])
        return matrices.rows_of_condensed(length) if self.values.ndim == 1 else length

    @property
    def d(self) -> int:
        return int(self.values.shape[-1])

    @property
    def values_per_row(self) -> int:
        stored: Sparse = self.values
        return int(stored.nnz) // self.n + 1 if self.is_sparse else self.d

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray | ChunkedRows)

    @property
    def is_chunked(self) -> bool:
        return isinstance(self.values, ChunkedRows)

    @property
    def has_coordinates(self) -> bool:
        return self.metric.name != "precomputed"

    @property
    def runner(self) -> Runner | None:
        """Where chunks lie, and so where a pass over them must run."""
        return self.values.runner if isinstance(self.values, ChunkedRows) else None

    def euclidean(self) -> "Rows":
        return self if self.metric == EUCLIDEAN else replace(self, metric=EUCLIDEAN)

    def rows(self, rows: Ints) -> Floats | Sparse:
        """The coordinates of the given rows, as stored."""
        if isinstance(self.values, np.ndarray) and self.values.flags.c_contiguous:
            return self.values.take(rows, axis=0)  # faster than indexing, but only in this order
        return self.values[rows]

    def rows_for_task(self, rows: Ints) -> Any:
        """As `rows`, but those on a cluster's workers go straight to the task."""
        if isinstance(self.values, ChunkedRows):
            return self.values.rows_later(rows)
        return self.rows(rows)

    def cut(self, at_least: int = 1) -> tuple[Ints, Sequence[Any]]:
        """All rows in order, in pieces that suit one task each, and the edges between those."""
        if isinstance(self.values, ChunkedRows):
            return self.values.edges, self.values.parts
        edges = edges_every(max(at_least, _VALUES_PER_PIECE // max(self.values_per_row, 8)), self.n)
        return edges, [self.values[span] for span in spans_between(edges)]

    def pieces(self, at_least: int = 1) -> list[tuple[slice, Floats | Sparse]]:
        """As `cut`, each with its span of the rows."""
        edges, pieces = self.cut(at_least)
        return list(zip(spans_between(edges), pieces, strict=True))

    def in_memory(self) -> "Rows":
        if isinstance(self.values, ChunkedRows):
            return replace(self, values=self.values.in_memory())
        return self

    def on_disk(self) -> "Rows":
        """Chunks as one mapped file, for passes that meet every row many times."""
        if isinstance(self.values, ChunkedRows):
            return replace(self, values=self.values.on_disk())
        return self

    def at_hand(self) -> tuple[Ints, Floats | Sparse]:
        """The places and values of the rows that cost no pass: of chunks, an even sample."""
        if isinstance(self.values, ChunkedRows):
            return self.values.sample_rows, self.values.sample
        return np.arange(self.n), self.values

    def columns(self, places: Sequence[int]) -> Iterator[Floats]:
        """Whole columns of dense rows, one after another."""
        if isinstance(self.values, ChunkedRows):
            return self.values.columns(places)
        return (self.values[:, place] for place in places)

    def mapped(self, function: Callable[[Floats], Floats | Sparse]) -> "Rows":
        """With a function applied that treats each row by itself."""
        if isinstance(self.values, ChunkedRows):
            return replace(self, values=self.values.mapped(function))
        return replace(self, values=function(self.values))

    def without(self, rows: Ints) -> "Rows":
        """All but these sorted rows. Chunks stay chunks."""
        if isinstance(self.values, ChunkedRows):
            return replace(self, values=self.values.without(rows))
        return self.take(np.delete(np.arange(self.n), rows))

    def take(self, rows: Ints) -> "Rows":
        """The given rows alone, as a copy."""
        if self.has_coordinates:
            return replace(self, values=self.values[rows])
        return replace(self, values=given_distances(self.values, rows, rows))


def given_distances(distances: Floats, rows: Ints, columns: Ints) -> Floats:
    """A block of precomputed distances, without the rounding that their check allows."""
    if distances.ndim == 2:
        block = distances[np.ix_(rows, columns)]
    else:
        n = matrices.rows_of_condensed(len(distances))
        low, high = np.minimum.outer(rows, columns), np.maximum.outer(rows, columns)
        block = distances[low * (2 * n - low - 3) // 2 + high - 1]
    cleaned: Floats = np.maximum(block, 0, dtype=np.float64, order="C")
    cleaned[rows[:, None] == columns] = 0
    return cleaned
