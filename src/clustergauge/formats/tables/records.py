"""Reads JSON as a table, in any of the shapes that programs give one."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import Source, plain_suffix
from clustergauge.formats.tables.table import STORED_INDEX, Origin, Table, column_names
from clustergauge.formats.text import source_text

if TYPE_CHECKING:
    import polars as pl


def holds_json(content: bytes) -> bool:
    """Whether it opens a list or an object, in any encoding of Unicode."""
    return re.match(rb"[\s\0\xbb\xbf\xef\xfe\xff]*[\[{]", content) is not None


def read_json(source: Source, notes: Notes) -> Any:
    """A table if the file has records or columns, and otherwise a list of its documents."""
    return _of_content(_parsed(source, notes), source.name, notes)


def read_json_table(source: Source, notes: Notes) -> Table:
    """Here a bare list is a column, or a list of rows, and an object of plain values is a column
    by id. Messages count the rows from 1."""
    content = _parsed(source, notes)
    if isinstance(content, dict) and _are(str | int | float | None, content.values()):
        read = _table({"value": list(content.values())}, list(content))
    else:
        read = _of_content(content, source.name, notes)
    table = read if isinstance(read, Table) else _of_list(read, source.name)
    if table.frame.is_empty():
        raise InputError(f"{source.name} has no rows of data.")
    rows = np.arange(1, table.frame.height + 1)
    return replace(table, origin=replace(table.origin, file=source.name, rows=rows))


def _of_content(content: Any, name: str, notes: Notes) -> Any:
    if isinstance(content, dict):
        return _of_object(content, name, notes)
    return _of_records(content) if _are(dict, content) else content


def _of_list(items: list[Any], name: str) -> Table:
    rows = [item if isinstance(item, list) else [item] for item in items]
    if len({*map(len, rows)}) > 1:
        raise InputError(f"The lists in {name} differ in length. Give as many values in each.")
    columns = list(map(list, zip(*rows, strict=True)))
    table = _table(dict(zip(column_names([], len(columns)), columns, strict=True)))
    return Table(table.frame, Origin(has_header=False))


def _parsed(source: Source, notes: Notes) -> Any:
    text = source_text(source, notes).strip()
    if plain_suffix(source.path) == ".json":
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(whole := json.loads(text), list | dict):
                return whole
    try:
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{source.path} is neither a JSON array nor a JSON value a line. Give a record for "
            "each row, or a string or a list of words for each document."
        ) from error


def _are(kind: Any, values: Iterable[Any]) -> bool:
    types = set(map(type, values))
    return bool(types) and all(issubclass(own, kind) for own in types)


def _of_object(content: dict[str, Any], name: str, notes: Notes) -> Table:
    keys, values = list(content), list(content.values())
    if {"columns", "data"} <= content.keys() <= {"columns", "index", "data"}:  # pandas' "split"
        with contextlib.suppress(TypeError, ValueError):
            header = list(map(str, content["columns"]))
            records = [dict(zip(header, row, strict=True)) for row in content["data"]]
            return _of_records(records)
    if _are(dict, values):
        if len(values) == 1 and _are(dict, values[0].values()):
            return _of_object(values[0], name, notes)
        if _has_columns_outside(values):
            rows = list(dict.fromkeys(row for column in values for row in column))
            return _table({key: list(map(content[key].get, rows)) for key in keys}, rows)
        notes.add(f"Took each entry of {name} as a row, with its key as its id.")
        return _of_records(values, keys)
    nested = [key for key in keys if isinstance(content[key], list) and _are(dict, content[key])]
    if len(nested) == 1:
        notes.add(f"Took the records under {nested[0]!r} in {name}.")
        return _of_records(content[nested[0]])
    if len(nested) == len(keys) > 1:
        notes.add(f"Took the records under all {len(keys):,} keys of {name} as rows.")
        return _of_records([{"key": key} | record for key in keys for record in content[key]])
    if _are(list, values) and len({*map(len, values)}) == 1 and len(values[0]) >= len(keys):
        return _table(content)
    if nested:
        raise InputError(f"{name} has several lists of records. Save the one to use by itself.")
    if _are(list, values) and _are_sentences([cell for cells in values for cell in cells]):
        notes.add(f"Took the texts under all {len(keys):,} keys of {name} as rows.")
        return _of_records([{"key": key, "text": text} for key in keys for text in content[key]])
    if _are(str, values) or _are(list, values):
        notes.add(f"Took each entry of {name} as a row, with its key as its id.")
        return _table({"text" if _are(str, values) else "values": values}, keys)
    return _of_records([content])


def _are_sentences(cells: list[Any]) -> bool:
    """Whether these are documents, and not the words of one."""
    return _are(str, cells) and 2 * sum(" " in cell for cell in cells) > len(cells)


def _has_columns_outside(entries: list[dict[str, Any]]) -> bool:
    """{column: {id: cell}}, as pandas writes by default, against {id: {column: cell}}. A column
    has cells of one type; failing that, rows outnumber columns."""
    inner = dict.fromkeys(key for entry in entries for key in entry)

    def is_mixed(cells: Iterable[Any]) -> bool:
        return len({isinstance(cell, str) for cell in cells if cell is not None}) > 1

    across = any(is_mixed(entry.values()) for entry in entries)
    down = any(is_mixed(entry.get(key) for entry in entries) for key in list(inner)[:100])
    return down if across != down else len(inner) > len(entries)


def _of_records(records: list[dict[str, Any]], ids: list[str] | None = None) -> Table:
    keys = dict.fromkeys(key for record in records for key in record)
    return _table({key: [record.get(key) for record in records] for key in keys}, ids)


def _table(columns: Mapping[str, list[Any]], ids: list[str] | None = None) -> Table:
    import polars as pl

    *names, id_name = column_names([*columns, "id"], len(columns) + 1)
    series = list(map(_column, names, columns.values()))
    if ids is None:
        return Table(pl.DataFrame(series))
    frame = pl.DataFrame([pl.Series(id_name, ids, pl.String), *series])
    return Table(frame, Origin(aside={id_name: STORED_INDEX}))


def _column(name: str, cells: list[Any]) -> pl.Series:
    """Records within records, and cells of several types, become text."""
    import polars as pl

    kinds = set(map(type, cells)) - {type(None)}
    if dict not in kinds:
        with contextlib.suppress(
            TypeError, OverflowError, pl.exceptions.PolarsError, pl.exceptions.PanicException
        ):
            return pl.Series(name, cells, pl.Float64 if kinds == {int, float} else None)
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)
