"""The best one-to-one pairing of rows with columns in a sparse table of positive gains."""

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints

_MOST_DENSE_CELLS = 1 << 20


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
    from clustergauge.tallies.external.augmenting import match_by_augmenting

    partners = match_by_augmenting(rows, columns, gains, shape)
    matched = np.flatnonzero(partners < shape[1])
    return matched, partners[matched]
