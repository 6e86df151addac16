import csv
import datetime
import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from scipy import sparse

from clustergauge.errors import InputError
from clustergauge.formats.arrays import read_array
from clustergauge.formats.readers import read_table
from clustergauge.formats.tables.writing import write_table


def test_a_sheet_with_a_title_and_totals(read, workbook):
    day = datetime.date(2024, 1, 31)
    rows = [["007", 1 / 3, 1e-12, day], ["008", 2.5, 2e-12, day], ["009", "1,200.5", 5e-12, day]]
    found = read(workbook(Data=[[], ["Sales"], [], ["id", "x", "y", "day"], *rows, ["Total", 9]]))
    assert found.frame.drop("day").rows() == [
        ("007", 1 / 3, 1e-12),
        ("008", 2.5, 2e-12),
        ("009", 1200.5, 5e-12),
    ]
    assert found.origin.rows.tolist() == [5, 6, 7]


def test_choosing_a_sheet(table, notes, workbook):
    content = workbook(
        Cover=[["Read me"]], North=[["x", "y"], [1, 5], [3, 2]], South=[["x"], [7]], Blank=[]
    )
    assert table(content).rows() == [(1, 5), (3, 2)]
    assert "Read the sheet 'North'" in notes[0]
    assert table(content, sheet="south").rows() == table(content, sheet="3").rows() == [(7,)]
    with pytest.raises(InputError, match="Did you mean 'South'"):
        table(content, sheet="Suoth")
    with pytest.raises(InputError, match="is empty"):
        table(content, sheet="Blank")
    with pytest.raises(InputError, match="not a spreadsheet"):
        table("x\n1\n", sheet="South")


def test_a_sheet_of_absurd_size_is_refused(table):
    output = io.BytesIO()
    with xlsxwriter.Workbook(output) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="past the limit"):
        table(output.getvalue())


def test_parquet_keeps_its_types(table):
    frame = pl.DataFrame({"x": pl.Series([0.1, 0.2], dtype=pl.Float32), "kind": ["a", "b"]})
    output = io.BytesIO()
    frame.write_parquet(output)
    read = table(output.getvalue())
    assert read.equals(frame)
    assert read.schema == frame.schema


def test_arrays(tmp_path):
    values = np.eye(3, dtype=np.float32)
    np.save(tmp_path / "a.npy", values)
    np.savez(tmp_path / "one.npz", values)
    np.savez(tmp_path / "xy.npz", X=values, y=[1, 2, 3])
    sparse.save_npz(tmp_path / "sparse.npz", sparse.csr_array(values))
    assert isinstance(read_array(tmp_path / "a.npy").base, np.memmap)
    for name in ("a.npy", "one.npz", "xy.npz"):
        assert (read_array(tmp_path / name) == values).all()
    assert (read_array(tmp_path / "sparse.npz").toarray() == values).all()


def test_arrays_that_are_refused(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}, 1], dtype=object))
    np.savez(tmp_path / "objects.npz", np.array([{}, 1], dtype=object))
    np.savez(tmp_path / "two.npz", a=[1], b=[2])
    parts = {"format": "csr", "data": [1.0], "indptr": [0, 1]}
    np.savez(tmp_path / "index.npz", shape=[1, 2], indices=[9], **parts)
    np.savez(tmp_path / "wide.npz", shape=[1, 10**15], indices=[0], **parts)
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**6)}
    with (tmp_path / "claim.npy").open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, header)
    with zipfile.ZipFile(tmp_path / "claim.npz", "w") as archive:
        archive.write(tmp_path / "claim.npy", "x.npy")
    (tmp_path / "text.npy").write_text("1,2\n")
    for name, message in {
        "objects.npy": "Python objects",
        "objects.npz": "Python objects",
        "two.npz": "these arrays: a, b",
        "index.npz": "damaged",
        "wide.npz": "The limit is",
        "claim.npy": "cut short",
        "claim.npz": "does not fit in memory",
        "text.npy": "not a NumPy file",
        "absent.npy": "no file",
    }.items():
        with pytest.raises(InputError, match=message):
            read_array(tmp_path / name)


def test_written_text_cannot_run_as_a_formula(tmp_path):
    cells = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "-1", "plain, é", None]
    write_table(tmp_path / "out.csv", {"=name": cells, "n": np.arange(8) - 1})
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as stream:
        written = list(csv.reader(stream))
    assert [row[0] for row in written] == [
        *("'=name", "'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "' =A1", "-1", "plain, é", "")
    ]
    assert written[1][1] == "-1"


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.parquet"])
def test_written_tables_read_back(tmp_path, notes, name):
    columns = {
        "id": np.array(["a", "b", "c"]),
        "label": np.array([np.int64(1), None, -1], dtype=object),
        "x": np.array([0.1 + 0.2, 5.0, np.nan]),
    }
    write_table(tmp_path / name, columns)
    rows = read_table(tmp_path / name, notes=notes).frame.rows()
    assert rows == [("a", 1, 0.1 + 0.2), ("b", None, 5), ("c", -1, None)]


def test_writing_is_refused_over_an_input_or_in_another_format(saved):
    name = saved("x\n1\n")
    with pytest.raises(InputError, match="is an input"):
        write_table(name, {"x": [2]}, inputs=[name])
    for other in ("out.ods", "out.zsav", "out.npy", "out.csv.gz"):
        with pytest.raises(InputError, match="in that format"):
            write_table(other, {"x": [2]})


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_a_json_name_gets_records(tmp_path, name):
    write_table(tmp_path / name, {"id": np.array(["=1", "é"]), "x": np.array([1.5, np.nan])})
    text = (tmp_path / name).read_text(encoding="utf-8")
    records = json.loads(text) if name == "out.json" else list(map(json.loads, text.splitlines()))
    assert records == [{"id": "=1", "x": 1.5}, {"id": "é", "x": None}]
