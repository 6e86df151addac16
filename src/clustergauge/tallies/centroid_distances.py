"""Distances from centroids to each other, to the overall mean, and to every row."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances.forms import ROOT, SQUARED, Strip
from clustergauge.tallies.distances.metric import coordinate_strips
from clustergauge.tallies.moments import Moments, Piece, Radii, pieces_of
from clustergauge.tallies.point_distances import PointDistances

# Means are rounded to about this share of their cluster's radius; closer ones coincide.
CENTROID_ROUNDING = 4e-15

_QUERIES_AT_ONCE = 2048
_CENTROIDS_PER_TASK = 512


@dataclass(frozen=True, eq=False)
class CentroidGaps:
    """Per cluster, over all other centroids: the least and greatest distance, and the greatest
    ratio of the two clusters' summed radii (mean, and root mean square) to their distance."""

    least: Floats
    greatest: Floats
    mean_overlap: Floats
    rms_overlap: Floats


def centroid_gaps(moments: Moments, radii: Radii, runner: Runner) -> CentroidGaps:
    starts = range(0, len(moments.sizes), _CENTROIDS_PER_TASK)
    parts = runner.map(partial(_gaps_from, moments, radii), starts, "Centroid gaps")
    return CentroidGaps(*np.hstack(list(parts)))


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
            moments.centroids, moments.frame.place(values[span]), SQUARED
        ):
            yield span, strip


def _gaps_from(moments: Moments, radii: Radii, first: int) -> Floats:
    queries = moments.centroids[first : first + _CENTROIDS_PER_TASK]
    both_radii = radii.distances / moments.sizes, np.sqrt(moments.mean_squares)
    gaps = np.zeros((4, queries.shape[0]))
    gaps[0] = np.inf
    for start, tile in coordinate_strips(moments.centroids, queries, ROOT):
        _fold_gaps(tile, start, first, *both_radii, gaps)
    return gaps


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
def _fold_gaps(
    tile: Floats, start: int, first: int, mean_radii: Floats, rms_radii: Floats, gaps: Floats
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
            gap = tile[row, place] if tile[row, place] > CENTROID_ROUNDING * rms_sum else 0.0
            if gap < gaps[0, place]:
                gaps[0, place] = gap
            if gap > gaps[1, place]:
                gaps[1, place] = gap
            if mean_sum >= gaps[2, place] * gap or gap == 0:
                gaps[2, place] = mean_sum / gap if gap else np.inf
            if rms_sum >= gaps[3, place] * gap or gap == 0:
                gaps[3, place] = rms_sum / gap if gap else np.inf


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
