"""Reads a file of data: a table, JSON records or an array."""

from typing import Any

from clustergauge.errors import InputError, Notes
from clustergauge.formats.arrays import is_array_file, read_array
from clustergauge.formats.files import StrPath
from clustergauge.formats.tables.reading import read_table
from clustergauge.formats.tables.texts import is_json_file, is_table_file, read_json
from clustergauge.formats.tables.workbooks import refuse_sheet


def is_data_file(path: StrPath) -> bool:
    """Going by its name."""
    return is_table_file(path) or is_array_file(path)


def read_data(
    path: StrPath, *, sheet: str | None = None, encoding: str | None = None, notes: Notes
) -> Any:
    """A Polars frame, or from .npy and .npz an array or a sparse matrix."""
    if not (is_array_file(path) or is_json_file(path)):
        return read_table(path, sheet=sheet, encoding=encoding, notes=notes)
    refuse_sheet(path, sheet)
    if is_array_file(path):
        return read_array(path)
    records = read_json(path, encoding, notes)
    if not hasattr(records, "columns"):
        raise InputError(f'{path} holds no records. Give each row as {{"column": value, ...}}.')
    return records
