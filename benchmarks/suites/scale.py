"""Up to 100 million rows, estimates' coverage, Dask workers and very many clusters."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn import metrics

import clustergauge as cg
from benchmarks.harness import Row, best_time, memory_of

SEED = int(os.environ.get("CLUSTERGAUGE_BENCHMARK_SEED", "0"))
ESTIMATED = ["silhouette", "silhouette_macro", "beta_cv", "normalized_cut_distance"]
ESTIMATED += ["modularity_distance"]


def blobs(n, d=32, k=100, spread=4, part=0):
    """As scikit-learn's make_blobs, but in float32 and a part at a time; 5% of labels are wrong."""
    centres = np.random.default_rng(SEED).uniform(-10, 10, (k, d)).astype(np.float32)
    rng = np.random.default_rng([SEED, part])
    truth = rng.integers(k, size=n)
    X = centres[truth] + spread * rng.standard_normal((n, d), dtype=np.float32)
    return X, np.where(rng.random(n) < 0.95, truth, rng.integers(k, size=n)), truth


def write_blobs(folder, n, d=32, part_rows=500_000):
    """As a folder of Parquet files."""
    folder.mkdir(exist_ok=True)
    for part, start in enumerate(range(0, n, part_rows)):
        X, labels, truth = blobs(min(part_rows, n - start), d, part=part)
        frame = pl.DataFrame(X).with_columns(cluster=labels, truth=truth)
        frame.write_parquet(folder / f"{part:04}.parquet")


def from_parquet():
    with tempfile.TemporaryDirectory() as folder:
        paths = {n: Path(folder, str(n)) for n in (1_000_000, 10_000_000)}
        for n, path in paths.items():
            write_blobs(path, n)

        def panel(n):
            return cg.evaluate(paths[n], "cluster", truth="truth")

        tenth, _ = best_time(lambda: panel(1_000_000), repeats=2)
        seconds, result = best_time(lambda: panel(10_000_000), repeats=2, warm_up=False)
        _, peak = memory_of(
            "import clustergauge as cg",
            f"cg.evaluate({str(paths[10_000_000])!r}, 'cluster', truth='truth')",
        )
    X, labels, _ = (part[:50_000] for part in blobs(500_000))
    peer, _ = best_time(lambda: metrics.silhouette_score(X, labels), repeats=1, warm_up=False)
    score = result.measures["silhouette"]
    margin = score.high - score.value
    work = "default panel with truth, 10 million x 32 float32 from Parquet, k = 100"
    target = "under scikit-learn's silhouette of 50,000 rows"
    detail = f"against {peer:.1f} s; silhouette {score.value:.4f} ± {margin:.4f}"
    yield Row(work, f"{seconds:.1f} s", target, seconds < peer and margin <= 0.002, detail)
    yield Row("its peak memory, the whole process", f"{peak:.0f} MB", "under 1 GB", peak < 1000)
    yield growth_row("estimated panel from Parquet", tenth, seconds)


def hundred_million():
    """Each size runs once, in a new process. Times are CPU time, which other programs move less."""
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        if shutil.disk_usage(folder).free < 5e9:
            yield Row("100 million x 8 from Parquet", "not run", detail=f"{folder} needs 5 GB free")
            return
        paths = {n: Path(folder, str(n)) for n in (1_000_000, 10_000_000, 100_000_000)}
        panels = {n: f"cg.evaluate({str(p)!r}, 'cluster', truth='truth')" for n, p in paths.items()}
        for n, path in paths.items():
            write_blobs(path, n, d=8)
        record = Path(folder, "seconds")
        # The smallest loads the libraries and kernels, which would flatter the ratio.
        setup = f"import pathlib, time, clustergauge as cg\n{panels.pop(1_000_000)}"
        for n, panel in panels.items():
            timed = f"start = time.process_time()\n{panel}\n"
            timed += f"pathlib.Path({str(record)!r}).write_text(str(time.process_time() - start))"
            found[n] = memory_of(setup, timed)[1], float(record.read_text())
    (less, tenth), (peak, whole) = found.values()
    work = "default panel with truth, 100 million x 8 float32 from Parquet: peak memory"
    yield Row(work, f"{peak:.0f} MB", "under 1.5 GB", peak < 1500, f"{less:.0f} MB for a tenth")
    yield growth_row("that panel, in CPU time", tenth, whole)


def growth_row(work, tenth, whole):
    ratio, detail = whole / tenth, f"{tenth:.3g} s and {whole:.3g} s"
    return Row(
        f"ten times the rows: {work}",
        f"{ratio:.1f} times as long",
        "at most 12",
        ratio <= 12,
        detail,
    )


def growth():
    def external(n):
        _, labels, truth = blobs(n, d=1)
        return best_time(lambda: cg.evaluate(None, labels, truth=truth, measures="all"))[0]

    def coherence(n):
        rng = np.random.default_rng(SEED)
        words = np.array([f"w{number}" for number in range(20_000)], dtype=object)
        texts = words[rng.zipf(1.2, (n // 200, 200)) % len(words)].tolist()
        topics = words[rng.permutation(2000)[:500]].reshape(50, 10).tolist()
        return best_time(lambda: cg.evaluate_topics(topics, texts, measures=["c_npmi"]), 2)[0]

    yield growth_row(
        "every external measure, to 20 million", external(2_000_000), external(20_000_000)
    )
    yield growth_row("c_npmi, to 10 million tokens", coherence(1_000_000), coherence(10_000_000))


def coverage():
    """Every ten trials get new data, so that no lucky data set decides."""
    sizes = [14_000, 4_000, 1_500, 400, 90, 10]
    for d, metric in ((2, "euclidean"), (16, "euclidean"), (16, "manhattan")):
        covered = dict.fromkeys(ESTIMATED, 0)
        for trial in range(200):
            rng = np.random.default_rng([SEED, d, trial])
            if trial % 10 == 0:
                labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
                spreads = rng.uniform(0.5, 3, (len(sizes), d))[labels]
                X = rng.uniform(-10, 10, (len(sizes), d))[labels]
                X += spreads * rng.standard_t(6, X.shape)
                exact = cg.evaluate(X, labels, metric=metric, measures=ESTIMATED)
            options = {"tolerance": 0.002, "random_state": trial}
            found = cg.evaluate(X, labels, metric=metric, measures=ESTIMATED, **options)
            for name, score in found.measures.items():
                covered[name] += score.low - 1e-12 <= exact[name] <= score.high + 1e-12
            covered["exact"] = covered.get("exact", 0) + (score.low == score.high)
        fell_back = covered.pop("exact")
        shares = {name: (count - fell_back) / (200 - fell_back) for name, count in covered.items()}
        detail = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
        detail += f"; {fell_back} trials that ended exact are not counted" * bool(fell_back)
        work = f"95% intervals, 200 trials, sizes 14,000 down to 10, d = {d}, {metric}"
        least = min(shares.values())
        yield Row(work, f"{least:.1%} or more", "92%", least >= 0.92, detail)


def dask_workers():
    import dask.array as da
    from distributed import Client, LocalCluster

    X, labels, _ = blobs(80_000, d=16, k=10)
    expected, seconds = cg.silhouette(X, labels), {}
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    for workers in (1, 2):
        with LocalCluster(n_workers=workers, **settings) as cluster, Client(cluster):
            rows = da.from_array(X, 20_000).persist()
            cg.silhouette(rows[:30_000], labels[:30_000])
            seconds[workers], value = best_time(lambda r=rows: cg.silhouette(r, labels), 2, False)
        np.testing.assert_allclose(value, expected, rtol=1e-10)
    ratio, detail = seconds[1] / seconds[2], f"{seconds[2]:.1f} s against {seconds[1]:.1f} s"
    work = "exact silhouette, 80,000 x 16, on two one-thread workers against one"
    yield Row(work, f"{ratio:.2f}x", "1.6x", ratio >= 1.6, detail)


def many_clusters():
    setup = (
        "import clustergauge as cg\n"
        "from benchmarks.suites.scale import blobs\n"
        "X, labels, truth = blobs(1_000_000, k=50_000, spread=1)\n"
        "names = [m.name for m in cg.list_measures() if m.kind == 'external'] + ['davies_bouldin']"
    )
    start = time.perf_counter()
    _, peak = memory_of(setup, "cg.evaluate(X, labels, truth=truth, measures=names)")
    work = "50,000 clusters, 1 million x 32: every external measure and Davies-Bouldin"
    detail = f"the whole process, data included; {time.perf_counter() - start:.0f} s"
    yield Row(work, f"{peak:.0f} MB", "under 1 GB", peak < 1000, detail)


CASES = [from_parquet, hundred_million, growth, coverage, dask_workers, many_clusters]
