"""The pass over pairs on a cluster, in a few tasks for each worker.

The sorted rows are cut into bands. A task visits the pairs between two bands, block by block as on
one machine. It settles the clusters that lie within a band, and keeps a sum for each that does
not. Another task joins what was found for a band's rows, so the client receives each row once.
"""

import itertools
import math
import operator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from clustergauge.data.partition import LEFT_OUT
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.cluster import ClusterRunner
from clustergauge.runtime.lazy import Later, unchanged
from clustergauge.runtime.shipping import WorkerThreads
from clustergauge.tallies.blocks import Layout, Side, block_sums
from clustergauge.tallies.distances.metric import Block, Distance, block_of
from clustergauge.tallies.totals import Runs, Settled, Totals

# More would even out the workers better, but each sends a result for every row of two bands.
_TASKS_PER_WORKER = 4


class _Band(NamedTuple):
    """Some blocks of a `Layout`, counted from the first. `open_slots` are the running sums of the
    clusters that have rows in other bands too."""

    side: Side
    first_runs: list[int]
    runs: Runs
    open_slots: Ints

    @property
    def codes(self) -> Ints:
        return np.repeat(self.runs.codes, np.diff(self.side.starts), axis=1)

    def blocks(self, distance: Distance) -> list[tuple[int, int, Side]]:
        """Each with its first run and its first row."""
        (rows, values), found = self.side.block, []
        for first, stop in itertools.pairwise(self.first_runs):
            starts = self.side.starts[first : stop + 1]
            span = slice(int(starts[0]), int(starts[-1]))
            own = values if distance.metric.name == "precomputed" else values[span]
            side = Side(Block(rows[span], own), starts - span.start, self.side.weights[span])
            found.append((first, span.start, side))
        return found


class _Found(NamedTuple):
    """For the rows of one band, over the sources in another. `open_sums` follow its slots."""

    settled: Settled
    open_sums: Floats


def n_bands(n_workers: int) -> int:
    return math.isqrt(2 * _TASKS_PER_WORKER * max(n_workers, 1))


def settled_in_bands(
    layout: Layout,
    runs: Runs,
    distance: Distance,
    runner: ClusterRunner,
    *,
    extremes: bool,
    each_pair_once: bool,
) -> Settled:
    if not layout.points.has_coordinates:  # every band needs them all
        (values,) = runner.keep(unchanged, [layout.points.values], "Distances")
        layout = replace(layout, points=replace(layout.points, values=values))
    edges = _band_edges(layout, n_bands(len(runner.members)))
    unfinished = _in_several_bands(runs.codes, np.take(layout.first_runs, edges))
    made, leftovers = zip(
        *(_band(layout, runs, unfinished, *blocks) for blocks in itertools.pairwise(edges)),
        strict=True,
    )
    sizes = [len(band.side.weights) for band in made]
    bands = runner.spread(unchanged, made, sizes, "Sorting rows")

    pairs = list(itertools.combinations_with_replacement(range(len(bands)), 2))
    found = runner.spread(
        partial(_between, distance, extremes, each_pair_once),
        [(bands[a],) if a == b else (bands[a], bands[b]) for a, b in pairs],
        [sizes[a] * sizes[b] / (1 + (a == b)) for a, b in pairs],
        "Distances",
    )
    halves = {}
    for (a, b), both in zip(pairs, found, strict=True):
        halves[a, b] = Later(operator.getitem, both, 0)
        halves[b, a] = Later(operator.getitem, both, -1)
    items = [
        (band.runs.codes, band.side.starts, *(halves[own, other] for other in range(len(made))))
        for own, band in enumerate(made)
    ]
    joining = partial(_joined, Runs.of(*map(np.hstack, zip(*leftovers, strict=True))), extremes)
    return Settled(*map(np.hstack, zip(*runner.map(joining, items, "Merging"), strict=True)))


def _band_edges(layout: Layout, count: int) -> list[int]:
    """The first block of each band, and the number of blocks."""
    first_rows = layout.run_starts[layout.first_runs]
    even = np.linspace(0, first_rows[-1], count + 1)
    nearest = np.interp(even, first_rows, np.arange(len(first_rows))).round().astype(int)
    return list(dict.fromkeys(nearest.tolist()))


def _in_several_bands(codes: Ints, first_runs: Ints) -> Bools:
    """For each labelling and run, whether that is so of its cluster."""
    bands = np.repeat(np.arange(len(first_runs) - 1), np.diff(first_runs))
    several = np.empty(codes.shape, dtype=bool)
    for place, own in enumerate(codes):
        _, firsts, clusters = np.unique(own, return_index=True, return_inverse=True)
        several[place] = np.bincount(clusters, bands != bands[firsts][clusters])[clusters] > 0
    several[codes == LEFT_OUT] = False
    return several


def _band(
    layout: Layout, runs: Runs, unfinished: Bools, first: int, stop: int
) -> tuple[_Band, tuple[Ints, Floats]]:
    """The band, and codes and sizes that let each of its open sums count as one run."""
    first_runs = layout.first_runs[first : stop + 1]
    within = slice(first_runs[0], first_runs[-1])
    starts = layout.run_starts[within.start : within.stop + 1]
    span, is_open = slice(starts[0], starts[-1]), unfinished[:, within].copy()
    own = Runs.of(runs.codes[:, within].copy(), runs.sizes[:, within].copy(), is_open)
    slots, firsts = np.unique(own.slots[is_open], return_index=True)
    at = np.nonzero(is_open)[0][firsts], np.arange(len(slots))
    codes = np.full((len(own.codes), len(slots)), LEFT_OUT, own.codes.dtype)
    sizes = np.ones(codes.shape)
    codes[at], sizes[at] = own.codes[is_open][firsts], own.sizes[is_open][firsts]
    side = Side(
        block_of(layout.points, layout.rows[span]), starts - starts[0], layout.weights[span]
    )
    return _Band(side, [run - within.start for run in first_runs], own, slots), (codes, sizes)


def _between(
    distance: Distance, extremes: bool, each_pair_once: bool, bands: tuple[_Band, ...]
) -> list[_Found]:
    """For the rows of each of two bands over the other's, or of one band over its own."""
    blocks = [band.blocks(distance) for band in bands]
    totals = [Totals(a.codes, b.runs, extremes) for a, b in zip(bands, bands[::-1], strict=True)]
    for source in range(1 if each_pair_once else len(bands)):
        query = len(bands) - 1 - source
        pairs = [
            (one, other, each_pair_once and one is not other)
            for place, one in enumerate(blocks[source])
            for other in blocks[query][place if each_pair_once and source == query else 0 :]
        ]
        items = ((one[2], other[2], mirror) for one, other, mirror in pairs)
        results = WorkerThreads.here().map(partial(block_sums, distance, extremes), items)
        for (one, other, mirror), sums in zip(pairs, results, strict=True):
            totals[query].add(one[0], other[1], sums.sums, sums.least, sums.greatest)
            if mirror:
                totals[source].add(other[0], one[1], sums.mirrored.T)
    return [
        _Found(own.settled, own.running[band.open_slots])
        for own, band in zip(totals, bands[::-1], strict=True)
    ]


def _joined(
    leftovers: Runs, extremes: bool, item: tuple[Ints, Ints, *tuple[_Found, ...]]
) -> Settled:
    run_codes, run_starts, *found = item
    totals, first = (
        Totals(np.repeat(run_codes, np.diff(run_starts), axis=1), leftovers, extremes),
        0,
    )
    for settled, open_sums in found:
        totals.add(first, 0, open_sums)
        totals.absorb(settled)
        first += len(open_sums)
    return totals.settled
