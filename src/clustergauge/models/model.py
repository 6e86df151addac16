"""Models as plain data. Their `predict` is the one way in which a row is assigned to a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.tallies.distances.metric import unit_rows
from clustergauge.tallies.neighbours import NeighbourSearch
from clustergauge.tallies.pca import PCA

Value = TypeVar("Value")

_ROWS_FOR_ORIGIN, _BLOCK_ROWS = 100, 4096


class Memo:
    """Remembers what was derived from an array, so that models with a step in common share it."""

    def __init__(self) -> None:
        self._results: dict[tuple[Any, int], tuple[Any, Any]] = {}

    def apply(self, step: Callable[[Any], Value], rows: Any) -> Value:
        key = step, id(rows)
        if key not in self._results:
            self._results[key] = step(rows), rows  # kept alive, so that the id is not reused
        result: Value = self._results[key][0]
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()  # ids mean nothing in another process


class Model(ABC):
    """Assigns rows to the clusters of one clustering."""

    @abstractmethod
    def predict(self, rows: Floats | Sparse, memo: Memo | None = None) -> Ints:
        """Each row's cluster, as a code of the clustering's partition."""


def predict_each(models: Sequence[Model], rows: Floats | Sparse) -> list[Ints]:
    """The same rows under several models, which project them and seek neighbours only once."""
    memo = Memo()
    return [model.predict(rows, memo) for model in models]


def blocks_of(rows: Floats | Sparse) -> list[Floats | Sparse]:
    """Few enough rows at a time for a model to score each against every cluster."""
    return [rows[at : at + _BLOCK_ROWS] for at in range(0, rows.shape[0], _BLOCK_ROWS)]


@dataclass(frozen=True, eq=False)
class Centroids(Model):
    """A row joins the nearest of the `centres`. Rows should lie near the origin, or products
    cancel."""

    centres: Floats

    def predict(self, rows: Floats | Sparse, memo: Memo | None = None) -> Ints:
        scores = rows @ self.centres.T
        scores -= (self.centres**2).sum(axis=1) / 2
        return np.asarray(scores.argmax(axis=1))


@dataclass(frozen=True, eq=False)
class Discriminants(Model):
    """A row takes the entry of `codes` with the highest score: its product with a row of `weights`,
    plus the offset, less half its squared length under that entry of any `shapes`."""

    codes: Ints
    weights: Floats
    offsets: Floats
    shapes: Floats | None = None

    def predict(self, rows: Floats | Sparse, memo: Memo | None = None) -> Ints:
        scores = rows @ self.weights.T + self.offsets
        for place, shape in enumerate(() if self.shapes is None else self.shapes):
            scores[:, place] -= np.einsum("ij,ij->i", rows @ shape, rows) / 2
        return np.asarray(self.codes[scores.argmax(axis=1)])


@dataclass(frozen=True, eq=False)
class Exemplars(Model):
    """A row joins the cluster of the nearest of the labelled rows that `search` holds."""

    search: NeighbourSearch
    codes: Ints

    def predict(self, rows: Floats | Sparse, memo: Memo | None = None) -> Ints:
        return np.asarray(self.codes[(memo or Memo()).apply(self.search.nearest, rows)])


@dataclass(frozen=True, eq=False)
class Logarithms:
    """Takes the logarithm of some `columns`, as sign * log(sign * value - start), for a long tail
    on the side of the sign. Within `margins` of the start, where only new rows lie, it goes on in a
    straight line."""

    columns: Ints
    signs: Floats
    starts: Floats
    margins: Floats

    def apply(self, rows: Floats) -> Floats:
        lengths = self.signs * rows[:, self.columns] - self.starts
        held, rows = np.maximum(lengths, self.margins), rows.copy()
        rows[:, self.columns] = self.signs * (np.log(held) + (lengths - held) / self.margins)
        return rows


@dataclass(frozen=True, eq=False)
class Projection:
    """A fitted change of coordinates. Its steps are its fields, in order.

    A row that would lie more than `limit` units from the origin is drawn in to that distance.
    """

    by_angle: bool = False
    origin: Floats | None = None
    unit: float = 1.0
    limit: float | None = None
    logarithms: Logarithms | None = None
    weights: Floats | None = None
    pca: PCA | None = None
    ends_by_angle: bool = False

    def apply(self, rows: Floats | Sparse) -> Floats | Sparse:
        if isinstance(rows, np.ndarray):
            rows = rows.astype(np.float64, copy=False)
        elif self.origin is not None:
            rows = rows.toarray()
        if self.by_angle:
            rows = unit_rows(rows)
        if self.origin is not None:
            rows = rows - self.origin
        if self.limit is not None:
            sizes = np.maximum(rows.max(axis=1), -rows.min(axis=1))[:, None]
            rows = rows / np.maximum(sizes / self.limit, self.unit)
        elif self.unit != 1:
            rows = rows / self.unit
        if self.logarithms is not None:
            rows = self.logarithms.apply(rows)
        if self.weights is not None:
            rows = rows * self.weights
        if self.pca is not None:
            rows = self.pca.transform(rows)
        return unit_rows(rows) if self.ends_by_angle else rows


@dataclass(frozen=True, eq=False)
class Projected(Model):
    """A `model` that was fitted in other coordinates."""

    projection: Projection
    model: Model

    def predict(self, rows: Floats | Sparse, memo: Memo | None = None) -> Ints:
        memo = memo or Memo()
        return self.model.predict(memo.apply(self.projection.apply, rows), memo)


def cluster_means(rows: Floats | Sparse, codes: Ints, *, sparse: bool = False) -> Floats:
    """A row for each code from 0 up. Every one of them must be in use. The means of sparse rows
    are dense, unless they are to stay `sparse`."""
    from scipy.sparse import csc_array

    members = csc_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
    sums, sizes = members @ rows, np.bincount(codes)[:, None]
    if isinstance(sums, np.ndarray) or not sparse:
        return np.asarray((sums if isinstance(sums, np.ndarray) else sums.toarray()) / sizes)
    means: Sparse = sums.multiply(1 / sizes).tocsr().sorted_indices()
    return means  # type: ignore[no-any-return]


def origin_among(rows: Floats) -> Floats:
    """A point near the rows that is none of them, since a model may be passed on."""
    return np.asarray(rows[:_ROWS_FOR_ORIGIN].mean(axis=0, dtype=float))


def centroid_model(points: Rows, codes: Ints, *, by_angle: bool = False) -> Model:
    """The nearest mean of a partition's clusters; `by_angle`, among rows of length one."""
    origin = None if points.is_sparse or by_angle else origin_among(points.values)
    projection = Projection(by_angle, origin, 1.0 if by_angle else 1 / points.scale)
    return Projected(projection, Centroids(cluster_means(projection.apply(points.values), codes)))
