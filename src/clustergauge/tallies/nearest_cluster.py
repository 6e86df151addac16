"""Gives each noise row to the cluster of its nearest clustered row."""

from functools import partial

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Ints
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.distances.metric import Block, Distance, block_of, nearest_queries

_NOISE_ROWS_PER_TASK = 256


def with_noise_assigned(points: Rows, partition: Partition, runner: Runner) -> Partition:
    """The partition needs some noise and some clustered rows."""
    assert partition.noise is not None
    noise, clustered = (
        partition.members(partition.noise),
        partition.with_noise("drop").rows_by_group,
    )
    pieces = np.array_split(noise, -(-len(noise) // _NOISE_ROWS_PER_TASK))
    task = partial(_nearest, Distance.of(points), block_of(points, clustered))
    blocks = Counted(lambda: (block_of(points, rows) for rows in pieces), len(pieces))
    codes = partition.codes.copy()
    codes[noise] = codes[np.concatenate(list(runner.map(task, blocks, "Placing noise")))]
    return Partition.from_codes(codes, partition.names, partition.weights)


def _nearest(distance: Distance, clustered: Block, noise: Block) -> Ints:
    return clustered.rows.take(nearest_queries(distance.strips(noise, clustered)))
