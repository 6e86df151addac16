"""How sharp the borders of a partition are, by degrees, and quickly enough to ask of hundreds.

Each cluster is set against the two with which it shares most links, along the line between their
means. `separation` tests fewer borders more thoroughly, for a yes or a no.
"""

import math
from typing import NamedTuple

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel, vector_kernel

_NEIGHBOURING_CLUSTERS = 2
# A line is cut into bins, with the two means at a third and at two thirds of the way.
_BINS_BETWEEN = 16
_VALLEY_WIDTHS = (3, 5, 8)


class Borders(NamedTuple):
    """An entry for each of `pairs` of clusters.

    `depth` is the share by which the valley is lower than its lower flank, less a standard error.
    `distance` is between the means, over the sum of the two deviations. `links` is the share of
    the smaller cluster's links that cross.
    """

    pairs: Ints
    depth: Floats
    distance: Floats
    links: Floats


def measure_borders(
    rows: Floats, codes: Ints, means: Floats, covariance: Floats, links: Floats
) -> Borders:
    """`links` has the share of all links between each two clusters. The line is drawn both as it
    is and as Fisher's discriminant for the shared `covariance`, and the sharper result counts."""
    sizes, (k, width) = np.bincount(codes), means.shape
    crossing = (links + links.T) / 2 / np.minimum.outer(sizes, sizes) * len(codes)
    lengths = (means**2).sum(axis=1)
    squares = lengths[:, None] + lengths - 2 * means @ means.T
    pull = crossing - 1e-9 * squares / (lengths.max() or 1.0)  # without links, the nearest
    np.fill_diagonal(pull, -np.inf)
    others = np.argsort(-pull, axis=1, kind="stable")[:, : min(_NEIGHBOURING_CLUSTERS, k - 1)]
    own = np.arange(k)[:, None]
    keys = np.unique(np.minimum(own, others) * k + np.maximum(own, others))
    pairs = np.column_stack([keys // k, keys % k])
    members, starts = codes.argsort(kind="stable"), np.append(0, sizes.cumsum())
    found = np.zeros((len(pairs), 2))
    for scaled in (np.linalg.solve(covariance, means.T).T, means / np.trace(covariance) * width):
        _along_lines(rows, members, starts, means, np.ascontiguousarray(scaled), pairs, found)
    return Borders(pairs, found[:, 0], found[:, 1], crossing[pairs[:, 0], pairs[:, 1]])


@vector_kernel
def _along_lines(
    rows: Floats,
    members: Ints,
    starts: Ints,
    means: Floats,
    scaled: Floats,
    pairs: Ints,
    found: Floats,
) -> None:
    """Raise each pair's depth and distance in `found` to those along the difference of `scaled`,
    which are the means times a precision matrix."""
    width, n_bins = rows.shape[1], 3 * _BINS_BETWEEN
    line, below = np.zeros(width), np.zeros(n_bins + 1)
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], pairs[pair, 1]
        length, origin = 0.0, 0.0
        for column in range(width):
            line[column] = scaled[other, column] - scaled[one, column]
            length += line[column] * (means[other, column] - means[one, column])
            origin += line[column] * means[one, column]
        if length <= 1e-12:
            continue
        for place in range(n_bins + 1):
            below[place] = 0
        deviations, between = 0.0, 0.0
        for side in range(2):
            first, stop = starts[pairs[pair, side]], starts[pairs[pair, side] + 1]
            size, total, squares = stop - first, 0.0, 0.0
            # A row pulls its own mean, and so the line, towards itself. This takes that back.
            shift = (1 - 2 * side) * width / max(size - 1, 1)
            for member in range(first, stop):
                at, row = shift - origin, members[member]
                for column in range(width):
                    at += line[column] * rows[row, column]
                at /= length
                total, squares = total + at, squares + at * at
                if (at > 0.8 and side == 0) or (at < 0.2 and side == 1):
                    at = 0.5  # it must not add to the other's flank
                if -1 <= at < 2:
                    below[min(int((at + 1) * _BINS_BETWEEN) + 1, n_bins)] += 1
            variance = max(squares / size - (total / size) ** 2, 0.0)
            deviations += math.sqrt(variance + 0.3 / length / size)
            between += (2 * side - 1) * total / size
        for place in range(n_bins):
            below[place + 1] += below[place]
        found[pair, 0] = max(found[pair, 0], _depth(below))
        found[pair, 1] = max(found[pair, 1], between / deviations)


@kernel
def _depth(below: Floats) -> float:
    """From the number of rows below each bin. Flanks are as wide as the valley."""
    deepest = 0.0
    for width in _VALLEY_WIDTHS:
        for start in range(_BINS_BETWEEN + 1, 2 * _BINS_BETWEEN - width):
            valley, left, right = below[start + width] - below[start], 0.0, 0.0
            for place in range(start - width + 1):
                left = max(left, below[place + width] - below[place])
            for place in range(start + width, len(below) - width):
                right = max(right, below[place + width] - below[place])
            flank = min(left, right)
            deepest = max(deepest, (flank - valley - math.sqrt(flank + valley)) / (flank + 1))
    return deepest
