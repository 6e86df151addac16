"""Reads one sheet of a spreadsheet as columns of text."""

from __future__ import annotations

import contextlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from clustergauge.errors import InputError, Notes, unknown_name
from clustergauge.formats.files import (
    MAX_UNPACKED_BYTES,
    Source,
    StrPath,
    display_name,
    read_bytes,
)
from clustergauge.formats.foreign import refuse_foreign
from clustergauge.formats.tables.layout import HEAD_ROWS, Cells, find_layout
from clustergauge.formats.tables.table import column_names

if TYPE_CHECKING:
    import fastexcel
    import polars as pl

MAX_SHEET_CELLS = 200_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_workbook(content: bytes, name: str, sheet: str | int | None) -> bool:
    """Anything else is refused if a sheet of it is asked for."""
    found = holds_workbook(content)
    if not found:
        refuse_sheet(name, sheet)
    return found


def holds_workbook(content: bytes) -> bool:
    return content.startswith(_WORKBOOK_MARKS)


def refuse_sheet(name: StrPath, sheet: str | int | None) -> None:
    if sheet is not None:
        raise InputError(f"{name} is not a spreadsheet, so it has no sheets. Leave out --sheet.")


def has_sheet(path: StrPath, wanted: str) -> bool:
    """False for standard input, which can be read only once."""
    if str(path) == "-" or not holds_workbook(content := read_bytes(path)):
        return False
    with _opened(content, display_name(path)) as book:
        return _sheet_called(book.sheet_names, wanted) is not None


def sheet_cells(content: bytes, name: str, sheet: str | int | None, notes: Notes) -> pl.DataFrame:
    with _opened(content, name) as book:
        return _cells(book, _choose_sheet(book, name, sheet, notes))


def read_sheet(source: Source, notes: Notes) -> Cells:
    import polars as pl

    name = source.name
    cells = sheet_cells(source.content, name, source.sheet, notes)
    filled = pl.any_horizontal(pl.all().str.strip_chars() != "")
    first = cells.select(filled).to_series().arg_true().first() if cells.width else None
    if not isinstance(first, int):
        raise InputError(f"That sheet of {name} is empty. Name another with --sheet.")
    head = cells.head(first + HEAD_ROWS)
    rows = [[(cell or "").strip() for cell in row] for row in head.iter_rows()]
    layout = find_layout(rows, name, notes)
    frame = cells.slice(layout.start)
    frame.columns = column_names(layout.header, frame.width)
    return Cells(frame, layout, decimal_mark=".")


@contextlib.contextmanager
def _opened(content: bytes, name: str) -> Iterator[fastexcel.ExcelReader]:
    import fastexcel

    try:
        if content.startswith(b"PK"):
            _check_size(content, name)
        yield fastexcel.read_excel(content)
    except InputError:
        raise
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise InputError(
            f"{name} cannot be opened as a spreadsheet: it is damaged, has a password, or is "
            "another kind of archive. Save it again as .xlsx or CSV."
        ) from error


def _check_size(content: bytes, name: str) -> None:
    """The reader sets aside memory for every cell between a sheet's corners."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not any(member.startswith(("xl/", "content.xml")) for member in archive.namelist()):
            refuse_foreign(content, name)
        too_large = sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES
        for member in archive.namelist():
            if member.startswith("xl/worksheets/sheet"):
                with archive.open(member) as stream:
                    too_large |= _claimed_cells(stream.read(4096)) > MAX_SHEET_CELLS
    if too_large:
        raise InputError(
            f"{name} is past the limit for spreadsheets: {MAX_SHEET_CELLS:,} cells a sheet, empty "
            f"ones included, and {MAX_UNPACKED_BYTES / 2**30:g} GB unpacked. Delete stray cells "
            "far from the table, or save it as CSV."
        )


def _claimed_cells(opening: bytes) -> int:
    corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,9})([0-9]{1,18})"', opening)
    if corner is None:
        return 0
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
    return columns * int(corner[2])


def _choose_sheet(
    book: fastexcel.ExcelReader, name: str, wanted: str | int | None, notes: Notes
) -> str:
    names = book.sheet_names
    if wanted is not None:
        wanted = str(wanted).strip()
        if (sheet := _sheet_called(names, wanted)) is not None:
            return sheet
        if wanted in [str(number + 1) for number in range(len(names))]:
            return names[int(wanted) - 1]
        raise unknown_name("sheet", wanted, names)
    if not names:
        raise InputError(f"{name} has no sheets.")
    if len(names) == 1:
        return names[0]
    # A cover sheet is passed over: it is hidden, empty, or a single column of remarks.
    loaded = (book.load_sheet(sheet, header_row=None, dtypes="string") for sheet in names)
    rows = {s.name: s.height for s in loaded if s.visible == "visible" and s.width > 1}
    chosen = next((sheet for sheet, height in rows.items() if height > 2), names[0])
    others = ", ".join(repr(sheet) for sheet in names if sheet != chosen)
    # A warning is seen even if the wrong sheet then ends in an error.
    tell = notes.warn if max(rows.values(), default=0) > 2 * rows.get(chosen, 1) else notes.add
    tell(
        f"Read the sheet {chosen!r} of {name}, which also has {others}. Name another with "
        f"--sheet or, where the file follows a flag, as {name}:SHEET."
    )
    return chosen


def _sheet_called(names: list[str], wanted: str) -> str | None:
    return next((s for s in names if s.strip().casefold() == wanted.strip().casefold()), None)


def _cells(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    """As text, numbers come rounded to nine decimals, so a second read gives their digits."""
    import polars as pl

    texts = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
    floats = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for text, exact in zip(texts, floats, strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
        columns.append(exact.cast(pl.String).zip_with(rounded, text) if rounded.any() else text)
    return pl.DataFrame(columns)
