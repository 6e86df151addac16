"""How often compare's 95% intervals cover the true difference, and what they cost.

A labelling here is a fixed rule that any row can be put to. The true difference between two rules
is their difference on a sample far larger than those compared.
"""

import os
import warnings

import numpy as np

import clustergauge as cg
from benchmarks.harness import Row, best_time, memory_of

TRIALS = int(os.environ.get("CLUSTERGAUGE_TRIALS", 200))
POPULATION = 50_000
LARGE_POPULATION = 500_000
SIZES = (100, 400, 2_000)
TARGET = (0.90, 0.99)

ON_PAIRS = ["silhouette", "beta_cv"]
ON_ROWS = [
    *("calinski_harabasz", "davies_bouldin"),
    *("adjusted_rand", "adjusted_mutual_information", "purity"),
]
# These are scored twenty times for each interval, so they get a quarter of the trials.
BY_GROUPS = ("beta_cv", "calinski_harabasz", "davies_bouldin")


def nearest(X, centres):
    return (np.square(centres).sum(axis=1) - 2 * X @ centres.T).argmin(axis=1)


def blobs(centres, shares, noise_of):
    """Rules: the nearest true centre; the same with centres nudged; and a coarser split."""
    nudged = centres + np.random.default_rng(1).normal(0, 0.35, centres.shape)

    def draw(n, rng):
        truth = rng.choice(len(centres), n, p=shares)
        X = centres[truth] + noise_of(rng, (n, centres.shape[1]))
        rules = nearest(X, centres), nearest(X, nudged), nearest(X, centres[:2])
        return X, truth, dict(zip(("base", "similar", "different"), rules, strict=True))

    return draw


def rings(n, rng):
    truth = rng.integers(2, size=n)
    radius, angle = 1 + truth + rng.normal(0, 0.25, n), rng.uniform(0, 2 * np.pi, n)
    X = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return X, truth, {"base": radius > 1.5, "similar": radius > 1.65, "different": X[:, 0] > 0}


def skewed(n, rng):
    X = rng.lognormal(0, 0.6, (n, 5))
    truth = X[:, 0] * rng.lognormal(0, 0.3, n) > 1.3
    rules = X[:, 0] > 1.3, X[:, 0] > 1.5, X[:, :3].argmax(axis=1)
    return X, truth, dict(zip(("base", "similar", "different"), rules, strict=True))


def with_noise(n, rng):
    """Rules that call the rows beyond some radius of every centre noise."""
    centres = np.array([[0.0, 0], [5, 0], [1, 6]])
    truth = rng.integers(3, size=n)
    X = centres[truth] + rng.normal(size=(n, 2))
    labels = nearest(X, centres)
    away = np.linalg.norm(X - centres[labels], axis=1)
    radii = {"base": 2.2, "similar": 1.9, "different": 1.0}
    return X, truth, {name: np.where(away < r, labels, -1) for name, r in radii.items()}


def normal(rng, shape):
    return rng.normal(size=shape)


def heavy_tailed(rng, shape):
    return rng.standard_t(5, shape)


SHAPES = {
    "3 touching blobs, d = 2": blobs(np.array([[0.0, 0], [3.2, 0], [1, 4]]), None, normal),
    "5 unequal blobs, d = 16": blobs(
        np.random.default_rng(0).normal(0, 0.7, (5, 16)), [0.35, 0.25, 0.2, 0.1, 0.1], normal
    ),
    "heavy tails, d = 4": blobs(
        np.random.default_rng(3).normal(0, 1.5, (4, 4)), None, heavy_tailed
    ),
    "rings": rings,
    "log-normal, d = 5": skewed,
    "blobs with noise rows": with_noise,
}


def compared(draw, n, seed, measures, **options):
    X, truth, labelings = draw(n, np.random.default_rng(seed))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cg.ClusterGaugeWarning)
        return cg.compare(X, labelings, truth=truth, measures=measures, exact=True, **options)


def true_difference(population, other, measure, n):
    def value(name):
        one = population[name]
        if measure == "calinski_harabasz":  # it grows with the rows, by its definition
            return one[measure] * (n - one.k) / (one.n - one.k)
        return one[measure] * (one.coverage if measure == "silhouette" else 1)

    return value("base") - value(other)


def hits(draw, n, populations, trials, **options):
    """For each measure and rival, whether each trial's interval held the truth."""
    found = {}
    for trial in range(trials):
        due = {m: p for m, p in populations.items() if trial % 4 == 0 or m not in BY_GROUPS}
        result = due and compared(draw, n, [n, trial], list(due), n_jobs=1, **options)
        for measure, population in due.items():
            for other in ("similar", "different"):
                d = result.difference("base", other, measure)
                truth = true_difference(population, other, measure, n)
                found.setdefault((measure, other), []).append(d.low <= truth <= d.high)
    return found


def coverage_row(work, cells):
    """`cells` holds the coverage of each setting. One setting's figure is itself uncertain."""
    pooled = float(np.mean(list(cells.values())))
    lowest, highest = min(cells, key=cells.get), max(cells, key=cells.get)
    detail = (
        f"{len(cells)} settings; lowest {cells[lowest]:.1%} ({lowest}), "
        f"highest {cells[highest]:.1%} ({highest})"
    )
    return Row(work, f"{pooled:.1%}", "90% to 99%", TARGET[0] <= pooled <= TARGET[1], detail)


def coverage():
    cells = {}
    for shape, draw in SHAPES.items():
        # Where coverage differs, the other internal measures rightly have no interval.
        # Rings share a centre, so their true Davies-Bouldin index is infinite.
        skipped = {with_noise: BY_GROUPS, rings: ("davies_bouldin",)}.get(draw, ())
        populations = {}
        for measures, size in ((ON_PAIRS, POPULATION), (ON_ROWS, LARGE_POPULATION)):
            kept = [measure for measure in measures if measure not in skipped]
            populations |= dict.fromkeys(kept, compared(draw, size, 0, kept))
        for n in SIZES:
            wanted = {m: p for m, p in populations.items() if m != "beta_cv" or n < SIZES[-1]}
            for (measure, other), held in hits(draw, n, wanted, TRIALS).items():
                cells[measure, other, shape, f"n = {n:,}"] = np.mean(held)
    for axis in range(4):
        for value in dict.fromkeys(key[axis] for key in cells):
            part = {
                ", ".join(key[:axis] + key[axis + 1 :]): share
                for key, share in cells.items()
                if key[axis] == value
            }
            yield coverage_row(f"coverage: {value}", part)


def coverage_past_the_sample():
    """Squared distances make both the scores and the population quick at this size."""
    draw, options = SHAPES["3 touching blobs, d = 2"], {"metric": "sqeuclidean"}
    populations = dict.fromkeys(ON_PAIRS, compared(draw, 3_000_000, 0, ON_PAIRS, **options))
    found = hits(draw, 50_000, populations, TRIALS // 2, **options)
    cells = {", ".join(key): np.mean(held) for key, held in found.items()}
    yield coverage_row("coverage: n = 50,000, intervals from a sample of the rows", cells)


def cost():
    from sklearn.cluster import KMeans
    from sklearn.datasets import make_blobs

    X, truth = make_blobs(20_000, 16, centers=8, random_state=0)
    labelings = {k: KMeans(k, n_init=1, random_state=0).fit_predict(X) for k in range(2, 21)}

    def ranked():
        return cg.compare(X, labelings, measures=["silhouette"])

    scores, _ = best_time(ranked)
    both, _ = best_time(lambda: ranked().differences)
    yield Row(
        "19 labellings of 20,000 x 16: silhouettes with 18 intervals, over silhouettes alone",
        f"{both / scores:.1f}x",
        detail=f"{both:.3g} s against {scores:.3g} s",
    )
    density, _ = best_time(lambda: cg.dbcv(X, truth))
    setup = (
        "import clustergauge as cg; from sklearn.datasets import make_blobs\n"
        "X, y = make_blobs(20_000, 16, centers=2, random_state=0); cg.dbcv(X[:500], y[:500])"
    )
    before, peak = memory_of(setup, "cg.dbcv(X, y)")
    yield Row("dbcv, 20,000 x 16 in 8 clusters", f"{density:.3g} s")
    yield Row("dbcv, 20,000 x 16 in 2 clusters: added memory", f"{peak - before:.0f} MB")


CASES = [coverage, coverage_past_the_sample, cost]
