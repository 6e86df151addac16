"""Verdicts and hints that must not mislead."""

import re

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clustergauge as cg


def verdict(result):
    return str(result).splitlines()[1]


def k_means(X, k):
    return KMeans(k, n_init=1, random_state=0).fit_predict(X)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_a_low_silhouette_in_many_columns_may_stand_out_from_chance(metric):
    rng = np.random.default_rng(0)
    truth = rng.integers(8, size=400)
    X = 0.5 * rng.normal(size=(8, 100))[truth] + rng.normal(size=(400, 100))
    result = cg.evaluate(X, truth, metric=metric)
    assert result["silhouette"] < 0.25
    assert "stand out from chance" in verdict(result)


@pytest.mark.parametrize("shape", ["normal", "stretched", "long tails"])
def test_k_means_on_one_cloud_is_what_chance_gives(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 12))
    if shape == "stretched":
        X /= np.sqrt(np.arange(1, 13))
    elif shape == "long tails":
        X *= rng.lognormal(0, 0.4, (800, 1))
    labels = k_means(X, 5)
    said = verdict(cg.evaluate(X, labels))
    assert "not clearly above chance" in said
    chance = float(re.search(r"k-means reaches (\d\.\d+)", said)[1])
    assert chance == pytest.approx(silhouette_score(X, labels), abs=0.04)


def test_real_embeddings_stand_out_and_their_noisiest_labelling_is_not_advised(reference_data):
    table = pl.read_parquet(reference_data / "real" / "embeddings" / "clinc_12.parquet")
    X = table["vector"].to_numpy()
    assert "stand out from chance" in verdict(cg.evaluate(X, table["class"]))
    dense = HDBSCAN(min_cluster_size=40, copy=True).fit_predict(X)
    assert (dense == -1).mean() > 0.2
    assert "dbcv" not in verdict(cg.compare(X, {"kmeans": k_means(X, 12), "dense": dense}))


def test_gaps_that_noise_opens_are_no_reason_to_follow_dbcv():
    X = np.random.default_rng(0).random((600, 2))
    halves = (X[:, 0] > 0.5).astype(int)
    ends = np.where(abs(X[:, 0] - 0.5) < 0.2, -1, halves)
    result = cg.compare(X, {"halves": halves, "ends": ends}, measures=["silhouette", "dbcv"])
    assert result["ends"]["dbcv"] > max(result["halves"]["dbcv"] + 0.2, 0)
    assert result.ranking()[0] == "halves"
    assert "dbcv" not in verdict(result)
    assert "underrates" not in str(result)


def test_a_headline_names_the_measures_that_clearly_favour_another():
    X, truth = make_blobs(600, centers=[[0, 0], [5, 0], [20, 0]], random_state=0)
    labelings = {"two": truth // 2, "three": truth}
    result = cg.compare(X, labelings, measures=["silhouette", "calinski_harabasz"])
    assert result.difference("two", "three", "calinski_harabasz").winner == "three"
    headline = re.search("<strong>(.*?)</strong>", result.to_html())[1]
    assert re.fullmatch(
        r"By silhouette, the best is two \(.*\), but calinski_harabasz clearly favours three\.",
        headline,
    )
    assert "but" not in verdict(cg.compare(X, {"three": truth, "mixed": np.roll(truth, 1)}))


def test_a_call_on_the_silhouette_says_that_noise_counts_as_zero():
    X, truth = make_blobs(300, centers=[[0, 0], [5, 0]], random_state=0)
    cores = np.where(abs(X[:, 0] - 2.5) < 2.5, -1, truth)
    result = cg.compare(X, {"all": truth, "cores": cores}, truth=truth)
    assert result["all"]["silhouette"] < result["cores"]["silhouette"]
    assert re.search(r"silhouette with noise as 0 +all +cores +first is better", str(result))


def test_unmatched_records_point_to_singletons():
    truth = np.concatenate([np.arange(100) // 2, np.arange(50, 450)])
    labels = np.where(truth < 48, truth, -1)
    apart = adjusted_rand_score(truth, np.where(labels < 0, 1000 + np.arange(500), labels))
    result = cg.evaluate(None, labels, truth=truth)
    assert result["adjusted_rand"] == pytest.approx(adjusted_rand_score(truth, labels))
    assert f"stands alone (adjusted Rand {apart:.2f})" in verdict(result)
    assert 'noise="singletons"' in verdict(result)
    assert "chance" not in verdict(result)
    assert 'noise="singletons"' in verdict(cg.compare(None, [labels, truth], truth=truth))
    followed = cg.evaluate(None, labels, truth=truth, noise="singletons")
    assert followed["adjusted_rand"] == pytest.approx(apart)


def test_noise_from_large_classes_is_not_taken_for_unmatched_records():
    truth = np.arange(300) % 3
    labels = np.where(np.arange(300) < 150, -1, truth)
    assert "singletons" not in str(cg.evaluate(None, labels, truth=truth))


@pytest.mark.parametrize("label", [0, 99, "no cluster"])
def test_noise_under_another_label_gets_advice_that_works(cli, tmp_path, label):
    X, labels = make_blobs(150, centers=[[0, 0], [10, 0], [3, 9]], random_state=0)
    scattered = np.random.default_rng(0).uniform(-8, 18, (30, 2))
    x, y = np.vstack([X, scattered]).T
    names = [*map(str, labels + 1), *[str(label)] * 30]
    pl.DataFrame({"x": x, "y": y, "found": names}).write_csv(path := tmp_path / "data.csv")
    first = cli("score", path, "--labels", "found")
    assert f"cluster {label} looks like noise" in first.out
    flag = re.search(r"give (--noise-label=.*) \(", first.out)[1].replace("'", "")
    second = cli("score", path, "--labels", "found", flag, "--json").json
    assert second["measures"]["silhouette"]["value"] == pytest.approx(silhouette_score(X, labels))


def test_a_ring_and_a_wide_cluster_are_not_taken_for_noise():
    rings, labels = make_circles(400, factor=0.3, noise=0.03, random_state=0)
    blob = np.random.default_rng(0).normal([6, 0], 0.2, (200, 2))
    ringed = cg.evaluate(np.vstack([rings, blob]), [*labels, *[2] * 200])
    assert ringed.clusters["silhouette"][0] < 0.1
    centers = [[0, 0], [5, 0], [20, 0]]
    wide = cg.evaluate(*make_blobs(300, centers=centers, cluster_std=[0.3, 0.3, 3], random_state=0))
    assert "noise" not in f"{ringed}{wide}"
