"""Lean k-means and Gaussian mixtures, for the hundreds of small fits of the automatic search.

At a few thousand rows, scikit-learn spends more on checks and set-up than on the fit itself.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel

_MIXTURE_ROUNDS = 60
_ROUND_MIXTURE_ROUNDS = 8
_MIXTURE_TOLERANCE = 2e-4  # of the log-likelihood, a row
_pairs_of_columns = functools.cache(np.triu_indices)
# A component's covariance is drawn towards this share of the variance within clusters, with the
# weight of as many rows as there are columns. It cannot then collapse onto a few rows.
_PRIOR_VARIANCE = 0.1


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


@dataclass(frozen=True, eq=False)
class Mixture:
    """A Gaussian's log-density is linear in a row's `quadratic_terms`, so a round of EM is two
    matrix products. `weights` has a row for each component."""

    weights: Floats
    bic: float

    def predict(self, terms: Floats) -> Ints:
        return np.asarray((terms @ self.weights.T).argmax(axis=1))


def quadratic_terms(rows: Floats) -> Floats:
    """For each row: 1, its values, and their products in pairs."""
    left, right = _pairs_of_columns(rows.shape[1])
    return np.column_stack([np.ones(len(rows)), rows, rows[:, left] * rows[:, right]])


def fit_mixture(rows: Floats, terms: Floats, labels: Ints) -> Mixture:
    """Full covariances, by EM from the partition `labels`."""
    n, width = rows.shape
    codes = np.unique(labels, return_inverse=True)[1]
    within = np.mean((rows - means_of(rows, codes)[codes]) ** 2)
    prior = np.eye(width) * width * (_PRIOR_VARIANCE * within + 1e-9)
    shares: Floats = np.eye(codes.max() + 1)[:, codes]
    before = -math.inf
    for _ in range(_MIXTURE_ROUNDS):
        weights = _components(shares @ terms, prior, n)
        shares, likelihood = _shares(weights @ terms.T)
        if likelihood - before < _MIXTURE_TOLERANCE * n:
            break
        before = likelihood
    constant = rows.size * math.log(2 * math.pi)
    return Mixture(weights, constant - 2 * likelihood + (weights.size - 1) * math.log(n))


def alike_mixture_bic(rows: Floats, labels: Ints) -> float:
    """The BIC of Gaussians that share one shape, round or not, fitted from a partition."""
    n, width = rows.shape
    codes = np.unique(labels, return_inverse=True)[1]
    offsets = rows - means_of(rows, codes)[codes]
    variances, axes = np.linalg.eigh(offsets.T @ offsets / n)
    as_round = _round_mixture_bic(rows, codes)
    if variances[0] <= 1e-9 * variances[-1]:  # too few rows to fit a shape
        return as_round
    shape_cost = n * np.log(variances).sum() + (width * (width + 1) / 2 - 1) * math.log(n)
    whitened = rows @ (axes / np.sqrt(variances))
    return min(as_round, _round_mixture_bic(whitened, codes) + float(shape_cost))


def _round_mixture_bic(rows: Floats, labels: Ints) -> float:
    n, width = rows.shape
    norms = np.einsum("ij,ij->i", rows, rows)
    shares: Floats = np.eye(labels.max() + 1)[:, labels]
    for _ in range(_ROUND_MIXTURE_ROUNDS):
        sizes = shares.sum(axis=1) + 1e-9
        means = shares @ rows / sizes[:, None]
        lengths = (means**2).sum(axis=1)
        variance = max((norms.sum() - sizes @ lengths) / rows.size, 1e-12)
        offsets = np.log(sizes / n) - lengths / (2 * variance)
        shares, likelihood = _shares(means / variance @ rows.T + offsets[:, None])
    constant = rows.size * math.log(2 * math.pi * variance) + norms.sum() / variance
    return float(constant - 2 * likelihood + len(means) * (width + 1) * math.log(n))


def _shares(scores: Floats) -> tuple[Floats, float]:
    """From log-densities, a row for each component: its share of each row, and the likelihood."""
    tops = scores.max(axis=0)
    scores -= tops
    np.exp(np.maximum(scores, -50, out=scores), out=scores)  # subnormal numbers are slow
    totals = scores.sum(axis=0)
    scores /= totals
    return scores, float(tops.sum() + np.log(totals).sum())


def _components(moments: Floats, prior: Floats, n: int) -> Floats:
    width = len(prior)
    left, right = _pairs_of_columns(width)
    sizes = moments[:, 0] + 1e-9
    means = moments[:, 1 : width + 1] / sizes[:, None]
    scatter = np.empty((len(sizes), width, width))
    scatter[:, left, right] = scatter[:, right, left] = moments[:, width + 1 :]
    scatter -= sizes[:, None, None] * means[:, :, None] * means[:, None, :]
    covariances = (scatter + prior) / (sizes + width)[:, None, None]
    precisions = np.linalg.inv(covariances)
    linear = np.einsum("kij,kj->ki", precisions, means)
    offsets = np.linalg.slogdet(covariances)[1] + (linear * means).sum(axis=1)
    quadratic = precisions[:, left, right] * np.where(left == right, -0.5, -1.0)
    return np.column_stack([np.log(sizes / n) - offsets / 2, linear, quadratic])
