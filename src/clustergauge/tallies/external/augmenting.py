"""Optimal matching in a large sparse table, by shortest augmenting paths.

Every row also has a private column of no gain, which it takes to stay unmatched. Each search
touches only the cells that it reaches, so the many small parts of a real table stay cheap.
"""

import heapq

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.progress import Progress

_FREE = -1


def match_by_augmenting(rows: Ints, columns: Ints, gains: Floats, shape: tuple[int, int]) -> Ints:
    """Each row's column, which is `shape[1]` or more where it has none."""
    n_rows, width = shape[0], sum(shape)
    ends = np.cumsum(np.bincount(rows, minlength=n_rows))
    columns = np.insert(columns.astype(np.int64), ends, np.arange(shape[1], width))
    costs = np.insert(-gains, ends, 0.0)
    starts = np.concatenate([[0], ends + np.arange(1, n_rows + 1)])
    partners, owners = np.full(n_rows, _FREE), np.full(width, _FREE)
    prices = np.zeros(n_rows), np.zeros(width)
    scratch = np.full(width, np.inf), np.zeros(width, dtype=np.int64), np.zeros(width, dtype=bool)
    with Progress("Matching", n_rows) as progress:
        for row in range(n_rows):
            _augment(row, starts, columns, costs, partners, owners, *prices, *scratch)
            progress.advance()
    return partners


@kernel
def _augment(
    new_row: int,
    starts: Ints,
    columns: Ints,
    costs: Floats,
    partners: Ints,
    owners: Ints,
    row_prices: Floats,
    column_prices: Floats,
    lengths: Floats,
    came_from: Ints,
    settled: Ints,
) -> None:
    """Dijkstra's search from `new_row` to a free column, over costs net of prices."""
    reached = [0][:0]
    queue = [(0.0, 0, 0)][:0]
    row, length, end = new_row, 0.0, _FREE
    while end == _FREE:
        for cell in range(starts[row], starts[row + 1]):
            column = columns[cell]
            through = length + costs[cell] - row_prices[row] - column_prices[column]
            if not settled[column] and through < lengths[column]:
                if lengths[column] == np.inf:
                    reached.append(column)
                lengths[column], came_from[column] = through, row
                # Among equals, a free column comes first, and then the one found first.
                rank = 0 if owners[column] == _FREE else len(reached)
                heapq.heappush(queue, (through, rank, column))
        length, _, column = heapq.heappop(queue)
        while settled[column]:
            length, _, column = heapq.heappop(queue)
        settled[column] = True
        row = owners[column]
        end = column if row == _FREE else _FREE

    row_prices[new_row] += length
    for column in reached:
        if settled[column] and column != end:
            row_prices[owners[column]] += length - lengths[column]
            column_prices[column] -= length - lengths[column]
        lengths[column], settled[column] = np.inf, False
    while end != _FREE:
        row = came_from[end]
        owners[end] = row
        partners[row], end = end, partners[row]
