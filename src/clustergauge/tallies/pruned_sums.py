"""The exact Euclidean silhouette's distances, without the clusters that cannot be nearest."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.lazy import Later
from clustergauge.runtime.threads import Counted, Runner, one_blas_thread
from clustergauge.tallies.blocks import Side, block_sums
from clustergauge.tallies.distances import MOST_COLUMNS_WITHOUT_BLAS, ROOT
from clustergauge.tallies.distances.metric import Block, Distance
from clustergauge.tallies.moments import Moments, Radii
from clustergauge.tallies.pairs import PointDistances
from clustergauge.tallies.pruning import Bounds, axes_for, cluster_shapes

# Costs, in distances between two rows within a tile: of the set-up if there are few columns, of a
# product in the bounds, and of a distance by itself.
_OVERHEAD, _BOUND_COST, _DIRECT_COST = 1_500_000, 1.5, 3.0
_TRIAL_ROWS = 256
_ROWS_PER_TASK = 2048
_OWN_BLOCK_ROWS, _MOST_WITHOUT_OWN_TASK = 1024, 160
# A cluster with fewer members, or less work in pairs times columns, does not repay tiles.
_FEWEST_FOR_TILES, _LEAST_WORK_FOR_TILES, _WORK_PER_TASK = 32, 2_000_000, 100_000_000
_COLUMNS_PER_PAIR = 32  # what a pair costs besides its columns


def worth_trying(points: Rows, partition: Partition) -> bool:
    if points.is_sparse or points.is_chunked or Distance.of(points).form != ROOT:
        return False
    n = len(partition.rows_by_group)
    bounds = _BOUND_COST * n * partition.k * (axes_for(points, partition) + 2)
    return _OVERHEAD / (1 + points.d / 24) + bounds < 0.8 * n * n / 2


def pruned_point_distances(
    points: Rows, partition: Partition, moments: Moments, radii: Radii, runner: Runner
) -> PointDistances | None:
    """None where the bounds rule out so little that visiting every pair once is quicker."""
    rows, counts = partition.rows_by_group, np.diff(partition.group_starts)
    codes, distance = partition.codes[rows], moments.centring.distance
    bounds = Bounds.of(moments, cluster_shapes(points, partition, moments, radii, runner))
    trial = slice(None, None, max(1, len(rows) // _TRIAL_ROWS))
    with one_blas_thread():  # once woken, BLAS's threads would spin through the whole pass
        clusters, _ = bounds.candidates(points.rows(rows[trial]), codes[trial])
    costs = counts * np.where(counts < _FEWEST_FOR_TILES, _DIRECT_COST, 1)
    if (costs[clusters].sum() + costs[codes[trial]].sum() / 2) / len(codes[trial]) > len(rows) / 2:
        return None

    # The members of a small cluster query it as other rows do.
    is_small = counts <= _MOST_WITHOUT_OWN_TASK
    clusters, places = _queries(points, rows, codes, bounds, is_small, runner)
    starts = np.searchsorted(clusters, np.arange(partition.k + 1))
    work = counts * np.diff(starts) * (points.d + _COLUMNS_PER_PAIR)
    is_direct = is_small & ((counts < _FEWEST_FOR_TILES) | (work < _LEAST_WORK_FOR_TILES))
    own, sums = _by_tiles(
        points, partition, places, starts, ~is_direct, ~is_small, distance, runner
    )
    if is_direct.any():
        _directly(points, partition, places, starts, work * is_direct, sums, distance, runner)
    neighbour_mean, neighbour = np.full(len(rows), np.inf), np.zeros(len(rows), dtype=np.int32)
    _settle(clusters, places, sums, codes, moments.sizes, own, neighbour_mean, neighbour)
    return PointDistances(rows, codes, partition.weights_of(rows), own, neighbour_mean, neighbour)


def _queries(
    points: Rows, rows: Ints, codes: Ints, bounds: Bounds, with_members: Bools, runner: Runner
) -> tuple[Ints, Ints]:
    """Clusters in order, each with the places in `rows` of those whose nearest it could be."""
    spans = _spans(0, len(rows), _ROWS_PER_TASK)
    items = Counted(lambda: ((Later(points.rows, rows[s]), codes[s]) for s in spans), len(spans))
    found = list(runner.map(partial(_candidates_of_item, bounds), items, "Bounds"))
    members = np.flatnonzero(with_members[codes])
    clusters = np.concatenate([codes[members], *(part[0] for part in found)])
    places = [members, *(part[1] + span.start for part, span in zip(found, spans, strict=True))]
    keys = clusters.astype(np.int16) if len(with_members) < 2**15 else clusters  # for a radix sort
    order = np.argsort(keys, kind="stable")
    return clusters[order], np.concatenate(places)[order]


def _candidates_of_item(bounds: Bounds, item: tuple[Floats, Ints]) -> tuple[Ints, Ints]:
    return bounds.candidates(*item)


def _by_tiles(
    points: Rows,
    partition: Partition,
    places: Ints,
    query_starts: Ints,
    is_wanted: Bools,
    has_own_task: Bools,
    distance: Distance,
    runner: Runner,
) -> tuple[Floats, Floats]:
    """For some clusters, each member's sum to its own, and the sums of the rows that query it."""
    rows, starts = partition.rows_by_group, partition.group_starts.tolist()
    size = distance.block_rows(points)
    own_size = _OWN_BLOCK_ROWS if points.d > MOST_COLUMNS_WITHOUT_BLAS else size + size // 8
    own, query_sums = np.zeros(len(rows)), np.zeros(len(places))

    if not is_wanted.any():
        return own, query_sums

    # Each task: its sources and queries as places in `rows`, where its sums go, and `mirror`.
    def plan() -> Iterator[tuple[slice, slice | Ints | None, Floats, bool]]:
        for code in np.flatnonzero(is_wanted).tolist():
            (start, stop), queries = starts[code : code + 2], query_starts[code : code + 2].tolist()
            for members, span in itertools.product(
                _spans(start, stop, size), _spans(queries[0], queries[1], 2 * size)
            ):
                yield members, places[span], query_sums[span], False
            blocks = _spans(start, stop, own_size) if has_own_task[code] else []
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
    from clustergauge.tallies.distances import summing  # it imports Numba

    sources, queries, mirror = item
    if queries is None:
        rows = distance.summed_coordinates(sources.block.values)
        return summing.sums_within(rows, sources.weights, ROOT), np.empty(0)
    found = block_sums(distance, False, (sources, queries, mirror), by_kernel=True)
    return found.sums[0], found.mirrored.ravel()


def _directly(
    points: Rows,
    partition: Partition,
    places: Ints,
    query_starts: Ints,
    work: Ints,
    sums: Floats,
    distance: Distance,
    runner: Runner,
) -> None:
    """Fill in the `sums` of the clusters that have `work`, many to a task."""
    from clustergauge.tallies.distances import summing  # it imports Numba

    rows, codes = partition.rows_by_group, np.flatnonzero(work)
    members = distance.summed_coordinates(points.values), rows, partition.weights_of(rows)
    task = partial(
        summing.sums_to_groups, *members, partition.group_starts, rows[places], query_starts, sums
    )
    tasks = np.cumsum(work[codes]) // min(_WORK_PER_TASK, work.sum() // (4 * runner.workers) + 1)
    runner.run(task, np.split(codes, np.flatnonzero(np.diff(tasks)) + 1), "Distances")


@kernel
def _settle(
    clusters: Ints,
    places: Ints,
    sums: Floats,
    codes: Ints,
    sizes: Floats,
    own: Floats,
    neighbour_mean: Floats,
    neighbour: Ints,
) -> None:
    for at in range(len(places)):
        place, cluster = places[at], clusters[at]
        if codes[place] == cluster:
            own[place] = sums[at]
        elif sums[at] / sizes[cluster] < neighbour_mean[place]:
            neighbour_mean[place], neighbour[place] = sums[at] / sizes[cluster], cluster


def _spans(start: int, stop: int, longest: int) -> list[slice]:
    """Of about equal length, in whole panels of eight rows."""
    count = -(-(stop - start) // longest)
    edges = [start + (stop - start) * part // count // 8 * 8 for part in range(count)]
    return [slice(*pair) for pair in itertools.pairwise([*edges, stop])]
