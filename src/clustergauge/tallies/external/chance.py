"""The mutual information that two partitions of given sizes share by chance.

A cell's count is hypergeometric. Its probabilities follow from the mode outwards, each from the
one before, until they no longer matter; and equal pairs of sizes are worked out once.
"""

import numpy as np

from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.jit import kernel

_NEGLIGIBLE = 1e-17
_MOST_TABULATED_LOGS = 1 << 14
# Beyond this, as with huge weights, a cell's term is its variance over twice its mean.
_NORMAL_VARIANCE = 1e8


def expected_mutual_information(cluster_sizes: Floats, class_sizes: Floats) -> float:
    """In nats. The sizes must be whole numbers."""
    n = float(cluster_sizes.sum())
    largest_cell = min(cluster_sizes.max(), class_sizes.max(), _MOST_TABULATED_LOGS)
    logs = np.log(np.maximum(np.arange(largest_cell + 1), 1))
    sizes, repeats = np.unique(class_sizes, return_counts=True)
    total = 0.0
    for size, times in zip(*np.unique(cluster_sizes, return_counts=True), strict=True):
        total += times * _expected_terms(size, sizes, repeats.astype(np.float64), n, logs)
    return float(total / n)


@kernel
def _expected_terms(
    a: float, class_sizes: Floats, repeats: Floats, n: float, logs: Floats
) -> float:
    """The sum over classes of E[m log(m / E[m])] for one cluster of size `a`."""
    total = 0.0
    for place in range(len(class_sizes)):
        b = class_sizes[place]
        rest, log_mean = n - a - b, np.log(a * b / n)
        variance = a * b / n * (1 - a / n) * (1 - b / n)
        if variance > _NORMAL_VARIANCE:
            total += repeats[place] * (1 - a / n) * (1 - b / n) / 2
            continue
        mode = np.floor((a + 1) * (b + 1) / (n + 2))
        mass = terms = 0.0
        for upwards in range(2):
            m, p = mode, 1.0
            while p > _NEGLIGIBLE:
                if upwards or m < mode:
                    mass += p
                    terms += p * m * ((logs[int(m)] if m < len(logs) else np.log(m)) - log_mean)
                if upwards:
                    p *= (a - m) * (b - m) / ((m + 1) * (rest + m + 1))
                    m += 1
                else:
                    p *= m * (rest + m) / ((a - m + 1) * (b - m + 1))
                    m -= 1
        total += repeats[place] * terms / mass
    return total
