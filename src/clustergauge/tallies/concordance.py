"""How the distances of all pairs go with the clusters: in order, and in correlation."""

import bisect
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.blocks import Layout, Side
from clustergauge.tallies.contingency import all_pairs
from clustergauge.tallies.distances import ROOT
from clustergauge.tallies.distances.metric import Block, Distance, block_of, coordinate_matrix

MOST_ROWS = 10_000  # 400 MB of distances
_LOOKUPS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class OrderedDistances:
    """Rising distances of the pairs that lie `within` a cluster, and `between` two. This is the
    one tally whose memory grows with n²."""

    within: Floats
    between: Floats

    @property
    def ends(self) -> tuple[float, float]:
        """The shortest distance and the longest."""
        return min(self.within[0], self.between[0]), max(self.within[-1], self.between[-1])

    def leeway(self) -> tuple[float, float] | None:
        """How far the sum within clusters lies above the least that so many pairs could have, and
        below the greatest. Distances common to both sums cancel, so only the others are added."""
        within, between = self.within, self.between
        low, high = (self._within_among_smallest(len(kind)) for kind in (within, between))
        above_least = float((within[low:] - between[: len(within) - low]).sum())
        return above_least, float((between[len(between) - high :] - within[:high]).sum())

    def comparisons(self) -> tuple[float, float]:
        """How often a distance within is shorter than one between, and how often longer."""
        longer = not_shorter = 0
        for start in range(0, len(self.within), _LOOKUPS_AT_ONCE):
            some = self.within[start : start + _LOOKUPS_AT_ONCE]
            longer += int(np.searchsorted(self.between, some, side="left").sum())
            not_shorter += int(np.searchsorted(self.between, some, side="right").sum())
        return len(self.within) * len(self.between) - not_shorter, longer

    def _within_among_smallest(self, count: int) -> int:
        within, between = self.within, self.between
        possible = range(max(0, count - len(between)), min(count, len(within)))
        return possible.start + bisect.bisect_left(
            possible, True, key=lambda taken: bool(within[taken] >= between[count - taken - 1])
        )


@dataclass(frozen=True, eq=False)
class BinnedDistances:
    """Answers as `OrderedDistances` does, from a weighted sample of the pairs.

    `sums` is indexed by the kind of pair (within, between), the power of the distance (0 to 2) and
    the bin. Bins rise, and each odd one holds a single distance. `share_within` is that of all
    pairs, and the sample says too little about a share below `least_share`.
    """

    sums: Floats
    share_within: float
    least_share: float

    @lazy
    def _shares(self) -> Floats:
        """As `sums`, with all pairs together weighing 1."""
        wanted = np.array([self.share_within, 1 - self.share_within])
        return np.asarray(self.sums * (wanted / self.sums[:, 0].sum(axis=1))[:, None, None])

    @lazy
    def _filled_bins(self) -> tuple[Floats, Floats, Floats]:
        """Of each: its weight within clusters, its whole weight, and its mean distance."""
        weights, totals, _ = self._shares.sum(axis=0)
        filled = weights > 0
        return self._shares[0, 0, filled], weights[filled], totals[filled] / weights[filled]

    @property
    def ends(self) -> tuple[float, float]:
        means = self._filled_bins[2]
        return means.min(), means.max()

    def leeway(self) -> tuple[float, float] | None:
        if self.share_within < self.least_share:
            return None
        within, weights, means = self._filled_bins

        def excess(order: slice) -> float:
            before = np.cumsum(weights[order]) - weights[order]
            taken = np.clip(self.share_within - before, 0, weights[order])
            return abs(float((within[order] - taken) @ means[order]))

        return excess(slice(None)), excess(slice(None, None, -1))

    def comparisons(self) -> tuple[float, float]:
        within, between = self._shares[:, 0]
        below, above = np.cumsum(between) - between, np.cumsum(between[::-1])[::-1] - between
        undecided = float(within[::2] @ between[::2]) / 2
        return float(within @ above) + undecided, float(within @ below) + undecided

    def pair_means(self) -> "PairMeans":
        within, between = self._shares.sum(axis=2).tolist()
        d, dd = within[1] + between[1], within[2] + between[2]
        return PairMeans(d, dd, between[0], between[0], between[1])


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


def tied_matrix(distance: Distance, sources: Block, queries: Block) -> Floats:
    """Distances rounded so that equal ones tie."""
    # Making sparse rows dense would cost their whole width for every pair.
    strips = distance.plain_strips if isinstance(sources.values, np.ndarray) else distance.strips
    return np.vstack([strip.copy() for _, strip in strips(sources, queries)])


def _split(
    distance: Distance, item: tuple[tuple[Block, Ints], tuple[Block, Ints], bool]
) -> tuple[Floats, Floats]:
    (sources, source_codes), (queries, query_codes), same_block = item
    tile = tied_matrix(distance, sources, queries)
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
