"""The pass over all pairs on an NVIDIA GPU, against the same pass on every CPU core."""

import importlib.util

import numpy as np

import clustergauge as cg
from benchmarks.harness import Row, best_time, speed_row
from clustergauge.runtime.threads import runner_for


def exact_panel():
    if importlib.util.find_spec("cupy") is None:
        yield Row("the exact default panel on a GPU", "not run", detail="CuPy is not installed")
        return
    rng = np.random.default_rng(0)
    for n, d, on_cpu in ((200_000, 16, True), (100_000, 384, True), (2_000_000, 32, False)):
        labels = rng.integers(20, size=n)
        X = (rng.uniform(-10, 10, (20, d))[labels] + 4 * rng.normal(size=(n, d))).astype(np.float32)

        def panel(device, rows=n, X=X, labels=labels):
            result = cg.evaluate(X[:rows], labels[:rows], exact=True, device=device)
            return [score.value for score in result.measures.values()]

        panel("cuda", 5000), panel("cpu", 5000)
        seconds, values = best_time(
            lambda: panel("cuda"), repeats=2 if on_cpu else 1, warm_up=False
        )
        work, rate = (
            f"exact default panel, {n:,} x {d}",
            f"{n * n / seconds / 1e9:.0f} billion distances/s",
        )
        if not on_cpu:
            yield Row(work, f"{seconds:.1f} s", detail=rate)
            continue
        peer, expected = best_time(lambda: panel("cpu"), repeats=1, warm_up=False)
        np.testing.assert_allclose(values, expected, rtol=1e-10)
        difference = np.abs(np.divide(values, expected) - 1).max()
        detail = f"{runner_for(None).workers} CPU threads; {rate}; agrees to {difference:.0e}"
        yield speed_row(work, seconds, peer, detail=detail)


CASES = [exact_panel]
