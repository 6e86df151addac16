"""How sharp the borders of a partition are, by degrees, and quickly enough to ask of hundreds.

Each cluster is set against the two with which it shares most links, along the line between their
means. `separation` tests fewer borders more thoroughly, for a yes or a no.
"""

import math
from typing import NamedTuple

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import vector_kernel

_NEIGHBOURING_CLUSTERS = 2
# A line is cut into bins, with the two means at a third and at two thirds of the way.
_BINS_BETWEEN = 16
_BINS = 3 * _BINS_BETWEEN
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
    ways = np.linalg.solve(covariance, means.T).T, means / np.trace(covariance) * width
    counts, distance = np.zeros((2, len(pairs), _BINS + 1)), np.zeros(len(pairs))
    for scaled, own_counts in zip(map(np.ascontiguousarray, ways), counts, strict=True):
        lines = scaled[pairs[:, 1]] - scaled[pairs[:, 0]]
        _along_lines(rows, members, starts, means, lines, pairs, own_counts, distance)
    depth = _depths(counts.reshape(-1, _BINS + 1).T.cumsum(axis=0)).reshape(2, -1).max(axis=0)
    return Borders(pairs, depth, distance, crossing[pairs[:, 0], pairs[:, 1]])


@vector_kernel
def _along_lines(
    rows: Floats,
    members: Ints,
    starts: Ints,
    means: Floats,
    lines: Floats,
    pairs: Ints,
    counts: Floats,
    distance: Floats,
) -> None:
    """Count each pair's rows in bins along its line, which is the difference of its means times a
    precision matrix, and raise its `distance` to that along the line. Bins are numbered from 1."""
    width = rows.shape[1]
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], pairs[pair, 1]
        length, origin = 0.0, 0.0
        for column in range(width):
            length += lines[pair, column] * (means[other, column] - means[one, column])
            origin += lines[pair, column] * means[one, column]
        if length <= 1e-12:
            continue
        deviations, between = 0.0, 0.0
        for side in range(2):
            first, stop = starts[pairs[pair, side]], starts[pairs[pair, side] + 1]
            size, total, squares = stop - first, 0.0, 0.0
            # A row pulls its own mean, and so the line, towards itself. This takes that back.
            shift = (1 - 2 * side) * width / (size - 1 if size > 1 else 1)
            for member in range(first, stop):
                at, row = shift - origin, members[member]
                for column in range(width):
                    at += lines[pair, column] * rows[row, column]
                at /= length
                total, squares = total + at, squares + at * at
                if (at > 0.8 and side == 0) or (at < 0.2 and side == 1):
                    at = 0.5  # it must not add to the other's flank
                if -1 <= at < 2:
                    place = int((at + 1) * _BINS_BETWEEN) + 1
                    counts[pair, place if place < _BINS else _BINS] += 1
            variance = squares / size - (total / size) * (total / size)
            deviations += math.sqrt((variance if variance > 0 else 0.0) + 0.3 / length / size)
            between += (2 * side - 1) * total / size
        if between / deviations > distance[pair]:
            distance[pair] = between / deviations


def _depths(below: Floats) -> Floats:
    """From the number of rows below each bin, in a column for each line. Flanks are as wide as
    the valley."""
    valleys, flanks = [], []
    for width in _VALLEY_WIDTHS:
        windows = below[width:] - below[:-width]
        first, stop = _BINS_BETWEEN + 1, 2 * _BINS_BETWEEN - width
        before = np.maximum.accumulate(windows[: stop - width])[first - width :]
        after = np.maximum.accumulate(windows[first + width :][::-1])[::-1][: stop - first]
        valleys.append(windows[first:stop])
        flanks.append(np.minimum(before, after))
    valley, flank = np.concatenate(valleys), np.concatenate(flanks)
    depths = (flank - valley - np.sqrt(flank + valley)) / (flank + 1)
    return np.asarray(depths.max(axis=0, initial=0.0))
