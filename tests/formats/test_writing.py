"""Outputs: spreadsheets, and what they may and may not replace."""

import os
import stat
import zipfile

import numpy as np
import polars as pl
import pytest

import clustergauge as cg
from clustergauge.formats.files import write_atomically
from clustergauge.formats.tables.writing import write_table

FRAME = pl.DataFrame({"x": np.random.default_rng(0).normal(size=8), "cluster": [0, 1] * 4})


def test_text_in_a_sheet_stays_text(tmp_path):
    text = ["=1+1", "{=A1}", "007", "http://example.org", "<r>a</r>", "é", None]
    long = [2**60 + n for n in range(7)]
    write_table(path := tmp_path / "t.xlsx", {"=id": text, "long": long, "n": [*range(6), None]})
    assert pl.read_excel(path).to_dict(as_series=False) == {
        "=id": text,
        "long": list(map(str, long)),
        "n": [*range(6), None],
    }
    with zipfile.ZipFile(path) as book:
        sheet = book.read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet


def test_labels_saved_as_a_sheet_read_back(cli, saved, examples):
    data = examples / "iris.csv"
    options = "--labels", "cluster,species", "--measures", "silhouette"
    assert cli("choose-k", data, *options, "--save-labels", "l.xlsx").code == 0
    assert cg.evaluate(data, "l.xlsx", truth="cluster")["adjusted_rand"] == 1


@pytest.mark.parametrize(
    ("name", "message"), [("part.1.parquet", "is an input"), ("new.parquet", "become a part")]
)
def test_an_input_folder_is_left_as_it_is(cli, tmp_path, name, message):
    for number in range(2):
        FRAME.write_parquet(tmp_path / f"part.{number}.parquet")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    outcome = cli("score", tmp_path, "--labels", "cluster", "--save-points", tmp_path / name)
    assert message in outcome.err
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.skipif(os.name != "posix", reason="modes and named pipes are POSIX's")
def test_a_replaced_file_keeps_its_mode_and_a_pipe_stays_one(tmp_path):
    for mode in (0o600, 0o664):
        (path := tmp_path / "out").touch()
        path.chmod(mode)
        write_atomically(path, "new")
        assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_atomically(pipe, "new")
        assert reader.read() == "new"
    assert pipe.is_fifo()
