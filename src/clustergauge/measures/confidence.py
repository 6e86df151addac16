"""The level of every interval."""

from typing import Any

import numpy as np

CONFIDENCE = 0.95


def t_quantile(freedom: Any) -> Any:
    """How many standard errors an interval reaches to either side. Takes arrays and infinity."""
    from scipy.special import stdtrit

    return stdtrit(np.minimum(freedom, 1e9), (1 + CONFIDENCE) / 2)
