"""Every distance between two rows, sorted: the one tally whose memory grows with n²."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.distances.metric import Block, Distance, block_of

MOST_ROWS = 10_000  # 400 MB of distances


@dataclass(frozen=True, eq=False)
class OrderedDistances:
    """Rising distances of the pairs that lie `within` a cluster, and `between` two."""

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
