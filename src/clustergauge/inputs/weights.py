"""Checks the weights of rows."""

from typing import TYPE_CHECKING

import numpy as np

from clustergauge.errors import InputError
from clustergauge.inputs import matrices
from clustergauge.runtime.arrays import AnyArray, Floats

if TYPE_CHECKING:
    pass

_LEAST_WEIGHT, _MOST_WEIGHT = 1e-30, 1e30


def check_weights(column: AnyArray) -> Floats:
    weights = np.ascontiguousarray(matrices.as_floats(column, "sample_weight"), dtype=np.float64)
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        raise InputError(
            f"sample_weight has {weights[bad[0]]} at row {bad[0]} (counted from 0). A weight is "
            "the number of times that its row counts, so it must be finite and not negative."
        )
    if not weights.any():
        raise InputError("Every sample_weight is zero, so there are no rows to score.")
    if not _LEAST_WEIGHT <= weights.max() <= _MOST_WEIGHT:
        raise InputError(
            f"The largest sample_weight is {weights.max():g}, and it must lie between "
            f"{_LEAST_WEIGHT:g} and {_MOST_WEIGHT:g}. Divide the weights by their mean."
        )
    # Lighter rows move no score, and their squares would be lost.
    return np.where(weights > 0, np.maximum(weights, _LEAST_WEIGHT**2), 0)
