"""Confidence intervals, all at one level."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from clustergauge.runtime.arrays import Floats

CONFIDENCE = 0.95


class Interval(NamedTuple):
    """The ends of a 95% confidence interval. Both are NaN where the data give none."""

    low: float = math.nan
    high: float = math.nan

    @classmethod
    def around(cls, estimate: float, error: float, freedom: float = math.inf) -> "Interval":
        """Student's t interval, from a standard error and its degrees of freedom."""
        margin = float(t_quantile(freedom)) * error
        return cls(estimate - margin, estimate + margin)

    @classmethod
    def welch(cls, estimate: float, samples: Sequence[Floats]) -> "Interval":
        """The t interval of one sample's mean, or of the difference between the means of two
        with unequal variances. Values that are not finite are left out."""
        samples = [sample[np.isfinite(sample)] for sample in samples]
        sizes = np.array([len(sample) for sample in samples])
        if sizes.min() < 2:
            return cls()
        variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes
        if variances.sum() < 1e-30:
            return cls(estimate, estimate)
        freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
        return cls.around(estimate, math.sqrt(variances.sum()), freedom)

    @classmethod
    def wilson(cls, share: float, n: float, freedom: float = math.inf) -> "Interval":
        """Wilson's score interval for a share of `n` trials."""
        pull = float(t_quantile(freedom)) ** 2 / n
        centre = (share + pull / 2) / (1 + pull)
        margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return cls(0.0 if share == 0 else centre - margin, 1.0 if share == 1 else centre + margin)

    @property
    def defined(self) -> bool:
        return not (math.isnan(self.low) or math.isnan(self.high))

    def covers(self, value: float) -> bool:
        return self.low <= value <= self.high

    def clipped(self, low: float = -math.inf, high: float = math.inf) -> "Interval":
        """Cut back to the values that the quantity can take."""
        return Interval(max(self.low, low), min(self.high, high))


def t_quantile(freedom: Any) -> Any:
    """How many standard errors an interval reaches to either side. Takes arrays and infinity."""
    from scipy.special import stdtrit

    return stdtrit(np.minimum(freedom, 1e9), (1 + CONFIDENCE) / 2)
