"""What choosing a frame's columns costs, beside scoring the same numbers as an array."""

import numpy as np
import pandas as pd
import polars as pl

import clustergauge as cg
from benchmarks.harness import Row, best_time


def wide_frames():
    rng = np.random.default_rng(0)
    labels, shape = np.arange(200) % 4, (200, 50_000)
    names = [f"gene{number}" for number in range(shape[1])]
    for kind, X in {"floats": rng.normal(size=shape), "counts": rng.poisson(5, shape)}.items():
        array, expected = best_time(lambda X=X: cg.evaluate(X, labels))
        frames = {"pandas": pd.DataFrame(X, columns=names), "Polars": pl.DataFrame(X, schema=names)}
        for library, frame in frames.items():
            seconds, found = best_time(lambda frame=frame: cg.evaluate(frame, labels))
            np.testing.assert_allclose(found["silhouette"], expected["silhouette"])
            yield Row(
                f"default panel, 200 x 50,000 {kind} in a {library} frame against an array",
                f"{seconds / array:.1f} times as long",
                "under 5",
                seconds < 5 * array,
                f"{seconds:.2f} s against {array:.2f} s",
            )


CASES = [wide_frames]
