"""A matrix of features in their own units, and what is done about its empty cells."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from clustergauge.data import matrices
from clustergauge.data.chunks import ChunkedRows, is_loaded_whole, sample_of_chunk
from clustergauge.data.dask_inputs import Partitions
from clustergauge.data.options import Missing
from clustergauge.data.rows import Rows
from clustergauge.data.summaries import VectorSummary
from clustergauge.data.survey import Survey
from clustergauge.data.transform import Encoding, filled
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.tables.table import Origin
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.lazy import each_later, unchanged
from clustergauge.runtime.threads import Runner

_SAFE_MAGNITUDES = (1e-30, 1e30)
_MANY_ROWS = 0.1
_IMPUTED_LISTED = 5
_NO_ROWS = np.empty(0, dtype=np.intp)


class Cell(NamedTuple):
    row: int
    column: int
    value: float


class Findings(NamedTuple):
    """Of some dense rows. `magnitude` is that of the finite values, and `empty_cells` counts by
    column. Without `has_zeros`, each row is known to have a value other than zero."""

    magnitude: float
    has_zeros: bool = True
    incomplete_rows: Ints = _NO_ROWS
    empty_cells: Any = 0
    first_empty: Cell | None = None
    first_infinite: Cell | None = None


@dataclass(frozen=True, eq=False)
class Features:
    """Dense `rows`, which may yet have empty cells. A table's have an `encoding`."""

    rows: Rows
    findings: Findings
    runner: Runner
    encoding: Encoding | None = None
    origin: Origin = field(default_factory=Origin)
    from_dask: bool = False

    @property
    def category_counts(self) -> list[int]:
        return [0] * self.rows.d if self.encoding is None else self.encoding.category_counts

    def name(self, column: int) -> str:
        """For a message: a quoted name, or a number."""
        return str(column) if self.encoding is None else repr(self.encoding.feature_names[column])

    def extremes(self) -> tuple[Floats, Floats]:
        """Each column's lowest and highest value."""
        lows, highs = np.swapaxes(over_pieces(extremes_of, self.rows, self.runner), 0, 1)
        return lows.min(axis=0), highs.max(axis=0)

    def typical_values(self, columns: Sequence[int]) -> list[float]:
        """Of each of these columns its median, or its commonest category."""
        counts, found = self.category_counts, []
        for column, values in zip(columns, self.rows.columns(columns), strict=True):
            if not len(known := values[~np.isnan(values)]):
                raise InputError(
                    f"There is no value at all in column {self.name(column)}. Leave it out."
                )
            is_category = counts[column] > 0
            typical = np.bincount(known.astype(int)).argmax() if is_category else np.median(known)
            found.append(float(typical))
        return found


def over_pieces(task: Callable[[Any], Any], rows: Rows, runner: Runner) -> list[Any]:
    _, pieces = rows.cut()
    return list(runner.map(task, pieces, "Checking"))


def extremes_of(values: Floats) -> Floats:
    return np.array([values.min(axis=0), values.max(axis=0)], dtype=np.float64)


def features_of_array(values: Floats, runner: Runner) -> Features:
    rows = Rows(values)
    return Features(rows, _examined(rows, runner.local), runner.local)


def features_of_table(survey: Survey, encoding: Encoding, runner: Runner) -> Features:
    table, names = survey.table, encoding.columns
    if table.in_memory:
        features = features_of_array(encoding.apply(table.whole(names).frame), runner)
        return replace(features, encoding=encoding, origin=table.origin)
    parts = table.mapped(encoding.apply, names)
    parts = runner.keep(unchanged, parts, "Reading") if runner.remote else parts
    sample = encoding.apply(survey.sample[names])
    rows = Rows(ChunkedRows(parts, table.edges, runner, sample, survey.sample_rows))
    findings = _known_findings(survey, encoding) or _examined(rows, runner)
    return Features(rows, findings, runner, encoding, table.origin)


def _known_findings(survey: Survey, encoding: Encoding) -> Findings | None:
    """If the summaries show the features to be complete and ordinary, that spares a pass."""
    magnitude, has_zeros = 0.0, True
    for name in encoding.columns:
        summary = survey.summaries[name]
        numbers = firsts = None if name in encoding.categories else survey.numbers(name)
        if isinstance(summary, VectorSummary):
            numbers, firsts = summary.numbers, summary.firsts
        n_cells = survey.table.n_rows * encoding.vector_lengths.get(name, 1)
        if numbers is None or firsts is None or numbers.n < n_cells:
            return None
        magnitude = max(magnitude, -numbers.low, numbers.high)
        has_zeros &= firsts.has_zero
    return Findings(magnitude, has_zeros) if _is_safe(magnitude) else None


def features_of_partitions(X: Partitions, runner: Runner) -> Features:
    """Of a Dask array, or a bag of rows."""
    parts = each_later(partial(_as_rows, X.kind), X.parts)
    parts = runner.keep(unchanged, parts, "Reading") if runner.remote else parts
    outlines = runner.map(partial(_outline, len(parts)), parts, "Checking")
    usable = [(part, *outline) for part, outline in zip(parts, outlines, strict=True) if outline[0]]
    if not usable:
        raise InputError("X has no rows.")
    kept, lengths, samples, found = zip(*usable, strict=True)
    if len({sample.shape[1] for sample in samples}) > 1:
        raise InputError("The rows of X differ in length. Give as many numbers in every row.")
    edges = np.cumsum([0, *lengths])
    places = [at + sample_of_chunk(n, len(parts)) for at, n in zip(edges, lengths, strict=False)]
    rows = Rows(ChunkedRows(list(kept), edges, runner, np.vstack(samples), np.concatenate(places)))
    rows = rows.in_memory() if is_loaded_whole(rows.n * rows.d, runner) else rows
    return Features(rows, _merged(found, edges.tolist()), runner, from_dask=True)


def _as_rows(kind: str, chunk: Any) -> Floats:
    if kind == "array" and not isinstance(chunk, np.ndarray):
        raise InputError(f"The chunks of X are of type {type(chunk).__name__}, not NumPy arrays.")
    rows = chunk if kind == "array" else list(chunk)
    return matrices.as_feature_matrix(rows) if len(rows) else np.empty((0, 1))


def _outline(n_chunks: int, values: Floats) -> tuple[int, Floats, Findings]:
    findings = examine(values)._replace(has_zeros=not values[:, 0].all())
    return len(values), values[sample_of_chunk(len(values), n_chunks)], findings


def _examined(rows: Rows, runner: Runner) -> Findings:
    spans, pieces = zip(*rows.pieces(), strict=True)
    return _merged(list(runner.map(examine, pieces, "Checking")), [span.start for span in spans])


def examine(values: Floats) -> Findings:
    """One product clears ordinary values; only otherwise is the cause looked for."""
    flat = values.ravel(order="K")
    with np.errstate(all="ignore"):
        magnitude = math.sqrt(float(np.dot(flat, flat)) / max(values.size, 1))
    if _is_safe(magnitude):
        return Findings(magnitude)
    empty, infinite = np.isnan(values), np.isinf(values)

    def first(mask: Any) -> Cell | None:
        row, column = divmod(int(mask.argmax()), mask.shape[1]) if mask.size else (0, 0)
        return Cell(row, column, float(values[row, column])) if mask.any() else None

    return Findings(
        float(np.abs(values).max(initial=0, where=~(empty | infinite))),
        incomplete_rows=np.flatnonzero(empty.any(axis=1)),
        empty_cells=empty.sum(axis=0),
        first_empty=first(empty),
        first_infinite=first(infinite),
    )


def _is_safe(magnitude: float) -> bool:
    return _SAFE_MAGNITUDES[0] < magnitude < _SAFE_MAGNITUDES[1]


def scale_for(magnitude: float) -> float:
    """A power of two that keeps squares from overflowing or vanishing."""
    return 1.0 if _is_safe(magnitude) else math.ldexp(1.0, min(-math.frexp(magnitude)[1], 1000))


def _merged(found: Sequence[Findings], starts: Sequence[int]) -> Findings:
    def first(cells: Sequence[Cell | None]) -> Cell | None:
        placed = zip(cells, starts, strict=False)
        return next((cell._replace(row=start + cell.row) for cell, start in placed if cell), None)

    if len(found) == 1:
        return found[0]
    magnitudes, has_zeros, incomplete, empty_cells, empties, infinities = zip(*found, strict=True)
    return Findings(
        max(magnitudes),
        any(has_zeros),
        np.concatenate([start + rows for rows, start in zip(incomplete, starts, strict=False)]),
        sum(empty_cells),
        first(empties),
        first(infinities),
    )


def completed(
    features: Features, policy: Missing, notes: Notes, *, by_gower: bool = False
) -> tuple[Features, Ints]:
    """The features without empty cells, unless the policy is "pairwise", and the rows that were
    dropped for them."""
    _refuse_bad_cells(features, policy)
    incomplete = features.findings.incomplete_rows
    if not len(incomplete) or policy == "pairwise":
        return features, _NO_ROWS
    if policy == "impute":
        return replace(features, rows=_imputed(features, notes)), _NO_ROWS
    _report_dropped(features, notes, by_gower)
    return replace(features, rows=features.rows.without(incomplete)), incomplete


def _refuse_bad_cells(features: Features, policy: Missing) -> None:
    """An infinity is an error whatever the policy."""
    findings = features.findings
    empty, infinite = findings.first_empty if policy == "error" else None, findings.first_infinite
    if not (cell := infinite or empty):
        return
    if features.encoding is None and (policy == "error" or features.from_dask):
        cell = min(filter(None, (empty, infinite)))
        raise bad_value_error(cell.value, f"row {cell.row}, column {cell.column}", can_impute=True)
    place = f"{features.origin.place(cell.row)}, column {features.name(cell.column)}"
    if infinite:
        raise InputError(
            f"There is an infinite value in {place}, so distances to that row "
            "have no meaning. Correct it, or leave that row or column out."
        )
    raise InputError(
        f"There is a missing value (NaN) in {place}; "
        f"{counted(int(findings.empty_cells.sum()), 'cell')} in all. Fill them in, or set "
        "missing to 'drop' or 'impute'."
    )


def bad_value_error(value: float, place: str, *, can_impute: bool) -> InputError:
    remedy = 'pass missing="drop"' + ' or missing="impute"' * can_impute
    return InputError(
        f"X has {value} at {place} (counted from 0). Mend that value, or "
        f"{remedy if math.isnan(value) else 'remove the row'}."
    )


def _report_dropped(features: Features, notes: Notes, by_gower: bool) -> None:
    dropped, per_column = features.findings.incomplete_rows, features.findings.empty_cells
    worst, n_rows = int(per_column.argmax()), features.rows.n
    remedy = (
        f"The emptiest is column {features.name(worst)}, with "
        f"{counted(int(per_column[worst]), 'empty cell')}: "
        "leave it out, or set missing to 'impute'."
    )
    if by_gower:
        remedy += " --missing pairwise keeps every row, as R's daisy does."
    if len(dropped) == n_rows:
        raise InputError(f"Every row has a missing value, so none would be left. {remedy}")
    text = (
        f"Dropped {len(dropped):,} of {counted(n_rows, 'row')} for missing values: "
        f"{features.origin.places(dropped.astype(np.intp))}."
    )
    if len(dropped) >= _MANY_ROWS * n_rows:
        notes.warn(f"{text} The rest may not be typical of the whole. {remedy}")
    else:
        notes.changed(text)


def _imputed(features: Features, notes: Notes) -> Rows:
    per_column, counts = features.findings.empty_cells, features.category_counts
    gappy = np.flatnonzero(per_column).tolist()
    fills = np.zeros(features.rows.d)
    fills[gappy] = features.typical_values(gappy)
    done = [
        f"{per_column[at]:,} in column {features.name(at)} with its "
        + ("commonest value" if counts[at] else f"median, {fills[at]:g}")
        for at in gappy[:_IMPUTED_LISTED]
    ]
    if others := len(gappy[_IMPUTED_LISTED:]):
        done.append(f"and more in {counted(others, 'other column')}")
    notes.changed(f"Filled in {counted(int(per_column.sum()), 'empty cell')}: {'; '.join(done)}.")
    return features.rows.mapped(partial(filled, fills.tolist()))
