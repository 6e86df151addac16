"""Dates as features: counts of a unit of time since 1970, read from cells and written back."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.formats.tables.numbers import stripped

if TYPE_CHECKING:
    import polars as pl

# Only the year first leaves no doubt about which number is the month.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?")


def are_iso_dates(cells: Sequence[str]) -> bool:
    return 2 * sum(map(bool, map(_ISO_DATE.fullmatch, cells))) > len(cells)


def in_time_unit(column: pl.Series, unit: Any) -> pl.Series:
    """Of dates, times, durations, or dates as text. Other text becomes empty."""
    import polars as pl

    if column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        text = stripped(column.cast(pl.String))
        text = text.set(~text.str.contains(f"^{_ISO_DATE.pattern}$").fill_null(False), None)
        column = text.str.to_datetime(time_zone="UTC", time_unit="us", strict=False)
    if column.dtype == pl.Duration:
        return column.dt.cast_time_unit(unit).to_physical()
    return column.to_physical() if column.dtype == pl.Time else column.dt.epoch(unit)


def roundest_date(low: float, high: float, unit: str) -> float:
    """The last whole day, or else minute or second, from `low` up to `high`."""
    last = _as_date(high, unit)
    floors = (last.astype(f"M8[{whole}]").astype(last.dtype).astype(float) for whole in "Dms")
    return next((float(floor) for floor in floors if floor >= low), high)


def spelled_date(value: float, unit: str) -> str:
    return str(np.datetime_as_string(_as_date(value, unit), "auto")).replace("T", " ")


def _as_date(value: float, unit: str) -> np.datetime64[Any]:
    date: np.datetime64[Any] = np.int64(value // 1).astype(f"M8[{unit.replace('d', 'D')}]")
    return date
