"""What an argument such as FILE, FILE:COLUMN, FILE:SHEET or A,B names."""

from collections.abc import Collection, Iterator, Sequence, Set, ValuesView
from pathlib import Path
from typing import Any

from clustergauge.data.matrices import is_array_like
from clustergauge.data.options import DataOptions
from clustergauge.data.tables import ChunkedTable, find_columns, match_name
from clustergauge.errors import Notes
from clustergauge.formats import cluto
from clustergauge.formats.files import exists
from clustergauge.formats.readers import read_data, read_table
from clustergauge.formats.tables.table import Table


def is_file(spec: str) -> bool:
    return spec == "-" or (exists(spec) and not Path(spec).is_dir())


def file_and_part(spec: str) -> tuple[str, str]:
    """The two sides of FILE:PART. Of a bare FILE or PART, the other is empty."""
    if is_file(spec):
        return spec, ""
    file, _, part = spec.rpartition(":")
    return (file, part) if is_file(file) else ("", spec)


def path_or_sheet(spec: str | None, notes: Notes, sheet: str | None = None) -> Any:
    """The table in FILE:SHEET, or in `sheet` of FILE. Any other path is left to its reader."""
    file, named = file_and_part(spec or "")
    if file and (named or sheet):
        return read_table(file, sheet=named or sheet, notes=notes)
    return spec


def read_graph(spec: str, encoding: str | None, notes: Notes) -> Any:
    """The matrix in a CLUTO graph file, or in FILE or FILE:SHEET."""
    if cluto.is_cluto_file(spec):
        return cluto.read_matrix(spec, notes, graph=True, encoding=encoding).entries
    file, sheet = file_and_part(spec)
    read = read_data(file or spec, sheet=(file and sheet) or None, encoding=encoding, notes=notes)
    return read.frame if isinstance(read, Table) else read


def listed_columns(given: Any, names: Collection[str]) -> Sequence[object] | None:
    """The entries of A,B, or of a collection such as a slice of pandas' `columns`. Commas part
    names, except within one of the table's own `names`."""
    if given is None:
        return None
    if not isinstance(given, str):
        is_collection = is_array_like(given) or isinstance(
            given, Set | dict | ValuesView | Iterator
        )
        return list(given) if is_collection and getattr(given, "ndim", 1) > 0 else [given]
    if given in names:
        return [given]
    pieces, found = given.split(","), []
    longest = 1 + max((name.count(",") for name in names), default=0)
    while pieces:
        runs = (",".join(pieces[:n]).strip(' "') for n in range(longest, 1, -1))
        name = next((run for run in runs if match_name(names, run)), pieces[0].strip())
        found.append(name)
        del pieces[: name.count(",") + 1]
    return list(filter(None, found))


def columns_named(table: ChunkedTable, given: Any) -> list[str]:
    """The table's own spellings of those in `listed_columns`."""
    return find_columns(table, listed_columns(given, table.dtypes) or ())


def chooses_columns(options: DataOptions) -> bool:
    return any(listed_columns(names, ()) for names in (options.columns, options.ignore))
