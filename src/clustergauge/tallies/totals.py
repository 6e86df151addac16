"""Gathers the sums between blocks into each row's totals, as the runs of sources pass in order.

A cluster's sum is settled as soon as its last run has passed, so memory follows the number of
rows, not rows times clusters.
"""

from typing import Any, NamedTuple

import numpy as np

from clustergauge.data.partition import LEFT_OUT
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.jit import kernel

_NOTHING = np.empty((0, 0))


class Runs(NamedTuple):
    """Arrays with a row per labelling and a column per run: its cluster, the running sum that it
    adds to, whether it is the last to do so, and the cluster's size."""

    codes: Ints
    slots: Ints
    closes: Bools
    sizes: Floats

    @classmethod
    def of(cls, codes: Ints, sizes: Floats, unfinished: Bools | None = None) -> "Runs":
        """The clusters of `unfinished` runs have other runs elsewhere, and so never close."""
        keys = codes + 1 + (int(codes.max(initial=0)) + 2) * np.arange(len(codes))[:, None]
        places = np.broadcast_to(np.arange(codes.shape[1]), codes.shape)
        lasts = np.zeros(int(keys.max(initial=0)) + 1, dtype=np.intp)
        np.maximum.at(lasts, keys.ravel(), places.ravel())
        unfinished = np.zeros(codes.shape, dtype=bool) if unfinished is None else unfinished
        closes = (lasts[keys] == places) & ~unfinished
        keys[0] *= unfinished[0]  # the first labelling's clusters come in turn, and share a sum
        used = np.bincount(keys.ravel()) > 0
        return cls(codes, (np.cumsum(used) - 1)[keys], closes, sizes)


class Settled(NamedTuple):
    """Arrays with a row per labelling and a column per sorted row. Unless extremes were asked
    for, the last two have no columns."""

    own: Floats
    outside: Floats
    neighbour_mean: Floats
    neighbour: Ints
    closest: Floats
    farthest: Floats


class Totals:
    """For the rows with these `codes`, over the sources in `runs`."""

    def __init__(self, codes: Ints, runs: Runs, extremes: bool) -> None:
        self._codes, self._runs, shape = codes, runs, codes.shape
        self.running: Floats = np.zeros((int(runs.slots.max(initial=0)) + 1, shape[1]))
        of_extremes = shape[0], shape[1] * extremes
        self.settled = Settled(
            own=np.zeros(shape),
            outside=np.zeros(shape),
            neighbour_mean=np.full(shape, np.inf),
            neighbour=np.zeros(shape, dtype=np.int32),
            closest=np.full(of_extremes, np.inf),
            farthest=np.zeros(of_extremes),
        )

    def add(
        self,
        first_run: int,
        first_row: int,
        sums: Floats,
        least: Floats = _NOTHING,
        greatest: Floats = _NOTHING,
    ) -> None:
        """The arrays have a line for each run from `first_run` on, and begin at `first_row`."""
        block = np.ascontiguousarray(sums), least, greatest, first_run, first_row, self._codes
        arguments: tuple[Any, ...] = (*block, *self._runs, self.running, *self.settled)
        _fold_runs(*arguments)

    def absorb(self, later: Settled) -> None:
        """Take in what was settled for the same rows over other clusters."""
        own, outside, neighbour_mean, neighbour, closest, farthest = self.settled
        own += later.own
        outside += later.outside
        np.copyto(neighbour, later.neighbour, where=later.neighbour_mean < neighbour_mean)
        np.minimum(neighbour_mean, later.neighbour_mean, out=neighbour_mean)
        np.minimum(closest, later.closest, out=closest)
        np.maximum(farthest, later.farthest, out=farthest)


@kernel
def _fold_runs(
    sums: Floats,
    least: Floats,
    greatest: Floats,
    first_run: int,
    first_row: int,
    codes: Ints,
    run_codes: Ints,
    run_slots: Ints,
    run_closes: Bools,
    run_cluster_sizes: Floats,
    running: Floats,
    own: Floats,
    outside: Floats,
    neighbour_mean: Floats,
    neighbour: Ints,
    closest: Floats,
    farthest: Floats,
) -> None:
    shift, width = np.uint64(first_row), np.uint64(sums.shape[1])
    for labelling in range(len(codes)):
        for place in range(len(sums)):
            run = first_run + place
            cluster, slot = run_codes[labelling, run], run_slots[labelling, run]
            if cluster == LEFT_OUT:
                continue
            for i in range(width):
                running[slot, shift + i] += sums[place, i]
            for i in range(width if len(least) else np.uint64(0)):
                at = labelling, shift + i
                if codes[at] != cluster:
                    if least[place, i] < closest[at]:
                        closest[at] = least[place, i]
                elif greatest[place, i] > farthest[at]:
                    farthest[at] = greatest[place, i]
            for i in range(width if run_closes[labelling, run] else np.uint64(0)):
                at, total = (labelling, shift + i), running[slot, shift + i]
                running[slot, shift + i] = 0
                if codes[at] == cluster:
                    own[at] = total
                    continue
                outside[at] += total
                mean = total / run_cluster_sizes[labelling, run]
                if mean < neighbour_mean[at]:
                    neighbour_mean[at], neighbour[at] = mean, cluster
