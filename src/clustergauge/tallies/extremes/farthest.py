"""The farthest pair of rows in one cluster, among rows in memory."""

from functools import partial

import numpy as np

from clustergauge.runtime.arrays import Ints
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.extremes.sweeps import (
    HEIGHT,
    WIDTH,
    Held,
    Span,
    Tile,
    affordable,
    extreme_between,
    in_tasks,
    in_tile,
)

_PROBED_CLUSTERS = 4
_WORK_PER_TASK = 3e6


def farthest_pair(rows: Held, budget: float, runner: Runner) -> Span:
    """The `keys` are minus the radii, and rows are sorted from the rim of their cluster inwards."""
    rims = np.zeros(rows.codes.max() + 1)
    np.maximum.at(rims, rows.codes, -rows.keys)
    found = 0.0
    for code in np.argsort(-rims)[:_PROBED_CLUSTERS]:
        if len(members := rows.take(np.flatnonzero(rows.codes == code))):
            outer = members.take(members.lowest(WIDTH))
            found = max(found, in_tile(outer, (outer.lowest(1), slice(None)), closest=False))
    rows = rows.take(np.flatnonzero(rims[rows.codes] - rows.keys > found))
    if not len(rows):
        return Span(found, found)
    rows = rows.take(np.lexsort((rows.keys, rows.codes)))
    # One rising number holds both the cluster and the radius, so that one search serves all rows.
    widest = 2 * float(rims.max())
    ranks = rows.codes + rows.keys / (2 * widest)
    rounding = 4 * np.spacing(float(len(rims)))

    def ends(length: float) -> Ints:
        least_radii = np.maximum(length + rows.keys, 0)
        return np.asarray(ranks.searchsorted(rows.codes - least_radii / (2 * widest) + rounding))

    price = rows.norm.cost(rows.d) + 2 * rows.d / HEIGHT  # rows are fetched for each tile
    ruled_out, tiles = affordable(ends, found, widest, budget / price)
    tasks = in_tasks(tiles, int(_WORK_PER_TASK / price))
    found = max([found, *runner.map(partial(_farthest_in_tiles, rows), tasks, "Widest cluster")])
    return Span(found, max(found, ruled_out))


def _farthest_in_tiles(rows: Held, tiles: list[Tile]) -> float:
    first, stop = tiles[0][0].start, max(b.stop for _, b in tiles)
    if stop - first > 2 * WIDTH:
        return max(in_tile(rows, tile, closest=False) for tile in tiles)
    # These tiles overlap, so their rows are fetched once.
    values, codes = rows.coordinates(slice(first, stop)), rows.codes[first:stop]
    sides = ([slice(side.start - first, side.stop - first) for side in tile] for tile in tiles)
    return max(
        extreme_between(rows.norm, values[a], codes[a], values[b], codes[b], closest=False)
        for a, b in sides
    )
