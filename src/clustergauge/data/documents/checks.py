"""Checks on a matrix of documents or of their similarities."""

from typing import Any

import numpy as np

from clustergauge.data.documents.weighting import Weighting
from clustergauge.data.matrices import rows_of_entries
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.runtime.arrays import Bools, Sparse

_ASYMMETRY_FROM_ROUNDING = 1e-4
_LARGEST_SIMILARITY = 1e100


def as_stored_rows(matrix: Any, weighting: Weighting) -> Sparse:
    """A checked copy as sparse rows. A dense matrix keeps its zeros where they will change."""
    from scipy.sparse import csr_array, issparse

    try:
        given = matrix if issparse(matrix) else np.asarray(matrix)
        usable = given.ndim == 2 and 0 not in given.shape and given.dtype.kind != "c"
        stored = csr_array(given.astype(np.float64)) if usable else None
    except (TypeError, ValueError):
        stored = None
    if stored is None:
        raise InputError(
            "X must be a matrix of real numbers with a row for each document, "
            "a list of strings, or the path of a CLUTO file."
        )
    stored.sum_duplicates()
    stored.eliminate_zeros()
    for entry in np.flatnonzero(~np.isfinite(stored.data))[:1]:
        raise InputError(
            f"X holds {stored.data[entry]} at row {rows_of_entries(stored)[entry]}, "
            f"column {stored.indices[entry]} (counting from 0). Remove or fill that row."
        )
    if weighting.dense and weighting.row_model == "maxtf":
        values, stored = stored.toarray().ravel(), csr_array(np.ones(stored.shape))
        stored.data = values
    return stored


def rows_with_content(matrix: Sparse, notes: Notes) -> Bools:
    kept: Bools = np.diff(matrix.indptr) > 0
    if not kept.any():
        raise InputError(
            "Every row is empty once weighted. If each column occurs in every row, idf makes "
            "them all zero: set the column model to 'none'."
        )
    if (empty := np.flatnonzero(~kept) + 1).size:
        notes.add(
            f"Left {counted(len(empty), 'empty document')} unclustered and out of every "
            f"measure ({'rows' if len(empty) > 1 else 'row'} {listed(empty, 5)}, counting from 1)."
        )
    return kept


def symmetric_graph(graph: Sparse, notes: Notes) -> Sparse:
    if graph.shape[0] != graph.shape[1]:
        raise InputError(
            f"A similarity graph is square, but X has {counted(graph.shape[0], 'row')} and "
            f"{counted(graph.shape[1], 'column')}. For vectors use cosine or correlation."
        )
    if (largest := abs(graph).max()) > _LARGEST_SIMILARITY:
        raise InputError(f"A similarity of {largest:g} is too large to add up. Scale the graph.")
    if abs(graph - graph.T).max() > _ASYMMETRY_FROM_ROUNDING * largest:
        notes.warn("The graph is not symmetric. Each edge got the mean of its two directions.")
    if not graph.diagonal().any():
        notes.warn(
            "The graph's diagonal is zero, but CLUTO's criteria count each row's similarity to "
            "itself. If these are distances, turn them into similarities first."
        )
    symmetric = ((graph + graph.T) / 2).tocsr()
    symmetric.eliminate_zeros()
    return symmetric
