"""Tiles of distances between sparse rows, in time that follows the entries they share."""

from collections.abc import Iterator

import numpy as np

from clustergauge.data.matrices import rows_of_entries
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.jit import kernel
from clustergauge.tallies.distances import CANCELLED_BELOW, MANHATTAN, ROOT, SQUARED, Strip

_TILE_VALUES = 1 << 16

Compressed = tuple[Ints, Ints, Floats]


def strips(sources: Sparse, queries: Sparse, form: int) -> Iterator[Strip]:
    from scipy import sparse

    # Only columns that the queries use are indexed, so a tile's cost is free of the width of X.
    used, places = np.unique(queries.indices, return_inverse=True)
    narrow = sparse.csr_array(
        (queries.data, places, queries.indptr), shape=(queries.shape[0], len(used) + 1)
    )
    source_places = np.searchsorted(used, sources.indices)
    source_places[np.append(used, -1)[source_places] != sources.indices] = len(used)
    parts = compressed(sources), source_places, compressed(queries), compressed(narrow.tocsc())
    source_norms, query_norms = row_norms(sources, form), row_norms(queries, form)
    count = sources.shape[0]
    buffer = np.empty((min(count, max(1, _TILE_VALUES // queries.shape[0])), queries.shape[0]))
    for start in range(0, count, len(buffer)):
        tile = buffer[: count - start]
        _fill(*parts, source_norms, query_norms, start, form, tile)
        yield start, tile


def paired_squares(rows: Sparse, others: Sparse, partners: Ints) -> Floats:
    """The squared distance from each row to the row of `others` that `partners` names."""
    owners = rows_of_entries(rows)
    shared = others[partners[owners], rows.indices] if rows.nnz else 0.0
    norms = row_norms(rows, SQUARED) + row_norms(others, SQUARED)[partners]
    squares = norms - 2 * np.bincount(owners, rows.data * shared, len(norms))
    left, right = compressed(rows), compressed(others)
    for row in np.flatnonzero(squares < CANCELLED_BELOW * norms).tolist():
        squares[row] = _merged_distance(left, row, right, int(partners[row]), SQUARED)
    return squares


def compressed(matrix: Sparse) -> Compressed:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data


def row_norms(matrix: Sparse, form: int) -> Floats:
    """Each row's distance from zero, before any root."""
    terms = np.abs(matrix.data) if form == MANHATTAN else np.square(matrix.data)
    return np.bincount(rows_of_entries(matrix), terms, matrix.shape[0]).astype(np.float64)


@kernel
def _fill(
    sources: Compressed,
    source_places: Ints,
    queries: Compressed,
    queries_by_column: Compressed,
    source_norms: Floats,
    query_norms: Floats,
    start: int,
    form: int,
    tile: Floats,
) -> None:
    column_starts, column_rows, column_values = queries_by_column
    for place in range(len(tile)):
        row, line = start + place, tile[place]
        for query in range(len(line)):
            line[query] = source_norms[row] + query_norms[query]
        for entry in range(sources[0][row], sources[0][row + 1]):
            x, column = sources[2][entry], source_places[entry]
            for shared in range(column_starts[column], column_starts[column + 1]):
                y = column_values[shared]
                overlap = abs(x) + abs(y) - abs(x - y) if form == MANHATTAN else 2 * x * y
                line[column_rows[shared]] -= overlap
        for query in range(len(line)):
            if line[query] < CANCELLED_BELOW * (source_norms[row] + query_norms[query]):
                line[query] = _merged_distance(sources, row, queries, query, form)
        if form == ROOT:
            for query in range(len(line)):
                line[query] = np.sqrt(line[query])


@kernel
def _merged_distance(left: Compressed, i: int, right: Compressed, j: int, form: int) -> float:
    a, a_end, b, b_end = left[0][i], left[0][i + 1], right[0][j], right[0][j + 1]
    total = 0.0
    while a < a_end or b < b_end:
        from_left = a < a_end and (b == b_end or left[1][a] <= right[1][b])
        from_right = b < b_end and (a == a_end or right[1][b] <= left[1][a])
        difference = (left[2][a] if from_left else 0.0) - (right[2][b] if from_right else 0.0)
        total += abs(difference) if form == MANHATTAN else difference * difference
        a += from_left
        b += from_right
    return total
