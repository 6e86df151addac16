"""Fits the coordinates that let categories and flags count beside numbers."""

from functools import partial

import numpy as np

from clustergauge.data.features import Features, over_pieces
from clustergauge.data.transform import MOST_INDICATORS, Indicators
from clustergauge.runtime.arrays import Bools, Floats, Ints


def fitted_indicators(
    features: Features, flags: Bools, lows: Floats, unit: float, *, weighs_flags: bool
) -> Indicators:
    """Each column gets the variance of a number whose deviation is `unit`, but no step is longer
    than that of an even flag. So a rare flag or category stays light; standardised, it would set
    its few rows far from all others."""
    steps = np.where(flags, _step(unit) if weighs_flags else 1.0, 0.0)
    places: list[list[int]] = [[] for _ in steps]
    for feature, counts in _category_counts(features).items():
        own = _places(counts)
        shares = np.bincount(own, counts) / counts.sum()
        step = _step(unit, chance_of_differing=1 - shares @ shares)
        # Two rows differ in two indicators, unless there is only one.
        steps[feature] = step / np.sqrt(2) if len(counts) > 2 else step
        places[feature] = own.tolist()
    return Indicators(steps.tolist(), np.where(flags, lows, 0.0).tolist(), places)


def _step(unit: float, chance_of_differing: float = 0.5) -> float:
    """The distance between two categories."""
    return unit * float(np.sqrt(2 / max(chance_of_differing, 0.5)))


def _places(counts: Ints) -> Ints:
    """The commonest categories get an indicator each, and any others share the last."""
    if len(counts) <= MOST_INDICATORS:
        return np.arange(len(counts))
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.minimum(ranks, MOST_INDICATORS - 1)


def _category_counts(features: Features) -> dict[int, Ints]:
    lengths = {at: length for at, length in enumerate(features.category_counts) if length}
    if not lengths:
        return {}
    found = over_pieces(partial(_counted, lengths), features.rows, features.runner)
    return {at: np.sum([counts[at] for counts in found], axis=0) for at in lengths}


def _counted(lengths: dict[int, int], values: Floats) -> dict[int, Ints]:
    return {at: np.bincount(values[:, at].astype(np.intp), None, n) for at, n in lengths.items()}
