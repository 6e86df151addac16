"""Scoring where people work now: real embeddings in float32, and many clusters."""

import functools

import numpy as np
import pandas as pd
from sklearn import metrics

import clustergauge as cg
from benchmarks.harness import Row, best_time, speed_row
from benchmarks.labelled_sets import REFERENCE
from benchmarks.suites.scoring import blobs, kmeans, peak_flops, share_of_peak

N = 16_000


def real_vectors():
    files = sorted((REFERENCE / "real" / "embeddings").glob("*.parquet"))
    return np.vstack([np.stack(pd.read_parquet(f)["vector"]) for f in files]).astype(np.float32)


def stacked():
    return np.random.default_rng(0).permutation(real_vectors())


def padded():
    """The six sets, and to make up the number a copy with its columns in another order."""
    X, rng = stacked(), np.random.default_rng(0)
    return rng.permutation(np.vstack([X, X[:, rng.permutation(X.shape[1])]]))[:N]


def _rows(what, X, labels, works, metric="euclidean"):
    peer, expected = best_time(
        lambda: metrics.silhouette_score(X, labels, metric=metric), repeats=2, warm_up=False
    )
    for name, target in works.items():
        function = cg.silhouette if name == "silhouette" else cg.evaluate
        seconds, found = best_time(functools.partial(function, X, labels, metric=metric), 5)
        value = found if name == "silhouette" else found["silhouette"]
        np.testing.assert_allclose(value, expected, atol=1e-6 if X.dtype == np.float32 else 1e-9)
        detail = share_of_peak(seconds, X.shape[1])
        if X.dtype == np.float32:
            share = len(X) ** 2 * X.shape[1] / peak_flops(np.float32) / seconds
            detail = f"{share:.0%} of float32 matrix-product peak"
        yield speed_row(f"{what}, {name}", seconds, peer, target, detail)


def _embeddings(X):
    for k, target in ((20, 15), (200, 15), (1000, 7)):
        labels, what = kmeans(X, k), f"{len(X):,} embeddings, k = {k:,}"
        yield from _rows(what, X, labels, {"silhouette": target, "default panel": 6})
        yield from _rows(f"{what}, cosine", X, labels, {"default panel": 6}, "cosine")


def real_embeddings():
    yield from _embeddings(stacked())


def padded_embeddings():
    yield from _embeddings(padded())


def many_clusters():
    X, _ = blobs(20_000, 16, 10)
    works = {"silhouette": 12, "default panel": 8}
    yield from _rows("20,000 x 16, k = 2,000", X, kmeans(X, 2000), works)


def cost_of_k():
    X = blobs(20_000, 16, 10)[0][:10_000]
    few, many = (
        best_time(functools.partial(cg.silhouette, X, np.arange(len(X)) % k), 5)[0]
        for k in (5, 9999)
    )
    detail = f"{many:.3g} s against {few:.3g} s"
    yield Row("10,000 rows in 9,999 clusters against 5", f"{many / few:.1f} times", detail=detail)


CASES = [real_embeddings, padded_embeddings, many_clusters, cost_of_k]
