"""Centroids, and their distances to their own rows, to all rows, and to each other.

Everything is held relative to a central origin, and each mean is summed as offsets from one of
its cluster's rows. So a large common shift costs no digits, and equal rows have no spread at all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.jit import kernel, vector_kernel
from clustergauge.runtime.lazy import Mapped
from clustergauge.runtime.merging import added
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances import ROOT, SQUARED, Strip, sparse
from clustergauge.tallies.distances.metric import Distance, coordinate_strips
from clustergauge.tallies.pairs import PointDistances

_ORIGIN_SAMPLE = 31


# Means are rounded to about this share of their cluster's radius; closer ones coincide.
CENTROID_ROUNDING = 4e-15

_QUERIES_AT_ONCE = 2048
_CENTROIDS_PER_TASK = 512

# Each cluster's mean, size and sum of squares among some rows; zeros where it has none of them.
_PartialMoments = tuple[Floats, Floats, Floats]


class Piece(NamedTuple):
    """Some rows, for one task. `weights` is empty if rows have none."""

    values: Floats | Sparse
    codes: Ints
    weights: Floats

    @classmethod
    def each(cls, edges: Ints, values: Sequence[Any], partition: Partition) -> Sequence["Piece"]:
        """From what `Rows.cut` gave."""
        return Mapped(cls, values, partition.codes_between(edges), partition.weights_between(edges))

    def take(self, rows: Ints) -> "Piece":
        weights = self.weights[rows] if len(self.weights) else self.weights
        return Piece(Rows(self.values).rows(rows), self.codes[rows], weights)


@dataclass(frozen=True, eq=False)
class Centring:
    """The coordinates in which centroids are held."""

    distance: Distance
    origin: Floats | Sparse

    def apply(self, values: Floats | Sparse) -> Floats | Sparse:
        rows = self.distance.coordinates(values)
        if isinstance(rows, np.ndarray):
            return rows - self.origin
        return rows - self.origin[np.zeros(rows.shape[0], dtype=np.intp)]


@dataclass(frozen=True, eq=False)
class Moments:
    """Per cluster: its centroid, size, and sum of squared distances to the centroid."""

    centring: Centring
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
    centring, sizes = _centring(points, partition, distance), partition.sizes.astype(np.float64)
    if points.is_sparse:
        moments = Moments(centring, _sparse_centroids(points, partition, centring), sizes, sizes)
        return replace(moments, squares=cluster_radii(points, partition, moments, runner).squares)
    task = partial(_moments_of_piece, centring, partition.k)
    centroids, _, squares = runner.fold(task, pieces_of(points, partition), _pooled, "Means")
    return Moments(centring, centroids, sizes, squares)


def cluster_radii(points: Rows, partition: Partition, moments: Moments, runner: Runner) -> Radii:
    task = partial(radii_of_piece, moments)
    return Radii(*runner.fold(task, pieces_of(points, partition), added, "Radii"))


def radii_of_piece(moments: Moments, piece: Piece) -> Floats:
    """The fields of `Radii` as the rows of one array, which adds up over pieces."""
    values, codes, weights = piece
    centring, powers = moments.centring, np.zeros((len(moments.sizes), 3))
    if isinstance(values, np.ndarray):
        rows = centring.distance.stored_coordinates(values)
        _sum_powers(rows, codes, weights, centring.origin, moments.centroids, powers)
    else:
        # A row's distance from its centroid is all that matters, so it stands in for the row.
        partners = np.maximum(codes, 0)
        lengths = np.sqrt(
            sparse.paired_squares(centring.apply(values), moments.centroids, partners)
        )
        zeros = np.zeros((len(powers), 1))
        _sum_powers(lengths[:, None], codes, weights, zeros[0], zeros, powers)
    return np.ascontiguousarray(powers.T)


def pieces_of(points: Rows, partition: Partition) -> Sequence[Piece]:
    """Pieces are long enough that a result with a line per cluster is small beside them."""
    return Piece.each(*points.cut(at_least=2 * partition.k), partition)


def _centring(points: Rows, partition: Partition, distance: Distance) -> Centring:
    """The origin takes each coordinate from the data itself, so subtracting it is exact."""
    if points.is_chunked:
        points = Rows(points.at_hand()[1])
        rows = np.arange(points.n)
    else:
        rows = np.arange(0, points.n, max(1, points.n // (32 * _ORIGIN_SAMPLE)))
        rows = rows[partition.codes[rows] != LEFT_OUT]
        if not len(rows):
            rows = np.flatnonzero(partition.codes != LEFT_OUT)
    sample = distance.coordinates(points.rows(rows[:: -(-len(rows) // _ORIGIN_SAMPLE)]))
    if isinstance(sample, np.ndarray):
        return Centring(distance, np.sort(sample, axis=0)[len(sample) // 2])
    # Only columns that are always filled can have a shift that is large beside their spread.
    filled = np.bincount(sample.indices, minlength=points.d) == sample.shape[0]
    origin = sample[[0]]
    origin.data *= filled[origin.indices]
    origin.eliminate_zeros()
    return Centring(distance, origin)


def _moments_of_piece(centring: Centring, k: int, piece: Piece) -> _PartialMoments:
    values, codes, weights = piece
    rows = centring.distance.stored_coordinates(values)
    anchors, offsets = np.full(k, -1), np.zeros((k, rows.shape[1]))
    sizes, squares = np.zeros((2, k))
    _sum_offsets(rows, codes, weights, anchors, offsets, sizes, squares)
    means = np.divide(offsets, sizes[:, None], out=offsets, where=sizes[:, None] > 0)
    spreads = np.maximum(squares - sizes * np.einsum("ij,ij->i", means, means), 0)
    present = np.flatnonzero(sizes)
    means[present] += rows[anchors[present]] - centring.origin
    return means, sizes, spreads


def _pooled(earlier: _PartialMoments, later: _PartialMoments) -> _PartialMoments:
    (means, seen, squares), (later_means, counts, spreads) = earlier, later
    sizes, shifts = seen + counts, later_means - means
    shares = np.divide(counts, sizes, out=np.zeros_like(sizes), where=sizes > 0)
    squares = squares + (spreads + np.einsum("ij,ij->i", shifts, shifts) * seen * shares)
    shifts *= shares[:, None]
    return np.add(means, shifts, out=shifts), sizes, squares


def _sparse_centroids(points: Rows, partition: Partition, centring: Centring) -> Sparse:
    from scipy.sparse import csr_array

    rows = partition.rows_by_group
    codes, starts = partition.codes[rows], partition.group_starts
    values: Sparse = centring.apply(points.rows(rows))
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
            offset = _difference(placed, centroids[code, column])
            square += offset * offset
        powers[code, 0] += weight * np.sqrt(square)
        powers[code, 1] += weight * square
        powers[code, 2] += weight * square * square


@kernel
def _difference(x: float, y: float) -> float:
    """Compiled apart, so that the compiler may not regroup it with the sums around it."""
    return x - y


@dataclass(frozen=True, eq=False)
class CentroidSeparation:
    """Per cluster, over all other centroids: the least and greatest distance, and the greatest
    ratio of the two clusters' summed radii (mean, and root mean square) to their distance."""

    least: Floats
    greatest: Floats
    mean_overlap: Floats
    rms_overlap: Floats


def centroid_separation(moments: Moments, radii: Radii, runner: Runner) -> CentroidSeparation:
    starts = range(0, len(moments.sizes), _CENTROIDS_PER_TASK)
    parts = runner.map(partial(_separation_from, moments, radii), starts, "Centroid distances")
    return CentroidSeparation(*np.hstack(list(parts)))


def between_squares(moments: Moments) -> float:
    """The sum over rows of the squared distance from their centroid to the overall mean."""
    centroids, sizes = moments.centroids, moments.sizes
    shares = (sizes / sizes.sum())[None, :]
    if isinstance(centroids, np.ndarray):
        offsets = centroids - centroids[0]
        squares = np.square(offsets - shares @ offsets).sum(axis=1)
    else:
        mean = type(centroids)(shares @ centroids)
        squares = next(coordinate_strips(mean, centroids, SQUARED))[1][0]
    total = float(sizes @ squares)
    return total if total > CENTROID_ROUNDING**2 * moments.squares.sum() else 0.0


def squared_point_distances(
    points: Rows, partition: Partition, moments: Moments, runner: Runner, *, to_members: bool
) -> PointDistances:
    """Each row's mean squared distance to each cluster's members, which is its squared distance
    to the centroid plus the cluster's own mean square. Or else, to the centroids alone."""
    spreads = moments.mean_squares if to_members else np.zeros(partition.k)
    task = partial(_nearest_of_piece, moments, spreads)
    parts = list(runner.map(task, pieces_of(points, partition), "Distances"))
    own, outside, neighbour_mean, neighbour = map(np.concatenate, zip(*parts, strict=True))
    rows = np.flatnonzero(partition.codes != LEFT_OUT)
    codes, weights = partition.codes[rows], partition.weights_of(rows)
    return PointDistances(rows, codes, weights, own, neighbour_mean, neighbour, outside)


def squared_distances_of_piece(moments: Moments, piece: Piece) -> PointDistances:
    """As `squared_point_distances` to the members, with `rows` counted within the piece."""
    _, codes, weights = piece
    own, outside, mean, neighbour = _nearest_of_piece(moments, moments.mean_squares, piece)
    rows = np.flatnonzero(codes != LEFT_OUT)
    weights = weights[rows] if len(weights) else np.ones(len(rows))
    return PointDistances(rows, codes[rows], weights, own, mean, neighbour, outside)


def squares_to_centroids(
    moments: Moments, values: Floats | Sparse
) -> Iterator[tuple[slice, Strip]]:
    """Tiles of squared distances with a row per centroid, span after span of `values`."""
    for first in range(0, values.shape[0], _QUERIES_AT_ONCE):
        span = slice(first, first + _QUERIES_AT_ONCE)
        for strip in coordinate_strips(
            moments.centroids, moments.centring.apply(values[span]), SQUARED
        ):
            yield span, strip


def _separation_from(moments: Moments, radii: Radii, first: int) -> Floats:
    queries = moments.centroids[first : first + _CENTROIDS_PER_TASK]
    both_radii = radii.distances / moments.sizes, np.sqrt(moments.mean_squares)
    found = np.zeros((4, queries.shape[0]))
    found[0] = np.inf
    for start, tile in coordinate_strips(moments.centroids, queries, ROOT):
        _fold_separation(tile, start, first, *both_radii, found)
    return found


def _nearest_of_piece(
    moments: Moments, spreads: Floats, piece: Piece
) -> tuple[Floats, Floats, Floats, Ints]:
    values, codes, _ = piece
    own, outside = np.zeros(len(codes)), np.zeros(len(codes))
    neighbour_mean, neighbour = np.full(len(codes), np.inf), np.zeros(len(codes), dtype=np.int32)
    for span, (start, tile) in squares_to_centroids(moments, values):
        found = own[span], outside[span], neighbour_mean[span], neighbour[span]
        _fold_nearest(tile, start, moments.sizes, spreads, codes[span], *found)
    kept = slice(None) if codes.min() > LEFT_OUT else codes > LEFT_OUT
    return own[kept], outside[kept], neighbour_mean[kept], neighbour[kept]


@kernel
def _fold_separation(
    tile: Floats, start: int, first: int, mean_radii: Floats, rms_radii: Floats, found: Floats
) -> None:
    for row in range(tile.shape[0]):
        other = start + row
        for place in range(tile.shape[1]):
            own = np.uint64(first + place)
            if first + place == other:
                continue
            mean_sum, rms_sum = (
                mean_radii[own] + mean_radii[other],
                rms_radii[own] + rms_radii[other],
            )
            length = tile[row, place] if tile[row, place] > CENTROID_ROUNDING * rms_sum else 0.0
            if length < found[0, place]:
                found[0, place] = length
            if length > found[1, place]:
                found[1, place] = length
            if mean_sum >= found[2, place] * length or length == 0:
                found[2, place] = mean_sum / length if length else np.inf
            if rms_sum >= found[3, place] * length or length == 0:
                found[3, place] = rms_sum / length if length else np.inf


@kernel
def _fold_nearest(
    tile: Floats,
    start: int,
    sizes: Floats,
    spreads: Floats,
    codes: Ints,
    own: Floats,
    outside: Floats,
    neighbour_mean: Floats,
    neighbour: Ints,
) -> None:
    for row in range(tile.shape[0]):
        cluster = start + row
        size, spread = sizes[cluster], spreads[cluster]
        for place in range(tile.shape[1]):
            mean, inside = tile[row, place] + spread, codes[place] == cluster
            own[place] += size * mean * inside
            outside[place] += size * mean * (not inside)
            closer = (mean < neighbour_mean[place]) & (not inside)
            neighbour[place] += closer * (cluster - neighbour[place])
            neighbour_mean[place] = mean if closer else neighbour_mean[place]
