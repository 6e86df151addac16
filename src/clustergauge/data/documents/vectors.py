"""Documents as unit vectors or as a similarity graph."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from clustergauge.data.documents.weighting import (
    Source,
    Weighting,
    WeightingOptions,
    column_weights,
    unit_rows,
)
from clustergauge.data.matrices import is_array_like, rows_of_entries
from clustergauge.data.texts.corpus import Corpus
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.runtime.arrays import AnyArray, Bools, Floats, Ints, Sparse
from clustergauge.runtime.lazy import lazy

_MAX_CENTRED_CELLS = 50_000_000
_ASYMMETRY_FROM_ROUNDING = 1e-4
_LARGEST_SIMILARITY = 1e100


@dataclass(frozen=True, eq=False)
class Documents:
    """The rows that have content. The similarity of rows i and j is `left[i] @ right[j]`.

    One form serves all three similarities, so that passes need no special cases. For cosine
    both factors are the unit vectors. For correlation each has one more column, which takes
    the rows' means off the product. For a graph they are the identity and the graph itself.
    """

    left: Sparse
    right: Sparse
    kept: Bools
    weighting: Weighting
    notes: Notes
    raw: Sparse = field(repr=False)
    columns: Ints = field(repr=False)  # of the input; those without entries are not stored
    n_columns: int
    column_names: Sequence[str] | None = field(default=None, repr=False)
    row_names: Sequence[str] | None = field(default=None, repr=False)
    path: Path | None = None
    corpus: Corpus | None = field(default=None, repr=False)  # the texts, if it was made of any

    @property
    def n(self) -> int:
        return int(self.left.shape[0])

    @property
    def n_input(self) -> int:
        return len(self.kept)

    @property
    def origin(self) -> Source:
        return self.weighting.origin

    @property
    def is_graph(self) -> bool:
        return self.weighting.similarity == "graph"

    @property
    def settings(self) -> dict[str, Any]:
        names = ("row_model", "column_model", "similarity")
        return {name: getattr(self.weighting, name) for name in names}

    @property
    def counts(self) -> Sparse:
        """The kept rows before weighting."""
        return self.raw[self.kept][:, self.kept] if self.is_graph else self.raw[self.kept]

    @lazy
    def self_similarity(self) -> Floats:
        return self.right.diagonal() if self.is_graph else np.ones(self.n)

    @lazy
    def similarity_to_all(self) -> Floats:
        """Each row's summed similarity to every row, itself included."""
        return np.asarray(self.left @ (np.ones(self.n) @ self.right))

    @lazy
    def kernel_arrays(self) -> tuple[AnyArray, ...]:
        """Both factors with unsigned indices, which spare a kernel the test for negative ones."""
        right = _unsigned(self.right)
        return (right if self.left is self.right else _unsigned(self.left)) + right

    def take(self, rows: Ints) -> "Documents":
        """Some of the rows that have content, with the weights that all rows gave them."""
        right = self.right[rows]
        left = right if self.left is self.right else self.left[rows]
        kept = np.ones(len(rows), bool)
        return replace(self, left=left, right=right, kept=kept, raw=self.counts[rows], corpus=None)

    def like(self, counts: Sparse) -> "Documents":
        """Other counts, such as a shuffled copy of these, weighted in the same way."""
        return weigh(
            as_stored_rows(counts, self.weighting), self.weighting, Notes(), self.n_columns
        )

    def vectors(self) -> Sparse:
        """The unit vectors. Under correlation the rows are centred, and so full."""
        from scipy.sparse import csr_array

        if self.is_graph:
            raise InputError(
                "This needs vectors, but the input is a similarity graph. On a graph, use "
                "CLUTO's criteria and the methods rb, rbr and direct."
            )
        if self.left is self.right:
            return self.right
        if self.n * self.n_columns > _MAX_CENTRED_CELLS:
            raise InputError(
                f"Centring the rows would fill {self.n * self.n_columns:,} cells, and the limit "
                f"is {_MAX_CENTRED_CELLS:,}. Use cosine similarity, or only CLUTO's criteria "
                "and the methods rb, rbr and direct."
            )
        full = np.zeros((self.n, self.n_columns))
        full[:, self.columns] = self.right[:, :-1].toarray()
        return csr_array(full - self.right[:, [-1]].toarray())

    def column_name(self, column: int) -> str:
        """The name of a column of the input, counted from 0."""
        return f"col{column + 1:05}" if self.column_names is None else self.column_names[column]


def weigh(
    raw: Sparse, weighting: Weighting, notes: Notes, n_columns: int | None = None
) -> Documents:
    """`n_columns` is that of the input, where `raw` lacks its empty columns."""
    from scipy.sparse import csr_array, eye_array, hstack

    n_columns = n_columns or raw.shape[1]
    if weighting.similarity == "graph":
        graph = _symmetric_graph(raw, notes)
        kept = _rows_with_content(graph, notes)
        right = graph if kept.all() else graph[kept][:, kept]
        left, columns = eye_array(right.shape[0], format="csr"), np.flatnonzero(kept)
        return Documents(left, right, kept, weighting, notes, raw, columns, n_columns)
    columns = np.arange(min(raw.shape[1], raw.nnz + 1))
    if len(columns) < raw.shape[1]:
        # Memory then follows the entries, however many columns there are said to be.
        columns, indices = np.unique(raw.indices, return_inverse=True)
        raw = csr_array((raw.data, indices, raw.indptr), shape=(raw.shape[0], len(columns)))
    unit, offsets = unit_rows(raw, n_columns, weighting, column_weights(raw, weighting, notes))
    kept = _rows_with_content(unit, notes)
    left = right = unit if kept.all() else unit[kept]
    if offsets.any():
        means = csr_array(offsets[kept, None])
        left, right = (hstack([right, last], "csr") for last in (-n_columns * means, means))
    return Documents(left, right, kept, weighting, notes, raw, columns, n_columns)


def unweighted(values: Floats | Sparse, *, graph: bool) -> Documents:
    """Checked rows as unit vectors, or a checked graph as it is."""
    dense, similarity = isinstance(values, np.ndarray), "graph" if graph else "cosine"
    notes = Notes()
    weighting = WeightingOptions(None, None, similarity).weighting("matrix", dense, notes)
    return weigh(as_stored_rows(values, weighting), weighting, notes)


def as_stored_rows(matrix: Any, weighting: Weighting) -> Sparse:
    """A checked copy as sparse rows. A dense matrix keeps its zeros where they will change."""
    from scipy.sparse import csr_array, issparse

    stored = None
    with contextlib.suppress(TypeError, ValueError):
        if is_array_like(matrix):
            matrix = np.asarray(matrix)
        is_matrix = issparse(matrix) or isinstance(matrix, np.ndarray)
        if is_matrix and matrix.ndim == 2 and 0 not in matrix.shape and matrix.dtype.kind != "c":
            stored = csr_array(matrix.astype(np.float64))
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


def _rows_with_content(matrix: Sparse, notes: Notes) -> Bools:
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


def _symmetric_graph(graph: Sparse, notes: Notes) -> Sparse:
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


def _unsigned(matrix: Sparse) -> tuple[AnyArray, ...]:
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data
