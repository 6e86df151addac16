"""CLUTO's criterion functions, in the form in which it prints them."""

import math
from collections.abc import Callable

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.measures.declaration import Better, Family, Formula, Undefined
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.documents import SimilaritySums, row_similarities
from clustergauge.tallies.internal import InternalTallies

FAMILY = Family("CLUTO's criteria", "internal", accepts=("documents", "coordinates", "graph"))

# A mean similarity below this share of the largest is what rounding leaves of zero.
_ROUNDING = 1e-13


def _i1(sums: SimilaritySums) -> float:
    return float(np.sum(sums.within / sums.sizes))


def _i2(sums: SimilaritySums) -> float:
    if np.any(sums.within < -_rounding(sums)):
        raise Undefined("the similarities within a cluster add up to less than zero")
    return float(np.sum(np.sqrt(np.maximum(sums.within, 0))))


def _e1(sums: SimilaritySums) -> float:
    return float(np.sum(sums.sizes * sums.overall / np.sqrt(_positive_within(sums))))


def _g1(sums: SimilaritySums) -> float:
    return float(np.sum(sums.overall / _positive_within(sums)))


def _g1p(sums: SimilaritySums) -> float:
    return float(np.sum(sums.sizes**2 * sums.overall / _positive_within(sums)))


def _h1(sums: SimilaritySums) -> float:
    return _i1(sums) / _positive_e1(sums)


def _h2(sums: SimilaritySums) -> float:
    return _i2(sums) / _positive_e1(sums)


def _rounding(sums: SimilaritySums) -> Floats:
    return _ROUNDING * sums.sizes * sums.to_self


def _positive_within(sums: SimilaritySums) -> Floats:
    if np.any(sums.within <= _rounding(sums)):
        raise Undefined("the similarities within a cluster add up to zero or less")
    return sums.within


def _positive_e1(sums: SimilaritySums) -> float:
    e1 = _e1(sums)
    if e1 <= 0 or sums.overall.sum() <= _ROUNDING * sums.sizes.sum() * sums.to_self.sum():
        raise Undefined("it divides by E1, which is zero or less, as it can be for centred data")
    return e1


_FORMULAS: dict[str, Callable[[SimilaritySums], float]] = {
    "i1": _i1,
    "i2": _i2,
    "e1": _e1,
    "g1": _g1,
    "g1p": _g1p,
    "h1": _h1,
    "h2": _h2,
}


def criterion_value(name: str, sums: SimilaritySums) -> float:
    """The named criterion, or NaN where it is undefined."""
    try:
        return _FORMULAS[name](sums)
    except Undefined:
        return math.nan


def criterion_values(documents: Documents, labels: Ints) -> dict[str, float]:
    """All seven criteria of one labelling. Rows with a negative label are left out."""
    clustered = labels >= 0
    if not clustered.any():
        return dict.fromkeys(_FORMULAS, math.nan)
    codes = np.full(len(labels), -1)
    codes[clustered] = np.unique(labels[clustered], return_inverse=True)[1]
    sums = row_similarities(documents, codes).by_cluster()
    return {name: criterion_value(name, sums) for name in _FORMULAS}


def _criterion(better: Better, range: str, meaning: str) -> Callable[[Formula], Formula]:
    return FAMILY.measure(
        better=better,
        range=range,
        compares_k=False,
        needs=("similarities",),
        options=("row_model", "column_model", "similarity", "stop_words", "graph"),
        meaning=meaning,
        source="Zhao and Karypis 2001, as CLUTO 2.1 prints it",
    )


def _sums(t: InternalTallies) -> SimilaritySums:
    if (row := t.first_empty_row) is not None:
        raise Undefined(f"row {row} (counted from 0) is all zeros, so it is similar to nothing")
    return t.row_similarities.by_cluster()


@_criterion(
    "higher",
    "[0, n]",
    "Each cluster's mean cosine similarity, times its size, summed. It favours a few small, "
    "tight clusters.",
)
def cluto_i1(t: InternalTallies) -> float:
    return _i1(_sums(t))


@_criterion(
    "higher",
    "[0, n]",
    "Each row's cosine similarity to its cluster's centroid, summed. CLUTO's default, and what "
    "spherical k-means optimises.",
)
def cluto_i2(t: InternalTallies) -> float:
    return _i2(_sums(t))


@_criterion(
    "lower",
    "(-inf, inf)",
    "Each centroid's cosine similarity to the overall centroid, times its cluster's size, "
    "summed and scaled by the length of the sum of all rows.",
)
def cluto_e1(t: InternalTallies) -> float:
    return _e1(_sums(t))


@_criterion(
    "lower",
    "(-inf, inf)",
    "Each cluster's similarity to all rows over its similarity to itself, summed: the min-max "
    "cut plus k.",
)
def cluto_g1(t: InternalTallies) -> float:
    return _g1(_sums(t))


@_criterion(
    "lower",
    "(-inf, inf)",
    "G1 with each cluster weighted by the square of its size. CLUTO prints it as G1'.",
)
def cluto_g1p(t: InternalTallies) -> float:
    return _g1p(_sums(t))


@_criterion("higher", "[0, inf)", "I1 over E1: tight clusters that also differ from the whole.")
def cluto_h1(t: InternalTallies) -> float:
    return _h1(_sums(t))


@_criterion("higher", "[0, inf)", "I2 over E1: tight clusters that also differ from the whole.")
def cluto_h2(t: InternalTallies) -> float:
    return _h2(_sums(t))
