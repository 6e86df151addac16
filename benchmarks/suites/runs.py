"""Several labellings: the cost and the quality of a consensus, and how often the interval for a
difference between two methods covers the truth."""

import os
import time

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg
from benchmarks.harness import Row, memory_of, speed_row
from benchmarks.suites.intervals import TARGET, nearest

TRIALS = int(os.environ.get("CLUSTERGAUGE_TRIALS", 500))
ROWS = 300
CENTRES = np.array([[0.0, 0], [3.5, 0], [1, 4], [5, 4]])
MEASURES = ["adjusted_rand", "silhouette"]

FIFTY_LABELLINGS = """
import numpy as np
import clustergauge as cg
rng, n = np.random.default_rng(0), 1_000_000
truth = rng.integers(20, size=n)
runs = [np.where(rng.random(n) < 0.1, rng.integers(20, size=n), truth) for _ in range(50)]
"""


def size():
    work = "assert cg.adjusted_rand(truth, cg.agreement(runs).consensus) == 1"
    before, peak = memory_of(FIFTY_LABELLINGS, work)
    detail = f"the whole process, of which {before:.0f} MB held the input"
    name = "50 labellings of 1 million rows"
    yield Row(f"{name}: peak memory", f"{peak:.0f} MB", "1,500 MB", peak < 1500, detail)
    made = {}
    exec(FIFTY_LABELLINGS, made)
    start = time.process_time()
    cg.agreement(made["runs"])
    middle = time.process_time()
    for other in made["runs"][1:]:
        adjusted_rand_score(made["runs"][0], other)
    peer = 25 * (time.process_time() - middle)
    detail = "CPU time; scikit-learn's matrix alone, from 49 of its 1,225 pairs"
    yield speed_row(f"{name}: everything", middle - start, peer, detail=detail)


def consensus():
    sets = {
        "15 blobs": make_blobs(3000, 6, centers=15, cluster_std=1.5, random_state=0),
        "digits": load_digits(return_X_y=True),
    }
    for name, (X, truth) in sets.items():
        k = len(set(truth))
        runs = [
            KMeans(k, init="random", n_init=1, random_state=s).fit_predict(X) for s in range(20)
        ]
        each = [adjusted_rand_score(truth, run) for run in runs]
        found = adjusted_rand_score(truth, cg.agreement(runs).consensus)
        detail = f"the runs: mean {np.mean(each):.3f}, best {max(each):.3f}"
        yield Row(
            f"consensus of 20 k-means on {name}, adjusted Rand", f"{found:.3f}", detail=detail
        )


def draw(n, rng):
    truth = rng.integers(len(CENTRES), size=n)
    return CENTRES[truth] + rng.normal(size=(n, 2)), truth


def nudged(spread):
    return lambda X, rng: nearest(X, CENTRES + rng.normal(0, spread, CENTRES.shape))


def scrambled(share):
    """Runs that are equally good, and differ only in which rows they get wrong."""

    def run(X, rng):
        others = rng.integers(len(CENTRES), size=len(X))
        return np.where(rng.random(len(X)) < share, others, nearest(X, CENTRES))

    return run


def stuck(share):
    """Now and then a run falls into a poor optimum, which joins two clusters and splits a third."""
    poor = np.array([[1.75, 0], [0.5, 4], [1.5, 4], [5, 4]])

    def run(X, rng):
        centres = poor if rng.random() < share else CENTRES
        return nearest(X, centres + rng.normal(0, 0.1, centres.shape))

    return run


PAIRS = {
    "one method, other seeds": (nudged(0.4), nudged(0.4)),
    "a steady method and a shaky one": (nudged(0.15), nudged(0.5)),
    "runs that differ in random rows": (scrambled(0.05), scrambled(0.1)),
    "poor optima in 50% and 25% of runs": (stuck(0.5), stuck(0.25)),
}


def true_means(method, rng):
    """Over many runs, each on fresh rows."""
    scores = []
    for _ in range(500):
        X, truth = draw(1000, rng)
        result = cg.evaluate(X, method(X, rng), truth=truth, measures=MEASURES, n_jobs=1)
        scores.append([result[measure] for measure in MEASURES])
    return np.mean(scores, axis=0)


def coverage(pairs=PAIRS):
    for name in pairs:
        (a, b), rng = PAIRS[name], np.random.default_rng(0)
        truths = np.zeros(2) if "other seeds" in name else true_means(a, rng) - true_means(b, rng)
        for n_runs in (3, 5, 10):
            covered = np.zeros(2)
            for _ in range(TRIALS):
                X, truth = draw(ROWS, rng)
                runs = {m: [run(X, rng) for _ in range(n_runs)] for m, run in (("a", a), ("b", b))}
                result = cg.compare(X, runs, truth=truth, measures=MEASURES, n_jobs=1)
                found = [result.difference("a", "b", measure) for measure in MEASURES]
                covered += [d.low <= true <= d.high for d, true in zip(found, truths, strict=True)]
            shares = covered / TRIALS
            yield Row(
                f"{name}, {n_runs} runs of each",
                ", ".join(f"{share:.1%}" for share in shares),
                "90% to 99%",
                all(TARGET[0] <= share <= TARGET[1] for share in shares),
                f"{' and '.join(MEASURES)}; {TRIALS} trials of {ROWS} rows",
            )


CASES = [size, consensus, coverage]
