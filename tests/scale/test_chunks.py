"""Parquet files and folders, memory maps and Dask collections give what arrays give."""

import tracemalloc

import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import clustergauge as cg
from clustergauge.data import chunks
from clustergauge.data.labels import partition_of_chunks
from clustergauge.errors import Notes
from clustergauge.runtime.threads import Runner

N = 3000


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "MOST_LOADED_VALUES", 0)
    monkeypatch.setattr(chunks, "VALUES_PER_CHUNK", 5000)


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=N)
    X = (rng.uniform(-4, 4, (4, 3))[truth] + rng.normal(size=(N, 3))).astype(np.float32)
    return pl.DataFrame(X, schema=["x", "y", "z"]).with_columns(
        id=np.arange(N),
        cluster=np.where(rng.random(N) < 0.9, truth, rng.integers(-1, 5, size=N)),
        kind=np.array(["ash", "elm", "fir", "oak"])[truth],
    )


def values(result):
    return {name: score.value for name, score in result.measures.items() if score.defined}


def assert_same(found, expected):
    assert values(found) == pytest.approx(
        {name: expected[name] for name in values(found)}, rel=1e-10
    )
    lost = set(values(expected)) - set(values(found))
    assert all("in memory" in found.measures[name].reason for name in lost)
    assert found.clusters["size"].tolist() == expected.clusters["size"].tolist()
    np.testing.assert_allclose(
        found.points["silhouette"], expected.points["silhouette"], atol=1e-10
    )


@pytest.mark.parametrize(
    "options",
    [{"measures": "all"}, {"tolerance": 0.05}, {"noise": "singletons", "metric": "manhattan"}],
)
def test_a_parquet_file(frame, tmp_path, options):
    frame.write_parquet(tmp_path / "data.parquet", row_group_size=700)
    found = cg.evaluate(tmp_path / "data.parquet", "Cluster", truth="kind", **options)
    assert_same(found, cg.evaluate(frame, "cluster", truth="kind", **options))
    assert found.settings["columns"] == ("x", "y", "z")
    assert any("id (an id or row number)" in note for note in found.notes)


def test_a_folder_keeps_the_order_of_its_files(frame, tmp_path, cli):
    for number, part in enumerate(frame.iter_slices(250)):
        part.write_parquet(tmp_path / f"part.{number}.parquet")
    (tmp_path / "_SUCCESS").touch()
    expected = cg.evaluate(frame, "cluster")
    assert_same(cg.evaluate(str(tmp_path), frame["cluster"], ignore=["cluster"]), expected)
    found = cli("score", tmp_path, "--labels", "cluster", "--tolerance", "0.05", "--json").json
    assert found["measures"]["silhouette"]["value"] == pytest.approx(
        expected["silhouette"], abs=0.01
    )
    assert "Did you mean 'cluster'" in cli("score", tmp_path, "--labels", "clustr").err


def test_folders_named_after_the_cluster(frame, tmp_path):
    frame.drop("id").to_pandas().to_parquet(tmp_path, partition_cols=["cluster"])
    assert values(cg.evaluate(tmp_path, "cluster")) == pytest.approx(
        values(cg.evaluate(frame, "cluster"))
    )


@pytest.mark.parametrize("kind", [pl.List(pl.Float32), pl.Array(pl.Float32, 3)])
def test_embeddings_under_cosine_stay_exact(frame, tmp_path, kind):
    vectors = pl.concat_list("x", "y", "z").cast(kind).alias("embedding")
    frame.select(vectors, "cluster").write_parquet(tmp_path / "data.parquet")
    found = cg.evaluate(tmp_path / "data.parquet", "cluster", metric="cosine", tolerance=0.01)
    expected = cg.evaluate(frame, "cluster", metric="cosine")
    assert values(found) == pytest.approx(
        {name: expected[name] for name in values(found)}, rel=1e-10
    )
    assert found.measures["silhouette"].low == found["silhouette"]
    assert not any("Estimated" in note for note in found.notes)


def test_gaps_spellings_weights_and_late_columns(frame, tmp_path):
    row = pl.int_range(N)
    messy = frame.with_columns(
        x=pl.when(row % 97 != 5).then("x"),
        late=(row > 2000).cast(pl.Float32),
        cluster=pl.when(row != 11).then("cluster"),
        kind=pl.when(row > 2500)
        .then(pl.col("kind").str.to_uppercase())
        .when(row != 7)
        .then("kind"),
        times=row % 3,
    )
    messy.write_parquet(tmp_path / "data.parquet")
    options = {"truth": "kind", "sample_weight": "times"}
    found = cg.evaluate(tmp_path / "data.parquet", "cluster", **options)
    assert_same(found, cg.evaluate(messy, "cluster", **options))
    assert any("Dropped 31 of 3,000 rows for missing values: rows 5, 102" in n for n in found.notes)
    with pytest.raises(cg.InputError, match=r"row 5 \(counting from 0\), column 'x'"):
        cg.evaluate(tmp_path / "data.parquet", "cluster", missing="error")


def test_dask_collections_without_a_cluster(frame):
    X, expected = frame[:, :3].to_numpy(), cg.evaluate(frame, "cluster", truth="kind")
    labels, truth = (da.from_array(frame[name].to_numpy(), 900) for name in ("cluster", "kind"))
    assert_same(cg.evaluate(da.from_array(X, (700, 2)), labels, truth=truth), expected)
    table = dd.from_pandas(frame.to_pandas(), npartitions=5)
    assert_same(cg.evaluate(table, "cluster", truth=table["kind"]), expected)
    # Filtering leaves chunks of unknown length, some of them empty.
    late = table[table["id"] >= 1300]
    found = cg.evaluate(late[["x", "y", "z"]].to_dask_array(), late["cluster"])
    assert_same(found, cg.evaluate(frame[1300:], "cluster"))


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        (np.nan, {}, "nan at row 70, column 0"),
        (np.inf, {"missing": "drop"}, "inf at row 70"),
        (0, {"metric": "cosine"}, "row 70"),
        (1, {"metric": "mahalanobis"}, "all rows at once"),
    ],
)
def test_bad_chunks_are_named(value, options, message):
    X = np.random.default_rng(0).random((100, 2))
    X[70] = value
    with pytest.raises(cg.InputError, match=message):
        cg.evaluate(da.from_array(X, 30), np.arange(100) % 2, **options)


def test_mapped_float32_is_never_copied_whole(tmp_path):
    rng = np.random.default_rng(0)
    labels = rng.integers(40, size=300_000)
    X = rng.standard_normal((300_000, 128), dtype=np.float32)
    X[np.arange(len(X)), labels] += 30
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    cg.evaluate(mapped[:6000], labels[:6000], tolerance=0.01)  # compile before measuring
    tracemalloc.start()
    result = cg.evaluate(mapped, labels, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.measures["silhouette"].low is not None
    assert peak < X.nbytes / 2


@pytest.mark.filterwarnings("error")
def test_bags_series_and_emptied_first_partitions(frame):
    frame = frame[:300]
    X, labels = frame[:, :3].to_numpy(), frame["cluster"].to_numpy()
    bag = db.from_sequence(X.tolist(), npartitions=3)
    assert_same(cg.evaluate(bag, labels), cg.evaluate(X, labels))
    table = dd.from_pandas(frame.to_pandas(), npartitions=6)
    assert_same(cg.evaluate(table["x"], labels), cg.evaluate(X[:, 0], labels))
    late = table[["x", "y", "z", "id", "cluster"]].query("id >= 200")
    assert_same(cg.evaluate(late, "cluster"), cg.evaluate(X[200:], labels[200:]))
    with pytest.raises(cg.InputError, match="shape"):
        cg.evaluate(X, da.from_array(labels.reshape(-1, 2), (150, 1)))


def test_the_labels_at_hand_are_those_of_their_rows():
    parts = [["oak", None, "elm"], [], ["fir", "ash"] * 700, [None], ["elm", "oak", "ash"]]
    partition = partition_of_chunks(parts, "labels", Notes(), Runner()).with_noise_label("elm")
    code_of = {"ash": 0, "fir": 1, "oak": 2}
    expected = np.array([code_of.get(label, -1) for part in parts for label in part])
    held = partition.with_noise("drop").chunks
    assert 0 < len(held.sample_rows) < len(expected)
    np.testing.assert_array_equal(held.sample, expected[held.sample_rows])
    for rows in (held.sample_rows[::-3], np.arange(len(expected))[::-1]):
        np.testing.assert_array_equal(held[rows], expected[rows])


def test_drafts_and_copies_of_the_labels_are_left_out(frame, tmp_path):
    (tmp_path / "_temporary").mkdir()
    frame[:5].write_parquet(tmp_path / "_temporary" / "draft.parquet")
    frame[:300].write_parquet(tmp_path / "part.parquet")
    assert cg.evaluate(tmp_path, "cluster").n == 300
    copied = frame[:300].select("x", "y", "z", copy="cluster", empty=pl.lit(None, pl.Float32))
    copied.write_parquet(tmp_path / "part.parquet")
    labels = copied["copy"].to_numpy()
    assert cg.evaluate(tmp_path, labels, ignore="empty").settings["columns"] == ("x", "y", "z")
    assert cg.evaluate(tmp_path, labels).settings["columns"] == ("x", "y", "z")
