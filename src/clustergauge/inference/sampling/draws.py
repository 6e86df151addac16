"""Draws rows from every cluster, in one pass that can serve another task too.

A draw is a random position within its cluster's total weight, so a heavy row is drawn as often as
its copies would be, and the same rows are drawn however the data is cut into pieces.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition, group_totals
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Bools, Floats, Ints, Sparse
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.moments import Piece

N_GROUPS = 32

# Pieces are sorted by cluster, so each cluster should have many rows in one.
_ROWS_PER_CLUSTER_IN_PIECE = 2048
_MOST_VALUES_IN_PIECE = 1 << 23

SideTask = Callable[[int, Piece], list[Floats]]


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows sorted by cluster. Each stands for `shares` of its cluster, and has its own `weights`.
    A cluster is `whole` if all its rows were taken. `groups` split each cluster at random."""

    rows: Ints
    codes: Ints
    values: Floats | Sparse
    weights: Floats
    shares: Floats
    groups: Ints
    whole: Bools


def long_pieces(points: Rows, partition: Partition) -> list[tuple[int, Piece]]:
    """Each piece with the number of its first row."""
    wanted = _ROWS_PER_CLUSTER_IN_PIECE * partition.k
    return [
        (span.start, (values, partition.codes_in(span), partition.weights_in(span)))
        for span, values in points.pieces(
            min(wanted, _MOST_VALUES_IN_PIECE // points.values_per_row)
        )
    ]


def partition_of_piece(piece: Piece, k: int) -> Partition:
    """Unlike a checked partition, it keeps the clusters that have no row here."""
    _, codes, weights = piece
    given = weights if len(weights) else None
    return Partition(codes, np.arange(k), group_totals(codes, k, given), given)


def draw_sample(
    points: Rows,
    partition: Partition,
    quotas: Ints,
    rng: np.random.Generator,
    runner: Runner,
    side_task: SideTask | None = None,
) -> tuple[Sample, list[Floats]]:
    """`quotas` draws from each cluster, or all its rows if it has no more. The second result is
    the sum of what `side_task` gives for every piece."""
    k, whole = partition.k, quotas >= np.diff(partition.group_starts)
    drawn_codes = np.repeat(np.arange(k), np.where(whole, 0, quotas))
    positions = rng.random(len(drawn_codes)) * partition.sizes[drawn_codes]
    pieces = long_pieces(points, partition)

    def items() -> Iterator[tuple[int, Piece, Ints, Floats]]:
        labels_only = [(None, *piece[1:]) for _, piece in pieces]
        passed = np.zeros(k)
        sizes_by_piece = runner.map(partial(_sizes, k), labels_only, "Counting")
        for (first, piece), sizes in zip(pieces, sizes_by_piece, strict=True):
            within = positions - passed[drawn_codes]
            here = (within >= 0) & (within < sizes[drawn_codes])
            yield first, piece, drawn_codes[here], within[here]
            passed += sizes

    parts = []
    totals: list[Floats] = []
    task = partial(_draw_from_piece, whole, side_task)
    for part, extras in runner.map(task, Counted(items, len(pieces)), "Sampling"):
        parts.append(part)
        totals = [a + b for a, b in zip(totals, extras, strict=True)] if totals else extras
    *columns, blocks = zip(*parts, strict=True)
    rows, codes, weights = map(np.concatenate, columns)
    order = np.lexsort((rows, codes))
    codes, weights = codes[order], weights[order]
    counts = np.where(whole[codes], weights, 1.0)
    groups = np.empty(len(codes), dtype=np.int64)
    groups[np.lexsort((rng.random(len(codes)), codes))] = np.arange(len(codes)) % N_GROUPS
    values = _stacked(blocks)[order]
    shares = counts / np.bincount(codes, counts)[codes]
    return Sample(rows[order], codes, values, weights, shares, groups, whole), totals


def _sizes(k: int, piece: Piece) -> Floats:
    return partition_of_piece(piece, k).sizes


def _draw_from_piece(
    whole: Bools, side_task: SideTask | None, item: tuple[int, Piece, Ints, Floats]
) -> tuple[tuple[Ints, Ints, Floats, Floats | Sparse], list[Floats]]:
    first, piece, drawn_codes, positions = item
    values, codes, _ = piece
    local = partition_of_piece(piece, len(whole))
    order, starts = local.rows_by_group, local.group_starts
    reached = np.concatenate([[0], np.cumsum(local.weights_of(order))])
    places = np.searchsorted(reached, reached[starts[drawn_codes]] + positions, side="right") - 1
    drawn = order[np.minimum(places, starts[drawn_codes + 1] - 1)]
    rows = np.concatenate([drawn, np.flatnonzero(whole[codes] & (codes != LEFT_OUT))])
    part = first + rows, codes[rows], local.weights_of(rows), values[rows]
    return part, side_task(first, piece) if side_task else []


def _stacked(blocks: Sequence[Floats | Sparse]) -> Floats | Sparse:
    if isinstance(blocks[0], np.ndarray):
        return np.concatenate(blocks)
    from scipy import sparse

    return sparse.vstack(blocks, format="csr")
