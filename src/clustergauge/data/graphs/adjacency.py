"""Reads a graph from its adjacency matrix."""

from typing import Any

import numpy as np

from clustergauge.data import matrices
from clustergauge.data.graphs.graph import Graph, checked_weights
from clustergauge.errors import InputError, Notes
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel

_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)


def graph_of_matrix(given: Any, weighted: bool, directed: bool | None, notes: Notes) -> Graph:
    """An entry is an edge from its row to its column. In a symmetric matrix it and its mirror
    image are one edge, unless `directed`."""
    from scipy import sparse

    if given.ndim != 2 or given.shape[0] != given.shape[1] or given.dtype.kind not in "biuf":
        raise InputError(
            f"The graph is a matrix of {given.dtype} with the shape {given.shape}. Give a square "
            "matrix of weights, or a list of edges with two columns, or three with weights."
        )
    is_ready = getattr(given, "format", None) == "csr" and given.has_canonical_format
    matrix = given if is_ready else matrices.as_csr(sparse.csr_array(given), "graph")
    values = np.ascontiguousarray(matrix.data, dtype=np.float64)
    unequal = checked_weights(values, lambda entry: matrices.place_of_entry(matrix, entry))
    n_above, n_others, imbalance = _survey(matrix.indptr, matrix.indices, values.view(np.uint64))
    is_symmetric = not imbalance or matrices.is_symmetric(matrix.astype(np.float64, copy=False))
    if not is_symmetric and not directed:
        notes.add(
            "The matrix is not symmetric, so each entry is an edge from its row to its column. "
            "To ignore directions, pass directed=False (--undirected)."
            if directed is None
            else "The matrix is not symmetric, so an edge that is given both ways counts twice."
        )
    halved = is_symmetric and not directed
    ends = np.empty((n_above if halved else n_above + n_others, 2), np.int32)
    weights = np.empty(len(ends) if weighted and unequal is not None else 0)
    _list_edges(matrix.indptr, matrix.indices, values, halved, ends, weights)
    is_directed = not is_symmetric if directed is None else directed
    return Graph(np.arange(matrix.shape[0]), ends, weights if len(weights) else None, is_directed)


@kernel
def _survey(starts: Ints, columns: Ints, bits: Ints) -> tuple[int, int, bool]:
    """The entries on or above the diagonal, those below, and whether the two sides differ.

    Each side's entries are hashed and summed, which takes a tenth of the time of transposing.
    """
    n_above, n_below, balance = 0, 0, np.uint64(0)
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            column = columns[entry]
            if bits[entry] << np.uint64(1):  # neither 0.0 nor -0.0
                pair = np.uint64(min(row, column)) << np.uint64(32) | np.uint64(max(row, column))
                mixed = pair * _MIXERS[0] + bits[entry]
                for _ in range(2):
                    mixed = (mixed ^ mixed >> np.uint64(32)) * _MIXERS[1]
                balance += (mixed ^ mixed >> np.uint64(32)) * np.uint64(np.sign(column - row))
                n_above += column >= row
                n_below += column < row
    return n_above, n_below, bool(balance)


@kernel
def _list_edges(
    starts: Ints, columns: Ints, values: Floats, halved: bool, ends: Ints, weights: Floats
) -> None:
    edge = 0
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            if (columns[entry] >= row or not halved) and values[entry] != 0:
                ends[edge, 0], ends[edge, 1] = row, columns[entry]
                if len(weights):
                    weights[edge] = values[entry]
                edge += 1
