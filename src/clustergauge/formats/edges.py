"""Reads the files of a graph: its edges or its matrix, and its nodes' communities."""

from __future__ import annotations

import io
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import StrPath, display_name, plain_suffix, read_bytes
from clustergauge.formats.readers import is_data_file, is_table_file, read_data, read_table
from clustergauge.formats.tables.table import Origin, Table, column_names
from clustergauge.formats.text import decode

if TYPE_CHECKING:
    import polars as pl

END_NAMES = (("source", "target"), ("from", "to"), ("src", "dst"), ("node1", "node2"))
NODE_NAMES = ("node", "id", "name", "vertex")
_FIRST_NAMES = (*NODE_NAMES, *(first for first, _ in END_NAMES))
_GRAPH_LANGUAGES = (".gml", ".graphml", ".gexf", ".net", ".dot", ".gv")


def read_graph_file(
    path: StrPath, encoding: str | None, notes: Notes, weight: str | None = None
) -> Any:
    """A `Table`, an array or a sparse matrix. Lines of words parted by spaces may have comments,
    and end in networkx's dictionary of attributes, of which `weight` is kept."""
    name = display_name(path)
    if plain_suffix(path) in _GRAPH_LANGUAGES:
        raise InputError(
            f"{name} is not a list of edges. Read it with networkx or igraph and pass the graph, "
            "or save its edges as a table with the columns source and target."
        )
    if is_data_file(path) and not is_table_file(path):
        return read_data(path, notes=notes)
    content = read_bytes(path)
    if content.startswith(b"%%MatrixMarket"):
        return _matrix_market(content, name)
    if not is_table_file(path):
        table = _words_in(decode(content, name, encoding=encoding, notes=notes), name, weight)
        if table is not None:
            return table
    reading = Notes()
    table = read_table(path, encoding=encoding, notes=reading, find_strays=False, content=content)
    notes.add(*(note for note in reading if "no header" not in note))
    return _without_blank_rows(table)


def with_header_as_row(table: Table) -> Table:
    """For a table whose first line turns out to be data. All its cells become text."""
    import polars as pl

    frame, origin = table.frame, table.origin
    names = column_names([], frame.width)
    columns = [
        pl.concat([pl.Series([own]), table.as_spelled(own).cast(pl.String)]).alias(name)
        for own, name in zip(frame.columns, names, strict=True)
    ]
    rows = None if origin.rows is None else np.append(origin.body.start - 1, origin.rows)
    return Table(pl.DataFrame(columns), Origin(origin.file, rows, has_header=False))


def _matrix_market(content: bytes, name: str) -> Any:
    from scipy.io import mmread

    try:
        return mmread(io.BytesIO(content))
    except (ValueError, OverflowError, MemoryError) as error:
        raise InputError(f"{name} is a damaged Matrix Market file ({error}).") from error


def _words_in(text: str, name: str, weight: str | None) -> Table | None:
    """None if commas or semicolons part the cells."""
    import polars as pl

    lines = pl.Series(text.splitlines(), dtype=pl.String).str.strip_chars()
    is_data = ~lines.str.contains("^([#%]|$)")
    lines, rows = lines.filter(is_data), np.flatnonzero(is_data.to_numpy()) + 1
    if not len(lines):
        raise InputError(f"{name} has no rows of data.")
    if re.search(r"\s\{.*\}$", lines[0]):
        lines = _with_plain_weights(lines, weight)
    if "\t" not in lines[0] and re.search("[,;]", lines[0]):
        return None
    words = lines.str.extract_all(r"[^\t]+" if "\t" in lines[0] else r"\S+")
    first = words[0].to_list()
    has_header = first[0].lower() in _FIRST_NAMES
    names = column_names(first if has_header else [], len(first))
    frame = pl.DataFrame({n: words.list.get(at, null_on_oob=True) for at, n in enumerate(names)})
    start = int(has_header)
    return Table(frame[start:], Origin(name, rows[start:], has_header))


def _with_plain_weights(lines: pl.Series, weight: str | None) -> pl.Series:
    ends = lines.str.replace(r"\s+\{.*\}$", "").str.replace_all(r"\s+", " ")
    if weight is None:
        return ends
    weights = lines.str.extract(rf"'{re.escape(weight)}': (?:np\.\w+\()?([^,)}}]+)")
    return ends + " " + weights.fill_null("1") if weights.count() else ends


def _without_blank_rows(table: Table) -> Table:
    filled = np.any([column.is_not_null().to_numpy() for column in table.frame], axis=0)
    if filled.all():
        return table
    origin = table.origin
    spellings = {name: cells.filter(filled) for name, cells in origin.spellings.items()}
    rows = None if origin.rows is None else origin.rows[filled]
    return Table(table.frame.filter(filled), replace(origin, rows=rows, spellings=spellings))
