"""Deduplications, overlapping sets and memberships at size. Times are CPU time."""

import numpy as np
from scipy.special import softmax

import clustergauge as cg
from benchmarks.harness import Row, cpu_time, memory_of


def bcubed():
    rng, n = np.random.default_rng(0), 10_000_000
    for k in (100, 4_000_000):
        truth = rng.integers(k, size=n)
        labels = np.where(rng.random(n) < 0.9, truth, rng.integers(k, size=n))
        ours, rand = (
            cpu_time(lambda f=f, a=truth, b=labels: f(a, b))[0]
            for f in (cg.bcubed_f, cg.adjusted_rand)
        )
        yield Row(
            f"bcubed_f, 10 million rows of {k:,} classes",
            f"{ours / rand:.2f} times adjusted_rand",
            "at most 3",
            ours <= 3 * rand,
            f"{ours:.3g} s against {rand:.3g} s",
        )


def random_covers(n, k):
    """A third of the rows are in two sets, and a tenth of the found memberships are wrong."""
    rng = np.random.default_rng(0)
    rows = np.concatenate([np.arange(n), rng.choice(n, n // 3, replace=False)])
    true = rng.integers(k, size=len(rows))
    found = np.where(rng.random(len(rows)) < 0.9, true, rng.integers(k, size=len(rows)))
    return [
        np.split(rows[np.argsort(sets)], np.cumsum(np.bincount(sets))[:-1])
        for sets in (true, found)
    ]


def covers():
    cg.evaluate_cover(*random_covers(100, 3))
    for n, k in ((1_000_000, 20), (1_000_000, 1000)):
        given = random_covers(n, k)
        seconds, _ = cpu_time(lambda given=given: cg.evaluate_cover(*given), repeats=1)
        setup = f"from {__name__} import cg, random_covers\ngiven = random_covers({n}, {k})"
        _, peak = memory_of(setup, "cg.evaluate_cover(*given)")
        yield Row(f"evaluate_cover, {n:,} rows in {k:,} sets", f"{seconds:.3g} s, {peak:.0f} MB")


def fuzzy_intervals():
    rng, centres, trials = np.random.default_rng(0), 3 * np.eye(4), 100
    X = centres[rng.integers(4, size=20_000)] + rng.normal(size=(20_000, 4))
    shares = softmax(-np.square(X[:, None] - centres).sum(axis=2) / 3, axis=1)
    exact, options = cg.fuzzy_silhouette(X, shares), {"memberships": shares, "tolerance": 0.005}
    results = (
        cg.evaluate(X, measures="fuzzy_silhouette", random_state=seed, **options)
        for seed in range(trials)
    )
    intervals = [result.measures["fuzzy_silhouette"].interval for result in results]
    covered = np.mean([interval.covers(exact) for interval in intervals])
    margin = np.mean([high - low for low, high in intervals]) / 2
    work = f"intervals of fuzzy_silhouette that cover the exact value, of {trials}"
    yield Row(work, f"{covered:.0%}", "at least 90%", covered >= 0.9, f"mean margin {margin:.4f}")


CASES = [bcubed, covers, fuzzy_intervals]
