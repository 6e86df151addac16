"""Finds a table's columns by name, and brings pandas, Polars and Arrow frames into one form."""

from typing import Any

from clustergauge.data import frames
from clustergauge.data.frames import columns
from clustergauge.data.frames.columns import is_frame as is_frame
from clustergauge.data.frames.columns import match_name as match_name
from clustergauge.formats.tables.origin import remember_origin
from clustergauge.formats.tables.table import Table


def bare_frame(table: Any) -> Any:  # SHIM
    if not isinstance(table, Table):
        return table
    remember_origin(table.frame, table.origin)
    return table.frame


def find_column(table: Any, name: object) -> str:
    return columns.find_column(bare_frame(table), name)


def as_polars(table: Any) -> Any:
    return columns.as_polars(bare_frame(table))


def number_column(table: Any, name: object) -> Any:
    return frames.number_column(bare_frame(table), name)
