"""Scoring a clustering, beside scikit-learn and genieclust. Every result must agree to 1e-9."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import threadpoolctl
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import clustergauge as cg
from benchmarks.harness import Row, best_time, memory_of, speed_row
from clustergauge.runtime.threads import runner_for

N = 20_000
SPREAD = {2: 1, 16: 4, 384: 20}
SEED = int(os.environ.get("CLUSTERGAUGE_BENCHMARK_SEED", "0"))
CORES = runner_for(None).workers


@functools.cache
def blobs(n, d, k):
    X, _ = make_blobs(n, d, centers=k, cluster_std=SPREAD[d], random_state=SEED)
    return X, kmeans(X, k)


def kmeans(X, k):
    return KMeans(k, n_init=1, random_state=SEED).fit_predict(X)


def agree(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)


def on_every_core(work):
    """The best rate at which all cores together get through `work`, in calls a second."""
    with threadpoolctl.threadpool_limits(1), ThreadPoolExecutor(CORES) as pool:
        return CORES / best_time(lambda: list(pool.map(work, range(CORES))), repeats=7)[0]


@functools.cache
def peak_flops(dtype=np.float64):
    matrix = np.ones((1000, 1000), dtype)
    return on_every_core(lambda _: matrix @ matrix.copy()) * 2e9


@functools.cache
def peak_roots():
    """Compiled here, since NumPy's own square root does not use the widest registers."""

    @numba.njit(nogil=True, error_model="numpy")
    def roots(values):
        for _ in range(20_000):
            for place in range(len(values)):
                values[place] = np.sqrt(values[place] + 2)

    return on_every_core(lambda _: roots(np.ones(1024))) * 20_000 * 1024


def share_of_peak(seconds, d):
    """Counting each pair once, against whichever limit binds. Pruning can take it past 100%."""
    pairs = N * (N - 1) / 2
    limits = {"square-root": pairs / peak_roots(), "matrix-product": 2 * d * pairs / peak_flops()}
    binding = max(limits, key=limits.get)
    return f"{limits[binding] / seconds:.0%} of {binding} peak"


def against_silhouette(work, X, labels, target, ours=None, metric="euclidean"):
    peer, expected = best_time(
        lambda: metrics.silhouette_score(X, labels, metric=metric), repeats=2, warm_up=False
    )
    seconds, value = best_time(ours or (lambda: cg.silhouette(X, labels, metric=metric)), repeats=7)
    agree(value, expected)
    detail = share_of_peak(seconds, X.shape[1]) if metric == "euclidean" else ""
    return speed_row(work, seconds, peer, target, detail)


def machine():
    yield Row("matrix-product peak", f"{peak_flops() / 1e9:.0f} GFLOP/s", detail=f"{CORES} cores")
    yield Row("square-root peak", f"{peak_roots() / 1e9:.2f} billion/s")


def silhouettes():
    for d, k, target in ((2, 10, 40), (16, 10, 25), (384, 20, 6)):
        yield against_silhouette(f"silhouette, d = {d}, k = {k}", *blobs(N, d, k), target)


def random_labels():
    X, labels = blobs(N, 16, 10)
    shuffled = np.random.default_rng(SEED).permutation(labels)
    yield against_silhouette("silhouette, d = 16, random labels", X, shuffled, 10)


def cosine():
    yield against_silhouette("cosine silhouette, d = 16", *blobs(N, 16, 10), 200, metric="cosine")


def default_panel():
    X, labels = blobs(N, 16, 10)
    work = "default internal panel, d = 16, against the silhouette alone"
    yield against_silhouette(work, X, labels, 6, lambda: cg.evaluate(X, labels)["silhouette"])


def many_labelings():
    X, _ = blobs(N, 16, 10)
    labelings = {k: kmeans(X, k) for k in range(2, 21)}
    peer, expected = best_time(
        lambda: [metrics.silhouette_score(X, labels) for labels in labelings.values()],
        repeats=1,
        warm_up=False,
    )
    seconds, result = best_time(lambda: cg.compare(X, labelings, measures=["silhouette"]))
    agree([result[k]["silhouette"] for k in labelings], expected)
    work = "silhouettes of 19 labellings, against a loop"
    yield speed_row(work, seconds, peer, 60, share_of_peak(seconds, 16))


def external_measures():
    import genieclust

    rng = np.random.default_rng(SEED)
    truth = rng.integers(100, size=2_000_000)
    labels = np.where(rng.random(len(truth)) < 0.5, truth, rng.integers(100, size=len(truth)))
    for kind, clusters in (("related", labels), ("unrelated", rng.permutation(labels))):
        peer, expected = best_time(lambda c=clusters: metrics.adjusted_rand_score(truth, c))
        seconds, result = best_time(
            lambda c=clusters: cg.evaluate(None, c, truth=truth, measures="all"), repeats=7
        )
        agree(result["adjusted_rand"], expected)
        work = f"every external measure, 2 million rows, {kind}, against adjusted Rand alone"
        yield speed_row(work, seconds, peer, 4)
    peer, expected = best_time(
        lambda: genieclust.compare_partitions.compare_partitions(truth, clusters)
    )
    agree(result["adjusted_rand"], expected["ar"])
    yield speed_row("the same, against genieclust's compare_partitions", seconds, peer)


def centroid_measures():
    import genieclust

    X, labels = blobs(1_000_000, 16, 50)
    theirs = genieclust.cluster_validity
    for name, peer_function, genie in (
        ("calinski_harabasz", metrics.calinski_harabasz_score, theirs.calinski_harabasz_index),
        ("davies_bouldin", metrics.davies_bouldin_score, theirs.negated_davies_bouldin_index),
    ):
        seconds, value = best_time(functools.partial(getattr(cg, name), X, labels), repeats=7)
        peer, expected = best_time(functools.partial(peer_function, X, labels))
        other, genie_value = best_time(functools.partial(genie, X, labels), 1, warm_up=False)
        agree([value, value], [expected, abs(genie_value)])
        work = f"{name}, 1 million x 16, k = 50"
        yield speed_row(work, seconds, peer, 8, f"genieclust {other:.3g} s")


def genieclust_silhouette():
    import genieclust

    X, labels = blobs(N, 16, 10)
    peer, expected = best_time(
        lambda: genieclust.cluster_validity.silhouette_index(X, labels), repeats=1, warm_up=False
    )
    seconds, value = best_time(lambda: cg.silhouette(X, labels))
    agree(value, expected)
    yield speed_row("silhouette, d = 16, against genieclust", seconds, peer)


def memory():
    before, peak = memory_of(
        "import numpy as np, clustergauge as cg\n"
        "rng = np.random.default_rng(0)\n"
        "labels = rng.integers(10, size=100_000)\n"
        "X = rng.uniform(-10, 10, (10, 16))[labels] + 4 * rng.normal(size=(100_000, 16))",
        "cg.evaluate(X, labels)",
    )
    work = "memory above the input, default panel, n = 100,000, d = 16"
    used = peak - before
    yield Row(work, f"{used:.0f} MB", "under 250 MB", used < 250, "loading Numba included")


CASES = [
    machine,
    silhouettes,
    random_labels,
    cosine,
    default_panel,
    many_labelings,
    external_measures,
    centroid_measures,
    genieclust_silhouette,
    memory,
]
