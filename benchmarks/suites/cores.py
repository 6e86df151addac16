"""The pass over all pairs on every core, against the same pass on one."""

import functools

import numpy as np

import clustergauge as cg
from benchmarks.harness import Row, best_time
from benchmarks.suites.scoring import CORES, SEED

# Eleven times on sixteen cores.
WANTED_PER_CORE = 11 / 16


def clusters(n, d, k):
    rng = np.random.default_rng(SEED)
    labels = rng.integers(k, size=n)
    centres = rng.uniform(-10, 10, (k, d)).astype(np.float32)
    return centres[labels] + 4 * rng.standard_normal((n, d), np.float32), labels


def exact_panel():
    for n, d, k in ((100_000, 2, 20), (100_000, 16, 20), (100_000, 16, 5000), (40_000, 384, 20)):
        panel = functools.partial(cg.evaluate, *clusters(n, d, k), exact=True)
        seconds, together = best_time(panel, repeats=2)
        one, alone = best_time(functools.partial(panel, n_jobs=1), repeats=1, warm_up=False)
        assert together["silhouette"] == alone["silhouette"]
        yield Row(
            f"exact default panel, {n:,} x {d}, k = {k:,}, on {CORES} cores against one",
            f"{one / seconds:.1f}x",
            f"{WANTED_PER_CORE * CORES:.1f}x",
            one / seconds >= WANTED_PER_CORE * CORES,
            f"{seconds:.3g} s against {one:.3g} s",
        )


CASES = [exact_panel]
