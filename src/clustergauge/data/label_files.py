"""Finds labels by a column's name or in a file, and pairs a file's rows with the data's."""

from typing import Any

from numpy.typing import NDArray

from clustergauge.data.frames.columns import is_frame, match_name
from clustergauge.data.frames.label_files import read_labels
from clustergauge.data.specs import file_and_part
from clustergauge.data.tables import bare_frame
from clustergauge.errors import Notes, unknown_name
from clustergauge.formats.tables.workbooks import has_sheet


def load_labels(
    spec: str, data: Any, *, encoding: str | None = None, notes: Notes
) -> str | NDArray[Any]:
    """The name of the column of `data` that `spec` means, or the labels in FILE or FILE:COLUMN.

    In a workbook, COLUMN may also be SHEET or SHEET!COLUMN.
    """
    data = bare_frame(data)
    names = data.columns if is_frame(data) else []
    if column := match_name(names, spec):
        return column
    file, column = file_and_part(spec)
    if file:
        sheet, _, in_sheet = column.partition("!")
        if sheet and has_sheet(file, sheet):
            return read_labels(file, data, column=in_sheet, sheet=sheet, encoding=None, notes=notes)
        return read_labels(file, data, column=column, encoding=encoding, notes=notes)
    if names:
        raise unknown_name("column or file", spec, names)
    return read_labels(spec, data, encoding=encoding, notes=notes)
