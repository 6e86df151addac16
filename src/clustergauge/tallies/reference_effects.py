"""What each row does to the others' silhouettes by serving as their reference."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.distances.metric import Block, Distance, block_of


class Slopes(NamedTuple):
    """A line per labelling and a column per source row: how the score moves with the source's
    distance to a row of its `own` cluster, and to one of its `neighbour`."""

    own: Ints
    own_slope: Floats
    neighbour: Ints
    neighbour_slope: Floats


def weighted_distances(
    points: Rows, sources: Ints, slopes: Slopes, rows: Ints, codes: Ints, runner: Runner
) -> Floats:
    """For each labelling (a line of `codes`) and each of `rows`, the sum over the sources of
    their distance to it times the slope that applies to its cluster."""
    distance = Distance.of(points)
    block, step = block_of(points, sources), distance.block_rows(points) // 2
    starts = range(0, len(rows), step)

    def items() -> Iterator[tuple[Block, Ints]]:
        for start in starts:
            span = slice(start, start + step)
            yield block_of(points, rows[span]), np.ascontiguousarray(codes[:, span])

    task = partial(_sum_for_block, distance, block, slopes)
    return np.hstack(list(runner.map(task, Counted(items, len(starts)), "Intervals")))


def _sum_for_block(
    distance: Distance, sources: Block, slopes: Slopes, item: tuple[Block, Ints]
) -> Floats:
    queries, codes = item
    sums = np.zeros(codes.shape)
    for start, tile in distance.strips(sources, queries):
        _add_tile(tile, start, *slopes, codes, sums)
    return sums


@kernel
def _add_tile(
    tile: Floats,
    start: int,
    own: Ints,
    own_slope: Floats,
    neighbour: Ints,
    neighbour_slope: Floats,
    codes: Ints,
    sums: Floats,
) -> None:
    for labelling in range(len(codes)):
        for row in range(len(tile)):
            at = labelling, start + row
            inside, beside = own[at], neighbour[at]
            inward, outward = own_slope[at], neighbour_slope[at]
            for query in range(tile.shape[1]):
                code = codes[labelling, query]
                slope = inward if code == inside else outward if code == beside else 0.0
                sums[labelling, query] += slope * tile[row, query]
