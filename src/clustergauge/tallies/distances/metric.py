"""One interface to the distances of any metric and any kind of data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clustergauge.data.globe import arcs
from clustergauge.data.matrices import rows_of_entries
from clustergauge.data.metrics import Metric
from clustergauge.data.rows import Rows, given_distances
from clustergauge.errors import InputError
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.tallies.distances import (
    MANHATTAN,
    MOST_COLUMNS_WITHOUT_BLAS,
    ROOT,
    SQUARED,
    Strip,
    sparse,
)

_FORMS = {
    "euclidean": ROOT,
    "sqeuclidean": SQUARED,
    "cosine": SQUARED,  # half the squared distance between rows of length one
    "manhattan": MANHATTAN,
    "gower": MANHATTAN,
}
_SCIPY_NAMES = {ROOT: "euclidean", SQUARED: "sqeuclidean", MANHATTAN: "cityblock"}
_MOST_BLOCK_ROWS = 2048
_PLAIN_BLOCK_VALUES = 1 << 20
_PLAIN_TILE_VALUES = 1 << 16
# A pass over more rows than one block holds has longer blocks than this.
_MOST_SMALL_ROWS, _MOST_SMALL_WORK = 340, 1 << 21

# Parallel rows of different lengths still differ by rounding once they have length one.
_COSINE_RESOLUTION = 1e-29


class Block(NamedTuple):
    """Some rows of the data as stored. For precomputed distances, `values` is all of them."""

    rows: Ints
    values: Floats | Sparse


def block_of(points: Rows, rows: Ints) -> Block:
    return Block(rows, points.rows_for_task(rows) if points.has_coordinates else points.values)


@dataclass(frozen=True)
class Distance:
    """Computes in its own units; a distance times `unit` is the user's. It holds no data, so
    it travels with a task."""

    metric: Metric
    scale: float = 1.0
    sigma: float | None = None  # set, it gives Gaussian affinities in place of distances

    @classmethod
    def of(cls, points: Rows) -> "Distance":
        return cls(points.metric, points.scale)

    @property
    def form(self) -> int | None:
        return _FORMS.get(self.metric.name) if self.metric.function is None else None

    @property
    def on_unit_rows(self) -> bool:
        return self.form == SQUARED and self.metric.name == "cosine"

    @property
    def unit(self) -> float:
        if self.metric.function is not None:
            return 1.0
        if self.on_unit_rows:
            return 0.5
        return 1 / self.scale / self.scale if self.form == SQUARED else 1 / self.scale

    @property
    def resolution(self) -> float:
        """Distances below this are rounding, and count as zero."""
        return _COSINE_RESOLUTION if self.on_unit_rows else 0.0

    def fused_form(self, block: Block) -> int | None:
        """The form, if one kernel can both measure such rows and use up their distances."""
        return self.form if self.sigma is None and isinstance(block.values, np.ndarray) else None

    def block_rows(self, points: Rows) -> int:
        """The side of a square of distances that takes a fraction of a second."""
        if callable(self.metric.function):
            return 256
        d = points.values_per_row if points.has_coordinates else 1
        work_per_pair = max(1, d // 256) * (1 if self.metric.function is None else 4)
        return max(128, int(_MOST_BLOCK_ROWS / work_per_pair**0.5))

    def coordinates(self, values: Floats | Sparse) -> Floats | Sparse:
        """Rows as the kernels take them: float64, scaled, and of length one for cosine."""
        if self.on_unit_rows:
            return unit_rows(values, np.float64)
        if isinstance(values, np.ndarray):
            values = np.require(values, np.float64, ["C", "W", "E"])
        return values if self.scale == 1 or self.form is None else values * self.scale

    def stored_coordinates(self, values: Floats) -> Floats:
        """As `coordinates`, for kernels that read float32 too, so that it need not be copied."""
        plain = self.scale == 1 and not self.on_unit_rows
        return np.require(values, None, ["C", "W", "E"]) if plain else self.coordinates(values)

    def summed_coordinates(self, values: Floats) -> Floats:
        """As `coordinates`, for distances that are only summed. Those between wide float32 rows
        take half the time in that precision, and their sums keep seven digits."""
        is_plain = self.form == ROOT and self.sigma is None
        if is_plain and values.shape[1] > MOST_COLUMNS_WITHOUT_BLAS:
            return self.stored_coordinates(values)
        return self.coordinates(values)

    def strips(self, sources: Block, queries: Block) -> Iterator[Strip]:
        """All distances from `sources` to `queries`, a few sources at a time."""
        if self.form is None:
            strips = self.plain_strips(sources, queries)
        else:
            left, right = self.coordinates(sources.values), self.coordinates(queries.values)
            strips = coordinate_strips(left, right, self.form)
        for start, tile in strips:
            if self.sigma is not None:
                with np.errstate(over="ignore"):
                    np.exp(-0.5 * np.square(tile / self.sigma), out=tile)
                tile[sources.rows[start : start + len(tile), None] == queries.rows] = 0
            yield start, tile

    def plain_strips(self, sources: Block, queries: Block) -> Iterator[Strip]:
        """As `strips`, but rounded as SciPy and R round, so that the same distances tie."""
        height = max(1, _PLAIN_TILE_VALUES // len(queries.rows))
        for start in range(0, len(sources.rows), height):
            rows = sources.rows[start : start + height]
            if self.metric.name == "precomputed":
                tile = given_distances(sources.values, rows, queries.rows) * self.scale
            else:
                tile = self._from_scipy(sources.values[start : start + height], queries.values)
                tile[rows[:, None] == queries.rows] = 0
                self._check_plain(tile, rows, queries.rows)
            yield start, tile

    def matrix(self, sources: Block, queries: Block) -> Floats:
        return _stacked(self.strips(sources, queries), len(sources.rows), len(queries.rows))

    def _from_scipy(self, sources: Floats | Sparse, queries: Floats | Sparse) -> Floats:
        from scipy.spatial.distance import cdist

        function = self.metric.function if self.form is None else _SCIPY_NAMES[self.form]
        tile = np.empty((sources.shape[0], queries.shape[0]))
        for rows, left in self._dense_pieces(sources):
            for columns, right in self._dense_pieces(queries):
                try:
                    with np.errstate(all="ignore"):
                        tile[rows, columns] = cdist(left, right, function, **self.metric.params)
                except (TypeError, ValueError) as error:
                    reason = str(error).partition("\n")[0]
                    raise InputError(f"The metric {self.metric.name!r} failed: {reason}") from error
        return arcs(tile) if self.metric.name == "haversine" else tile

    def _dense_pieces(self, values: Floats | Sparse) -> Iterator[tuple[slice, Floats]]:
        step = max(1, _PLAIN_BLOCK_VALUES // values.shape[1])
        for start in range(0, values.shape[0], step):
            piece = self.coordinates(values[start : start + step])
            dense = piece if isinstance(piece, np.ndarray) else piece.toarray()
            yield slice(start, start + step), dense

    def _check_plain(self, tile: Floats, rows: Ints, columns: Ints) -> None:
        unusable = ~np.isfinite(tile) | (tile < -1e-12)
        if unusable.any():
            i, j = np.argwhere(unusable)[0]
            raise InputError(
                f"The metric {self.metric.name!r} gives {tile[i, j]} between rows {rows[i]} and "
                f"{columns[j]} (counted from 0). Remove such rows, or choose another metric."
            )
        np.maximum(tile, 0, out=tile)


def coordinate_strips(
    sources: Floats | Sparse, queries: Floats | Sparse, form: int
) -> Iterator[Strip]:
    """Distances between rows that are already float64 and scaled."""
    if sources.shape[1:] != queries.shape[1:]:
        raise ValueError("The rows differ in length.")  # the kernels check no bounds
    if not isinstance(sources, np.ndarray):
        return sparse.strips(sources, queries, form)
    if is_small(sources, queries):
        return iter([(0, _by_differences(sources, queries, form))])
    from clustergauge.tallies.distances import dense  # it imports Numba

    return dense.strips(sources, queries, form)


def is_small(sources: Floats, queries: Floats) -> bool:
    """Whether NumPy is done in a few milliseconds, where a kernel would first have to be loaded,
    or even compiled."""
    counts = len(sources), len(queries)
    return max(counts) <= _MOST_SMALL_ROWS and counts[0] * queries.size <= _MOST_SMALL_WORK


def _by_differences(sources: Floats, queries: Floats, form: int) -> Floats:
    tile = np.zeros((len(sources), len(queries)))
    step = max(1, _PLAIN_TILE_VALUES // max(tile.size, 1))
    left, right = (np.ascontiguousarray(rows.T, float) for rows in (sources, queries))
    for at in range(0, len(left), step):
        offsets = left[at : at + step, :, None] - right[at : at + step, None]
        (np.abs if form == MANHATTAN else np.square)(offsets, out=offsets)
        tile += offsets[0] if step == 1 else offsets.sum(axis=0)
    return np.sqrt(tile, out=tile) if form == ROOT else tile


def coordinate_matrix(sources: Floats | Sparse, queries: Floats | Sparse, form: int) -> Floats:
    return _stacked(coordinate_strips(sources, queries, form), sources.shape[0], queries.shape[0])


def _stacked(strips: Iterator[Strip], height: int, width: int) -> Floats:
    distances = np.empty((height, width))
    for start, tile in strips:
        distances[start : start + len(tile)] = tile
    return distances


def unit_rows(values: Floats | Sparse, dtype: type | None = None) -> Floats | Sparse:
    """Dense rows are copied once, to `dtype` if that is given."""
    if not isinstance(values, np.ndarray):
        rows, unit = rows_of_entries(values), values.copy()
        unit.data /= np.maximum.reduceat(np.abs(values.data), values.indptr[:-1])[rows]
        unit.data /= np.sqrt(sparse.row_norms(unit, SQUARED))[rows]
        return unit
    copy = np.array(values, dtype, order="C")
    squares = np.einsum("ij,ij->i", copy, copy)
    if not 1e-280 < squares.min() <= squares.max() < 1e280:
        copy /= np.abs(copy).max(axis=1, keepdims=True)
        squares = np.einsum("ij,ij->i", copy, copy)
    copy /= np.sqrt(squares)[:, None]
    return copy
