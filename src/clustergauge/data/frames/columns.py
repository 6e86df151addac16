"""Finds a frame's columns by name, and brings pandas, Polars and Arrow columns into one form."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from clustergauge.errors import InputError, unknown_name
from clustergauge.formats.tables.names import is_pattern
from clustergauge.formats.tables.origin import origin_of
from clustergauge.formats.tables.summary_rows import LAST_ROWS

if TYPE_CHECKING:
    import polars as pl

_FRAME_TYPES = (
    ("polars", "DataFrame"),
    ("polars", "LazyFrame"),
    ("pandas", "DataFrame"),
    ("pyarrow", "Table"),
)


def is_frame(x: object) -> bool:
    """Whether x is a data frame. A library that is not yet imported cannot have made it."""
    return any(
        isinstance(x, getattr(sys.modules.get(library), kind, ())) for library, kind in _FRAME_TYPES
    )


def find_column(frame: Any, name: object) -> str:
    """The frame's own spelling of a column's name, whatever its case and spacing."""
    names = names_of(frame)
    found = match_name(names, name)
    if found is None:
        error = unknown_name("column", name, names)
        if not origin_of(frame).has_header:
            raise InputError(f"{error} The file seems to have no header.")
        raise error
    return found


def match_name(names: Sequence[str], name: object) -> str | None:
    if str(name) in names:
        return str(name)
    for fold in (_without_case, _without_spacing):
        wanted = fold(str(name))
        matches = [known for known in names if fold(known) == wanted]
        if len(matches) > 1:
            listed = " and ".join(map(repr, matches))
            raise InputError(f"{name!r} could mean the columns {listed}. Spell it exactly.")
        if matches:
            return matches[0]
    return None


def _without_case(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def _without_spacing(name: str) -> str:
    return re.sub(r"[\s_.-]", "", _without_case(name))


def names_of(frame: Any) -> list[str]:
    if _is_polars(frame):
        return list(frame.collect_schema())
    return [str(name) for name in _wrapped(frame).columns]


def as_polars(frame: Any, only: str | None = None) -> pl.DataFrame:
    """The frame, or one of its columns, in Polars, which parses text without a Python loop."""
    import polars as pl

    if odd := next(filter(is_pattern, names_of(frame) if only is None else [only]), None):
        raise InputError(f"Rename the column {odd!r}: its name would be read as a pattern.")
    if _is_polars(frame):
        whole: pl.DataFrame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
        return whole if only is None else whole.get_column(only).to_frame()
    wrapped = _wrapped(frame)
    return pl.DataFrame(
        {
            str(name): _polars_series(wrapped.get_column(name))
            for name in wrapped.columns
            if only in (None, str(name))
        }
    )


def row_names(frame: Any) -> pl.Series | None:
    """The text at either end of a pandas frame's index, where a totals row has its caption."""
    import polars as pl

    index = getattr(frame, "index", None)
    if getattr(getattr(index, "dtype", None), "kind", None) != "O":
        return None
    names: list[str | None] = [None] * len(frame)
    ends = [*range(len(frame))[:1], *range(len(frame))[-LAST_ROWS:]]
    for row, name in zip(ends, frame.index[ends], strict=True):
        caption = name[0] if isinstance(name, tuple) and name else name
        if isinstance(caption, str) and caption.isprintable():
            names[row] = caption
    return pl.Series(names, dtype=pl.String)


def _is_polars(frame: object) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(frame, polars.DataFrame | polars.LazyFrame)


def _wrapped(frame: Any) -> Any:
    import narwhals as nw

    try:
        return nw.from_native(frame, eager_only=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Give each column of the frame its own name. {error}") from error


def _polars_series(series: Any) -> pl.Series:
    """Goes through NumPy, since pandas' own way to Polars needs PyArrow."""
    import narwhals as nw
    import numpy as np
    import polars as pl

    kind = series.dtype
    absent = np.asarray(series.is_null().to_numpy(), dtype=bool)
    cells = (series.filter(~series.is_null()) if absent.any() else series).to_numpy()
    if cells.dtype.kind in "biuMm":
        present = pl.Series(
            cells.astype(f"{cells.dtype.kind}8[us]") if cells.dtype.kind in "Mm" else cells
        )
    elif cells.dtype.kind == "f":
        present = pl.Series(
            cells.astype(np.float32 if cells.itemsize <= 4 else np.float64, copy=False)
        )
    elif kind == nw.String and all(isinstance(cell, str) for cell in cells[:100]):
        present = pl.Series(cells.tolist(), dtype=pl.String, strict=False)
    elif len(cells) and isinstance(cells[0], list | np.ndarray):
        present = pl.Series([np.asarray(cell).tolist() for cell in cells], strict=False)
    else:
        present = pl.Series([str(cell) for cell in cells], dtype=pl.String)
    if kind in (nw.Categorical, nw.Enum):
        present = present.cast(pl.String).cast(pl.Categorical)
    if not absent.any():
        return present
    positions = pl.Series(np.cumsum(~absent) - 1).set(pl.Series(absent), None)
    return present.gather(positions) if len(present) else pl.Series([None] * len(absent))
