"""Tiles of distances between blocks of many short runs, settled run by run as they are made."""

from typing import NamedTuple

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.tallies.distances import dense
from clustergauge.tallies.distances.dense import Packed

# The lines of a block's totals, which have a column for each row: its sums to the other block's
# first and last run; and over the runs between, its sum to its own, its sum to the others, and the
# least mean with its run. Then a sum in progress, and two extremes, which hold only over all rows.
FIRST, LAST, OWN, OUTSIDE, LEAST_MEAN, NEAREST, RUNNING, CLOSEST, FARTHEST = range(9)


class ShortRuns(NamedTuple):
    """Of a block. `shares` are the inverses of their clusters' sizes."""

    starts: Ints
    codes: Ints
    shares: Floats
    weights: Floats


class Settling(NamedTuple):
    """`own_runs` has, for each source, the run of queries that is in its own cluster, if any is.
    `of_queries` has no columns where the queries are the sources."""

    sources: ShortRuns
    queries: ShortRuns
    own_runs: Ints
    of_sources: Floats
    of_queries: Floats
    extremes: bool


def blank_totals(n_rows: int) -> Floats:
    totals = np.zeros((FARTHEST + 1, n_rows))
    totals[[LEAST_MEAN, CLOSEST]] = np.inf
    return totals


def settle_distances(sources: Floats, queries: Floats, form: int, into: Settling) -> None:
    dense.fold_distances(settle_tile, _fill_and_settle, sources, queries, form, into)


@kernel
def _fill_and_settle(
    sources: Floats,
    operands: Packed,
    width: int,
    form: int,
    height: int,
    buffer: Floats,
    into: Settling,
) -> None:
    panels, moved, moved_panels = operands
    for start in range(0, len(sources), height):
        block = sources[start : start + height]
        dense.fill(block, panels, moved[start : start + height], moved_panels, width, form, buffer)
        settle_tile(buffer[: len(block) * width].reshape((len(block), width)), start, into)


@kernel
def settle_tile(tile: Floats, start: int, into: Settling) -> None:
    _settle_across(tile, start, into.queries, into.own_runs, into.of_sources)
    if into.of_queries.shape[1]:
        _settle_down(tile, start, into.sources, into.of_queries)
    if into.extremes:
        _note_extremes(tile, start, into.queries.starts, into.own_runs, into.of_sources)


@kernel
def _settle_across(
    tile: Floats, start: int, runs: ShortRuns, own_runs: Ints, totals: Floats
) -> None:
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
                edge = totals[FIRST if run == 0 else LAST]
                edge[at0], edge[at1], edge[at2], edge[at3] = s0, s1, s2, s3
                continue
            if lowest_own <= run <= highest_own:
                if own_runs[at0] == run:
                    totals[OWN, at0], s0, a0 = s0, 0.0, np.inf
                if own_runs[at1] == run:
                    totals[OWN, at1], s1, a1 = s1, 0.0, np.inf
                if own_runs[at2] == run:
                    totals[OWN, at2], s2, a2 = s2, 0.0, np.inf
                if own_runs[at3] == run:
                    totals[OWN, at3], s3, a3 = s3, 0.0, np.inf
            t0, t1, t2, t3 = t0 + s0, t1 + s1, t2 + s2, t3 + s3
            if (a0 < m0) | (a1 < m1) | (a2 < m2) | (a3 < m3):
                m0, n0 = (a0, run) if a0 < m0 else (m0, n0)
                m1, n1 = (a1, run) if a1 < m1 else (m1, n1)
                m2, n2 = (a2, run) if a2 < m2 else (m2, n2)
                m3, n3 = (a3, run) if a3 < m3 else (m3, n3)
        outside, means, nearest = totals[OUTSIDE], totals[LEAST_MEAN], totals[NEAREST]
        outside[at0], outside[at1], outside[at2], outside[at3] = t0, t1, t2, t3
        means[at0], means[at1], means[at2], means[at3] = m0, m1, m2, m3
        nearest[at0], nearest[at1], nearest[at2], nearest[at3] = n0, n1, n2, n3


@kernel
def _settle_down(tile: Floats, start: int, runs: ShortRuns, totals: Floats) -> None:
    """The totals of queries in another block, which can share only a cluster that is cut."""
    outside, means, nearest = totals[OUTSIDE], totals[LEAST_MEAN], totals[NEAREST]
    run, last = 0, len(runs.codes) - 1
    for row in range(len(tile)):
        while runs.starts[run + 1] <= start + row:
            run += 1
        line, weight = tile[row], runs.weights[start + row]
        sums = totals[FIRST if run == 0 else LAST if run == last else RUNNING]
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
    for row in range(len(tile)):
        line, run = tile[row], own_runs[start + row]
        first, stop = (starts[run], starts[run + 1]) if 0 <= run < len(starts) - 1 else (0, 0)
        for query in range(first, stop):
            totals[FARTHEST, start + row] = max(totals[FARTHEST, start + row], line[query])
        totals[CLOSEST, 0] = _least(line[stop:], _least(line[:first], totals[CLOSEST, 0]))


@kernel
def _least(values: Floats, so_far: float) -> float:
    n_less = 0  # a count is vectorised where a minimum is not, and few calls get further
    for place in range(len(values)):
        n_less += values[place] < so_far
    for place in range(len(values) if n_less else 0):
        so_far = values[place] if values[place] < so_far else so_far
    return so_far
