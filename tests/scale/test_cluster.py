"""The same tasks on a Dask cluster."""

import os
import pickle
import signal
import warnings

import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client, LocalCluster

import clustergauge as cg
from benchmarks.traffic import watched
from clustergauge.runtime import cluster as cluster_module
from clustergauge.runtime.cluster import ClusterRunner
from clustergauge.tallies import blocks
from clustergauge.tallies.extremes import search

N = 3000
ON_EVERY_TALLY = ["silhouette", "dunn", "widest_gap", "c_index", "hubert_internal", "pbm", "dbcv"]
ON_EVERY_TALLY += ["wemmert_gancarski", "modularity_affinity", "adjusted_mutual_information"]
rng = np.random.default_rng(0)
TRUTH = rng.integers(5, size=N)
X = rng.uniform(-3, 3, (5, 12))[TRUTH] + rng.normal(size=(N, 12))
LABELS = np.where(rng.random(N) < 0.9, TRUTH, rng.integers(-1, 6, size=N))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "_FEWEST_BLOCK_ROWS", 250)


def assert_same(found, expected):
    for name, score in found.measures.items():
        if score.defined:
            assert score.to_dict() == pytest.approx(expected.measures[name].to_dict(), rel=1e-10)
        else:
            assert "in memory" in score.reason or score.reason == expected.measures[name].reason


@pytest.mark.parametrize(
    "options", [{"measures": ON_EVERY_TALLY}, {"tolerance": 0.05}, {"metric": "cosine"}]
)
def test_dask_arrays_use_the_active_client(cluster, options):
    with Client(cluster) as client:
        before = cluster.scheduler.n_tasks
        chunked = da.from_array(X, 900), da.from_array(LABELS, 1500)
        found = cg.evaluate(*chunked, truth=da.from_array(TRUTH, 1100), **options)
        assert client.cluster.scheduler.n_tasks > before + 30
        restored = pickle.loads(pickle.dumps(found))
    expected = cg.evaluate(X, LABELS, truth=TRUTH, **options)
    assert_same(found, expected)
    np.testing.assert_allclose(
        restored.points["silhouette"], expected.points["silhouette"], atol=1e-10
    )


def test_the_command_line_and_parquet_by_address(cluster, cli, tmp_path):
    frame = pl.DataFrame(X).with_columns(cluster=LABELS, truth=TRUTH)
    for number, part in enumerate(frame.iter_slices(1500)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    flags = ["--labels", "cluster", "--truth", "truth", "--scheduler", cluster.scheduler_address]
    found = cli("score", tmp_path, *flags, "--json").json["measures"]
    expected = cg.evaluate(X, LABELS, truth=TRUTH)
    assert {name: entry["value"] for name, entry in found.items()} == pytest.approx(
        {name: expected[name] for name in expected.measures}, rel=1e-10
    )


def test_data_in_memory_and_many_labellings(cluster):
    found = cg.compare(X, {"a": LABELS, "b": TRUTH}, measures="silhouette", scheduler=cluster)
    assert found["a"]["silhouette"] == pytest.approx(cg.silhouette(X, LABELS), rel=1e-10)
    assert found["b"]["silhouette"] == pytest.approx(cg.silhouette(X, TRUTH), rel=1e-10)


def test_neither_rows_nor_labels_come_to_the_client(cluster, monkeypatch):
    monkeypatch.setattr(search, "MOST_KEPT_ROWS", 512)  # the outer rows that Dunn asks for
    n = 1_000_000
    labels = da.random.default_rng(0).integers(-1, 8, size=n, chunks=n // 4)
    rows = da.random.default_rng(1).normal(size=(n, 8), chunks=(n // 4, 8))
    rows = rows + 20 * (labels[:, None] == np.arange(8))
    with watched(cluster) as (client, traffic):
        result = cg.evaluate(rows, labels, truth=labels // 2, scheduler=client)
    assert result.measures["silhouette"].low > 0.8
    assert 0 < traffic.received < n  # under a byte a row, of the 72 that each holds


@pytest.mark.parametrize("remote", [True, False])
@pytest.mark.parametrize("form", ["strings", "tokens", "frame"])
def test_topics_from_bags_and_frames(cluster, examples, form, remote):
    lines = (examples / "corpus.txt").read_text(encoding="utf-8").splitlines()
    bag = db.from_sequence(lines, npartitions=3)
    frame = dd.from_pandas(pd.DataFrame({"body": lines}), npartitions=3)
    texts = {"strings": bag, "tokens": bag.map(str.split), "frame": frame}[form]
    local = [line.split() for line in lines] if form == "tokens" else lines
    options = {"measures": ["c_npmi", "u_mass"]}
    before = cluster.scheduler.n_tasks
    found = cg.evaluate_topics(
        examples / "topics.txt", texts, scheduler=cluster if remote else None, **options
    )
    assert (cluster.scheduler.n_tasks > before) == remote
    expected = cg.evaluate_topics(examples / "topics.txt", local, **options)
    for name in options["measures"]:
        np.testing.assert_allclose(found.per_topic[name], expected.per_topic[name], rtol=1e-10)
    assert found._corpus.excerpts([0, len(lines) - 1]) == expected._corpus.excerpts(
        [0, len(lines) - 1]
    )


def test_a_report_of_data_on_the_workers(cluster, tmp_path):
    chunked = da.from_array(X, 900), da.from_array(LABELS, 1500)
    result = cg.evaluate(*chunked, truth=TRUTH, tolerance=0.05, scheduler=cluster)
    result.to_html(tmp_path / "report.html")
    assert "Estimated from" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_error_on_a_worker_reaches_the_user(cluster):
    words = da.from_array(np.array([["a", "b"]] * 4), 2)
    with pytest.raises(cg.InputError, match="real numbers"):
        cg.evaluate(words, [0, 0, 1, 1], scheduler=cluster)


def test_a_scheduler_without_workers(monkeypatch):
    monkeypatch.setattr(cluster_module, "_LOOK_FOR_WORKERS_SECONDS", 0.05)
    monkeypatch.setattr(cluster_module, "_FIRST_WORKER_SECONDS", 0.5)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
    options["protocol"] = "tcp://"
    with LocalCluster(n_workers=0, **options) as empty, Client(empty, set_as_default=False) as own:
        waits = pytest.warns(cg.ClusterGaugeWarning, match="Waiting")
        with waits, pytest.raises(cg.InputError, match="Start one with `dask worker"):
            cg.rand([0, 1], [0, 1], scheduler=own)
        empty.adapt(minimum=0, maximum=1, interval="50ms")
        with warnings.catch_warnings(action="ignore", category=cg.ClusterGaugeWarning):
            assert cg.rand([0, 1, 1], [0, 1, 1], scheduler=own) == 1


def test_an_address_without_a_scheduler(monkeypatch):
    import socket

    monkeypatch.setattr(cluster_module, "_CONNECTION_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # ours, and not listening
        with pytest.raises(cg.InputError, match="No Dask scheduler answers"):
            cg.rand([0, 1], [0, 1], scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize(("during", "options"), [("Distances", {}), ("Means", {"tolerance": 0.05})])
def test_a_worker_killed_in_mid_pass_changes_nothing(cluster, monkeypatch, during, options):
    victims, real_finish = [0], ClusterRunner._finish

    def killing_finish(self, futures, label):
        if label == during and victims:
            futures[0].exception()
            os.kill(cluster.workers[victims.pop()].pid, signal.SIGTERM)
        real_finish(self, futures, label)

    monkeypatch.setattr(ClusterRunner, "_finish", killing_finish)
    chunked = da.from_array(X, 500), da.from_array(LABELS, 500)
    with Client(cluster) as client:
        client.wait_for_workers(2)
        found = cg.evaluate(*chunked, truth=TRUTH, **options)
    assert not victims
    assert_same(found, cg.evaluate(X, LABELS, truth=TRUTH, **options))
