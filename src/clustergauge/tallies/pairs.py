"""Each row's summed distances, or affinities, to the clusters of one labelling or of many.

Rows are sorted so that those which every labelling keeps together form a run. Tasks sum the
distances between two blocks run by run, each pair once. Their results arrive in order, so every
row meets the runs from first to last, and a cluster's sum is settled as soon as its last run has
passed: memory follows the number of rows, not rows times clusters.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clustergauge.data.matrices import rows_of_entries
from clustergauge.data.partition import LEFT_OUT, Partition, group_totals, own_share
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Bools, Floats, Ints, Sparse
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.threads import Runner
from clustergauge.tallies import gpu
from clustergauge.tallies.blocks import BlockSums, Layout, block_sums
from clustergauge.tallies.distances.metric import Distance, block_of

# Only the first labelling's clusters are whole after sorting. Each cluster of the others needs a
# running sum per row, so labellings share a pass up to this many sums.
_MOST_RUNNING_SUMS = 1 << 25

_NOTHING = np.empty((0, 0))

_MEDIAN_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class ClusterSums:
    """Per cluster, the sum over its rows of their distances (or affinities) to rows `inside`
    it, which counts each pair twice, and to rows `outside` it."""

    inside: Floats
    outside: Floats


@dataclass(frozen=True, eq=False)
class PointDistances:
    """One entry per row in `rows`, in the units of the `Distance` used.

    A pass fills the optional fields only on request. Where it visits each pair once, `closest`
    (to another cluster) and `farthest` (within the own) hold only over all rows together.
    A sampled row's `weights` are those of all the rows that it stands for, beside its
    `own_weights`.
    """

    rows: Ints
    codes: Ints
    weights: Floats
    own_sum: Floats
    neighbour_mean: Floats
    neighbour: Ints
    outside_sum: Floats | None = None
    closest: Floats | None = None
    farthest: Floats | None = None
    own_weights: Floats | None = None

    def per_cluster(self, values: Floats, k: int) -> Floats:
        return np.bincount(self.codes, self.weights * values, k).astype(np.float64, copy=False)

    def cluster_sums(self, k: int) -> ClusterSums:
        assert self.outside_sum is not None
        return ClusterSums(self.per_cluster(self.own_sum, k), self.per_cluster(self.outside_sum, k))

    def zero_below(self, resolution: float, n: float) -> None:
        for means in (self.neighbour_mean, self.closest, self.farthest):
            if means is not None:
                means[means < resolution] = 0
        for sums in (self.own_sum, self.outside_sum):
            if sums is not None:
                sums[sums < resolution * n] = 0


def point_silhouettes(found: PointDistances, sizes: Floats) -> Floats:
    """(b - a) / max(a, b) for each row; 0 for a row alone in its cluster, and for a = b = 0."""
    weights = found.weights if found.own_weights is None else found.own_weights
    others = sizes[found.codes] - own_share(weights)
    own = np.divide(found.own_sum, others, out=found.neighbour_mean.copy(), where=others > 0)
    larger = np.maximum(own, found.neighbour_mean)
    values = np.zeros(len(own))
    np.divide(found.neighbour_mean - own, larger, out=values, where=larger > 0)
    return values


def pass_over_pairs(
    points: Rows,
    partitions: Sequence[Partition],
    distance: Distance,
    runner: Runner,
    *,
    extremes: bool = False,
    each_pair_once: bool = True,
) -> list[PointDistances]:
    summing = block_sums
    if runner.device == "cuda":
        summing, each_pair_once = gpu.block_sums, False
    results: dict[int, PointDistances] = {}
    for group in _groups(partitions, points.n):
        members = [partitions[place] for place in group]
        layout = Layout.of(points, members, distance, runner.grain)
        totals = _Totals(layout, members, extremes)
        pairs = layout.block_pairs(each_pair_once)
        task = partial(summing, distance, extremes)
        items = layout.sides(pairs, mirror=each_pair_once)
        for (source, query), sums in zip(pairs, runner.map(task, items, "Distances"), strict=True):
            totals.add(source, query, sums)
        results.update(zip(group, totals.results(), strict=True))
    return [results[place] for place in range(len(partitions))]


def _groups(partitions: Sequence[Partition], n: int) -> Iterator[list[int]]:
    waiting = sorted(range(len(partitions)), key=lambda place: partitions[place].k)
    while waiting:
        leader = waiting.pop()
        needed = itertools.accumulate(partitions[place].k * n for place in waiting)
        count = sum(total <= _MOST_RUNNING_SUMS for total in needed)
        yield [leader, *waiting[:count]]
        del waiting[:count]


class _Totals:
    """Arrays with a row per labelling and a column per sorted row."""

    def __init__(self, layout: Layout, partitions: Sequence[Partition], extremes: bool) -> None:
        self._layout = layout
        shape = layout.codes.shape
        run_codes = layout.codes.take(layout.run_starts[:-1], axis=1)
        first_slots = np.cumsum([0, 1, *(partition.k for partition in partitions[1:])])
        slots = run_codes + first_slots[:-1, None]
        slots[0] = 0
        closes = np.zeros(run_codes.shape, dtype=bool)
        sizes = np.empty(run_codes.shape)
        for place, (codes, partition) in enumerate(zip(run_codes, partitions, strict=True)):
            closes[place, len(codes) - 1 - np.unique(codes[::-1], return_index=True)[1]] = True
            sizes[place] = partition.sizes[codes]
        self._runs = run_codes, slots, closes, sizes
        self._running: Floats = np.zeros((first_slots[-1], shape[1]))
        self._own, self._outside = np.zeros(shape), np.zeros(shape)
        self._neighbour_mean = np.full(shape, np.inf)
        self._neighbour: Ints = np.zeros(shape, dtype=np.int32)
        self._closest = np.full(shape, np.inf) if extremes else _NOTHING
        self._farthest = np.zeros(shape) if extremes else _NOTHING

    def add(self, source: int, query: int, sums: BlockSums) -> None:
        self._fold(source, query, sums.sums, sums.least, sums.greatest)
        if sums.mirrored.size:
            self._fold(query, source, np.ascontiguousarray(sums.mirrored.T), _NOTHING, _NOTHING)

    def results(self) -> Iterator[PointDistances]:
        layout = self._layout
        for place, codes in enumerate(layout.codes):
            kept = slice(None) if codes.min() > LEFT_OUT else codes > LEFT_OUT
            yield PointDistances(
                rows=layout.rows[kept],
                codes=codes[kept],
                weights=layout.weights[kept],
                own_sum=self._own[place, kept],
                neighbour_mean=self._neighbour_mean[place, kept],
                neighbour=self._neighbour[place, kept],
                outside_sum=self._outside[place, kept],
                closest=self._closest[place, kept] if self._closest.size else None,
                farthest=self._farthest[place, kept] if self._farthest.size else None,
            )

    def _fold(self, source: int, query: int, sums: Floats, least: Floats, greatest: Floats) -> None:
        layout = self._layout
        first_run, first_row = layout.first_runs[source], layout.span(query).start
        _fold_runs(
            *(sums, least, greatest, first_run, first_row, layout.codes),
            *self._runs,
            self._running,
            self._own,
            self._outside,
            self._neighbour_mean,
            self._neighbour,
            self._closest,
            self._farthest,
        )


@kernel
def _fold_runs(
    sums: Floats,
    least: Floats,
    greatest: Floats,
    first_run: int,
    first_row: int,
    codes: Ints,
    run_codes: Ints,
    run_slots: Ints,
    run_closes: Bools,
    run_cluster_sizes: Floats,
    running: Floats,
    own: Floats,
    outside: Floats,
    neighbour_mean: Floats,
    neighbour: Ints,
    closest: Floats,
    farthest: Floats,
) -> None:
    shift, width = np.uint64(first_row), np.uint64(sums.shape[1])
    for labelling in range(len(codes)):
        for place in range(len(sums)):
            run = first_run + place
            cluster, slot = run_codes[labelling, run], run_slots[labelling, run]
            if cluster == LEFT_OUT:
                continue
            for i in range(width):
                running[slot, shift + i] += sums[place, i]
            for i in range(width if len(least) else np.uint64(0)):
                at = labelling, shift + i
                if codes[at] != cluster:
                    if least[place, i] < closest[at]:
                        closest[at] = least[place, i]
                elif greatest[place, i] > farthest[at]:
                    farthest[at] = greatest[place, i]
            for i in range(width if run_closes[labelling, run] else np.uint64(0)):
                at, total = (labelling, shift + i), running[slot, shift + i]
                running[slot, shift + i] = 0
                if codes[at] == cluster:
                    own[at] = total
                    continue
                outside[at] += total
                mean = total / run_cluster_sizes[labelling, run]
                if mean < neighbour_mean[at]:
                    neighbour_mean[at], neighbour[at] = mean, cluster


def graph_sums(graph: Sparse, partition: Partition) -> ClusterSums:
    """Edges from a row to itself are ignored, as the Gaussian affinity has none."""
    rows, columns = rows_of_entries(graph), graph.indices
    own, other = partition.codes[rows], partition.codes[columns]
    edges = graph.data * (rows != columns) * (other != LEFT_OUT)
    edges = edges * partition.weights_of(rows) * partition.weights_of(columns)
    return ClusterSums(
        group_totals(own, partition.k, edges * (own == other)),
        group_totals(own, partition.k, edges * (own != other)),
    )


def gaussian_sums(
    points: Rows, partition: Partition, distance: Distance, sigma: float, runner: Runner
) -> ClusterSums:
    (found,) = pass_over_pairs(points, [partition], replace(distance, sigma=sigma), runner)
    return with_copies(found, found.weights).cluster_sums(partition.k)


def with_copies(found: PointDistances, weights: Floats) -> PointDistances:
    """A row of weight w has w - 1 copies of itself, each with affinity 1."""
    return replace(found, own_sum=found.own_sum + np.maximum(weights - 1, 0))


def median_distance(points: Rows, found: PointDistances, distance: Distance) -> float:
    """Of all rows, or of `_MEDIAN_ROWS` spread evenly from the most central to the most remote,
    a choice that depends neither on the order of rows nor on the labels."""
    assert found.outside_sum is not None
    order = np.argsort(found.own_sum + found.outside_sum)
    reached = np.cumsum(found.weights[order])
    count = min(max(round(reached[-1]), len(order)), _MEDIAN_ROWS)
    chosen = order[np.searchsorted(reached, (np.arange(count) + 0.5) * reached[-1] / count)]
    block = block_of(points.take(found.rows[chosen]), np.arange(count))
    return float(np.median(distance.matrix(block, block)[np.tri(count, k=-1, dtype=bool)]))
