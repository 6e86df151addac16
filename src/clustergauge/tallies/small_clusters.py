"""The pass over pairs for one labelling of many small clusters.

A line of sums for each cluster would be as large as the distances themselves. So a task settles
the clusters that lie within its blocks, and hands back lines only for the two that the ends of a
block may cut. Results arrive in order, so every row meets the blocks from first to last.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.blocks import Layout, Side, operands
from clustergauge.tallies.distances.metric import Distance, coordinate_strips
from clustergauge.tallies.pairs import PointDistances

_LARGEST_MEAN_SIZE, _FEWEST_ROWS = 64, 1000

# The lines of a block's totals, which have a column for each row: its sums to the other block's
# first and last run; and over the runs between, its sum to its own, its sum to the others, and the
# least mean with its run. Then a sum in progress, and two extremes, which hold only over all rows.
_FIRST, _LAST, _OWN, _OUTSIDE, _LEAST_MEAN, _NEAREST, _RUNNING, _CLOSEST, _FARTHEST = range(9)


class _Runs(NamedTuple):
    """Of a block. `shares` are the inverses of their clusters' sizes."""

    starts: Ints
    codes: Ints
    shares: Floats
    weights: Floats


def has_small_clusters(partition: Partition) -> bool:
    return _FEWEST_ROWS <= len(partition.rows_by_group) <= _LARGEST_MEAN_SIZE * partition.k


def pass_over_small_clusters(
    points: Rows, partition: Partition, distance: Distance, runner: Runner, *, extremes: bool
) -> PointDistances:
    layout = Layout.of(points, [partition], distance, bounds_runs=False)
    codes, pairs = layout.codes[0], layout.block_pairs()
    own, outside, carried, farthest = np.zeros((4, len(codes)))
    least_mean, closest = np.full((2, len(codes)), np.inf)
    nearest = np.zeros(len(codes), np.int32)

    def offer(rows: slice, means: Floats, clusters: Ints | int) -> None:
        is_nearer = means < least_mean[rows]
        np.copyto(least_mean[rows], means, where=is_nearer)
        np.copyto(nearest[rows], clusters, where=is_nearer, casting="same_kind")

    def close(rows: slice, code: int) -> None:
        sums, is_own = carried[rows], codes[rows] == code
        own[rows] += sums * is_own
        outside[rows] += sums * ~is_own
        offer(rows, np.where(is_own, np.inf, sums / partition.sizes[code]), code)
        sums[:] = 0

    def add(block: int, other: int, totals: Floats) -> None:
        rows, met = layout.span(block), layout.span(other)
        first, last = int(codes[met.start]), int(codes[met.stop - 1])
        carried[rows] += totals[_FIRST]
        if last != first:
            close(rows, first)
            own[rows] += totals[_OWN]
            outside[rows] += totals[_OUTSIDE]
            offer(rows, totals[_LEAST_MEAN], first + totals[_NEAREST].astype(np.int32))
            carried[rows] = totals[_LAST]
        if met.stop == len(codes) or codes[met.stop] != last:
            close(rows, last)
        np.minimum(closest[rows], totals[_CLOSEST], out=closest[rows])
        np.maximum(farthest[rows], totals[_FARTHEST], out=farthest[rows])

    task = partial(_totals_between, distance, extremes, partition.codes, 1 / partition.sizes)
    found = runner.map(task, layout.sides(pairs, mirror=True), "Distances")
    for (source, query), (of_sources, of_queries) in zip(pairs, found, strict=True):
        add(source, query, of_sources)
        if of_queries is not None:
            add(query, source, of_queries)
    ends = (closest, farthest) if extremes else (None, None)
    return PointDistances(
        layout.rows, codes, layout.weights, own, least_mean, nearest, outside, *ends
    )


def _totals_between(
    distance: Distance, extremes: bool, codes: Ints, shares: Floats, item: tuple[Side, Side, bool]
) -> tuple[Floats, Floats | None]:
    """Of the sources, and of the queries unless they are the same rows."""
    sources, queries, mirror = item
    totals, runs = [], []
    for side in (sources, queries):
        own = codes[side.block.rows[side.starts[:-1]]]
        runs.append(_Runs(side.starts, own, shares[own], side.weights))
        totals.append(np.zeros((_FARTHEST + 1, len(side.weights))))
        totals[-1][[_LEAST_MEAN, _CLOSEST]] = np.inf
    is_dense = isinstance(sources.block.values, np.ndarray)
    if is_dense and distance.form is not None and distance.sigma is None:
        strips = coordinate_strips(*operands(distance, sources, queries), distance.form)
    else:
        strips = distance.strips(sources.block, queries.block)
    # For each source, the run of queries that is in its own cluster, if any is.
    own_runs = np.repeat(runs[0].codes - runs[1].codes[0], np.diff(sources.starts))
    for start, tile in strips:
        _settle_across(tile, start, runs[1], own_runs, totals[0])
        if mirror:
            _settle_down(tile, start, runs[0], totals[1])
        if extremes:
            _note_extremes(tile, start, queries.starts, own_runs, totals[0])
    return totals[0], totals[1] if mirror else None


@kernel
def _settle_across(tile: Floats, start: int, runs: _Runs, own_runs: Ints, totals: Floats) -> None:
    """The sources' totals. Four at a time keep the processor busy along short runs."""
    last, weights = len(runs.codes) - 1, runs.weights
    for row in range(0, len(tile), 4):
        count = min(4, len(tile) - row)
        line0, line1 = tile[row], tile[row + min(1, count - 1)]
        line2, line3 = tile[row + min(2, count - 1)], tile[row + min(3, count - 1)]
        at0, at3 = start + row, start + row + count - 1
        at1, at2 = min(at0 + 1, at3), min(at0 + 2, at3)
        lowest_own, highest_own = own_runs[at0], own_runs[at3]
        t0 = t1 = t2 = t3 = 0.0
        m0 = m1 = m2 = m3 = np.inf
        n0 = n1 = n2 = n3 = 0
        for run in range(last + 1):
            s0 = s1 = s2 = s3 = 0.0
            for query in range(np.uint64(runs.starts[run]), np.uint64(runs.starts[run + 1])):
                s0 += weights[query] * line0[query]
                s1 += weights[query] * line1[query]
                s2 += weights[query] * line2[query]
                s3 += weights[query] * line3[query]
            share = runs.shares[run]
            a0, a1, a2, a3 = s0 * share, s1 * share, s2 * share, s3 * share
            if run == 0 or run == last:
                edge = totals[_FIRST if run == 0 else _LAST]
                edge[at0], edge[at1], edge[at2], edge[at3] = s0, s1, s2, s3
                continue
            if lowest_own <= run <= highest_own:
                if own_runs[at0] == run:
                    totals[_OWN, at0], s0, a0 = s0, 0.0, np.inf
                if own_runs[at1] == run:
                    totals[_OWN, at1], s1, a1 = s1, 0.0, np.inf
                if own_runs[at2] == run:
                    totals[_OWN, at2], s2, a2 = s2, 0.0, np.inf
                if own_runs[at3] == run:
                    totals[_OWN, at3], s3, a3 = s3, 0.0, np.inf
            t0, t1, t2, t3 = t0 + s0, t1 + s1, t2 + s2, t3 + s3
            if (a0 < m0) | (a1 < m1) | (a2 < m2) | (a3 < m3):
                m0, n0 = (a0, run) if a0 < m0 else (m0, n0)
                m1, n1 = (a1, run) if a1 < m1 else (m1, n1)
                m2, n2 = (a2, run) if a2 < m2 else (m2, n2)
                m3, n3 = (a3, run) if a3 < m3 else (m3, n3)
        outside, means, nearest = totals[_OUTSIDE], totals[_LEAST_MEAN], totals[_NEAREST]
        outside[at0], outside[at1], outside[at2], outside[at3] = t0, t1, t2, t3
        means[at0], means[at1], means[at2], means[at3] = m0, m1, m2, m3
        nearest[at0], nearest[at1], nearest[at2], nearest[at3] = n0, n1, n2, n3


@kernel
def _settle_down(tile: Floats, start: int, runs: _Runs, totals: Floats) -> None:
    """The totals of queries in another block, which can share only a cluster that is cut."""
    outside, means, nearest = totals[_OUTSIDE], totals[_LEAST_MEAN], totals[_NEAREST]
    run, last = 0, len(runs.codes) - 1
    for row in range(len(tile)):
        while runs.starts[run + 1] <= start + row:
            run += 1
        line, weight = tile[row], runs.weights[start + row]
        sums = totals[_FIRST if run == 0 else _LAST if run == last else _RUNNING]
        if run == 0 or run == last or runs.starts[run + 1] > start + row + 1:
            for query in range(len(line)):
                sums[query] += weight * line[query]
            continue
        share = runs.shares[run]
        for query in range(len(line)):
            total = sums[query] + weight * line[query]
            sums[query] = 0.0
            outside[query] += total
            is_nearer = total * share < means[query]
            means[query] = total * share if is_nearer else means[query]
            nearest[query] = run if is_nearer else nearest[query]


@kernel
def _note_extremes(tile: Floats, start: int, starts: Ints, own_runs: Ints, totals: Floats) -> None:
    closest = np.inf
    for row in range(len(tile)):
        line, run = tile[row], own_runs[start + row]
        first, stop = (starts[run], starts[run + 1]) if 0 <= run < len(starts) - 1 else (0, 0)
        for query in range(first, stop):
            totals[_FARTHEST, start + row] = max(totals[_FARTHEST, start + row], line[query])
        n_closer = 0  # a count is vectorised where a minimum is not, and few rows get further
        for query in range(len(line)):
            n_closer += line[query] < closest
        for query in range(len(line) if n_closer else 0):
            if line[query] < closest and not first <= query < stop:
                closest = line[query]
    totals[_CLOSEST, start] = closest
