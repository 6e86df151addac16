"""The task of every pass over pairs: distances between two blocks, summed by run of rows."""

from typing import NamedTuple

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.distances.metric import Block, Distance


class Side(NamedTuple):
    """A block whose rows come in runs, each within one cluster. `starts` ends with their number."""

    block: Block
    starts: Ints
    weights: Floats

    @classmethod
    def of_one_run(cls, block: Block, weights: Floats) -> "Side":
        return cls(block, np.array([0, len(weights)]), weights)


class BlockSums(NamedTuple):
    """`sums`, `least` and `greatest` have a row per run of sources and a column per query.
    `mirrored` has a row per source and a column per run of queries. What was not asked for is
    empty."""

    sums: Floats
    least: Floats
    greatest: Floats
    mirrored: Floats


def block_sums(distance: Distance, extremes: bool, item: tuple[Side, Side, bool]) -> BlockSums:
    """With the item's flag set, each distance also serves the source's own sums."""
    from clustergauge.tallies.distances import dense, reduce  # they import Numba

    sources, queries, mirror = item
    shape = len(sources.starts) - 1, len(queries.weights)
    result = BlockSums(
        sums=np.zeros(shape),
        least=np.full(shape if extremes else (0, 0), np.inf),
        greatest=np.zeros(shape if extremes else (0, 0)),
        mirrored=np.empty((len(sources.weights), len(queries.starts) - 1) if mirror else (0, 0)),
    )
    into = sources.starts, sources.weights, queries.starts, queries.weights, *result
    is_dense = isinstance(sources.block.values, np.ndarray)
    if is_dense and distance.form is not None and distance.sigma is None:
        left, right = (distance.coordinates(side.block.values) for side in (sources, queries))
        dense.add_distances(left, right, distance.form, into)
    else:
        for start, tile in distance.strips(sources.block, queries.block):
            reduce.add_tile(tile, start, into)
    return result
