"""Reads one column of a frame as labels, or as plain numbers."""

from __future__ import annotations

import re
import unicodedata
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from clustergauge.data.frames.columns import as_polars, find_column
from clustergauge.errors import InputError, Notes
from clustergauge.formats.tables.numbers import ABSENT_WORDS, NumberText, spelled_twice
from clustergauge.formats.tables.origin import origin_of
from clustergauge.formats.tables.tidying import stripped

if TYPE_CHECKING:
    import polars as pl

_MERGES_LISTED = 3


def label_column(frame: Any, name: object, notes: Notes) -> NDArray[Any]:
    """One label a row: integers, floats with NaN, or objects with None where a cell is empty."""
    column = as_polars(frame, only=find_column(frame, name)).to_series()
    spelled = origin_of(frame).spellings.get(column.name)
    if spelled is not None and spelled_twice(spelled.unique()):
        notes.add(f"In {column.name!r}, labels such as 1.1 and 1.10 count as two.")
        column = spelled
    labels = labels_of(column, notes)
    if labels.has_nulls() and not labels.dtype.is_float():
        return np.array(labels.to_list(), dtype=object)
    return labels.to_numpy()


def labels_of(column: pl.Series, notes: Notes) -> pl.Series:
    """The column with one spelling for each label, and as integers if they are whole numbers."""
    import polars as pl

    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        raise InputError(f"Column {column.name!r} holds {column.dtype}, which cannot be labels.")
    if column.dtype.is_float():
        column = column.fill_nan(None)
        whole = ((column % 1 == 0) & (column.abs() < 2**53)).all()
        return column.cast(pl.Int64) if whole else column
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column
    if column.dtype == pl.Duration:
        return column.to_physical()
    text = _one_spelling(column.cast(pl.String), notes)
    whole_numbers = text.str.replace(r"\.0*$", "").cast(pl.Int64, strict=False)
    exact = whole_numbers.count() == text.count() and whole_numbers.n_unique() == text.n_unique()
    return whole_numbers if exact else text


def _one_spelling(text: pl.Series, notes: Notes) -> pl.Series:
    """Loops over distinct labels, never over rows. The commonest spelling stands for the rest."""
    import polars as pl

    counts = text.alias("label").drop_nulls().value_counts()
    counts = counts.sort(["count", "label"], descending=[True, False])
    spellings: dict[str, list[str]] = {}
    for label in counts["label"]:
        spellings.setdefault(_folded(label), []).append(label)
    absent = [key for key in spellings if key in ABSENT_WORDS]
    # Among codes such as EU and APAC, NA is a region or a country.
    others = [found[0].strip() for key, found in spellings.items() if key not in absent]
    if len(others) > 1 and all(re.fullmatch("[A-Z]{2,5}", label) for label in others):
        absent = [key for key in absent if key != "na"]
    if words := [spellings[key][0] for key in absent if key]:
        notes.add(f"In {text.name!r}, took {', '.join(map(repr, words))} to mean an empty cell.")
    merged = [found for key, found in spellings.items() if found[1:] and key not in absent]
    if merged:
        listed = "; ".join(" = ".join(map(repr, found[:4])) for found in merged[:_MERGES_LISTED])
        more = f"; and {len(merged) - _MERGES_LISTED:,} more" if merged[_MERGES_LISTED:] else ""
        notes.add(
            f"In {text.name!r}, labels that differ only in case, spacing or a final point or .0 "
            f"count as one: {listed}{more}."
        )
    changes = {
        label: None if key in absent else found[0].strip()
        for key, found in spellings.items()
        for label in found
        if key in absent or label != found[0].strip()
    }
    if not changes:
        return text
    return text.replace(list(changes), pl.Series(list(changes.values()), dtype=pl.String))


def _folded(label: str) -> str:
    folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return re.sub(r"^(-?[0-9]+)[.,]0+$|(?<=[^\W\d]{2})\.$", r"\1", folded)


def number_column(frame: Any, name: object) -> NDArray[np.float64]:
    """One float a row, NaN where the cell is empty. A cell that is no number is an error."""
    import polars as pl

    column = as_polars(frame, only=find_column(frame, name)).to_series()
    if not column.dtype.is_numeric():
        origin = origin_of(frame)
        if column.dtype not in (pl.String, pl.Null, pl.Categorical):
            raise InputError(f"Column {column.name!r} holds {column.dtype}, not numbers.")
        text = stripped(column.cast(pl.String))
        read = NumberText(text).read(origin.decimal_mark or ".")
        if read.failed:
            raise InputError(f"{read.describe(text, origin)} Correct it.")
        column = read.values
    return column.cast(pl.Float64).to_numpy()
