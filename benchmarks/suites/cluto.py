"""CLUTO's optimiser on re0: the criterion values that it reaches, and its speed."""

import os
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, best_time, speed_row
from clustergauge.data.documents.reading import as_documents
from clustergauge.measures.cluto import criterion_values
from clustergauge.models.cluto import Cluto
from clustergauge.runtime.threads import runner_for

DATA = Path(os.environ.get("CLUSTERGAUGE_REFERENCE_DATA", "../shared/data"))
RE0 = DATA / "stopping" / "re0" / "re0.mat"

# Method, criterion, what vcluster 2.1.2 reached at k = 13, and our target.
RUNS = [
    ("rb", "i2", 597.4, 595),
    ("rbr", "i2", 604.6, 603),
    ("direct", "i2", 603.6, None),
    ("rb", "i1", 269.3, None),
    ("rb", "e1", 263_833, None),
    ("rb", "h1", 9.872e-4, None),
    ("rb", "h2", 2.260e-3, None),
]


def quality():
    documents = as_documents(RE0)
    for method, criterion, recorded, target in RUNS:
        runs = [
            Cluto(name=method, criterion=criterion, random_state=seed).optimise(documents, [13])[13]
            for seed in range(5)
        ]
        mean = np.mean([criterion_values(documents, labels)[criterion] for labels in runs])
        yield Row(
            f"re0, k = 13, {method}: {criterion.upper()}, mean of five seeds",
            f"{mean:.4g}",
            str(target or ""),
            None if target is None else bool(mean >= target),
            f"vcluster: {recorded:.4g}",
        )


def sweep_speed():
    from sklearn.cluster import KMeans

    documents = as_documents(RE0)
    vectors = documents.vectors()
    peer, _ = best_time(
        lambda: [KMeans(k, n_init=10, random_state=0).fit(vectors) for k in range(2, 21)],
        repeats=2,
        warm_up=False,
    )
    for method, threads in [("rb", None), ("rb", 1), ("rbr", None), ("direct", None)]:
        family = Cluto(name=method, threads=runner_for(threads))
        ours, _ = best_time(partial(family.optimise, documents, range(1, 21)))
        work = f"re0, k = 1..20, {method}{' on one thread' if threads else ''}, against KMeans"
        if (method, threads) == ("rb", None):
            yield speed_row(work, ours, peer, 10)
        else:
            yield Row(work, f"{peer / ours:.1f}x", detail=f"{ours:.3g} s against {peer:.3g} s")


CASES = [quality, sweep_speed]
