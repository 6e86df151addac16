"""Lean Gaussian mixtures, for the hundreds of small fits of the automatic search."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from clustergauge.models.centres import means_of
from clustergauge.runtime.arrays import Floats, Ints

_MIXTURE_ROUNDS = 60
_ROUND_MIXTURE_ROUNDS = 8
_MIXTURE_TOLERANCE = 2e-4  # of the log-likelihood, a row
_pairs_of_columns = functools.cache(np.triu_indices)
# A component's covariance is drawn towards this share of the variance within clusters, with the
# weight of as many rows as there are columns. It cannot then collapse onto a few rows.
_PRIOR_VARIANCE = 0.1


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
