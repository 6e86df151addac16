"""Whatever a file holds, reading it ends in a result or an InputError."""

import contextlib
import functools
import io
import random

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import clustergauge as cg
from clustergauge.errors import InputError, Notes
from clustergauge.formats.readers import read_data

pytestmark = pytest.mark.filterwarnings("ignore::clustergauge.errors.ClusterGaugeWarning")

CASES = 100
CELLS = [
    *("", "", " ", "1", "2", "0", "-1", "3.5", "1,234", "1.234", "007", "1e999", "nan", "inf"),
    *("NA", "Total", "Average", "id", "x", "^.*$", "*", "cluster", "kg", "$5", "7%", "(3)", "é"),
    *('"', '""', '"a\nb"', "\0", "\x01", "2024-01-31", "TRUE", "9" * 25, "column 1", "sep=;"),
]


def text_table(draw):
    width = draw.randint(1, 4)
    usual = [draw.sample(CELLS, 3) if draw.random() < 0.4 else CELLS[3:8] for _ in range(width)]
    rows = [
        draw.choices(CELLS, k=draw.choice([1, width, width])) for _ in range(draw.randint(0, 2))
    ]
    for _ in range(draw.randint(0, 9)):
        rows.append([draw.choice(CELLS if draw.random() < 0.15 else cells) for cells in usual])
    separator = draw.choice(",,;\t |")
    return "\n".join(map(separator.join, rows)).encode(draw.choice(["utf-8"] * 5 + ["utf-16"]))


def damaged(content, draw):
    content = bytearray(content)
    for _ in range(draw.randint(1, 3)):
        content[draw.randrange(len(content))] = draw.randrange(256)
    return bytes(content[: draw.choice([None, None, None, draw.randrange(len(content))])])


def use(name):
    score = functools.partial(cg.evaluate, measures=["calinski_harabasz"])
    with contextlib.suppress(InputError):
        score(np.eye(4), name)
    with contextlib.suppress(InputError):
        table = read_data(name, notes=Notes())
        if hasattr(table, "frame"):
            assert len(table.origin.rows) == table.frame.height
            with contextlib.suppress(InputError):
                score(name, name)
            with contextlib.suppress(InputError):
                score(name, table.frame.columns[-1])
            metric = "euclidean" if table.frame.height % 2 else "gower"
            cg.evaluate(name, np.arange(table.frame.height) % 2, measures="dunn", metric=metric)


def binary_sample(suffix):
    output = io.BytesIO()
    frame = pl.DataFrame({"x": [1.5, 2.5, 4], "kind": ["a", "b", "a"]})
    {
        "xlsx": frame.write_excel,
        "parquet": frame.write_parquet,
        "npy": lambda stream: np.save(stream, np.eye(2)),
        "npz": lambda stream: sparse.save_npz(stream, sparse.eye_array(3).tocsr()),
    }[suffix](output)
    return output.getvalue()


def test_text(saved):
    for seed in range(CASES):
        use(saved(text_table(random.Random(seed))))


def test_noise(saved):
    for seed in range(CASES):
        use(saved(random.Random(seed).randbytes(seed)))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "npy", "npz"])
def test_damaged_files(saved, suffix):
    content = binary_sample(suffix)
    for seed in range(CASES // 3):
        use(saved(damaged(content, random.Random(seed)), f"t.{suffix}"))
