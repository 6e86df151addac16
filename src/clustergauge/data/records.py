"""Rows that name their own cells: a dict, a row of a pandas frame, or a list of dicts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from clustergauge.data.dask_inputs import kind_of


def records_as_frame(rows: Any, *, series_too: bool) -> Any:
    """Anything else stays as it is. Without `series_too`, so does a series: it may be a column."""
    is_series = series_too and hasattr(rows, "iloc") and not kind_of(rows) and rows.ndim == 1
    if is_series and rows.index.inferred_type == "string":
        rows = rows.to_dict()
    records = [rows] if isinstance(rows, Mapping) else rows
    if not (isinstance(records, list) and records and all(isinstance(r, Mapping) for r in records)):
        return rows
    import polars as pl

    names = dict.fromkeys(name for record in records for name in record)
    columns = {str(name): [_plain(record.get(name)) for record in records] for name in names}
    return pl.DataFrame(columns, strict=False)


def _plain(cell: Any) -> Any:
    cell = cell.tolist() if isinstance(cell, np.generic | np.ndarray) else cell
    return None if (cell == cell) is not True else cell
