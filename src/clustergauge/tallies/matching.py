"""The best one-to-one pairing of rows with columns in a sparse table of positive gains."""

import heapq
from dataclasses import dataclass

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.progress import Progress

_MOST_DENSE_CELLS = 1 << 20

_FREE = -1


def best_matching(rows: Ints, columns: Ints, gains: Floats, shape: tuple[int, int]) -> Ints:
    """The indices of the chosen cells. Cells must be sorted by row and then column."""
    best_of_rows = best_cells(rows, gains)
    if len(np.unique(columns[best_of_rows])) == len(best_of_rows):
        return best_of_rows
    best_of_columns = best_cells(columns, gains)
    if len(np.unique(rows[best_of_columns])) == len(best_of_columns):
        return np.sort(best_of_columns)
    solve = _solve_dense if shape[0] * shape[1] <= _MOST_DENSE_CELLS else _solve_sparse
    chosen_rows, chosen_columns = solve(rows, columns, gains, shape)
    keys = rows.astype(np.int64) * shape[1] + columns
    return np.flatnonzero(np.isin(keys, chosen_rows.astype(np.int64) * shape[1] + chosen_columns))


def best_cells(groups: Ints, gains: Floats) -> Ints:
    """For each group in order, the index of its first cell with the greatest gain."""
    greatest = np.zeros(groups.max() + 1)
    np.maximum.at(greatest, groups, gains)
    tops = np.flatnonzero(gains == greatest[groups])
    return tops[np.unique(groups[tops], return_index=True)[1]]


def _solve_dense(
    rows: Ints, columns: Ints, gains: Floats, shape: tuple[int, int]
) -> tuple[Ints, Ints]:
    from scipy.optimize import linear_sum_assignment

    table = np.zeros(shape)
    table[rows, columns] = gains
    chosen_rows, chosen_columns = linear_sum_assignment(table, maximize=True)
    return chosen_rows, chosen_columns


def _solve_sparse(
    rows: Ints, columns: Ints, gains: Floats, shape: tuple[int, int]
) -> tuple[Ints, Ints]:
    partners = match_by_augmenting(rows, columns, gains, shape)
    matched = np.flatnonzero(partners < shape[1])
    return matched, partners[matched]


@dataclass(frozen=True)
class Pairing:
    """SenseClusters' pairing of clusters with classes, in which noise takes no part."""

    hits: float  # rows whose cluster is paired with their class
    attempted: float  # rows in paired clusters


def pair_clusters(
    rows: Ints, columns: Ints, counts: Floats, n_classes: int, noise_row: int | None
) -> Pairing:
    """Of pairings with equally many hits, take the smaller clusters, whatever their names."""
    if noise_row is not None:
        real = rows != noise_row
        rows, columns, counts = rows[real] - (rows[real] > noise_row), columns[real], counts[real]
    if not len(counts):
        return Pairing(0.0, 0.0)
    sizes = np.bincount(rows, counts)
    # All sizes together weigh less than one hit, so they only break ties.
    least = min(1.0, counts.min())
    gains = counts - sizes[rows] * least / (2 * sizes.sum())
    shape = len(sizes), int(columns.max()) + 1
    cells = best_matching(rows, columns, gains, shape)
    # A class that no cell serves is still given a cluster, while any is left.
    spare = np.sort(np.delete(sizes, rows[cells]))[: n_classes - len(cells)]
    return Pairing(float(counts[cells].sum()), float(sizes[rows[cells]].sum() + spare.sum()))


def match_by_augmenting(rows: Ints, columns: Ints, gains: Floats, shape: tuple[int, int]) -> Ints:
    """Each row's column, which is `shape[1]` or more where it has none.

    Every row also has a private column of no gain, which it takes to stay unmatched. Each search
    for a shortest augmenting path touches only the cells that it reaches, so the many small parts
    of a real table stay cheap.
    """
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
