"""Tasks follow the workers and not the data, and their results merge on the workers."""

import threading
import time

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

import clustergauge as cg
from benchmarks.traffic import LOOPBACK, watched
from clustergauge.data import chunks
from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.formats.tables import parquet
from clustergauge.runtime import cluster as cluster_module
from clustergauge.runtime import shipping
from clustergauge.runtime.cluster import ClusterRunner, choose_runner
from clustergauge.runtime.lazy import Later, each_later, unchanged
from clustergauge.runtime.merging import merged
from clustergauge.tallies import blocks
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.pairs import pass_over_pairs

WORKERS = 3
MEASURES = ["silhouette", "beta_cv", "calinski_harabasz", "davies_bouldin", "adjusted_rand"]


@pytest.fixture(scope="module")
def threaded():
    """Workers of two threads each, in this process, where they see what a test patches."""
    settings = {"processes": False, "protocol": "tcp://", "memory_limit": "1TB"} | LOOPBACK
    with LocalCluster(n_workers=WORKERS, threads_per_worker=2, **settings) as started:
        yield started


@pytest.fixture
def runner(threaded):
    with Client(threaded, set_as_default=False) as client:
        yield choose_runner(None, client)


def blobs(n):
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=n)
    labels = np.where(rng.random(n) < 0.9, truth, rng.integers(4, size=n))
    return 4 * np.eye(4)[truth] + rng.normal(size=(n, 4)), labels, truth


def traffic_of(cluster, path, n, **options):
    X, labels, truth = blobs(n)
    pl.DataFrame(X).with_columns(cluster=labels, truth=truth).write_parquet(path)
    options["measures"] = MEASURES
    with watched(cluster) as (client, traffic):
        found = cg.evaluate(path, "cluster", truth="truth", scheduler=client, **options)
    expected = cg.evaluate(X, labels, truth=truth, **options)
    for name in MEASURES:
        assert found[name] == pytest.approx(expected[name], rel=1e-10)
    return traffic


def test_ten_times_the_chunks_cost_no_more_tasks_and_few_more_bytes(
    threaded, tmp_path, monkeypatch
):
    monkeypatch.setattr(chunks, "VALUES_PER_CHUNK", 6 * 2000)
    few, many = (
        traffic_of(threaded, tmp_path / f"{n}.parquet", n, tolerance=0.05) for n in (6_000, 60_000)
    )
    assert WORKERS < many.tasks <= few.tasks <= 25 * WORKERS
    assert many.received < 1.2 * few.received
    assert many.sent < 2 * few.sent


def test_the_client_makes_no_item_for_each_chunk(threaded, tmp_path, monkeypatch):
    made, make = [], Later.__init__

    def counting(*arguments):
        made.append(threading.current_thread() is threading.main_thread())
        make(*arguments)

    monkeypatch.setattr(Later, "__init__", counting)
    monkeypatch.setattr(chunks, "VALUES_PER_CHUNK", 6 * 50)
    traffic_of(threaded, tmp_path / "rows.parquet", 6_000, tolerance=0.05)
    assert sum(made) < 6_000 / 50 < made.count(False)


@pytest.mark.parametrize("n_rows", [10**9, 444_100_000, 3 * 10**9 + 7])
def test_every_thread_gets_as_many_chunks(n_rows):
    rows = chunks.even_rows_per_chunk(n_rows, 34, ClusterRunner(1600))
    assert chunks.rows_per_chunk(34) / 2 <= rows <= chunks.rows_per_chunk(34)
    assert -(-n_rows // rows) % 1600 == 0


def test_the_workers_open_a_folder_of_many_files(threaded, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_MOST_FILES_OPENED_HERE", 5)
    monkeypatch.setattr(chunks, "VALUES_PER_CHUNK", 6 * 70)
    X, labels, truth = blobs(900)
    frame = pl.DataFrame(X).with_columns(cluster=labels, truth=truth)
    for number, part in enumerate(frame.iter_slices(100)):
        part.cast({"truth": float if number == 4 else int}).write_parquet(tmp_path / f"{number}.pq")
    options = {"truth": "truth", "measures": MEASURES[2:], "scheduler": threaded}
    found, expected = (
        cg.evaluate(tmp_path, "cluster", **options),
        cg.evaluate(X, labels, truth=truth),
    )
    for name in MEASURES[2:]:
        assert found[name] == pytest.approx(expected[name], rel=1e-10)
    (tmp_path / "7.pq").write_bytes(b"PAR1")
    with pytest.raises(cg.InputError, match=r"7\.pq is a damaged Parquet file"):
        cg.evaluate(tmp_path, "cluster", **options)


def test_a_hundred_times_the_pairs_cost_no_more_tasks(threaded, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "VALUES_PER_CHUNK", 6 * 150)
    monkeypatch.setattr(blocks, "_FEWEST_BLOCK_ROWS", 16)
    few, many = (traffic_of(threaded, tmp_path / f"{n}.parquet", n) for n in (450, 4500))
    assert WORKERS < many.tasks <= few.tasks <= 25 * WORKERS
    assert many.received - few.received < 100 * (4500 - 450)  # a few numbers for each row


@pytest.mark.parametrize("each_pair_once", [True, False])
def test_bands_give_each_row_its_textbook_sums(runner, monkeypatch, each_pair_once):
    """With clusters inside one band, across several, and spread over all."""
    monkeypatch.setattr(blocks, "_FEWEST_BLOCK_ROWS", 16)
    rng = np.random.default_rng(1)
    X, weights = rng.normal(size=(400, 3)), rng.uniform(0.5, 2, 400)
    uneven = np.where(rng.random(400) < 0.6, 5, rng.integers(-1, 30, size=400))
    labelings = [uneven, rng.integers(-1, 3, size=400), uneven // 4]
    partitions = [Partition.from_codes(codes, np.arange(30), weights) for codes in labelings]
    options = {"extremes": True, "each_pair_once": each_pair_once}
    results = pass_over_pairs(Rows(X), partitions, Distance.of(Rows(X)), runner, **options)
    for partition, found in zip(partitions, results, strict=True):
        assert sorted(found.rows) == np.flatnonzero(partition.codes >= 0).tolist()
        distances = cdist(X[found.rows], X[found.rows])
        members = found.codes[:, None] == np.arange(partition.k)
        sums = distances @ (members * found.weights[:, None])
        means = np.where(members, np.inf, sums / partition.sizes)
        np.testing.assert_allclose(found.own_sum, sums[members], rtol=1e-10, atol=1e-12)
        np.testing.assert_allclose(found.outside_sum, (sums * ~members).sum(axis=1), rtol=1e-10)
        np.testing.assert_allclose(found.neighbour_mean, means.min(axis=1), rtol=1e-10)
        np.testing.assert_array_equal(found.neighbour, means.argmin(axis=1))
        together = found.codes[:, None] == found.codes
        closest = np.where(together, np.inf, distances).min(axis=1)
        assert found.closest.min() == pytest.approx(closest.min())
        assert found.farthest.max() == pytest.approx(distances[together].max())
        if not each_pair_once:
            np.testing.assert_allclose(found.closest, closest, rtol=1e-10)


@pytest.mark.parametrize("form", ["sparse", "precomputed", "chebyshev"])
def test_bands_of_other_kinds_of_rows(threaded, monkeypatch, form):
    monkeypatch.setattr(blocks, "_FEWEST_BLOCK_ROWS", 16)
    X, labels, _ = blobs(300)
    given = {"sparse": sparse.csr_array(X), "precomputed": cdist(X, X), "chebyshev": X}[form]
    metric = "euclidean" if form == "sparse" else form
    found = cg.evaluate(given, labels, metric=metric, measures="silhouette", scheduler=threaded)
    expected = silhouette_samples(given, labels, metric=metric)
    np.testing.assert_allclose(found.points["silhouette"], expected, atol=1e-9)


@pytest.mark.parametrize("count", [1, 2, 7, 40])
def test_results_merge_in_order(runner, monkeypatch, count):
    monkeypatch.setattr(cluster_module, "_MERGED_AT_ONCE", 2)
    words = [f"{number} " for number in range(count)]
    kept = runner.keep(unchanged, words, "")
    assert merged(str.__add__, words) == "".join(words)
    for items in (
        words,
        kept,
        list(kept),
        [Later(str, word) for word in words],
        each_later(str, words),
    ):
        assert runner.fold(unchanged, items, str.__add__, "") == "".join(words)
        assert list(runner.map(unchanged, items, "")) == words


def test_large_results_come_a_few_at_a_time(threaded, monkeypatch):
    monkeypatch.setattr(shipping, "_MOST_RESULT_BYTES", 30_000)
    with watched(threaded) as (client, traffic):
        items = [Later(np.full, 1000, float(number)) for number in range(60)]
        found = list(choose_runner(None, client).map(unchanged, items, ""))
    assert [part[0] for part in found] == list(range(60))
    assert traffic.tasks == 60 / 4


def test_no_task_needs_more_than_its_share_of_memory_at_once(runner, monkeypatch):
    monkeypatch.setattr(cluster_module, "_MEMORY_SHARE", 25_000 / runner.members[0].memory)
    parts = runner.adopt(da.arange(36_000.0, chunks=1000).to_delayed().tolist())
    kept = runner.keep(unchanged, parts, "")
    assert runner.fold(np.sum, kept, np.add, "") == np.arange(36_000).sum()
    assert len({one.arguments[0].key for one in kept}) == 36 / 3


def test_a_worker_stops_when_nobody_waits_any_more(threaded, runner, tmp_path):
    def slow(number):
        (tmp_path / str(number)).touch()
        time.sleep(0.05)
        return 1 // number

    with pytest.raises(ZeroDivisionError):
        runner.fold(slow, [Later(int, number) for number in range(1800)], max, "")
    while any(worker.state.executing for worker in threaded.workers.values()):
        time.sleep(0.05)
    assert len(list(tmp_path.iterdir())) < 600


def test_summary_rows_are_found_among_many_chunks(threaded):
    X, labels, _ = blobs(900)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(name="shop", group=labels)
    halves = []
    for half in (frame[:437], frame[437:]):
        halves += [half, pd.DataFrame([dict(half[list("abcd")].sum(), name="Subtotal")])]
    table = pd.concat(halves, ignore_index=True)
    options = {"measures": "davies_bouldin", "columns": list("abcd")}
    found = cg.evaluate(dd.from_pandas(table, 9), "group", scheduler=threaded, **options)
    assert any("totals or other summaries" in note for note in found.notes)
    assert found["davies_bouldin"] == pytest.approx(cg.davies_bouldin(X, labels), rel=1e-10)
