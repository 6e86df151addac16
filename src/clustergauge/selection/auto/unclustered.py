"""Is the data easier to cluster than unclustered data of the same shape?"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.measures.cluto import criterion_values
from clustergauge.models import centres, cluto
from clustergauge.models.references import shuffled_entries
from clustergauge.runtime.arrays import Floats, Sparse
from clustergauge.runtime.threads import Runner

SIGNIFICANCE = 0.01
_MOST_ROWS = 1000
_REFERENCES = 12
_KS = (2, 3, 4, 6, 9, 14)
_STARTS = 2
_ROUNDS = 15
_INNER_SHARE = 0.8
_DOCUMENT_SAMPLES = (200, 2000)
_DOCUMENT_REFERENCES = 6
_DOCUMENT_KS = (1, 2, 6)

_Draw = Callable[[np.random.Generator], Floats]


def p_value(columns: Floats, random_state: int, runner: Runner) -> float:
    """Small if, at some k, the data is tighter than both kinds of reference.

    One kind keeps each column's values and their rank correlations, so it explains skewed and
    bounded columns. The other keeps the covariance and each row's distance from the centre, so it
    explains rows that are extreme in all columns at once.
    """
    columns = columns[:_MOST_ROWS]
    columns = columns[:, np.ptp(columns, axis=0) > 0]
    ks = [k for k in _KS if k <= len(columns) // 2]
    if not ks or not columns.size:
        return 1.0
    inner = _drawn_in(columns)
    kinds: list[_Draw] = [lambda _: inner, _same_columns(columns), _same_ellipse(inner)]
    counts = [_STARTS, _REFERENCES, _REFERENCES]
    draws = [kind for kind, count in zip(kinds, counts, strict=True) for _ in range(count)]
    task = partial(_looseness, ks, random_state)
    found = np.array(list(runner.map(task, list(enumerate(draws)), "Testing for k = 1")))
    return _chance(found[:_STARTS].mean(axis=0), found[_STARTS:].reshape(2, _REFERENCES, len(ks)))


def p_value_of_documents(documents: Documents, random_state: int, runner: Runner) -> float:
    """Small if bisections fit the documents better than copies with their words shuffled.

    A small sample settles it for most collections, so only the others pay for a large one.
    """
    rng = np.random.default_rng(random_state)

    def looseness(counts: Sparse, shuffler: np.random.Generator | None) -> list[float]:
        some = documents.like(shuffled_entries(counts, shuffler) if shuffler else counts)
        found = cluto.optimise(some, _DOCUMENT_KS, n_trials=2, random_state=random_state)
        fits = [math.log(criterion_values(some, found[k])["i2"]) for k in _DOCUMENT_KS]
        return [fits[0] - fit for fit in fits[1:]]

    for size in _DOCUMENT_SAMPLES:
        rows = np.sort(rng.choice(documents.n, min(size, documents.n), replace=False))
        task = partial(looseness, documents.counts[rows])
        shufflers = [None, *rng.spawn(_DOCUMENT_REFERENCES)]
        found = np.array(list(runner.map(task, shufflers, "Testing for k = 1")))
        chance = _chance(found[0], found[None, 1:])
        if chance < SIGNIFICANCE or size >= documents.n:
            break
    return chance


def _chance(observed: Floats, references: Floats) -> float:
    """A t-test at each k against the most alike kind, with Bonferroni's correction over k.

    `references` is indexed by kind, draw and k. Lower values are tighter fits.
    """
    from scipy.special import stdtr

    count = references.shape[1]
    spread = references.std(axis=1, ddof=1) * math.sqrt(1 + 1 / count) + 1e-9
    each = stdtr(count - 1, (observed - references.mean(axis=1)) / spread)
    return min(1.0, len(observed) * float(each.max(axis=0).min()))


def _looseness(ks: list[int], random_state: int, numbered: tuple[int, _Draw]) -> list[float]:
    """For each k, the logarithm of the share of the variance that k-means leaves."""
    number, draw = numbered
    rng = np.random.default_rng([random_state, number])
    rows = np.ascontiguousarray(draw(rng))
    total = float(np.vdot(rows, rows)) or 1.0

    def left(k: int) -> float:
        starts = (centres.spread_out(rows, k, rng) for _ in range(_STARTS))
        return min(centres.lloyd(rows, start, _ROUNDS)[0] for start in starts)

    return [math.log(left(k) / total + 1e-12) for k in ks]


def _drawn_in(rows: Floats) -> Floats:
    """Centred, with the outermost rows moved inwards, or a few of them would decide the fit."""
    offsets = rows - np.median(rows, axis=0)
    radii = np.linalg.norm(offsets, axis=1, keepdims=True)
    limit = float(np.quantile(radii, _INNER_SHARE)) or 1.0
    offsets *= limit / np.maximum(radii, limit)
    return np.asarray(offsets - offsets.mean(axis=0))


def _same_columns(columns: Floats) -> _Draw:
    """A Gaussian copula: the columns' own values, put in the order of correlated normal draws."""
    from scipy.special import ndtri

    n, ordered = len(columns), np.sort(columns, axis=0)
    scores = ndtri((columns.argsort(axis=0).argsort(axis=0) + 1) / (n + 1))
    _, lengths, axes = np.linalg.svd(scores, full_matrices=False)

    def draw(rng: np.random.Generator) -> Floats:
        normal = _whitened(rng.normal(size=(n, len(lengths)))) * lengths @ axes
        rows = np.empty_like(ordered)
        np.put_along_axis(rows, normal.argsort(axis=0), ordered, axis=0)
        return _drawn_in(rows)

    return draw


def _same_ellipse(rows: Floats) -> _Draw:
    whitened, lengths, _ = np.linalg.svd(rows, full_matrices=False)
    varies = lengths > 1e-7 * lengths[0]
    radii = np.linalg.norm(whitened[:, varies], axis=1, keepdims=True)

    def draw(rng: np.random.Generator) -> Floats:
        directions = rng.normal(size=(len(rows), varies.sum()))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return np.asarray(_whitened(directions * radii) * lengths[varies])

    return draw


def _whitened(rows: Floats) -> Floats:
    """Exactly uncorrelated, so that references differ from the data by shape and not by luck."""
    rows = rows - rows.mean(axis=0)
    variances, axes = np.linalg.eigh(rows.T @ rows)
    return np.asarray(rows @ (axes / np.sqrt(np.maximum(variances, 1e-12)) @ axes.T))
