"""Centroids, and how far each cluster's rows lie from its own.

Everything is held relative to a central origin, and each mean is summed as offsets from one of
its cluster's rows. So a large common shift costs no digits, and equal rows have no spread at all.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.inputs.partition import LEFT_OUT, Partition
from clustergauge.inputs.points import Points
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.jit import kernel, vector_kernel
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances import sparse
from clustergauge.tallies.distances.metric import Distance

_ORIGIN_SAMPLE = 31

# The values, codes and weights (empty if there are none) of some rows.
Piece = tuple[Floats | Sparse, Ints, Floats]


@dataclass(frozen=True, eq=False)
class Frame:
    """The coordinates in which centroids are held."""

    distance: Distance
    origin: Floats | Sparse

    def place(self, values: Floats | Sparse) -> Floats | Sparse:
        rows = self.distance.coordinates(values)
        if isinstance(rows, np.ndarray):
            return rows - self.origin
        return rows - self.origin[np.zeros(rows.shape[0], dtype=np.intp)]


@dataclass(frozen=True, eq=False)
class Moments:
    """Per cluster, sums of the first, second and fourth power of the distance to its centroid."""

    frame: Frame
    centroids: Floats | Sparse
    sizes: Floats
    distances: Floats
    squares: Floats
    fourth_powers: Floats

    @property
    def mean_squares(self) -> Floats:
        return self.squares / self.sizes


def cluster_moments(
    points: Points, partition: Partition, distance: Distance, runner: Runner
) -> Moments:
    frame = _frame(points, partition, distance)
    if points.is_sparse:
        centroids = _sparse_centroids(points, partition, frame)
    else:
        centroids = _dense_centroids(points, partition, frame, runner)
    task = partial(_spread_of_piece, frame, centroids)
    powers = sum(runner.map(task, pieces_of(points, partition), "Spread"), np.zeros(1))
    return Moments(frame, centroids, partition.sizes.astype(np.float64), *powers.T.copy())


def pieces_of(points: Points, partition: Partition) -> list[Piece]:
    """Pieces are long enough that a result with a line per cluster is small beside them."""
    weights = np.empty(0) if partition.weights is None else partition.weights
    return [
        (values, partition.codes[span], weights[span])
        for span, values in points.pieces(at_least=2 * partition.k)
    ]


def _frame(points: Points, partition: Partition, distance: Distance) -> Frame:
    """The origin takes each coordinate from the data itself, so subtracting it is exact."""
    rows = np.arange(0, points.n, max(1, points.n // (32 * _ORIGIN_SAMPLE)))
    rows = rows[partition.codes[rows] != LEFT_OUT]
    if not len(rows):
        rows = np.flatnonzero(partition.codes != LEFT_OUT)
    sample = distance.coordinates(points.rows(rows[:: -(-len(rows) // _ORIGIN_SAMPLE)]))
    if isinstance(sample, np.ndarray):
        return Frame(distance, np.sort(sample, axis=0)[len(sample) // 2])
    # Only columns that are always filled can have a shift that is large beside their spread.
    filled = np.bincount(sample.indices, minlength=points.d) == sample.shape[0]
    origin = sample[[0]]
    origin.data *= filled[origin.indices]
    origin.eliminate_zeros()
    return Frame(distance, origin)


def _dense_centroids(points: Points, partition: Partition, frame: Frame, runner: Runner) -> Floats:
    centroids, seen = np.zeros((partition.k, points.d)), np.zeros(partition.k)
    task = partial(_means_of_piece, frame, partition.k)
    for present, means, sizes in runner.map(task, pieces_of(points, partition), "Centroids"):
        seen[present] += sizes
        centroids[present] += (means - centroids[present]) * (sizes / seen[present])[:, None]
    return centroids


def _means_of_piece(frame: Frame, k: int, piece: Piece) -> tuple[Ints, Floats, Floats]:
    values, codes, weights = piece
    rows = frame.distance.coordinates(values)
    anchors, offsets, sizes = np.zeros(k, dtype=np.int64), np.zeros((k, rows.shape[1])), np.zeros(k)
    _sum_offsets(rows, codes, weights, anchors, offsets, sizes)
    present = np.flatnonzero(sizes)
    means = (rows[anchors[present]] - frame.origin) + offsets[present] / sizes[present, None]
    return present, means, sizes[present]


def _sparse_centroids(points: Points, partition: Partition, frame: Frame) -> Sparse:
    from scipy.sparse import csr_array

    rows = partition.rows_by_group
    codes, starts = partition.codes[rows], partition.group_starts
    values: Sparse = frame.place(points.rows(rows))
    # Subtracting each cluster's shortest row at most doubles the stored entries.
    anchors = values[np.lexsort((np.diff(values.indptr), codes))[starts[:-1]]]
    shares = partition.weights_of(rows) / partition.sizes[codes]
    averaging = csr_array((shares, np.arange(len(rows)), starts))
    centroids = anchors + averaging @ (values - anchors[codes])
    centroids.sum_duplicates()
    return centroids


def _spread_of_piece(frame: Frame, centroids: Floats | Sparse, piece: Piece) -> Floats:
    values, codes, weights = piece
    powers = np.zeros((centroids.shape[0], 3))
    if isinstance(values, np.ndarray):
        rows = frame.distance.coordinates(values)
        _sum_powers(rows, codes, weights, frame.origin, centroids, powers)
    else:
        # A row's distance from its centroid is all that matters, so it stands in for the row.
        squares = sparse.paired_squares(frame.place(values), centroids, np.maximum(codes, 0))
        zeros = np.zeros((len(powers), 1))
        _sum_powers(np.sqrt(squares)[:, None], codes, weights, zeros[0], zeros, powers)
    return powers


@vector_kernel
def _sum_offsets(
    rows: Floats, codes: Ints, weights: Floats, anchors: Ints, offsets: Floats, sizes: Floats
) -> None:
    for row in range(len(rows)):
        if codes[row] == LEFT_OUT:
            continue
        code, weight = np.uint64(codes[row]), weights[row] if len(weights) else 1.0
        if sizes[code] == 0:
            anchors[code] = row
        sizes[code] += weight
        anchor = np.uint64(anchors[code])
        for column in range(rows.shape[1]):
            offsets[code, column] += weight * _difference(rows[row, column], rows[anchor, column])


@vector_kernel
def _sum_powers(
    rows: Floats, codes: Ints, weights: Floats, origin: Floats, centroids: Floats, powers: Floats
) -> None:
    for row in range(len(rows)):
        if codes[row] == LEFT_OUT:
            continue
        code, weight = np.uint64(codes[row]), weights[row] if len(weights) else 1.0
        square = 0.0
        for column in range(rows.shape[1]):
            placed = _difference(rows[row, column], origin[column])
            gap = _difference(placed, centroids[code, column])
            square += gap * gap
        powers[code, 0] += weight * np.sqrt(square)
        powers[code, 1] += weight * square
        powers[code, 2] += weight * square * square


@kernel
def _difference(x: float, y: float) -> float:
    """Compiled apart, so that the compiler may not regroup it with the sums around it."""
    return x - y
