"""Dunn from bounds, estimates of concordance, the switch to estimates, and a sparse page."""

import os
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans

import clustergauge as cg
from benchmarks.harness import Row, best_time, speed_row
from benchmarks.suites.embeddings import real_vectors
from benchmarks.suites.scale import SEED, blobs, write_blobs

WITHOUT_DUNN = "silhouette,calinski_harabasz,davies_bouldin,beta_cv,normalized_cut_distance"
CONCORDANCE = ["c_index", "baker_hubert_gamma", "point_biserial"]
TRIALS = int(os.environ.get("CLUSTERGAUGE_BENCHMARK_TRIALS", "200"))


def k_means(X, k):
    model = KMeans(k, init="random", n_init=1, max_iter=20, random_state=SEED)
    return model.fit(X[:50_000]).predict(X)


def shown(score):
    return f"{score.low:.3g} to {score.high:.3g}" if score.certain else f"{score.value:.3g}, exact"


def dunn_on_large_data():
    for n, d, spread, kind in (
        *((500_000, 2, 3, "overlapping"), (500_000, 32, 1, "apart"), (500_000, 8, 3, "k-means")),
        *((5_000_000, 8, 0.7, "apart"), (5_000_000, 8, 0.7, "5 mislabelled")),
        (5_000_000, 8, 4, "overlapping"),
    ):
        X, _, labels = blobs(n, d, 10, spread)
        if kind == "k-means":
            labels = k_means(X, 10)
        elif kind == "5 mislabelled":
            labels[:5] = (labels[:5] + 1) % 10
        rest, _ = best_time(lambda X=X, y=labels: cg.evaluate(X, y, measures=WITHOUT_DUNN), 1)
        whole, result = best_time(lambda X=X, y=labels: cg.evaluate(X, y), 1)
        detail = f"the default panel takes {whole:.2f} s, and {rest:.2f} s without it"
        yield Row(f"Dunn, {n:,} x {d}, {kind}", shown(result.measures["dunn"]), detail=detail)


def dunn_from_parquet():
    with tempfile.TemporaryDirectory() as folder:
        write_blobs(path := Path(folder, "rows.parquet"), 10_000_000)
        options = {"ignore": "truth"}
        rest, _ = best_time(
            lambda: cg.evaluate(path, "cluster", measures=WITHOUT_DUNN, **options), 1
        )
        whole, result = best_time(lambda: cg.evaluate(path, "cluster", **options), 1)
    share, work = 1 - rest / whole, "Dunn's share of the panel, 10 million x 32 from Parquet"
    detail = f"{whole:.1f} s against {rest:.1f} s; Dunn is {shown(result.measures['dunn'])}"
    yield Row(work, f"{share:.0%}", "under 25%", share < 0.25, detail)


def textbook_concordance(X, labels, metric):
    distances, apart = pdist(X, metric), pdist(labels[:, None], "hamming") > 0
    within, between, ordered = (
        np.sort(distances[~apart]),
        np.sort(distances[apart]),
        np.sort(distances),
    )
    least, greatest = ordered[: len(within)].sum(), ordered[-len(within) :].sum()
    longer = np.searchsorted(between, within, "left").sum()
    shorter = (len(between) - np.searchsorted(between, within, "right")).sum()
    values = (
        (within.sum() - least) / (greatest - least),
        (shorter - longer) / (shorter + longer),
        np.corrcoef(distances, apart)[0, 1],
    )
    return dict(zip(CONCORDANCE, values, strict=True))


def unlike_data(n):
    rng = np.random.default_rng(SEED)
    X, labels, truth = blobs(n, 8, 5, 4)
    X = X.astype(np.float64)
    yield "overlapping clusters", X, labels, "euclidean"
    rare = np.searchsorted([2, 7, 27, 127], rng.permutation(n), side="right")
    centres = rng.normal(size=(5, 8)) * np.array([[300], [30], [5], [2], [0]])
    yield (
        "rare clusters, of 2 to 100 rows",
        centres[rare] + rng.normal(size=(n, 8)),
        rare,
        "euclidean",
    )
    yield "clusters of about 5 rows", *blobs(n, 8, n // 5, 2)[:2], "euclidean"
    yield "ties: answers from 1 to 5", np.clip(np.rint(X[:, :4] / 5), -2, 2), labels, "cityblock"
    far = X.copy()
    far[rng.choice(n, 3), rng.choice(8, 3)] = 9999
    yield "three cells set to 9999", far, labels, "euclidean"
    yield (
        "Student's t, 2 degrees of freedom",
        X + 3 * rng.standard_t(2, X.shape),
        truth,
        "euclidean",
    )
    apart, _, astray = blobs(n, 8, 5, 0.3)
    astray[0] = (astray[0] + 1) % 5
    yield "clusters apart, one row mislabelled", apart.astype(np.float64), astray, "euclidean"
    vectors = real_vectors()[:n]
    yield "embeddings, k = 50", vectors, k_means(vectors, 50), "cosine"


def concordance_coverage():
    for work, X, labels, metric in unlike_data(6000):
        exact, covered = textbook_concordance(X, labels, metric), dict.fromkeys(CONCORDANCE, 0)
        for trial in range(TRIALS):
            options = {"metric": metric, "tolerance": 0.02, "random_state": trial}
            for name, score in cg.evaluate(
                X, labels, measures=CONCORDANCE, **options
            ).measures.items():
                covered[name] += score.interval.covers(exact[name])
        least = min(covered.values()) / TRIALS
        detail = ", ".join(f"{name} {count / TRIALS:.1%}" for name, count in covered.items())
        work = f"95% intervals, {TRIALS} trials, {work}"
        yield Row(work, f"{least:.1%} or more", "92%", least >= 0.92, detail)


def concordance_speed():
    for n in (12_000, 2_000_000):
        X, labels, _ = blobs(n, 16, 10)
        options = {"measures": CONCORDANCE, "tolerance": 0.002}
        ours, result = best_time(lambda X=X, y=labels, o=options: cg.evaluate(X, y, **o), 1)
        if n == 12_000:
            peer, _ = best_time(
                lambda X=X, y=labels: textbook_concordance(X, y, "euclidean"), 1, False
            )
        margin = max(score.high - score.value for score in result.measures.values())
        work = f"all three on {n:,} x 16, against SciPy and NumPy on 12,000 rows"
        yield speed_row(work, ours, peer, detail=f"within {margin:.4f}")


def many_clusters():
    """Asked for an estimate, it should take the cheaper way."""
    documents = sparse.random_array((10_000, 50_000), density=0.001, format="csr", rng=SEED)
    for work, X, labels, metric in (
        ("30,000 x 16, k = 3,000", *blobs(30_000, 16, 3000)[:2], "euclidean"),
        ("the same under Manhattan", *blobs(30_000, 16, 3000)[:2], "manhattan"),
        ("sparse 10,000 x 50,000, k = 500", documents, np.arange(10_000) % 500, "euclidean"),
    ):

        def seconds(X=X, labels=labels, metric=metric, **options):
            measures = ["silhouette", "beta_cv"]
            return best_time(
                lambda: cg.evaluate(X, labels, measures=measures, metric=metric, **options), 2
            )[0]

        yield speed_row(
            f"tolerance=0.01 against exact, {work}", seconds(tolerance=0.01), seconds(), 0.8
        )


def sparse_page():
    rng, n, width = np.random.default_rng(SEED), 10_000, 100
    labels = rng.integers(20, size=n)
    own = labels[:, None] * 500 + rng.integers(500, size=(n, width))
    columns = np.where(rng.random((n, width)) < 0.3, own, rng.integers(100_000, size=(n, width)))
    places = np.repeat(np.arange(n), width), columns.ravel()
    X = sparse.csr_array((rng.random(n * width), places), shape=(n, 100_000))
    for metric in ("euclidean", "cosine"):
        scoring, _ = best_time(lambda m=metric: cg.evaluate(X, labels, metric=m))
        results = [cg.evaluate(X, labels, metric=metric) for _ in range(3)]  # each keeps its map
        page, _ = best_time(lambda r=results: r.pop().to_html(), 2)
        work = f"the page against the scoring, sparse 10,000 x 100,000, {metric}"
        yield speed_row(work, page, scoring, 1)


CASES = [
    *(dunn_on_large_data, dunn_from_parquet),
    *(concordance_coverage, concordance_speed, many_clusters, sparse_page),
]
