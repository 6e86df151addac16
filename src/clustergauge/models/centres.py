"""Lean k-means, for the hundreds of small fits of the automatic search.

At a few thousand rows, scikit-learn spends more on checks and set-up than on the fit itself.
"""

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel


def nearest_centre(rows: Floats, centres: Floats) -> Ints:
    scores = rows @ centres.T
    scores -= (centres**2).sum(axis=1) / 2
    return np.asarray(scores.argmax(axis=1))


def means_of(rows: Floats, labels: Ints) -> Floats:
    """The mean of each cluster that has rows, in the order of the labels."""
    members = np.unique(labels)[:, None] == labels
    return np.asarray(members @ rows / members.sum(axis=1, keepdims=True))


def spread_out(rows: Floats, k: int, rng: np.random.Generator) -> Floats:
    """k-means++: each further centre is a row, drawn by its squared distance from the others."""
    norms = np.einsum("ij,ij->i", rows, rows)
    chosen, squares = [int(rng.integers(len(rows)))], np.full(len(rows), np.inf)
    for draw in rng.random(k - 1):
        squares = np.minimum(squares, norms - 2 * (rows @ rows[chosen[-1]]) + norms[chosen[-1]])
        running = squares.cumsum()
        chosen.append(min(int(running.searchsorted(draw * running[-1])), len(rows) - 1))
    return rows[chosen]


def lloyd(rows: Floats, start: Floats, rounds: int) -> tuple[float, Floats]:
    """The sum of squares within clusters, and the centres, that k-means reaches from `start`."""
    centres, labels, explained = start.copy(), np.full(len(rows), -1), 0.0
    for _ in range(rounds):
        moved, explained = _reassign(rows, rows @ centres.T, centres, labels)
        if moved <= len(rows) // 1000:
            break
    return max(float(np.vdot(rows, rows)) - explained, 0.0), centres


@kernel
def _reassign(rows: Floats, products: Floats, centres: Floats, labels: Ints) -> tuple[int, float]:
    """One round. Returns how many rows moved, and the sum of squares of the new centres."""
    k, width = centres.shape
    halves, sizes, sums = np.zeros(k), np.zeros(k), np.zeros((k, width))
    for cluster in range(k):
        for column in range(width):
            halves[cluster] += centres[cluster, column] ** 2 / 2
    moved, explained = 0, 0.0
    for row in range(len(rows)):
        nearest, least = 0, np.inf
        for cluster in range(k):
            cost = halves[cluster] - products[row, cluster]
            if cost < least:
                nearest, least = cluster, cost
        moved += labels[row] != nearest
        labels[row] = nearest
        sizes[nearest] += 1
        for column in range(width):
            sums[nearest, column] += rows[row, column]
    for cluster in range(k):
        for column in range(width if sizes[cluster] else 0):
            centres[cluster, column] = sums[cluster, column] / sizes[cluster]
            explained += sums[cluster, column] * centres[cluster, column]
    return moved, explained
