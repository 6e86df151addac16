"""CLUTO's steps from a matrix of counts to rows of length 1."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from clustergauge.data.matrices import rows_of_entries
from clustergauge.data.options import ColumnModel, RowModel, Similarity, check_name
from clustergauge.errors import InputError, Notes, counted
from clustergauge.runtime.arrays import Floats, Ints, Sparse

Source: TypeAlias = Literal["cluto", "text", "matrix"]

_CLUTO_SIMILARITIES = {"cos": "cosine", "corr": "correlation"}
_PRUNES_FROM_ROWS = 500


@dataclass(frozen=True)
class Weighting:
    origin: Source
    dense: bool
    row_model: str
    column_model: str
    similarity: str


@dataclass(frozen=True)
class WeightingOptions:
    """What the user chose. An option left None takes the default of the source."""

    row_model: str | None
    column_model: str | None
    similarity: str | None

    @classmethod
    def of(
        cls, row_model: str | None, column_model: str | None, similarity: str | None
    ) -> "WeightingOptions":
        similarities = [name for name in get_args(Similarity) if name not in _CLUTO_SIMILARITIES]
        return cls(
            row_model and check_name("row model", row_model, get_args(RowModel)),
            column_model and check_name("column model", column_model, get_args(ColumnModel)),
            similarity and check_name("similarity", similarity, similarities, _CLUTO_SIMILARITIES),
        )

    def weighting(self, origin: Source, dense: bool, notes: Notes) -> Weighting:
        """Fill in the defaults, and say what they are."""
        row_model, column_model = self.row_model or "none", self.column_model
        similarity = self.similarity or "cosine"
        if similarity == "graph":
            if origin == "text":
                raise InputError("Raw text is not a similarity graph. Use cosine or correlation.")
            if row_model != "none" or column_model == "idf":
                raise InputError("A similarity graph takes no row or column model. Leave them out.")
            notes.add("The input was taken as a graph of similarities, its diagonal included.")
            return Weighting(origin, dense, "none", "none", similarity)
        if origin == "cluto" and dense and column_model == "idf":
            notes.warn("The request for idf was ignored, as CLUTO ignores it for a dense file.")
            column_model = "none"
        if column_model is None:
            sparse_cosine = origin == "cluto" and not dense and similarity == "cosine"
            column_model = "idf" if origin == "text" or sparse_cosine else "none"
        weighting = Weighting(origin, dense, row_model, column_model, similarity)
        notes.add(_describe(weighting, by_default=self.column_model is None))
        return weighting


def _describe(weighting: Weighting, by_default: bool) -> str:
    """The steps as one note. `by_default` says that nobody chose the column model."""
    steps = [] if weighting.row_model == "none" else [f"the row model {weighting.row_model}"]
    if weighting.column_model == "idf":
        smoothed = weighting.origin == "text"
        steps.append("scikit-learn's idf" if smoothed else "idf, log2(rows / rows with the column)")
    note = f"Values were weighted by {' and '.join(steps)}" if steps else "Values were not weighted"
    if weighting.origin == "cluto" and by_default:
        layout = "dense" if weighting.dense else "sparse"
        note += f" (CLUTO's default column model for a {layout} file and {weighting.similarity})"
    centred = "centred and " if weighting.similarity == "correlation" else ""
    return f"{note}. Rows were {centred}scaled to length 1, for {weighting.similarity} similarity."


def unit_rows(
    counts: Sparse, n_columns: int, weighting: Weighting, weights: Floats
) -> tuple[Sparse, Floats]:
    """Sparse rows and an offset for each. A row less its offset has length 1, or is empty.

    The offsets are zero except under correlation, where subtracting them from all
    `n_columns` columns would fill the matrix.
    """
    rows = rows_of_entries(counts)
    values = _row_model(counts, rows, weighting.row_model)
    # Lengths are taken after this scaling, so that no square overflows or vanishes.
    values = values / _row_peaks(values, counts)[rows] * weights[counts.indices]
    widths = np.diff(counts.indptr)

    def row_sums(terms: Floats) -> Floats:
        return np.bincount(rows, terms, len(widths)).astype(np.float64)

    offsets = np.zeros(len(widths))
    if weighting.similarity == "correlation":
        means = row_sums(values) / n_columns
        offsets = np.where(widths < n_columns, means, 0.0)
        values = values - (means - offsets)[rows]
    lengths = np.sqrt(row_sums((values - offsets[rows]) ** 2) + (n_columns - widths) * offsets**2)
    lengths[lengths == 0] = np.inf
    unit = counts.copy()
    unit.data = values / lengths[rows]
    unit.eliminate_zeros()
    return unit, offsets / lengths


def _row_peaks(values: Floats, structure: Sparse) -> Floats:
    """The largest absolute value in each row, or 1 in a row of zeros."""
    filled = np.diff(structure.indptr) > 0
    peaks = np.zeros(len(filled))
    peaks[filled] = np.maximum.reduceat(np.abs(values), structure.indptr[:-1][filled])
    return np.where(peaks > 0, peaks, 1.0)


def _row_model(counts: Sparse, rows: Ints, model: str) -> Floats:
    values: Floats = counts.data
    if model == "maxtf":
        has_content = np.bincount(rows, values != 0, counts.shape[0]) > 0
        return np.where(has_content[rows], 0.5 + 0.5 * values / _row_peaks(values, counts)[rows], 0)
    if model == "sqrt":
        return np.where(values != 0, 1 + np.sign(values) * np.sqrt(np.abs(values)), 0)
    if model == "log":
        for entry in np.flatnonzero(values < 0)[:1]:
            raise InputError(
                f"Row {rows[entry] + 1} (counting from 1) holds {values[entry]:g}, which has "
                "no logarithm. Choose another row model than 'log'."
            )
        return np.where(values > 0, 1 + np.log2(np.where(values > 0, values, 1)), 0)
    return values


def column_weights(counts: Sparse, weighting: Weighting, notes: Notes) -> Floats:
    n_rows, n_columns = counts.shape
    present = counts.indices[counts.data != 0] if weighting.dense else counts.indices
    frequency = np.bincount(present, minlength=n_columns)
    weights = np.ones(n_columns)
    if weighting.column_model == "idf" and weighting.origin == "text":
        weights = 1 + np.log((1 + n_rows) / (1 + frequency))  # scikit-learn's smoothed idf
    elif weighting.column_model == "idf":
        weights = np.log2(n_rows / np.maximum(frequency, 1))
    prunes = weighting.origin == "cluto" and not weighting.dense and n_rows >= _PRUNES_FROM_ROWS
    if prunes and (rare := frequency == 1).any():
        weights[rare] = 0
        notes.add(
            f"Removed {counted(int(rare.sum()), 'column')} found in one row only, as CLUTO does "
            f"in a sparse matrix of {_PRUNES_FROM_ROWS} rows or more."
        )
    return weights
