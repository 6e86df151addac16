"""`embed=True` on raw texts, against the same search on vectors that were made elsewhere."""

import os
import time
from pathlib import Path

import polars as pl
from sklearn.metrics import adjusted_rand_score

import clustergauge as cg
from benchmarks.harness import Row

_DATA = Path(os.environ.get("CLUSTERGAUGE_REFERENCE_DATA", "../shared/data")) / "real"
_MARGIN = 0.05


def _against_stored_vectors(name):
    table = pl.read_parquet(_DATA / "embeddings" / f"{name}.parquet")
    stored = cg.choose_k(table["vector"].to_numpy())
    start = time.perf_counter()
    ours = cg.choose_k(table["text"].to_list(), embed=True)
    seconds = time.perf_counter() - start
    theirs, own = (adjusted_rand_score(table["class"], one.labels) for one in (stored, ours))
    return Row(
        f"adjusted Rand on the {len(table):,} texts of {name}",
        f"{own:.3f} at k = {ours.k}",
        f"within {_MARGIN} of {theirs:.3f}",
        abs(own - theirs) <= _MARGIN,
        f"stored vectors: k = {stored.k}; embedding and search took {seconds:.0f} s",
    )


def clinc_60():
    yield _against_stored_vectors("clinc_60")


CASES = [clinc_60]
