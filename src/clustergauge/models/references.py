"""Data like the user's but without clusters, for the gap statistic to be measured against."""

from collections.abc import Iterator

import numpy as np

from clustergauge.runtime.arrays import Floats, Sparse

# Each round offers every entry one swap.
_SWAP_ROUNDS = 12


def uniform_boxes(rows: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """Uniform draws from the box around the rows that lies along their principal axes."""
    centre = rows.mean(axis=0, dtype=float)
    axes = np.linalg.svd(rows - centre, full_matrices=False)[2]
    rotated = (rows - centre) @ axes.T
    low, high = rotated.min(axis=0), rotated.max(axis=0)
    while True:
        yield rng.uniform(low, high, rotated.shape) @ axes + centre


def shuffled_entries(counts: Sparse, rng: np.random.Generator) -> Sparse:
    """The matrix with no link left between its columns.

    Every column keeps its values and every row its number of entries, so the reference is
    exactly as sparse as the data, and has the same frequent and rare words.
    """
    from scipy.sparse import csr_array

    by_column = counts.tocsc()
    n = counts.shape[0]
    rows = by_column.indices.astype(np.int64)
    columns = np.repeat(np.arange(counts.shape[1]), np.diff(by_column.indptr))
    half = len(rows) // 2
    for _ in range(_SWAP_ROUNDS):
        pairs = rng.permutation(len(rows))[: 2 * half].reshape(2, half)
        proposed = columns[pairs] * n + rows[pairs[::-1]]
        cells = np.concatenate([proposed.ravel(), columns * n + rows])
        _, cell, claims = np.unique(cells, return_inverse=True, return_counts=True)
        free = (claims[cell[: 2 * half]] == 1).reshape(2, half).all(axis=0)
        rows[pairs[:, free]] = rows[pairs[::-1, free]]
    # A full column allows no swap, so values are shuffled within each column as well.
    values = by_column.data[np.lexsort((rng.random(len(rows)), columns))]
    cells_at = (rows.astype(by_column.indices.dtype), columns.astype(by_column.indices.dtype))
    return csr_array((values, cells_at), shape=counts.shape)
