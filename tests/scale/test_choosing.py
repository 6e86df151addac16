"""choose_k on a Dask cluster, and on rows that stay in chunks."""

import os
import pickle

import dask.array as da
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustergauge as cg
from clustergauge.data import chunks
from clustergauge.data.chunks import ChunkedRows
from clustergauge.selection import labelling, sample, settling

X, TRUTH = make_blobs(900, centers=[(0, 0), (12, 1), (1, 13)], random_state=0)
IN_OTHER_UNITS = X * [1, 1000]


@pytest.fixture
def too_large_to_fetch(monkeypatch):
    monkeypatch.setattr(chunks, "MOST_LOADED_VALUES", 0)
    monkeypatch.setattr(sample, "MOST_FETCHED_ROWS", 300)
    monkeypatch.setattr(sample, "MOST_ROWS", 200)
    monkeypatch.delattr(ChunkedRows, "in_memory")


def assert_same(found, expected):
    assert (found.k, found.algorithm) == (expected.k, expected.algorithm)
    assert found.curve == pytest.approx(expected.curve, rel=1e-10)
    for one, other in zip(found.candidates, expected.candidates, strict=True):
        assert one.labels.tolist() == other.labels.tolist()
        assert one.sizes.tolist() == other.sizes.tolist()
        assert one.scores == pytest.approx(other.scores, rel=1e-10, nan_ok=True)


@pytest.mark.parametrize("algorithm", ["kmeans", "ward", "gmm"])
def test_a_small_frame_gives_the_local_result(cluster, algorithm):
    frame = pd.DataFrame(IN_OTHER_UNITS, columns=["age", "pay"])
    asked = {"algorithm": algorithm, "k": "2-4", "n_trials": 1}
    found = cg.choose_k(dd.from_pandas(frame, npartitions=2), scheduler=cluster, **asked)
    assert_same(found, cg.choose_k(frame, **asked))


def test_a_function_is_called_on_the_workers(cluster):
    client = os.getpid()

    def elsewhere(rows, k):
        assert os.getpid() != client
        return KMeans(k, random_state=0).fit_predict(rows)

    assert cg.choose_k(X, algorithm=elsewhere, k="2-4", scheduler=cluster).k == 3


def test_auto_in_chunks_gives_the_result_in_memory(cluster, too_large_to_fetch):
    found = cg.choose_k(da.from_array(IN_OTHER_UNITS, 400), k=4, scheduler=cluster)
    assert_same(pickle.loads(pickle.dumps(found)), cg.choose_k(IN_OTHER_UNITS, k=4))
    assert adjusted_rand_score(TRUTH, found.labels) == 1


@pytest.mark.parametrize("algorithm", ["kmeans", KMeans()])
def test_named_algorithms_search_a_sample_and_label_every_row(too_large_to_fetch, algorithm):
    holed = X.copy()
    holed[500, 0] = np.nan
    found = cg.choose_k(da.from_array(holed, 400), algorithm=algorithm, k="2-4", missing="drop")
    assert any("sample of 300 rows. Then all 899" in note for note in found.notes)
    assert adjusted_rand_score(np.delete(TRUTH, 500), np.delete(found.labels, 500)) == 1
    for candidate in found.candidates:
        assert np.bincount(candidate.labels + 1).tolist() == [1, *candidate.sizes]


def test_the_command_judges_labellings_in_parquet(cluster, cli, tmp_path, too_large_to_fetch):
    (folder := tmp_path / "data").mkdir()
    pl.DataFrame(X).with_columns(two=TRUTH % 2, three=TRUTH).write_parquet(folder / "0.parquet")
    flags = ["--labels", "two", "--labels", "three", "--save-labels", tmp_path / "out.csv"]
    found = cli("choose-k", folder, *flags, "--scheduler", cluster.scheduler_address, "--json").json
    assert found["algorithm"] == "three"
    expected = silhouette_score(X, TRUTH)
    assert found["rules"]["silhouette"]["scores"]["3"] == pytest.approx(expected, rel=1e-10)
    assert pl.read_csv(tmp_path / "out.csv")["cluster"].to_list() == TRUTH.tolist()


def test_a_report_takes_no_further_pass(too_large_to_fetch, monkeypatch, tmp_path):
    found = cg.choose_k(da.from_array(X, 400), algorithm="ward", k="2-4")
    monkeypatch.delattr(labelling, "predict_rows")
    found.to_html(tmp_path / "report.html")
    assert "k = 4, by ward" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_labellings_in_a_dask_frame():
    labelings = dd.from_pandas(pd.DataFrame({"two": TRUTH % 2, "three": TRUTH}), npartitions=2)
    assert cg.choose_k(X, labelings=labelings).algorithm == "three"
    with pytest.raises(cg.InputError, match="one labelling"):
        cg.choose_k(X, labelings=labelings["two"])


def test_texts_are_clustered_on_the_client_and_it_is_said(cluster, examples):
    texts = (examples / "corpus.txt").read_text(encoding="utf-8").splitlines()
    found = cg.choose_k(db.from_sequence(texts, npartitions=2), k="3-3", scheduler=cluster)
    assert found.labels.tolist() == cg.choose_k(texts, k="3-3").labels.tolist()
    assert any("not on the workers" in note for note in found.notes)


def test_a_long_sweep_estimates_the_silhouette_and_says_so(monkeypatch):
    monkeypatch.setattr(sample, "MOST_FETCHED_ROWS", 1000)
    monkeypatch.setattr(settling, "_EXACT_SWEEP_ROWS", 1000)
    rows = make_blobs(6000, centers=[(0, 0), (12, 1), (1, 13)], random_state=0)[0]
    estimated, exact = (
        cg.choose_k(rows, algorithm="kmeans", k="2-4", n_trials=1, exact=e) for e in (False, True)
    )
    assert [any("Estimated" in note for note in r.notes) for r in (estimated, exact)] == [1, 0]
    expected = exact.rules["silhouette"].scores
    assert estimated.rules["silhouette"].scores == pytest.approx(expected, abs=0.004)


def test_rows_outside_the_sample_join_their_nearest_under_any_metric(too_large_to_fetch):
    chunks = da.from_array(X, 400)
    found = cg.choose_k(chunks, algorithm=KMeans(), k="2-4", metric="chebyshev")
    assert adjusted_rand_score(TRUTH, found.labels) == 1
