"""Centroids, and how far each cluster's rows lie from its own.

Everything is held relative to a central origin, and each mean is summed as offsets from one of
its cluster's rows. So a large common shift costs no digits, and equal rows have no spread at all.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from clustergauge.data.large.chunks import ChunkedRows
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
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
    """Per cluster: its centroid, size, and sum of squared distances to the centroid."""

    frame: Frame
    centroids: Floats | Sparse
    sizes: Floats
    squares: Floats

    @property
    def mean_squares(self) -> Floats:
        return self.squares / self.sizes


class Radii(NamedTuple):
    """Per cluster, sums of powers of the distance to its centroid. They take a second pass."""

    distances: Floats
    squares: Floats
    fourth_powers: Floats


def cluster_moments(
    points: Rows, partition: Partition, distance: Distance, runner: Runner
) -> Moments:
    frame, sizes = _frame(points, partition, distance), partition.sizes.astype(np.float64)
    if points.is_sparse:
        moments = Moments(frame, _sparse_centroids(points, partition, frame), sizes, sizes)
        return replace(moments, squares=cluster_radii(points, partition, moments, runner).squares)
    centroids, (seen, squares) = np.zeros((partition.k, points.d)), np.zeros((2, partition.k))
    task = partial(_moments_of_piece, frame, partition.k)
    for present, means, counts, spreads in runner.map(task, pieces_of(points, partition), "Means"):
        gaps, shares = means - centroids[present], counts / (seen[present] + counts)
        squares[present] += spreads + np.einsum("ij,ij->i", gaps, gaps) * seen[present] * shares
        centroids[present] += gaps * shares[:, None]
        seen[present] += counts
    return Moments(frame, centroids, sizes, squares)


def cluster_radii(points: Rows, partition: Partition, moments: Moments, runner: Runner) -> Radii:
    parts = runner.map(partial(radii_of_piece, moments), pieces_of(points, partition), "Radii")
    return Radii(*sum(parts, np.zeros(1)))


def radii_of_piece(moments: Moments, piece: Piece) -> Floats:
    """The fields of `Radii` as the rows of one array, which adds up over pieces."""
    values, codes, weights = piece
    frame, powers = moments.frame, np.zeros((len(moments.sizes), 3))
    if isinstance(values, np.ndarray):
        rows = frame.distance.stored_coordinates(values)
        _sum_powers(rows, codes, weights, frame.origin, moments.centroids, powers)
    else:
        # A row's distance from its centroid is all that matters, so it stands in for the row.
        partners = np.maximum(codes, 0)
        lengths = np.sqrt(sparse.paired_squares(frame.place(values), moments.centroids, partners))
        zeros = np.zeros((len(powers), 1))
        _sum_powers(lengths[:, None], codes, weights, zeros[0], zeros, powers)
    return np.ascontiguousarray(powers.T)


def pieces_of(points: Rows, partition: Partition) -> list[Piece]:
    """Pieces are long enough that a result with a line per cluster is small beside them."""
    return [
        (values, partition.codes_in(span), partition.weights_in(span))
        for span, values in points.pieces(at_least=2 * partition.k)
    ]


def _frame(points: Rows, partition: Partition, distance: Distance) -> Frame:
    """The origin takes each coordinate from the data itself, so subtracting it is exact."""
    if isinstance(points.values, ChunkedRows):
        points = Rows(points.values.sample)
        rows = np.arange(points.n)
    else:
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


def _moments_of_piece(frame: Frame, k: int, piece: Piece) -> tuple[Ints, Floats, Floats, Floats]:
    values, codes, weights = piece
    rows = frame.distance.stored_coordinates(values)
    anchors, offsets = np.full(k, -1), np.zeros((k, rows.shape[1]))
    sizes, squares = np.zeros((2, k))
    _sum_offsets(rows, codes, weights, anchors, offsets, sizes, squares)
    present = np.flatnonzero(sizes)
    sizes, shifts = sizes[present], offsets[present] / sizes[present, None]
    spreads = np.maximum(squares[present] - sizes * np.einsum("ij,ij->i", shifts, shifts), 0)
    return present, (rows[anchors[present]] - frame.origin) + shifts, sizes, spreads


def _sparse_centroids(points: Rows, partition: Partition, frame: Frame) -> Sparse:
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


@vector_kernel
def _sum_offsets(
    rows: Floats,
    codes: Ints,
    weights: Floats,
    anchors: Ints,
    offsets: Floats,
    sizes: Floats,
    squares: Floats,
) -> None:
    if len(weights):
        # The heaviest row lies near enough to the mean that squares taken about it keep their
        # digits, which a very light one need not.
        for row in range(len(rows)):
            code = codes[row]
            if code != LEFT_OUT and (anchors[code] < 0 or weights[row] > weights[anchors[code]]):
                anchors[code] = row
    for row in range(len(rows)):
        if codes[row] == LEFT_OUT:
            continue
        group, weight = np.uint64(codes[row]), weights[row] if len(weights) else 1.0
        if anchors[group] < 0:
            anchors[group] = row
        anchor, square = np.uint64(anchors[group]), 0.0
        for column in range(rows.shape[1]):
            offset = _difference(np.float64(rows[row, column]), np.float64(rows[anchor, column]))
            offsets[group, column] += weight * offset
            square += offset * offset
        sizes[group] += weight
        squares[group] += weight * square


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
            placed = _difference(np.float64(rows[row, column]), origin[column])
            gap = _difference(placed, centroids[code, column])
            square += gap * gap
        powers[code, 0] += weight * np.sqrt(square)
        powers[code, 1] += weight * square
        powers[code, 2] += weight * square * square


@kernel
def _difference(x: float, y: float) -> float:
    """Compiled apart, so that the compiler may not regroup it with the sums around it."""
    return x - y
