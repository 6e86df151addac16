"""How many of each row's nearest neighbours share its cluster."""

from functools import partial

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.distances.metric import Block, block_of
from clustergauge.tallies.neighbours import NeighbourSearch

_ROWS_PER_TASK = 256
_TIED = 1 + 1e-9


def shares_of_own_neighbours(
    points: Rows, partition: Partition, count: int, runner: Runner
) -> Floats:
    """For each of `rows_by_group`. A row of weight w is w rows, and neighbours that tie for the
    last places share them, so the order of the rows does not matter."""
    rows = partition.rows_by_group
    search, starts = NeighbourSearch.of(points, rows), range(0, len(rows), _ROWS_PER_TASK)
    task = partial(_shares, search, partition.codes[rows], partition.weights_of(rows), count)
    blocks = Counted(
        lambda: ((at, block_of(points, rows[at : at + _ROWS_PER_TASK])) for at in starts),
        len(starts),
    )
    return np.concatenate(list(runner.map(task, blocks, "Neighbours")))


def _shares(
    search: NeighbourSearch, codes: Ints, weights: Floats, count: int, item: tuple[int, Block]
) -> Floats:
    """Each row is among its own neighbours here, with its copies for a weight."""
    first, block = item
    own = first + np.arange(len(block.rows))
    places, distances = search.query(block, min(count + 2, len(codes)))
    reached = np.cumsum(weights[places] - (places == own[:, None]), axis=1)
    radii = distances[np.arange(len(own)), (reached >= count).argmax(axis=1)]
    radii = np.maximum(radii, search.distance.resolution)

    def share(at: Ints | slice, places: Ints, distances: Floats) -> Floats:
        mass = weights[places] - (places == own[at, None])
        is_inside = distances * _TIED < radii[at, None]
        is_tied = ~is_inside & (distances <= radii[at, None] * _TIED)
        inside, tied = mass * is_inside, mass * is_tied
        taken = (
            inside + tied * ((count - inside.sum(axis=1)) / tied.sum(axis=1).clip(min=1))[:, None]
        )
        return np.asarray((taken * (codes[places] == codes[own[at], None])).sum(axis=1) / count)

    shares = share(slice(None), places, distances)
    # Where the tie may go on past the neighbours found, all rows are looked at.
    if len(at := np.flatnonzero(distances[:, -1] <= radii * _TIED)):
        has_coordinates = search.distance.metric.name != "precomputed"
        unsure = Block(block.rows[at], block.values[at] if has_coordinates else block.values)
        for start, tile in search.distance.strips(unsure, search.known):
            lines = at[start : start + len(tile)]
            shares[lines] = share(lines, np.arange(len(codes))[None], tile)
    return shares
