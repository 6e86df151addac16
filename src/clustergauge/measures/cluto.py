"""CLUTO's criterion functions, in the form in which it prints them."""

import math
from collections.abc import Callable

import numpy as np

from clustergauge.inputs.documents import Documents
from clustergauge.measures.declaration import Undefined
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.similarities import SimilaritySums, row_similarities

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
