"""However a table is cut into chunks, it has the same stray rows and the same numbers."""

import numpy as np
import polars as pl
import pytest

from clustergauge.formats.tables.digests import digest
from clustergauge.formats.tables.numbers import NumberStyle, number_styles, read_numbers
from clustergauge.formats.tables.stray_rows import find_strays
from clustergauge.formats.tables.table import Origin

VALUES = np.sort(np.random.default_rng(0).gamma(3, 10, (200, 3)), axis=0)
ROWS = [(f"s{number}", *row) for number, row in enumerate(VALUES.tolist())]
TABLES = {
    "clean": (ROWS, []),
    "sums without a caption": ([*ROWS, ("s200", *VALUES.sum(axis=0))], [200]),
    "sums first": ([(None, *VALUES.sum(axis=0)), *ROWS], [0]),
    "a subtotal": ([*ROWS[:90], ("North total", *VALUES[:90].sum(axis=0)), *ROWS[90:]], [90]),
    "statistics": (
        [*ROWS, ("Median", *np.median(VALUES, axis=0)), ("SD", *VALUES.std(axis=0))],
        [200, 201],
    ),
    "the maximum": ([*ROWS, ("Max", *VALUES.max(axis=0))], [200]),
    "someone called Max": ([*ROWS, ("Max", *VALUES[100])], []),
    "a blank row and a footnote": (
        [*ROWS, (None, np.nan, None, None), ("Source", None, None, None)],
        [200, 201],
    ),
}


def digests(frame, size):
    return [digest(chunk, Origin()) for chunk in (frame.clear(), *frame.iter_slices(size))]


@pytest.mark.parametrize("size", [7, 67, 200, 1000])
@pytest.mark.parametrize("name", TABLES)
def test_stray_rows(notes, name, size):
    rows, strays = TABLES[name]
    frame = pl.DataFrame(rows, {"name": str, "a": float, "b": float, "c": float}, orient="row")
    assert find_strays(digests(frame, size), Origin(), notes).tolist() == strays
    assert bool(notes) == bool(strays)


@pytest.mark.parametrize("size", [7, 1000])
def test_the_last_row_may_settle_the_style_of_the_first(notes, size):
    frame = pl.DataFrame({"x": ["1.250"] * 50 + ["12,5"], "y": ["0"] * 10 + ["45%"] * 41})
    styles = number_styles([one.evidence for one in digests(frame, size)], Origin(), notes)
    assert styles == {"x": NumberStyle(","), "y": NumberStyle(",", is_percent=True)}
    assert read_numbers(frame["x"].head(1), styles["x"]).values.to_list() == [1250]
