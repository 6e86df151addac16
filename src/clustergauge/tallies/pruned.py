"""The exact Euclidean silhouette's distances, without the clusters that cannot be nearest."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.lazy import Later
from clustergauge.runtime.threads import Counted, Runner, one_blas_thread
from clustergauge.tallies import bounds
from clustergauge.tallies.block_sums import Side, block_sums
from clustergauge.tallies.distances.forms import MOST_COLUMNS_WITHOUT_BLAS, ROOT
from clustergauge.tallies.distances.metric import Block, Distance
from clustergauge.tallies.moments import Moments, Radii
from clustergauge.tallies.point_distances import PointDistances

# What a cluster's tasks cost besides their distances, counted in distances of few columns.
_OVERHEAD_PER_CLUSTER = 400_000
_TRIAL_ROWS = 256
_ROWS_PER_TASK = 2560
_OWN_BLOCK_ROWS = 512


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
    shapes = bounds.cluster_shapes(points, partition, moments, radii, runner)
    trial = slice(None, None, max(1, len(rows) // _TRIAL_ROWS))
    with one_blas_thread():  # once woken, BLAS's threads would spin through the whole pass
        clusters, _ = bounds.candidates(moments, shapes, points.rows(rows[trial]), codes[trial])
    pairs_per_row = (counts[clusters].sum() + counts[codes[trial]].sum() / 2) / len(codes[trial])
    if pairs_per_row > len(rows) / 2:
        return None

    askers = _askers_by_cluster(points, rows, codes, moments, shapes, runner)
    own, asked = _sum_distances(points, partition, askers, moments.frame.distance, runner)
    neighbour_mean, neighbour = np.full(len(rows), np.inf), np.zeros(len(rows), dtype=np.int32)
    for code, (places, sums) in enumerate(zip(askers, asked, strict=True)):
        means = sums / moments.sizes[code]
        closer = means < neighbour_mean[places]
        neighbour_mean[places[closer]], neighbour[places[closer]] = means[closer], code
    return PointDistances(rows, codes, partition.weights_of(rows), own, neighbour_mean, neighbour)


def _askers_by_cluster(
    points: Rows, rows: Ints, codes: Ints, moments: Moments, shapes: bounds.Shapes, runner: Runner
) -> list[Ints]:
    """For each cluster, the places in `rows` of those whose nearest it could be."""
    spans = _spans(0, len(rows), _ROWS_PER_TASK)
    items = Counted(lambda: ((Later(points.rows, rows[s]), codes[s]) for s in spans), len(spans))
    found = list(runner.map(partial(_candidates, moments, shapes), items, "Bounds"))
    clusters = np.concatenate([part[0] for part in found])
    places = np.concatenate([part[1] + span.start for part, span in zip(found, spans, strict=True)])
    ends = np.cumsum(np.bincount(clusters, minlength=len(moments.sizes)))
    return np.split(places[np.argsort(clusters, kind="stable")], ends[:-1])


def _candidates(
    moments: Moments, shapes: bounds.Shapes, item: tuple[Floats, Ints]
) -> tuple[Ints, Ints]:
    return bounds.candidates(moments, shapes, *item)


def _sum_distances(
    points: Rows, partition: Partition, askers: list[Ints], distance: Distance, runner: Runner
) -> tuple[Floats, list[Floats]]:
    """Each row's sum to its own cluster, and each cluster's sums for the rows that ask."""
    rows, starts = partition.rows_by_group, partition.group_starts.tolist()
    size = distance.block_rows(points)
    # BLAS fills the whole square of a block against itself, so there small blocks waste less.
    own_size = _OWN_BLOCK_ROWS if points.d > MOST_COLUMNS_WITHOUT_BLAS else size + size // 8
    own = np.zeros(len(rows))
    asked: list[Floats] = [np.zeros(len(places)) for places in askers]

    # Each task: its sources and queries as places in `rows`, where its sums go, and `mirror`.
    def plan() -> Iterator[tuple[slice, slice | Ints | None, Floats, bool]]:
        for code, places in enumerate(askers):
            start, stop = starts[code : code + 2]
            for members, span in itertools.product(
                _spans(start, stop, size), _spans(0, len(places), 2 * size)
            ):
                yield members, places[span], asked[code][span], False
            blocks = _spans(start, stop, own_size)
            for first, second in itertools.combinations_with_replacement(blocks, 2):
                yield first, None if first == second else second, own[second], first != second

    def side(places: slice | Ints) -> Side:
        chosen = rows[places]
        block = Block(chosen, Later(points.rows, chosen))  # gathered by the thread that uses it
        return Side.of_one_run(block, partition.weights_of(chosen))

    items = Counted(
        lambda: (
            (side(sources), None if queries is None else side(queries), mirror)
            for sources, queries, _, mirror in plan()
        ),
        sum(1 for _ in plan()),
    )
    results = runner.map(partial(_sums, distance), items, "Distances")
    for (sources, _, target, mirror), (sums, mirrored) in zip(plan(), results, strict=True):
        target += sums
        if mirror:
            own[sources] += mirrored
    return own, asked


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
