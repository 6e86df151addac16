"""Is there a valley between two groups of numbers on a line?

Evidence is a log-likelihood ratio: of a valley with fewer rows than the flank beside it, against
one even density over both. The weaker flank counts, so a slope or a long tail scores nothing.
"""

import functools
import math

import numpy as np

from clustergauge.runtime.arrays import Floats

_SHRINK = 1.3
_MOST_PLACES = 25
# How far from the valley a flank may start, in widths of the valley.
_FLANK_OFFSETS = np.arange(5) / 2


def valley_evidence(low: Floats, high: Floats, narrowest: float) -> float:
    """The most evidence over windows between the two groups' medians, down to the share
    `narrowest` of the way. Flanks are as wide as the valley, and a value on the other group's
    side counts as lying in the valley."""
    from scipy.special import xlogy

    low, high = np.sort(low), np.sort(high)
    first, last = float(low[len(low) // 2]), float(high[len(high) // 2])
    if last <= first:
        return 0.0
    places, fractions = _windows(narrowest)
    widths = (last - first) / fractions
    starts = first + (last - first - widths) * places
    valley = len(low) - low.searchsorted(starts, "right") + high.searchsorted(starts + widths)
    offsets = _FLANK_OFFSETS[:, None] * widths
    ends, beginnings = starts - offsets, starts + widths + offsets
    flank = np.minimum(
        (low.searchsorted(ends, "right") - low.searchsorted(ends - widths)).max(axis=0),
        (high.searchsorted(beginnings + widths) - high.searchsorted(beginnings)).max(axis=0),
    )
    both = flank + valley
    evidence = xlogy(flank, flank) + xlogy(valley, valley) - xlogy(both, both / 2)
    return float(evidence[flank > valley].max(initial=0.0))


@functools.cache
def _windows(narrowest: float) -> Floats:
    """Two rows: where each window lies, from 0 to 1, and how many of it would fill the way."""
    windows = []
    for step in range(int(-math.log(narrowest) / math.log(_SHRINK)) + 1):
        count = min(_MOST_PLACES, 1 + int(4 * (_SHRINK**step - 1)))
        windows += [(place, _SHRINK**step) for place in np.linspace(0, 1, count)]
    return np.array(windows).T


def empty_stretch_evidence(low: Floats, high: Floats) -> float:
    """The evidence in an empty stretch between the groups, with each whole group as a flank.

    It grows with the stretch, so it can tell apart groups that have only a few values each.
    """
    stretch = float(high.min() - low.max())
    if stretch <= 0:
        return 0.0
    extents = [max(float(np.ptp(group)), 1e-9 * stretch) for group in (low, high)]
    return min(
        (len(group) - 2) * math.log1p(stretch / extent)
        for group, extent in zip((low, high), extents, strict=True)
    )
