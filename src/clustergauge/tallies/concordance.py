"""How the distances of all pairs go with the clusters: in order, and in correlation."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.blocks import Layout, Side
from clustergauge.tallies.contingency import all_pairs
from clustergauge.tallies.distances import ROOT
from clustergauge.tallies.distances.metric import Block, Distance, block_of, coordinate_matrix

MOST_ROWS = 10_000  # 400 MB of distances


@dataclass(frozen=True, eq=False)
class OrderedDistances:
    """Rising distances of the pairs that lie `within` a cluster, and `between` two. This is the
    one tally whose memory grows with n²."""

    within: Floats
    between: Floats


def ordered_distances(
    points: Rows, partition: Partition, distance: Distance, runner: Runner
) -> OrderedDistances:
    """Weights must be whole numbers: a row is repeated that often."""
    rows = partition.rows_by_group
    rows = np.repeat(rows, partition.weights_of(rows).astype(np.intp))
    size = distance.block_rows(points) // 4
    starts = range(0, len(rows), size)

    def part(start: int) -> tuple[Block, Ints]:
        chosen = rows[start : start + size]
        return block_of(points, chosen), partition.codes[chosen]

    items = Counted(
        lambda: ((part(i), part(j), i == j) for i in starts for j in starts if j >= i),
        len(starts) * (len(starts) + 1) // 2,
    )
    n_within = int((partition.sizes * (partition.sizes - 1)).sum()) // 2
    within, between = np.empty(n_within), np.empty(len(rows) * (len(rows) - 1) // 2 - n_within)
    filled_within = filled_between = 0
    for inside, across in runner.map(partial(_split, distance), items, "Distances in order"):
        within[filled_within : filled_within + len(inside)] = inside
        between[filled_between : filled_between + len(across)] = across
        filled_within += len(inside)
        filled_between += len(across)
    for values in (within, between):
        values.sort()
        values[: np.searchsorted(values, distance.resolution)] = 0
    return OrderedDistances(within, between)


def _split(
    distance: Distance, item: tuple[tuple[Block, Ints], tuple[Block, Ints], bool]
) -> tuple[Floats, Floats]:
    (sources, source_codes), (queries, query_codes), same_block = item
    # Making sparse rows dense would cost their whole width for every pair.
    dense = isinstance(sources.values, np.ndarray)
    strips = distance.plain_strips if dense else distance.strips
    tile = np.vstack([strip.copy() for _, strip in strips(sources, queries)])
    together = source_codes[:, None] == query_codes
    wanted = ~np.tri(len(tile), dtype=bool) if same_block else True
    return tile[together & wanted], tile[~together & wanted]


@dataclass(frozen=True)
class PairMeans:
    """Means over pairs of the distance d and the clusters' separation g, their squares
    and their product."""

    d: float
    dd: float
    g: float
    gg: float
    dg: float


def pair_means(
    points: Rows,
    partition: Partition,
    distance: Distance,
    runner: Runner,
    centroids: Floats | Sparse | None = None,
) -> PairMeans:
    """Separation is the distance between `centroids`, or without them, 1 for different clusters."""
    layout = Layout.of(points, [partition], distance, runner.grain)
    pairs = layout.block_pairs()
    run_codes: Ints = layout.codes[0, layout.run_starts[:-1]]

    def codes_of(block: int) -> Ints:
        return run_codes[layout.first_runs[block] : layout.first_runs[block + 1]]

    def separations(source: int, query: int) -> Floats:
        if centroids is None:
            return np.not_equal.outer(codes_of(source), codes_of(query)).astype(np.float64)
        return coordinate_matrix(centroids[codes_of(source)], centroids[codes_of(query)], ROOT)

    sides = layout.sides(pairs, mirror=True)
    items = Counted(
        lambda: ((*item, separations(*pair)) for pair, item in zip(pairs, sides, strict=True)),
        len(pairs),
    )
    sums = sum(runner.map(partial(_pair_sums, distance), items, "Correlation"), np.zeros(5))
    return PairMeans(*(sums / (2.0 * all_pairs(partition))).tolist())


def _pair_sums(distance: Distance, item: tuple[Side, Side, bool, Floats]) -> Floats:
    sources, queries, mirrored, separations = item
    by_query_run = np.empty((len(sources.weights), separations.shape[1]))
    squares = 0.0
    for start, tile in distance.strips(sources.block, queries.block):
        rows = slice(start, start + len(tile))
        weighted = tile * queries.weights
        by_query_run[rows] = np.add.reduceat(weighted, queries.starts[:-1], axis=1)
        squares += sources.weights[rows] @ np.einsum("ij,ij->i", weighted, tile)
    by_runs = np.add.reduceat(by_query_run * sources.weights[:, None], sources.starts[:-1])
    sizes = [np.add.reduceat(side.weights, side.starts[:-1]) for side in (sources, queries)]
    pairs = np.outer(*sizes)
    sums = (
        by_runs.sum(),
        squares,
        (pairs * separations).sum(),
        (pairs * separations**2).sum(),
        (by_runs * separations).sum(),
    )
    return np.array([2 * total if mirrored else total for total in sums])
