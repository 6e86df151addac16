"""The pass over pairs for one labelling of many small clusters.

A line of sums for each cluster would be as large as the distances themselves. So a task settles
the clusters that lie within its blocks, and hands back lines only for the two that the ends of a
block may cut. Results arrive in order, so every row meets the blocks from first to last.
"""

from functools import partial

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.blocks import Layout, Side, operands
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.pairs import PointDistances

_LARGEST_MEAN_SIZE, _FEWEST_ROWS = 64, 1000


def has_small_clusters(partition: Partition) -> bool:
    return _FEWEST_ROWS <= len(partition.rows_by_group) <= _LARGEST_MEAN_SIZE * partition.k


def pass_over_small_clusters(
    points: Rows, partition: Partition, distance: Distance, runner: Runner, *, extremes: bool
) -> PointDistances:
    from clustergauge.tallies.distances import settling  # it imports Numba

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
        carried[rows] += totals[settling.FIRST]
        if last != first:
            close(rows, first)
            own[rows] += totals[settling.OWN]
            outside[rows] += totals[settling.OUTSIDE]
            offer(
                rows, totals[settling.LEAST_MEAN], first + totals[settling.NEAREST].astype(np.int32)
            )
            carried[rows] = totals[settling.LAST]
        if met.stop == len(codes) or codes[met.stop] != last:
            close(rows, last)
        np.minimum(closest[rows], totals[settling.CLOSEST], out=closest[rows])
        np.maximum(farthest[rows], totals[settling.FARTHEST], out=farthest[rows])

    task = partial(_totals_between, distance, extremes, partition.codes, 1 / partition.sizes)
    found = runner.map(task, layout.sides(pairs, mirror=True), "Distances")
    for (source, query), (of_sources, of_queries) in zip(pairs, found, strict=True):
        add(source, query, of_sources)
        if of_queries.size:
            add(query, source, of_queries)
    ends = (closest, farthest) if extremes else (None, None)
    return PointDistances(
        layout.rows, codes, layout.weights, own, least_mean, nearest, outside, *ends
    )


def _totals_between(
    distance: Distance, extremes: bool, codes: Ints, shares: Floats, item: tuple[Side, Side, bool]
) -> tuple[Floats, Floats]:
    """Of the sources, and of the queries. Those are empty if they are the same rows."""
    from clustergauge.tallies.distances import settling  # it imports Numba

    sources, queries, mirror = item

    def runs_of(side: Side) -> settling.ShortRuns:
        own = codes[side.block.rows[side.starts[:-1]]]
        return settling.ShortRuns(side.starts, own, shares[own], side.weights)

    runs = runs_of(sources), runs_of(queries)
    own_runs = np.repeat(runs[0].codes - runs[1].codes[0], np.diff(sources.starts))
    of_sources = settling.blank_totals(len(sources.weights))
    of_queries = settling.blank_totals(len(queries.weights) if mirror else 0)
    into = settling.Settling(*runs, own_runs, of_sources, of_queries, extremes)
    if (form := distance.fused_form(sources.block)) is not None:
        settling.settle_distances(*operands(distance, sources, queries), form, into)
    else:
        for start, tile in distance.strips(sources.block, queries.block):
            settling.settle_tile(tile, start, into)
    return of_sources, of_queries
