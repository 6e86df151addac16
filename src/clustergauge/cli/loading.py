"""The flags of every command that reads a table, and the files that they name."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from numpy.typing import NDArray

from clustergauge.errors import InputError, Notes, unknown_name
from clustergauge.formats.arrays import is_array_file, read_array
from clustergauge.formats.tables.reading import read_table
from clustergauge.formats.tables.workbooks import has_sheet
from clustergauge.formats.tables.writing import check_table_name, write_table
from clustergauge.formats.writing import StrPath, refuse_overwriting
from clustergauge.inputs.frames.columns import is_frame, match_name
from clustergauge.inputs.frames.ids import POSITION, own_ids
from clustergauge.inputs.frames.label_files import read_labels

Columns = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="A,B",
        help="Use just these columns as features.",
        show_default="all numbers but ids, dates and labels",
    ),
]
Ignore = Annotated[
    str | None,
    typer.Option("--ignore", metavar="A,B", help="Do not use these columns as features."),
]
Missing = Annotated[
    str | None,
    typer.Option(
        "--missing",
        metavar="drop|impute|error",
        help="Drop rows with empty cells, fill in the column's median, or stop.",
        show_default="drop; error for arrays",
    ),
]
Sheet = Annotated[
    str | None,
    typer.Option(
        "--sheet", metavar="NAME", help="The sheet of a workbook to read.", show_default="the first"
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding",
        metavar="NAME",
        help="The encoding of text files, such as utf-8 or cp1252.",
        show_default="detected",
    ),
]


def load_data(
    path: StrPath, *, sheet: str | None = None, encoding: str | None = None, notes: Notes
) -> Any:
    """A Polars frame, or from .npy and .npz an array or a sparse matrix."""
    if is_array_file(path):
        return read_array(path)
    return read_table(path, sheet=sheet, encoding=encoding, notes=notes)


def load_labels(
    spec: str, data: Any, *, encoding: str | None = None, notes: Notes
) -> str | NDArray[Any]:
    """The name of the column of `data` that `spec` means, or the labels in FILE or FILE:COLUMN.

    In a workbook, COLUMN may also be SHEET or SHEET!COLUMN.
    """
    names = data.columns if is_frame(data) else []
    if column := match_name(names, spec):
        return column
    file, column = file_and_column(spec)
    if file:
        sheet, _, in_sheet = column.partition("!")
        if sheet and has_sheet(file, sheet):
            return read_labels(file, data, column=in_sheet, sheet=sheet, encoding=None, notes=notes)
        return read_labels(file, data, column=column, encoding=encoding, notes=notes)
    if names:
        raise unknown_name("column or file", spec, names)
    return read_labels(spec, data, encoding=encoding, notes=notes)


def path_or_sheet(spec: str | None, notes: Notes, sheet: str | None = None) -> Any:
    """The table in FILE:SHEET, or in `sheet` of FILE. Any other path is left to its reader."""
    file, named = file_and_column(spec or "")
    if file and (named or sheet):
        return read_table(file, sheet=named or sheet, notes=notes)
    return spec


def file_and_column(spec: str) -> tuple[str, str]:
    """The parts of FILE, FILE:COLUMN or COLUMN. The one that is not given is empty."""
    if _is_file(spec):
        return spec, ""
    file, _, column = spec.rpartition(":")
    return (file, column) if _is_file(file) else ("", spec)


def _is_file(spec: str) -> bool:
    try:
        return spec == "-" or (bool(spec) and Path(spec).exists() and not Path(spec).is_dir())
    except OSError:
        return False


def check_labels_path(path: StrPath, inputs: Iterable[StrPath]) -> None:
    """Refuses, before any long work, a name that `save_labels` would refuse after it."""
    check_table_name(path)
    refuse_overwriting(path, inputs)
    if not Path(path).parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {Path(path).parent}.")


def save_labels(path: StrPath, data: Any, labels: Any, inputs: Iterable[StrPath]) -> None:
    """Write one label for each row of `data`, None where it has none, beside the data's own ids."""
    columns: dict[str, Any] = {POSITION: np.arange(len(labels))}
    if is_frame(data):
        columns = own_ids(data).to_dict()
    write_table(path, {**columns, "cluster": labels}, inputs)
