"""Each row's summed distances, or affinities, to the clusters of one labelling or of many.

Rows are sorted so that those which every labelling keeps together form a run. Tasks sum the
distances between two blocks run by run, each pair once. Their results arrive in order, so every
row meets the runs from first to last.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clustergauge.data.matrices import rows_of_entries
from clustergauge.data.partition import LEFT_OUT, Partition, group_totals, own_share
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.cluster import ClusterRunner
from clustergauge.runtime.threads import Runner
from clustergauge.tallies import gpu
from clustergauge.tallies.bands import settled_in_bands
from clustergauge.tallies.blocks import BlockSums, Layout, block_sums
from clustergauge.tallies.distances.metric import Distance, block_of
from clustergauge.tallies.totals import Runs, Settled, Totals

# Only the first labelling's clusters are whole after sorting. Each cluster of the others needs a
# running sum per row, so labellings share a pass up to this many sums.
MOST_RUNNING_SUMS = 1 << 25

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
    results: dict[int, PointDistances] = {}
    asked = {"extremes": extremes, "each_pair_once": each_pair_once}
    for group in _groups(partitions, points.n):
        members = [partitions[place] for place in group]
        # On a cluster, blocks go to a worker's threads and not to the scheduler.
        layout = Layout.of(points, members, distance, 1 if runner.remote else runner.grain)
        runs = _runs_of(layout, members)
        if isinstance(runner, ClusterRunner):
            settled = settled_in_bands(layout, runs, distance, runner, **asked)
        else:
            settled = _settled_here(layout, runs, distance, runner, **asked)
        results.update(zip(group, _by_labelling(layout, settled), strict=True))
    return [results[place] for place in range(len(partitions))]


def _groups(partitions: Sequence[Partition], n: int) -> Iterator[list[int]]:
    waiting = sorted(range(len(partitions)), key=lambda place: partitions[place].k)
    while waiting:
        leader = waiting.pop()
        needed = itertools.accumulate(partitions[place].k * n for place in waiting)
        count = sum(total <= MOST_RUNNING_SUMS for total in needed)
        yield [leader, *waiting[:count]]
        del waiting[:count]


def _runs_of(layout: Layout, partitions: Sequence[Partition]) -> Runs:
    codes = layout.codes.take(layout.run_starts[:-1], axis=1)
    sizes = [partition.sizes[own] for partition, own in zip(partitions, codes, strict=True)]
    return Runs.of(codes, np.array(sizes, dtype=np.float64))


def _settled_here(
    layout: Layout,
    runs: Runs,
    distance: Distance,
    runner: Runner,
    *,
    extremes: bool,
    each_pair_once: bool,
) -> Settled:
    summing: Callable[..., BlockSums] = block_sums
    if runner.device == "cuda":
        summing, each_pair_once = gpu.block_sums, False
    totals, first_runs = Totals(layout.codes, runs, extremes), layout.first_runs
    first_rows = layout.run_starts[first_runs].tolist()
    pairs = layout.block_pairs(each_pair_once)
    task, items = partial(summing, distance, extremes), layout.sides(pairs, mirror=each_pair_once)
    for (source, query), sums in zip(pairs, runner.map(task, items, "Distances"), strict=True):
        totals.add(first_runs[source], first_rows[query], sums.sums, sums.least, sums.greatest)
        if sums.mirrored.size:
            totals.add(first_runs[query], first_rows[source], sums.mirrored.T)
    return totals.settled


def _by_labelling(layout: Layout, settled: Settled) -> Iterator[PointDistances]:
    for codes, *found in zip(layout.codes, *settled, strict=True):
        kept = slice(None) if codes.min() > LEFT_OUT else codes > LEFT_OUT
        own, outside, neighbour_mean, neighbour, closest, farthest = found
        yield PointDistances(
            rows=layout.rows[kept],
            codes=codes[kept],
            weights=layout.weights[kept],
            own_sum=own[kept],
            neighbour_mean=neighbour_mean[kept],
            neighbour=neighbour[kept],
            outside_sum=outside[kept],
            closest=closest[kept] if closest.size else None,
            farthest=farthest[kept] if farthest.size else None,
        )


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
