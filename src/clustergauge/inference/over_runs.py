"""The interval for a difference between two methods, each of which was run several times.

Runs and rows are crossed random effects. The variance of a mean score is that of the rows, for
the runs' mean influence, plus that of the runs over their number. Both hold the part by which
runs differ only through the luck of these rows, so that part is taken off the rows'. Taken off
the runs', it would often leave nothing of a spread that a few runs understate.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clustergauge.inference.influence import Influence, error_interval
from clustergauge.measures.interval import Interval, t_quantile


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
    rows = error_interval(first.influence, second.influence)
    if not (varying := [one for one in (first, second) if one.variance]):
        return rows
    variance = sum(one.variance for one in varying)
    freedom = 1 / sum((one.variance / variance) ** 2 / (one.n_runs - 1) for one in varying)
    # Each part keeps its own multiplier. Pooled, a few runs that happen to agree would borrow the
    # rows' degrees of freedom.
    of_runs = float(t_quantile(freedom)) ** 2 * variance
    shared = float(t_quantile(math.inf)) ** 2 * sum(one.counted_twice for one in varying)
    below, above = (math.sqrt(of_runs + max(end * end - shared, 0.0)) for end in rows)
    return Interval(-below, above)
