"""The tasks of every pass over pairs: rows cut into blocks, and the distances between two blocks.

Rows are sorted into runs that share every label, so a task sums its distances run by run.
"""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.threads import Counted
from clustergauge.tallies.distances.metric import Block, Distance, block_of, is_small

# A task's result has a line per run, so this bounds its size when clusters are tiny.
_MOST_RUNS_IN_BLOCK = 192
# Blocks on the diagonal hold each pair twice, which wastes one part in this many.
_WANTED_BLOCKS = 12
_FEWEST_BLOCK_ROWS = 512
# Such narrow rows get blocks twice as long, or many threads would queue for the GIL.
_MOST_QUICK_COLUMNS = 64
# Up to this size, each block's rows are gathered once for a whole pass.
_MOST_KEPT_VALUES = 1 << 23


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


def block_sums(
    distance: Distance, extremes: bool, item: tuple[Side, Side, bool], *, by_kernel: bool = False
) -> BlockSums:
    """With the item's flag set, each distance also serves the source's own sums. Small blocks
    that are part of a large job go `by_kernel` too."""
    sources, queries, mirror = item
    is_tuned = isinstance(sources.block.values, np.ndarray) and distance.form is not None
    if is_tuned and not by_kernel and is_small(sources.block.values, queries.block.values):
        return _summed(distance.matrix(sources.block, queries.block), extremes, item)
    from clustergauge.tallies.distances import summing  # it imports Numba

    shape = len(sources.starts) - 1, len(queries.weights)
    result = BlockSums(
        sums=np.zeros(shape),
        least=np.full(shape if extremes else (0, 0), np.inf),
        greatest=np.zeros(shape if extremes else (0, 0)),
        mirrored=np.empty((len(sources.weights), len(queries.starts) - 1) if mirror else (0, 0)),
    )
    into = sources.starts, sources.weights, queries.starts, queries.weights, *result
    if (form := distance.fused_form(sources.block)) is not None:
        summing.add_distances(*operands(distance, sources, queries), form, into)
    else:
        for start, tile in distance.strips(sources.block, queries.block):
            summing.add_tile(tile, start, into)
    return result


def operands(distance: Distance, sources: Side, queries: Side) -> tuple[Floats, Floats]:
    """Of dense rows. A block that meets itself is one array, which halves its products."""
    left = distance.summed_coordinates(sources.block.values)
    if np.array_equal(sources.block.rows, queries.block.rows):
        return left, left
    right = distance.summed_coordinates(queries.block.values)
    return (left, right) if left.dtype == right.dtype else (left.astype(float), right.astype(float))


def _summed(tile: Floats, extremes: bool, item: tuple[Side, Side, bool]) -> BlockSums:
    (sources, queries, mirror), nothing = item, np.empty((0, 0))
    starts = sources.starts[:-1]
    return BlockSums(
        np.add.reduceat(tile * sources.weights[:, None], starts),
        np.minimum.reduceat(tile, starts) if extremes else nothing,
        np.maximum.reduceat(tile, starts) if extremes else nothing,
        np.add.reduceat(tile * queries.weights, queries.starts[:-1], axis=1) if mirror else nothing,
    )


@dataclass(frozen=True, eq=False)
class Layout:
    """`codes` has a row per labelling. `run_starts` index `rows`, and `first_runs`, one per
    block, index `run_starts`; both end with the total. No run crosses a block's edge."""

    points: Rows
    rows: Ints
    codes: Ints
    weights: Floats
    run_starts: Ints
    first_runs: list[int]

    @classmethod
    def of(
        cls,
        points: Rows,
        partitions: Sequence[Partition],
        distance: Distance,
        grain: int = 1,
        *,
        bounds_runs: bool = True,
    ) -> "Layout":
        codes = np.stack([partition.codes for partition in partitions])
        if len(partitions) == 1:
            rows = partitions[0].rows_by_group
        else:
            rows = np.lexsort(codes[::-1])
            rows = rows[(codes.max(axis=0) > LEFT_OUT)[rows]]
        codes = codes.take(rows, axis=1)
        changes = np.flatnonzero((codes[:, 1:] != codes[:, :-1]).any(axis=0)) + 1
        is_quick = distance.form is not None and points.values_per_row <= _MOST_QUICK_COLUMNS
        size = min(
            max(grain, 2 if is_quick else 1) * distance.block_rows(points),
            max(grain * _FEWEST_BLOCK_ROWS, len(rows) // _WANTED_BLOCKS),
        )
        edges = _block_edges(len(rows), changes if bounds_runs else changes[:0], size)
        run_starts = np.union1d(changes, edges).astype(np.int64)
        first_runs = np.searchsorted(run_starts, edges).tolist()
        return cls(points, rows, codes, partitions[0].weights_of(rows), run_starts, first_runs)

    @property
    def n_blocks(self) -> int:
        return len(self.first_runs) - 1

    def span(self, block: int) -> slice:
        return slice(*self.run_starts[self.first_runs[block : block + 2]].tolist())

    def side(self, block: int) -> Side:
        span = self.span(block)
        starts = self.run_starts[self.first_runs[block] : self.first_runs[block + 1] + 1]
        return Side(block_of(self.points, self.rows[span]), starts - span.start, self.weights[span])

    def block_pairs(self, each_pair_once: bool = True) -> Counted[tuple[int, int]]:
        count = self.n_blocks
        return Counted(
            lambda: (
                (i, j) for i in range(count) for j in range(i if each_pair_once else 0, count)
            ),
            count * (count + 1) // 2 if each_pair_once else count * count,
        )

    def sides(
        self, pairs: Counted[tuple[int, int]], *, mirror: bool
    ) -> Counted[tuple[Side, Side, bool]]:
        """The items of tasks. The flag says that the pair also stands for its mirror image."""

        def items() -> Iterator[tuple[Side, Side, bool]]:
            fits = len(self.rows) * self.points.values_per_row <= _MOST_KEPT_VALUES
            side = functools.lru_cache(None if fits else 2)(self.side)
            for source, query in pairs:
                yield side(source), side(query), mirror and query != source

        return Counted(items, len(pairs))


def _block_edges(n: int, changes: Ints, size: int) -> list[int]:
    size = -(-n // -(-n // size))  # the same number of blocks, but of even size
    size += -size % 8
    edges = [0]
    while edges[-1] < n:
        crowded = int(np.searchsorted(changes, edges[-1], side="right")) + _MOST_RUNS_IN_BLOCK - 1
        edges.append(min(edges[-1] + size, int(changes[crowded]) if crowded < len(changes) else n))
    return edges
