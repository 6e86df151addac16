"""Parquet and Delta give the rows that their writers read back, in the same order."""

import dask.dataframe as dd
import deltalake
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import silhouette_samples

import clustergauge as cg
from clustergauge.data import chunks

RNG = np.random.default_rng(0)
X = RNG.normal(size=(48, 2))
LABELS = np.arange(48) % 2
FRAME = pd.DataFrame(X, columns=["x", "y"]).assign(
    country=["US", "US Virgin", "Brazil", "Côte"] * 12, cluster=[2, 10, 1] * 16
)


@pytest.fixture(params=["whole", "in chunks"])
def _any_size(request, monkeypatch):
    if request.param == "in chunks":
        monkeypatch.setattr(chunks, "MOST_LOADED_VALUES", 1)
        monkeypatch.setattr(chunks, "VALUES_PER_CHUNK", 100)


def assert_rows(path, expected, labels=LABELS, theirs=LABELS, **options):
    result = cg.evaluate(path, labels, measures="silhouette", **options)
    assert result.points["silhouette"] == pytest.approx(silhouette_samples(expected, theirs))
    return result


@pytest.mark.parametrize("key", ["country", "cluster"])
@pytest.mark.parametrize("writer", ["pandas", "polars", "pyarrow", "dask"])
def test_hive_folders(tmp_path, writer, key):
    root = tmp_path / "data"
    if (writer, key) == ("polars", "country") and pl.__version__.startswith("1."):
        pytest.skip("Polars 1 reads US before US Virgin, unlike pandas and Polars 2")
    if writer == "polars":
        pl.from_pandas(FRAME).write_parquet(root, partition_by=key)
        theirs = pl.read_parquet(root, hive_partitioning=False)
    elif writer == "dask":
        dd.from_pandas(FRAME, npartitions=12).to_parquet(root, partition_on=[key])
        theirs = dd.read_parquet(root).compute()
    else:
        for half in (FRAME[:24], FRAME[24:]):
            if writer == "pandas":
                half.to_parquet(root, partition_cols=[key])
            else:
                pq.write_to_dataset(pa.Table.from_pandas(half), root, [key])
        theirs = pd.read_parquet(root)
    rows = theirs[["x", "y"]].to_numpy()
    (tmp_path / "x=5").mkdir()
    root = root.rename(tmp_path / "x=5" / "data")
    assert_rows(root, rows)
    assert_rows(root, rows, key, np.array(theirs[key]))


@pytest.mark.usefixtures("_any_size")
def test_a_stored_index_is_no_feature(tmp_path):
    frame = FRAME[["x", "y"]].set_index(pd.Index(np.sort(RNG.normal(size=48)), name="depth"))
    frame.to_parquet(tmp_path / "t.parquet")
    dd.from_pandas(frame, npartitions=3).to_parquet(tmp_path / "parts")
    assert_rows(tmp_path / "t.parquet", X)
    assert_rows(tmp_path / "parts", X)
    assert_rows(tmp_path / "parts", np.c_[frame.index, X[:, 0]], columns=["depth", "x"])


@pytest.mark.usefixtures("_any_size")
def test_parts_without_a_suffix_whose_types_differ(tmp_path):
    values = np.vstack([X[:16].round(), X[16:]])
    parts = [
        {"x": values[:16, 0].astype(int), "y": values[:16, 1], "note": [None] * 16},
        {"y": values[16:32, 1], "x": values[16:32, 0], "note": ["a"] * 16},
        {"x": values[32:, 0], "y": values[32:, 1], "note": [None] * 16},
    ]
    for number, part in enumerate(parts):
        pq.write_table(pa.table(part), tmp_path / f"00000{number}_0")
    assert_rows(tmp_path, values)
    pq.write_table(pa.table(parts[2]).drop_columns("note"), tmp_path / "000002_0")
    with pytest.warns(cg.ClusterGaugeWarning, match="000002_0 lacks note"):
        assert_rows(tmp_path, values)


@pytest.mark.parametrize("suffix", [".parquet", ""])
@pytest.mark.parametrize("kept", [slice(0, 100), slice(100, None)])
def test_a_damaged_part_is_named(tmp_path, suffix, kept):
    for number in range(3):
        FRAME.to_parquet(tmp_path / f"part.{number}{suffix}", compression=None)
    damaged = tmp_path / f"part.1{suffix}"
    content = damaged.read_bytes()
    damaged.write_bytes(content[kept] if kept.stop else bytes(100) + content[kept])
    with pytest.raises(cg.InputError, match=rf"part\.1{suffix} is a damaged"):
        cg.evaluate(tmp_path, "cluster")


@pytest.mark.usefixtures("_any_size")
def test_vectors_of_spark_and_of_bytes(tmp_path):
    values = np.c_[X, np.zeros(48)]
    values[4] = 0
    sparse = ({"size": 3, "indices": np.flatnonzero(v), "values": v[v != 0]} for v in values)
    cells = [
        {"type": 1, "size": None, "indices": None, "values": v} if n % 3 == 0 else {"type": 0, **s}
        for n, (v, s) in enumerate(zip(values, sparse, strict=True))
    ]
    pq.write_table(pa.table({"features": cells}), path := tmp_path / "spark.parquet")
    for given in (path, pl.read_parquet(path), pd.read_parquet(path)):
        assert_rows(given, values)
    small = (X * 30).astype(np.int8)
    tokens = RNG.integers(30_000, size=(48, 2))
    pd.DataFrame({"e": list(small), "tokens": list(tokens)}).to_parquet(path)
    assert_rows(path, small.astype(float))


def test_vectors_printed_as_text(saved):
    cells = [f"(3,[0,2],[{a},{b}])" if a > 0 else f"[{a} 0. {b}]" for a, b in X]
    frame = pd.DataFrame({"features": cells, "range": ["[0, 10]", "[10, 20]"] * 24})
    assert_rows(saved(frame.to_csv(index=False)), X, "range")


@pytest.mark.usefixtures("_any_size")
def test_a_delta_table_lacks_its_deleted_rows(tmp_path):
    deltalake.write_deltalake(tmp_path, FRAME[:30], partition_by=["cluster"])
    deltalake.write_deltalake(tmp_path, FRAME[30:], mode="append")
    deltalake.DeltaTable(tmp_path).delete("x > 1")
    theirs = pl.read_delta(str(tmp_path))
    assert theirs.height == (X[:, 0] <= 1).sum() < 48
    assert_rows(tmp_path, theirs["x", "y"].to_numpy(), "cluster", theirs["cluster"].to_numpy())
