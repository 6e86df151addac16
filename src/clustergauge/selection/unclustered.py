"""The test for k = 1: is the data easier to cluster than unclustered data of the same shape?"""

import math
from functools import partial

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.measures.cluto import criterion_values
from clustergauge.models.cluto import Cluto
from clustergauge.models.kmeans import Points, kmeans_plusplus, lloyd
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.threads import Runner
from clustergauge.selection.references import (
    Draw,
    elliptical,
    shuffled_entries,
    with_independent_categories,
)

SIGNIFICANCE = 0.01
_MOST_ROWS = 1000
_REFERENCES = 12
_KS = (2, 3, 4, 6, 9, 14)
_STARTS = 2
_MAX_ITER = 15
_INNER_SHARE = 0.8
_DOCUMENT_SAMPLES = (200, 2000)
_DOCUMENT_REFERENCES = 6
_DOCUMENT_KS = (1, 2, 6)


def p_value(columns: Floats, category_of: Ints | None, random_state: int, runner: Runner) -> float:
    """Small if, at some k, the data is tighter than both kinds of reference.

    One kind keeps each column's values and their rank correlations, so it explains skewed and
    bounded columns. The other keeps the covariance and each row's distance from the centre, so it
    explains rows that are extreme in all columns at once.
    """
    columns = columns[:_MOST_ROWS]
    varies = np.ptp(columns, axis=0) > 0
    columns, category_of = columns[:, varies], None if category_of is None else category_of[varies]
    ks = [k for k in _KS if k <= len(columns) // 2]
    if not ks or not columns.size:
        return 1.0
    inner, copula = _winsorised(columns), with_independent_categories(columns, category_of)
    kinds: list[Draw] = [lambda _: inner, lambda rng: _winsorised(copula(rng)), elliptical(inner)]
    counts = [_STARTS, _REFERENCES, _REFERENCES]
    draws = [kind for kind, count in zip(kinds, counts, strict=True) for _ in range(count)]
    task = partial(_log_unexplained, ks, random_state)
    found = np.array(list(runner.map(task, list(enumerate(draws)), "Testing for k = 1")))
    return _t_test(found[:_STARTS].mean(axis=0), found[_STARTS:].reshape(2, _REFERENCES, len(ks)))


def p_value_of_documents(documents: Documents, random_state: int, runner: Runner) -> float:
    """Small if bisections fit the documents better than copies with their words shuffled.

    A small sample settles it for most collections, so only the others pay for a large one.
    """
    rng = np.random.default_rng(random_state)

    def log_gains(counts: Sparse, shuffler: np.random.Generator | None) -> list[float]:
        some = documents.like(shuffled_entries(counts, shuffler) if shuffler else counts)
        found = Cluto(n_trials=2, random_state=random_state).optimise(some, _DOCUMENT_KS)
        fits = [math.log(criterion_values(some, found[k])["i2"]) for k in _DOCUMENT_KS]
        return [fits[0] - fit for fit in fits[1:]]

    for size in _DOCUMENT_SAMPLES:
        rows = np.sort(rng.choice(documents.n, min(size, documents.n), replace=False))
        task = partial(log_gains, documents.counts[rows])
        shufflers = [None, *rng.spawn(_DOCUMENT_REFERENCES)]
        found = np.array(list(runner.map(task, shufflers, "Testing for k = 1")))
        p = _t_test(found[0], found[None, 1:])
        if p < SIGNIFICANCE or size >= documents.n:
            break
    return p


def _t_test(observed: Floats, references: Floats) -> float:
    """A t-test at each k against the most alike kind, with Bonferroni's correction over k.

    `references` is indexed by kind, draw and k. Lower values are tighter fits.
    """
    from scipy.special import stdtr

    count = references.shape[1]
    spread = references.std(axis=1, ddof=1) * math.sqrt(1 + 1 / count) + 1e-9
    each = stdtr(count - 1, (observed - references.mean(axis=1)) / spread)
    return min(1.0, len(observed) * float(each.max(axis=0).min()))


def _log_unexplained(ks: list[int], random_state: int, numbered: tuple[int, Draw]) -> list[float]:
    """For each k, the logarithm of the share of the variance that k-means leaves."""
    number, draw = numbered
    rng = np.random.default_rng([random_state, number])
    points = Points(np.ascontiguousarray(draw(rng)))
    n, total = len(points.rows), points.total or 1.0

    def left(k: int) -> float:
        starts = (kmeans_plusplus(points, k, int(rng.integers(n)), rng) for _ in range(_STARTS))
        return min(lloyd(points, start, _MAX_ITER)[0] for start in starts)

    return [math.log(left(k) / total + 1e-12) for k in ks]


def _winsorised(rows: Floats) -> Floats:
    """Centred, with the outermost rows moved inwards, or a few of them would decide the fit."""
    offsets = rows - np.median(rows, axis=0)
    radii = np.linalg.norm(offsets, axis=1, keepdims=True)
    limit = float(np.quantile(radii, _INNER_SHARE)) or 1.0
    offsets *= limit / np.maximum(radii, limit)
    return np.asarray(offsets - offsets.mean(axis=0))
