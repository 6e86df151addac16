"""Gower's distance between rows that have empty cells, as R's `daisy` defines it: the mean over
the columns that both rows have."""

from functools import partial

import numpy as np

from clustergauge.data.features import Features
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.tables.table import Origin
from clustergauge.runtime.arrays import Floats, Ints

MAX_ROWS = 20_000
_VALUES_PER_TASK = 1 << 17


def pairwise_gower(features: Features, notes: Notes) -> tuple[Floats, Ints]:
    """The condensed distances, which no coordinates could give, and the rows that were dropped
    for having no value at all."""
    if features.rows.n > MAX_ROWS:
        raise InputError(
            f"missing='pairwise' holds every distance, so it takes up to {MAX_ROWS:,} rows, and "
            f"there are {features.rows.n:,}. Set missing to 'impute' or 'drop'."
        )
    values = np.asarray(features.rows.in_memory().values, dtype=np.float64)
    is_blank = np.isnan(values).all(axis=1)
    rows, dropped = np.flatnonzero(~is_blank), np.flatnonzero(is_blank)
    if (n := len(rows)) < 2:
        raise InputError("Fewer than two rows have any value, so there are no distances.")
    if len(dropped):
        notes.changed(f"Dropped {features.origin.places(dropped)}, with no value in any feature.")
    lows = np.fmin.reduce(values)
    ranges = np.fmax.reduce(values) - lows
    # Two categories are at least 1 apart, and no two shares of a range are farther.
    units = np.where((np.array(features.category_counts) > 0) | (ranges == 0), 1, ranges)
    columns = np.ascontiguousarray(((values[rows] - lows) / units).T)
    step = max(1, _VALUES_PER_TASK // n)
    distances, done = np.empty(n * (n - 1) // 2), 0
    tasks = partial(_to_later_rows, columns, step), range(0, n, step)
    for block in features.runner.map(*tasks, "Measuring"):
        distances[done : done + len(block)] = block
        done += len(block)
    if np.isnan(distances.max()):
        _fill_unknown(distances, rows, features.origin, notes)
    notes.add(
        f"Kept {counted(len(features.findings.incomplete_rows) - len(dropped), 'row')} with empty "
        "cells: Gower's distance between two rows is the mean over the columns that both have. "
        "The rows then have distances, but no coordinates."
    )
    return distances, dropped


def _fill_unknown(distances: Floats, rows: Ints, origin: Origin, notes: Notes) -> None:
    """`daisy` gives NA to two rows with no column in common, and then nothing can be scored."""
    unknown, n = np.isnan(distances), len(rows)
    if unknown.all():
        raise InputError("No two rows have a column in common, so there are no distances.")
    distances[unknown] = distances.mean(where=~unknown)
    ends, at = np.cumsum(np.arange(n - 1, 0, -1)), unknown.argmax()
    first = np.searchsorted(ends, at, side="right")
    pair = rows[[first, n - ends[first] + at]].astype(np.intp)
    notes.warn(
        f"In {counted(int(unknown.sum()), 'pair')} of {len(distances):,}, such as "
        f"{origin.places(pair)}, no column is filled in both rows. "
        "Such a pair got the mean of the other distances."
    )


def _to_later_rows(columns: Floats, step: int, start: int) -> Floats:
    later = columns[:, start:]
    totals, shared = np.zeros((2, min(step, later.shape[1]), later.shape[1]))
    for column in later:
        gaps = np.minimum(np.abs(column[:step, None] - column), 1)
        is_known = gaps == gaps  # not NaN
        np.add(totals, gaps, out=totals, where=is_known)
        shared += is_known
    with np.errstate(invalid="ignore"):
        return np.asarray((totals / shared)[np.triu(np.ones(totals.shape, bool), 1)])
