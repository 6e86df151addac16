"""What the care taken over a table costs, against Polars told exactly how the file was saved."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import best_time, speed_row
from clustergauge.errors import Notes
from clustergauge.formats.readers import read_table

ROWS = 300_000
WIDE = (200, 20_000)
DIALECTS = {"plain": {}, "decimal commas": {"separator": ";", "decimal_comma": True}}


def reading():
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(ROWS, 16))).with_columns(
        id=pl.int_range(ROWS), kind=pl.Series(random.choice(["a", "b", "c"], ROWS))
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, dialect in DIALECTS.items():
            frame.write_csv(path, **dialect)
            ours, read = best_time(partial(read_table, path, notes=Notes()))
            peer, expected = best_time(partial(pl.read_csv, path, **dialect))
            assert read.frame.equals(expected)
            yield speed_row(f"CSV, {ROWS:,} x 18, {name}, against polars.read_csv", ours, peer)


def reading_wide():
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=WIDE).round(4))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        frame.write_csv(path)
        ours, read = best_time(partial(read_table, path, notes=Notes()))
        peer, expected = best_time(partial(pl.read_csv, path))
        assert read.frame.equals(expected)
        yield speed_row(f"CSV, {WIDE[0]} x {WIDE[1]:,}, against polars.read_csv", ours, peer)


CASES = [reading, reading_wide]
