"""The exact Euclidean silhouette's distances, without the clusters that cannot be nearest.

Let D be the distance from a row to a random member of a cluster, u the row's offset from the
centroid and z the member's. Then E[D] is at most sqrt(E[D²]) and at least |u| (both by Jensen's
inequality), and at least E[D²]^1.5 / sqrt(E[D⁴]) (by Hölder's), where

    E[D²]   = |u|² + E|z|²
    Var(D²) = 4 E[(u·z)²] - 4 u·E[z |z|²] + Var(|z|²)

A cluster whose lower bound exceeds another's upper bound cannot be the nearest. The covariance
in E[(u·z)²] would cost d² per row, so it is taken exactly along a few long axes of the cluster,
and bounded by the largest eigenvalue of what remains.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.lazy import Later
from clustergauge.runtime.threads import Counted, Runner, one_blas_thread
from clustergauge.tallies.blocks import Side, block_sums
from clustergauge.tallies.distances import MOST_COLUMNS_WITHOUT_BLAS, ROOT, SQUARED
from clustergauge.tallies.distances.metric import Block, Distance, coordinate_matrix
from clustergauge.tallies.moments import Moments, Radii
from clustergauge.tallies.pairs import PointDistances

_ROUNDING_MARGIN = 1 + 1e-9
_FLOAT32_MARGIN = 1e-4
_SQUARINGS = 4
_FEW_AXES = 3
_MOST_COLUMNS_FOR_ALL_AXES = 16
_MEMBERS_PER_AXIS = 32
_TILE_VALUES = 1 << 17

# What a cluster's tasks cost besides their distances, counted in distances of few columns.
_OVERHEAD_PER_CLUSTER = 400_000
_TRIAL_ROWS = 256
_ROWS_PER_TASK = 2560
_OWN_BLOCK_ROWS = 512


@dataclass(frozen=True, eq=False)
class Shapes:
    """Per cluster, the last of `axes` is E[z |z|²]. With A the others, E[(u·z)²] is at most
    |A·u|² + remainder·|u|²."""

    axes: Floats
    remainder: Floats
    radii: Radii

    @classmethod
    def unknown(cls, radii: Radii, d: int) -> "Shapes":
        """With these, only the distance to the centroid bounds E[D] from below."""
        k = len(radii.distances)
        return cls(np.zeros((k, 1, d)), np.full(k, np.inf), radii)

    @classmethod
    def of_covariances(cls, radii: Radii, covariances: Floats, skews: Floats) -> "Shapes":
        axes = np.concatenate([_covariance_roots(covariances), skews[:, None]], axis=1)
        return cls(axes, _FLOAT32_MARGIN * np.trace(covariances, axis1=1, axis2=2), radii)


def cluster_shapes(
    points: Rows, partition: Partition, moments: Moments, radii: Radii, runner: Runner
) -> Shapes:
    wanted = points.d if points.d <= _MOST_COLUMNS_FOR_ALL_AXES else _FEW_AXES
    n_axes = min(wanted, 1 + len(partition.rows_by_group) // (partition.k * _MEMBERS_PER_AXIS))
    members = map(partition.members, range(partition.k))
    items = (
        (code, points.rows(rows), partition.weights_of(rows)) for code, rows in enumerate(members)
    )
    task = partial(_shape, moments, n_axes)
    shapes = runner.map(task, Counted(lambda: items, partition.k), "Cluster shapes")
    axes, remainders = map(np.array, zip(*shapes, strict=True))
    return Shapes(axes, remainders, radii)


def candidates(moments: Moments, shapes: Shapes, values: Floats, codes: Ints) -> tuple[Ints, Ints]:
    """Pairs of a cluster and a row of `values` whose nearest other cluster it could be."""
    k, n_axes, d = shapes.axes.shape
    variances = np.maximum(shapes.radii.fourth_powers / moments.sizes - moments.mean_squares**2, 0)
    centres = np.einsum("cad,cd->ca", shapes.axes, moments.centroids)
    per_cluster = moments.mean_squares, variances, shapes.remainder
    step = max(64, min(2048, _TILE_VALUES // (k * n_axes + d)))
    found = []
    for first in range(0, len(codes), step):
        span = slice(first, first + step)
        rows = moments.centring.apply(values[span])
        squares = coordinate_matrix(moments.centroids, rows, SQUARED)
        along = (shapes.axes.reshape(-1, d) @ rows.T).reshape(k, n_axes, -1)
        on_axes = np.zeros(squares.shape)
        _sum_over_axes(along, centres, on_axes)
        possible, best = np.empty(squares.shape, dtype=bool), np.full(len(rows), np.inf)
        _mark(squares, on_axes, codes[span], *per_cluster, best, possible)
        clusters, places = np.divmod(np.flatnonzero(possible), len(rows))
        found.append((clusters, places + first))
    clusters, places = map(np.concatenate, zip(*found, strict=True))
    return clusters, places


def _shape(moments: Moments, n_axes: int, item: tuple[int, Floats, Floats]) -> tuple[Floats, float]:
    code, values, weights = item
    axes, trace = np.zeros((n_axes + 1, values.shape[1])), float(moments.mean_squares[code])
    if trace == 0:
        return axes, 0.0
    offsets = moments.centring.apply(values)
    offsets -= moments.centroids[code]
    shares = weights / moments.sizes[code]
    axes[-1] = (shares * np.vecdot(offsets, offsets)) @ offsets
    rows = np.empty(offsets.shape, dtype=np.float32)
    np.multiply(offsets, np.sqrt(shares / trace)[:, None], out=rows, casting="same_kind")
    found, remainder = _split_spread(rows, n_axes)
    axes[: len(found)] = found * np.sqrt(trace)
    return axes, trace * (remainder + _FLOAT32_MARGIN)


def _split_spread(rows: Floats, n_axes: int) -> tuple[Floats, float]:
    """Axes A and a number λ such that rowsᵀ·rows is at most Aᵀ·A + λ. Any orthonormal basis of
    rows gives a true bound; a few power iterations make it a tight one."""
    if n_axes == rows.shape[1]:
        return _covariance_roots(rows.T.astype(np.float64) @ rows), 0.0
    axes = rows[:: -(-len(rows) // n_axes)]
    for _ in range(2):
        basis = np.linalg.qr(rows @ axes.T)[0]
        axes = basis.T @ rows
    rows -= basis @ axes
    return axes, _eigenvalue_bound(rows)


def _covariance_roots(covariances: Floats) -> Floats:
    """Rows A such that Aᵀ·A is the covariance, for one or a stack of them."""
    spreads, directions = np.linalg.eigh(covariances)
    axes: Floats = directions * np.sqrt(np.maximum(spreads, 0))[..., None, :]
    return axes.swapaxes(-1, -2)


def _eigenvalue_bound(rows: Floats) -> float:
    """The Frobenius norm of a power of rowsᵀ·rows bounds that power of its largest eigenvalue,
    the more tightly the higher the power, for far less work than finding the eigenvalue."""
    power = rows.T @ rows if len(rows) > rows.shape[1] else rows @ rows.T
    bound = 1.0
    for squaring in range(_SQUARINGS + 1):
        norm = float(np.linalg.norm(power))
        bound *= norm ** (0.5**squaring)
        if norm == 0 or squaring == _SQUARINGS:
            break
        power /= norm
        power = power.T @ power
    return bound


@kernel
def _sum_over_axes(along: Floats, centres: Floats, on_axes: Floats) -> None:
    """|A·u|² - u·E[z |z|²], from the rows' and the centroids' products with the axes."""
    last = along.shape[1] - 1
    for cluster in range(along.shape[0]):
        for axis in range(last):
            centre = centres[cluster, axis]
            for place in range(along.shape[2]):
                offset = along[cluster, axis, place] - centre
                on_axes[cluster, place] += offset * offset
        for place in range(along.shape[2]):
            on_axes[cluster, place] -= along[cluster, last, place] - centres[cluster, last]


@kernel
def _mark(
    squares: Floats,
    on_axes: Floats,
    codes: Ints,
    mean_squares: Floats,
    variances: Floats,
    remainders: Floats,
    best: Floats,
    possible: Bools,
) -> None:
    """All bounds are compared as squares."""
    for cluster in range(squares.shape[0]):
        for place in range(squares.shape[1]):
            upper = (squares[cluster, place] + mean_squares[cluster]) * _ROUNDING_MARGIN
            lowers_best = (upper < best[place]) & (codes[place] != cluster)
            best[place] = upper if lowers_best else best[place]
    for cluster in range(squares.shape[0]):
        for place in range(squares.shape[1]):
            square, limit = squares[cluster, place], best[place]
            mean = square + mean_squares[cluster]
            crosswise = on_axes[cluster, place] + square * remainders[cluster]
            variance = 4 * crosswise + variances[cluster]
            too_far = (square > limit) | ((mean - limit) * mean * mean > limit * variance)
            possible[cluster, place] = (
                (not too_far) & (codes[place] != cluster) & (codes[place] != LEFT_OUT)
            )


def worth_trying(points: Rows, partition: Partition) -> bool:
    if points.is_sparse or points.is_chunked or Distance.of(points).form != ROOT:
        return False
    overhead = partition.k * _OVERHEAD_PER_CLUSTER / (1 + points.d / 24)
    return overhead < len(partition.rows_by_group) ** 2 / 6


def pruned_point_distances(
    points: Rows, partition: Partition, moments: Moments, radii: Radii, runner: Runner
) -> PointDistances | None:
    """None where the bounds rule out so little that visiting every pair once is quicker."""
    rows, counts = partition.rows_by_group, np.diff(partition.group_starts)
    codes = partition.codes[rows]
    shapes = cluster_shapes(points, partition, moments, radii, runner)
    trial = slice(None, None, max(1, len(rows) // _TRIAL_ROWS))
    with one_blas_thread():  # once woken, BLAS's threads would spin through the whole pass
        clusters, _ = candidates(moments, shapes, points.rows(rows[trial]), codes[trial])
    pairs_per_row = (counts[clusters].sum() + counts[codes[trial]].sum() / 2) / len(codes[trial])
    if pairs_per_row > len(rows) / 2:
        return None

    queries = _queries_by_cluster(points, rows, codes, moments, shapes, runner)
    own, query_sums = _sum_distances(points, partition, queries, moments.centring.distance, runner)
    neighbour_mean, neighbour = np.full(len(rows), np.inf), np.zeros(len(rows), dtype=np.int32)
    for code, (places, sums) in enumerate(zip(queries, query_sums, strict=True)):
        means = sums / moments.sizes[code]
        closer = means < neighbour_mean[places]
        neighbour_mean[places[closer]], neighbour[places[closer]] = means[closer], code
    return PointDistances(rows, codes, partition.weights_of(rows), own, neighbour_mean, neighbour)


def _queries_by_cluster(
    points: Rows, rows: Ints, codes: Ints, moments: Moments, shapes: Shapes, runner: Runner
) -> list[Ints]:
    """For each cluster, the places in `rows` of those whose nearest it could be."""
    spans = _spans(0, len(rows), _ROWS_PER_TASK)
    items = Counted(lambda: ((Later(points.rows, rows[s]), codes[s]) for s in spans), len(spans))
    found = list(runner.map(partial(_candidates_of_item, moments, shapes), items, "Bounds"))
    clusters = np.concatenate([part[0] for part in found])
    places = np.concatenate([part[1] + span.start for part, span in zip(found, spans, strict=True)])
    ends = np.cumsum(np.bincount(clusters, minlength=len(moments.sizes)))
    return np.split(places[np.argsort(clusters, kind="stable")], ends[:-1])


def _candidates_of_item(
    moments: Moments, shapes: Shapes, item: tuple[Floats, Ints]
) -> tuple[Ints, Ints]:
    return candidates(moments, shapes, *item)


def _sum_distances(
    points: Rows, partition: Partition, queries: list[Ints], distance: Distance, runner: Runner
) -> tuple[Floats, list[Floats]]:
    """Each row's sum to its own cluster, and each cluster's sums for the rows that query it."""
    rows, starts = partition.rows_by_group, partition.group_starts.tolist()
    size = distance.block_rows(points)
    # BLAS fills the whole square of a block against itself, so there small blocks waste less.
    own_size = _OWN_BLOCK_ROWS if points.d > MOST_COLUMNS_WITHOUT_BLAS else size + size // 8
    own = np.zeros(len(rows))
    query_sums: list[Floats] = [np.zeros(len(places)) for places in queries]

    # Each task: its sources and queries as places in `rows`, where its sums go, and `mirror`.
    def plan() -> Iterator[tuple[slice, slice | Ints | None, Floats, bool]]:
        for code, places in enumerate(queries):
            start, stop = starts[code : code + 2]
            for members, span in itertools.product(
                _spans(start, stop, size), _spans(0, len(places), 2 * size)
            ):
                yield members, places[span], query_sums[code][span], False
            blocks = _spans(start, stop, own_size)
            for first, second in itertools.combinations_with_replacement(blocks, 2):
                yield first, None if first == second else second, own[second], first != second

    def side(places: slice | Ints) -> Side:
        chosen = rows[places]
        block = Block(chosen, Later(points.rows, chosen))  # gathered by the thread that uses it
        return Side.of_one_run(block, partition.weights_of(chosen))

    items = Counted(
        lambda: (
            (side(sources), None if others is None else side(others), mirror)
            for sources, others, _, mirror in plan()
        ),
        sum(1 for _ in plan()),
    )
    results = runner.map(partial(_sums, distance), items, "Distances")
    for (sources, _, target, mirror), (sums, mirrored) in zip(plan(), results, strict=True):
        target += sums
        if mirror:
            own[sources] += mirrored
    return own, query_sums


def _sums(distance: Distance, item: tuple[Side, Side | None, bool]) -> tuple[Floats, Floats]:
    """The queries' sums and, if mirrored, the sources'. With no queries, the block meets itself."""
    from clustergauge.tallies.distances import dense  # it imports Numba

    sources, queries, mirror = item
    if queries is None:
        rows = distance.coordinates(sources.block.values)
        return dense.sums_within(rows, sources.weights, ROOT), np.empty(0)
    found = block_sums(distance, False, (sources, queries, mirror))
    return found.sums[0], found.mirrored.ravel()


def _spans(start: int, stop: int, longest: int) -> list[slice]:
    """Of about equal length, in whole panels of eight rows."""
    count = -(-(stop - start) // longest)
    edges = [start + (stop - start) * part // count // 8 * 8 for part in range(count)]
    return [slice(*pair) for pair in itertools.pairwise([*edges, stop])]
