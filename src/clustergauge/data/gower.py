"""Gower's distance, for tables that mix numbers and categories."""

import numpy as np

from clustergauge.data import matrices
from clustergauge.data.rows import Rows
from clustergauge.errors import InputError
from clustergauge.runtime.arrays import Bools, Floats, Sparse

_MOST_DENSE_GOWER_COLUMNS = 256


def gower_coordinates(points: Rows, categorical: Bools | None) -> Floats | Sparse:
    """Coordinates whose Manhattan distance is Gower's: the mean over columns of the difference
    as a share of the range, or for a category, of 1 where it differs."""
    from scipy import sparse

    if points.is_sparse:
        raise InputError("Gower's distance is for tables, not for sparse matrices.")
    parts = []
    for place, column in enumerate(points.values.T.astype(np.float64)):
        if categorical is not None and categorical[place]:
            cells = (np.arange(points.n), column.astype(np.intp))
            parts.append(sparse.csr_array((np.full(points.n, 0.5), cells)))
        else:
            share = (column - column.min()) / (np.ptp(column) or 1.0)
            parts.append(sparse.csr_array(share[:, None]))
    joined = matrices.as_csr(sparse.hstack(parts) / points.d, "X")
    return joined.toarray() if joined.shape[1] <= _MOST_DENSE_GOWER_COLUMNS else joined
