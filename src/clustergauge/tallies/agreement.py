"""For many partitions of the same rows: the pairs of rows that each two both keep together."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.threads import Runner

_PARTITIONS_PER_TASK = 32


def pairs_together(codes: Sequence[Ints], threads: Runner) -> Floats:
    """A symmetric matrix, whose diagonal has each partition's own pairs. Codes run from 0, and
    are few enough for a table of every two."""
    stacked, counts = np.array(codes, np.uint32), np.zeros((len(codes), len(codes)))
    task = partial(_count_from, stacked, stacked.max(axis=1) + 1, counts)
    threads.run(task, range(0, len(codes), _PARTITIONS_PER_TASK), "Agreement")
    return counts


def _count_from(codes: Ints, ks: Ints, counts: Floats, first: int) -> None:
    stop = min(first + _PARTITIONS_PER_TASK, len(codes))
    _count_pairs(codes, ks, counts, first, stop, np.zeros(int(ks.max()) ** 2, np.int32))


@kernel
def _count_pairs(codes: Ints, ks: Ints, counts: Floats, first: int, stop: int, cells: Ints) -> None:
    n = codes.shape[1]
    for one in range(first, stop):
        for other in range(one + 1):
            k, pairs = ks[other], 0
            for row in range(n):
                cell = codes[one, row] * k + codes[other, row]
                pairs += cells[cell]
                cells[cell] += 1
            if ks[one] * k < 4 * n:
                for place in range(ks[one] * k):
                    cells[place] = 0
            else:
                for row in range(n):
                    cells[codes[one, row] * k + codes[other, row]] = 0
            counts[one, other] = counts[other, one] = pairs
