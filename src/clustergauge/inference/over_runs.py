"""The interval for a difference between two methods, each of which was run several times.

Runs and rows are crossed random effects. The variance of a mean score is that of the rows, for
the runs' mean influence, plus that of the runs over their number. Both hold the part by which
runs differ only through the luck of these rows, so that part is taken off once.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clustergauge.inference.influence import Influence, around_difference, standard_error
from clustergauge.measures.interval import Interval


@dataclass(frozen=True, eq=False)
class MeanOfRuns:
    """How rows move a method's mean score. `variance` is what the choice of runs gives that
    mean, and `counted_twice` the part of it that the rows' influence holds too."""

    influence: Influence
    n_runs: int
    variance: float
    counted_twice: float

    @classmethod
    def of(cls, scores: Sequence[float], influences: Iterable[Influence]) -> "MeanOfRuns":
        """The influences are drawn one at a time, since each may have a value for every row."""
        n, rest = len(scores), iter(influences)
        first = next(rest)
        total, bias, variances = first.values.copy(), first.bias, first.variance
        for one in rest:
            total += one.values
            bias, variances = bias + one.bias, variances + one.variance
        mean = replace(first, values=total / n, bias=bias / n)
        if n == 1:
            return cls(mean, 1, 0.0, 0.0)
        between = max(variances - n * mean.variance, 0.0) / (n - 1)
        return cls(mean, n, float(np.var(np.subtract(scores, scores[0]), ddof=1)) / n, between / n)


def error_over_runs(first: MeanOfRuns, second: MeanOfRuns) -> Interval:
    """The interval for first minus second, with their observed difference as the origin."""
    error, freedom = standard_error(first.influence, second.influence)
    if varying := [one for one in (first, second) if one.variance > one.counted_twice]:
        variance = error**2 + sum(one.variance - one.counted_twice for one in varying)
        parts = [(error**2, freedom), *((one.variance, one.n_runs - 1) for one in varying)]
        satterthwaite = 1 / sum((part / variance) ** 2 / own for part, own in parts)
        error, freedom = math.sqrt(variance), max(satterthwaite, min(own for _, own in parts))
    return around_difference(first.influence, second.influence, error, freedom)
