"""The pass over all pairs of rows, for one labelling or many.

Rows are sorted so that those which every labelling keeps together form a run. Tasks sum the
distances between two blocks run by run, each pair once. Their results arrive in order, so every
row meets the runs from first to last, and a cluster's sum is settled as soon as its last run has
passed: memory follows the number of rows, not rows times clusters.
"""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.threads import Runner
from clustergauge.tallies import gpu
from clustergauge.tallies.block_sums import BlockSums, block_sums
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.layout import Layout
from clustergauge.tallies.point_distances import PointDistances

# Only the first labelling's clusters are whole after sorting. Each cluster of the others needs a
# running sum per row, so labellings share a pass up to this many sums.
_MOST_RUNNING_SUMS = 1 << 25

_NOTHING = np.empty((0, 0))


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
