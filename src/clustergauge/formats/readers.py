"""Chooses the reader for a file of data. A new format is a module, and a line in a table here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from clustergauge.errors import InputError, Notes
from clustergauge.formats import annotated, arrays, distances
from clustergauge.formats.files import Source, StrPath, plain_suffix
from clustergauge.formats.tables import (
    arff,
    delimited,
    documents,
    parquet,
    records,
    statistical,
    workbooks,
)
from clustergauge.formats.tables.layout import Cells
from clustergauge.formats.tables.table import Table
from clustergauge.formats.tables.tidying import tidied


@dataclass(frozen=True)
class Format:
    """`read` gives `Cells`, which are then tidied, or something finished: a `Table` or data.

    A format is known by the content that it `holds`, and only without that test by its `suffixes`.
    One that `needs_name` is known by both.
    """

    read: Callable[[Source, Notes], Any]
    suffixes: tuple[str, ...] = ()
    holds: Callable[[bytes], bool] | None = None
    has_sheets: bool = False
    needs_name: bool = False

    def fits(self, source: Source) -> bool:
        is_named = plain_suffix(source.path) in self.suffixes
        if self.holds is None:
            return is_named
        return (is_named or not self.needs_name) and self.holds(source.content)


_ARRAY = Format(lambda source, _: arrays.read_array(source.path), arrays.ARRAY_SUFFIXES)
_JSON = Format(records.read_json, (".json", ".jsonl", ".ndjson"))
# Users have labels that were saved as CSV under the name of a JSON file.
_JSON_TABLE = Format(records.read_json_table, _JSON.suffixes, records.holds_json, needs_name=True)
_ANNDATA = Format(annotated.read_h5ad, (".h5ad",))
_CSV = Format(delimited.read_delimited, (".csv", ".tsv"), holds=lambda _: True)
# These are tried in order, before CSV, which takes whatever is left.
_TABLES = (
    Format(annotated.read_obs, _ANNDATA.suffixes),
    Format(
        workbooks.read_sheet, workbooks.WORKBOOK_SUFFIXES, workbooks.holds_workbook, has_sheets=True
    ),
    Format(parquet.read_parquet, parquet.PARQUET_SUFFIXES, parquet.holds_parquet),
    Format(statistical.read_spss, (".sav", ".zsav"), statistical.holds_spss),
    Format(statistical.read_stata, (".dta",), statistical.holds_stata),
    Format(arff.read_arff, (".arff",), arff.holds_arff),
    Format(distances.read_phylip, (".dist",), distances.holds_phylip),
    Format(arrays.refuse_misnamed, holds=arrays.holds_array),
)


def is_table_file(path: StrPath) -> bool:
    """Going by its name."""
    return any(plain_suffix(path) in kind.suffixes for kind in (_JSON, *_TABLES, _CSV))


def is_data_file(path: StrPath) -> bool:
    """Going by its name."""
    return is_table_file(path) or arrays.is_array_file(path)


def read_table(
    path: StrPath,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    notes: Notes,
    find_strays: bool = True,
    content: bytes | None = None,
) -> Table:
    """The data rows of a table in any format, told apart by content; JSON and AnnData by name.

    A column whose cells are all numbers is numeric, any other is text, and empty cells are null.
    Without `find_strays`, rows that look like units, totals or footnotes stay, and so do blank
    ones. `content` is the file's, if it has been read already.
    """
    source = Source(path, sheet, encoding, content)
    table: Table = _read(source, (_JSON_TABLE, *_TABLES, _CSV), notes, find_strays=find_strays)
    return table


def read_data(
    path: StrPath, *, sheet: str | int | None = None, encoding: str | None = None, notes: Notes
) -> Any:
    """A `Table`, of JSON records too, `AnnotatedData`, or an array or a sparse matrix."""
    read = _read(Source(path, sheet, encoding), (_ARRAY, _ANNDATA, _JSON, *_TABLES, _CSV), notes)
    if not (isinstance(read, Table | annotated.AnnotatedData) or hasattr(read, "shape")):
        raise InputError(f'{path} holds no records. Give each row as {{"column": value, ...}}.')
    return read


def read_texts(path: StrPath, encoding: str | None, notes: Notes) -> Any:
    """A `Table` that has documents, or a list of them if the file is JSON without records."""
    prose = Format(documents.read_delimited_documents, _CSV.suffixes)
    return _read(Source(path, encoding=encoding), (_JSON, *_TABLES, prose, _CSV), notes)


def _read(source: Source, formats: Sequence[Format], notes: Notes, find_strays: bool = True) -> Any:
    kind = next(kind for kind in formats if kind.fits(source))
    if not kind.has_sheets:
        workbooks.refuse_sheet(source.name, source.sheet)
    read = kind.read(source, notes)
    if isinstance(read, Cells):
        return tidied(read, source.name, notes, find_strays=find_strays)
    return read
