"""Reads the files of SPSS and Stata, through ReadStat."""

from __future__ import annotations

import io
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import Source
from clustergauge.formats.tables.table import Origin, Table, column_names
from clustergauge.runtime.extras import from_extra

if TYPE_CHECKING:
    import polars as pl

# Before Stata 13 a file began with its version, its byte order, 1 and a spare byte.
_STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01")


def holds_spss(content: bytes) -> bool:
    return content.startswith((b"$FL2", b"$FL3"))


def holds_stata(content: bytes) -> bool:
    return _STATA.match(content) is not None


def read_spss(source: Source, notes: Notes) -> Table:
    return _read(source, "SPSS", "read_sav")


def read_stata(source: Source, notes: Notes) -> Table:
    return _read(source, "Stata", "read_dta")


def _read(source: Source, program: str, reader: str) -> Table:
    """Values that the file declares missing become empty cells."""
    import polars as pl

    name = source.name
    library = from_extra("pyreadstat", "formats", f"Reading the {program} file {name}")
    try:
        frame, about = getattr(library, reader)(
            io.BytesIO(source.content), encoding=source.encoding, output_format="polars"
        )
    except Exception as error:  # the library passes on whatever its callbacks raise
        raise InputError(
            f"The {program} file {name} cannot be read ({error}). If it is not damaged, its text "
            "may need an --encoding."
        ) from error
    if frame.is_empty():
        raise InputError(f"{name} has no rows of data.")
    origin = Origin(name, np.arange(1, frame.height + 1), decimal_mark=".")
    columns = []
    for column, new_name in zip(frame, column_names(frame.columns, frame.width), strict=True):
        labels = _labels_in_use(column, about.variable_value_labels.get(column.name, {}))
        if labels and about.variable_measure.get(column.name) != "ordinal":
            origin.value_labels[new_name] = labels
        columns.append(column.alias(new_name))
    return Table(pl.DataFrame(columns), origin)


def _labels_in_use(column: pl.Series, labels: dict[Any, str]) -> dict[Any, str]:
    """None unless each value has its own; a quantity may have a few, such as "90 or older"."""
    if not (labels and column.dtype.is_numeric()):
        return {}
    used = {code: labels.get(code, "") for code in column.drop_nulls().unique().sort()}
    return used if all(used.values()) and len(set(used.values())) == len(used) else {}
