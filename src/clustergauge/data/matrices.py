"""Checks matrices: of features, of distances between rows, and graphs."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.runtime.arrays import Floats, Ints, Sparse

# Distances computed in float32 are symmetric, and zero on the diagonal, only to about this
# share of the largest one.
_ROUNDING = 1e-6
_BLOCK = 512


def is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def is_array_like(value: object) -> bool:
    """Whether it is a sequence, or says itself how it becomes an array.

    NumPy would also index its way through anything else that has a length, such as a graph.
    """
    protocols = ("__array__", "__array_interface__", "__array_struct__")
    return isinstance(value, Sequence) or any(hasattr(value, name) for name in protocols)


def refuse_unknown(value: object, role: str) -> None:
    """Refuse what is not known to be a matrix or a list of its rows, without looking into it."""
    rows = {type(row): row for row in value} if isinstance(value, list | tuple) else {}
    containers = [r for r in rows.values() if hasattr(r, "__len__") and not isinstance(r, Mapping)]
    for part in (value, *containers):
        if not (is_array_like(part) or is_sparse(part) or np.isscalar(part)):
            raise InputError(
                f"{role} {'is' if part is value else 'holds'} an object of the type "
                f"{type(part).__name__}, which cannot be read. It must hold real numbers: give an "
                "array, a list of rows, a data frame or a sparse matrix."
            )


def as_feature_matrix(X: Any) -> Floats | Sparse:
    """A 2-D array or CSR matrix of floats. A flat list of numbers is one column."""
    values = as_csr(X, "X") if is_sparse(X) else as_floats(X, "X")
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2:
        raise InputError(f"X has the shape {values.shape}. Give one row of numbers per point.")
    if 0 in values.shape:
        raise InputError(f"X has no {'columns' if values.shape[0] else 'rows'}.")
    return values


def as_floats(value: Any, role: str) -> Floats:
    """float32 and float64 arrays pass without a copy."""
    refuse_unknown(value, role)
    if isinstance(value, np.ma.MaskedArray):
        value = np.ma.filled(value.astype(np.float64), np.nan)
    try:
        array = np.asarray(value)
        if array.dtype.kind in "cMmV":
            raise TypeError(f"its type is {array.dtype}")
        return array if array.dtype in (np.float32, np.float64) else array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{role} must hold real numbers, as many in every row ({error}). "
            "Pass a data frame to have other columns left out."
        ) from None


def as_csr(matrix: Sparse, role: str) -> Sparse:
    """A float64 copy in canonical form: sorted columns, no repeats and no stored zeros."""
    from scipy import sparse

    if matrix.ndim != 2 or matrix.dtype.kind == "c":
        raise InputError(f"{role} must be a two-dimensional matrix of real numbers.")
    copy = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    copy.sum_duplicates()
    copy.eliminate_zeros()
    return copy


def rows_of_condensed(length: int) -> int:
    n = (1 + math.isqrt(1 + 8 * length)) // 2
    if n * (n - 1) // 2 != length or not length:
        raise InputError(
            f"Condensed distances hold n(n - 1)/2 values for n rows, and {length:,} fits no n. "
            "Pass the output of scipy's pdist, or a square matrix."
        )
    return n


def check_distances(value: Any) -> Floats:
    """A square matrix of distances, or its condensed upper triangle."""
    if is_sparse(value):
        n = value.shape[0]
        if value.nnz < n * (n - 1):
            raise InputError(
                f"The precomputed distances are sparse: {value.nnz:,} of {n * (n - 1):,} are "
                "stored, and an absent distance is not zero. Pass all distances, or pass a "
                "graph of similarities as graph=."
            )
        value = value.toarray()
    distances = as_floats(value, "X")
    if distances.ndim == 1:
        rows_of_condensed(len(distances))
    elif distances.ndim != 2 or distances.shape[0] != distances.shape[1] or not distances.size:
        raise InputError(
            f"Precomputed distances must be square or condensed, but X has the shape "
            f'{distances.shape}. For features, leave out metric="precomputed".'
        )
    fault = _fault_of_distances(distances)
    if fault:
        raise InputError(f"The precomputed distances {fault}")
    return distances


def mirrored(square: Floats) -> Floats | None:
    """The whole of a matrix that is NaN on just one side of its diagonal, and perhaps on that."""
    empty = np.isnan(square)
    if not (empty != empty.T)[np.triu_indices(len(square), 1)].all():
        return None
    return np.nan_to_num(np.where(empty, square.T, square), posinf=np.inf, neginf=-np.inf)


def looks_like_distances(values: Floats) -> bool:
    square = values.shape[0] == values.shape[1] > 2
    return square and _fault_of_distances(values) is None and bool(values.any())


def check_graph(value: Any, notes: Notes) -> Sparse:
    """Non-negative similarities between rows, made symmetric."""
    from scipy import sparse

    matrix = value if is_sparse(value) else as_floats(value, "graph")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"graph must be a square matrix, but has the shape {matrix.shape}.")
    graph = as_csr(sparse.csr_array(matrix), "graph")
    bad = np.flatnonzero(~np.isfinite(graph.data) | (graph.data < 0))
    if len(bad):
        raise InputError(
            f"graph has {graph.data[bad[0]]} at {place_of_entry(graph, bad[0])}. "
            "Similarities must be finite and not negative."
        )
    if not is_symmetric(graph):
        notes.add("The graph is not symmetric, so each edge has the mean of its two directions.")
        graph = sparse.csr_array((graph + graph.T) / 2)
    return graph


def is_symmetric(graph: Sparse) -> bool:
    return not graph.nnz or bool(abs(graph - graph.T).max() <= _ROUNDING * graph.data.max())


def place_of_entry(matrix: Sparse, entry: int) -> str:
    row = np.searchsorted(matrix.indptr, entry, side="right") - 1
    return f"row {row}, column {matrix.indices[entry]}"


def _fault_of_distances(distances: Floats) -> str | None:
    low, high = float(distances.min()), float(distances.max())
    if not (math.isfinite(low) and math.isfinite(high)):
        place = _place(distances, int(np.argmin(np.isfinite(distances))))
        return f"have a NaN or an infinity at {place}. Every pair needs a finite distance."
    tolerance = _ROUNDING * max(high, 0)
    if low < -tolerance:
        return (
            f"have {low:g} at {_place(distances, int(distances.argmin()))}: none may be negative."
        )
    if distances.ndim == 1:
        return None
    row = int(distances.diagonal().argmax())
    if distances[row, row] > tolerance:
        return (
            f"have {distances[row, row]:g} on the diagonal at row {row}, but a row's distance to "
            "itself is zero. If these are similarities, convert them, or pass them as graph=."
        )
    return _asymmetry(distances, tolerance)


def _asymmetry(distances: Floats, tolerance: float) -> str | None:
    for top in range(0, len(distances), _BLOCK):
        for left in range(top, len(distances), _BLOCK):
            rows, columns = slice(top, top + _BLOCK), slice(left, left + _BLOCK)
            gaps = np.abs(distances[rows, columns] - distances[columns, rows].T)
            if gaps.max() > tolerance:
                i, j = np.add(np.unravel_index(gaps.argmax(), gaps.shape), (top, left))
                return (
                    f"are not symmetric: row {i}, column {j} has {distances[i, j]:g}, but row "
                    f"{j}, column {i} has {distances[j, i]:g}. An absent distance is not zero: "
                    "if only one triangle is filled, pass X + X.T."
                )
    return None


def _place(array: Floats, flat_index: int) -> str:
    if array.ndim == 1:
        return f"position {flat_index}"
    return "row {}, column {}".format(*divmod(flat_index, array.shape[1]))


def rows_of_entries(matrix: Sparse) -> Ints:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
