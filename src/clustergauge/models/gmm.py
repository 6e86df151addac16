"""Gaussian mixtures, fitted by one EM under each type of covariance.

A Gaussian's log-density is linear in a few terms of the row, so a round of EM is two matrix
products: one sums the terms by responsibility, and one scores the rows.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from clustergauge.errors import InputError
from clustergauge.models.family import Clustering, Family, View, dense_rows
from clustergauge.models.kmeans import KMeans
from clustergauge.models.model import Memo, Model, Projected, Projection, cluster_means
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.threads import stop_if_abandoned
from clustergauge.tallies.pca import PCA

# Each component has a shape, a spread along each column, or a radius of its own; or all share one
# shape.
Covariance = Literal["full", "diagonal", "spherical", "tied"]
MIXTURES: dict[str, Covariance] = {"gmm": "full", "tied_gmm": "tied", "diagonal_gmm": "diagonal"}

MAX_COLUMNS = 500
# Full covariances cover this many leading columns. More would cost too many parameters.
FULL_COLUMNS = 10

# The most rounds of EM, and the gain in log-likelihood, a row, under which it ends.
Effort = tuple[int, float]
_THOROUGH, _ROUND, _ROUGH = (60, 2e-4), (8, -math.inf), (20, 1e-3)
# Many components start near their end, and cost the most.
_MANY_COMPONENTS, _GLANCE = 20, (4, 1e-3)
# A component's covariance is drawn towards this share of the variance within clusters, so that
# it cannot collapse onto a few rows.
_PRIOR_VARIANCE = 0.1
_pairs_of_columns = functools.cache(np.triu_indices)


@dataclass(frozen=True, eq=False)
class Mixture(Model):
    """A row joins the most likely component.

    `coefficients` has a row for each component: its log-density, weight included, is their product
    with the row's terms. Any `rotation` first turns the rows back to their columns.
    """

    covariance: Covariance
    coefficients: Floats
    rotation: Floats | None = None

    def predict(self, rows: Floats, memo: Memo | None = None) -> Ints:
        if self.rotation is not None:
            rows, memo = rows @ self.rotation, None
        terms = (memo or Memo()).apply(_TERMS[self.covariance], rows)
        return np.asarray((terms @ self.coefficients.T).argmax(axis=1))


class MixtureFit(NamedTuple):
    """`codes` are the rows' components, and the model has only those that have rows."""

    codes: Ints
    model: Mixture
    bic: float


@dataclass(frozen=True, kw_only=True)
class GaussianMixture(Family):
    """Mixtures started from k-means with the same settings. The name says which of `MIXTURES`.

    Those of "gmm" have full covariances or, where the BIC is lower, are spherical: free shapes cost
    too many parameters when rows are few. A second start is made where the best clusters found are
    round, so that k-means does not cut long ones across. `quick` makes only one rough fit, to rows
    that already lie along their principal axes.
    """

    name: str = "gmm"
    n_trials: int = 10
    quick: bool = False

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        return (self._quick_sweep if self.quick else self._full_sweep)(view, ks)

    @property
    def covariance(self) -> Covariance:
        return MIXTURES[self.name]

    def _starts(self, view: View, ks: Sequence[int]) -> list[Ints]:
        kmeans = KMeans(
            n_trials=self.n_trials,
            quick=self.quick,
            random_state=self.random_state,
            runner=self.runner,
        )
        return [found.partition.codes for found in kmeans.sweep(view, ks).values()]

    def _quick_sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        inliers = view.graph.inliers
        starts = [codes[inliers] for codes in self._starts(view, ks)]
        rotation = view.to_columns if self.covariance == "diagonal" else None
        rows = view.rows if rotation is None else view.rows @ rotation
        fitted_to = view.rough_inliers if self.covariance == "tied" else rows[inliers]
        shared, fit = (fitted_to, rows, Memo()), partial(_fit_to_inliers, self.covariance)
        fits = self._fit_each(fit, shared, starts, "Gaussian mixtures")
        return {
            k: self._clustering(view, codes, replace(model, rotation=rotation), bic)
            for k, (codes, model, bic) in zip(ks, fits, strict=True)
        }

    def _full_sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        given = dense_rows(view.rows, self.name)
        if given.shape[1] > MAX_COLUMNS:
            raise InputError(
                f"{self.name} takes up to {MAX_COLUMNS} columns, and the data has "
                f"{given.shape[1]:,}. Use kmeans, or reduce the columns first, as by PCA."
            )
        mean, scale = given.mean(axis=0, dtype=float), view.data.vectors.scale
        if not (spread := math.sqrt(np.mean((given - mean) ** 2))):
            return {k: self._clustering(view, np.zeros(len(given), np.int32)) for k in ks}
        pca = None
        if self.covariance != "diagonal":
            pca = PCA.fit((given - mean) / spread).without_flat_axes()
        projection = Projection(origin=mean / scale, unit=spread / scale, pca=pca)
        rows = projection.apply(view.data.vectors.values)

        def fitted(seen_as: Floats, covariances: Sequence[Covariance]) -> list[MixtureFit]:
            starts, fit = self._starts(View.of(seen_as), ks), partial(_best_fit, covariances)
            return self._fit_each(fit, (rows, Memo()), starts, "Gaussian mixtures")

        fits = fitted(rows, ("spherical", "full") if self.name == "gmm" else [self.covariance])
        best = min(fits, key=lambda fit: fit.bic)
        if (whitening := _whitening(rows, best.codes)) is not None:
            again = fitted(rows @ whitening, [self.covariance])
            fits = [min(pair, key=_rank) for pair in zip(fits, again, strict=True)]
        in_given_units = 2 * rows.size * math.log(projection.unit)
        return {
            k: self._clustering(view, codes, Projected(projection, model), bic + in_given_units)
            for k, (codes, model, bic) in zip(ks, fits, strict=True)
        }


def fit_mixture(
    rows: Floats,
    start: Ints,
    covariance: Covariance,
    memo: Memo | None = None,
    effort: Effort = _THOROUGH,
) -> tuple[Mixture, float]:
    """The mixture that EM reaches from the partition `start`, and its BIC.

    A full mixture covers the first `FULL_COLUMNS` columns, and so does its BIC.
    """
    codes, memo = np.unique(start, return_inverse=True)[1], memo or Memo()
    terms = memo.apply(_TERMS[covariance], rows)
    rows = rows[:, :FULL_COLUMNS] if covariance == "full" else rows
    (n, width), k = rows.shape, int(codes.max()) + 1
    maximise: Callable[[Floats], Floats]
    if covariance == "tied":
        maximise = partial(_tied_components, memo.apply(_scatter, rows))
    else:
        within = np.mean((rows - cluster_means(rows, codes)[codes]) ** 2, axis=0)
        maximise = partial(_COMPONENTS[covariance], _PRIOR_VARIANCE * within + 1e-9)
    rounds, tolerance = _ROUND if covariance == "spherical" else effort
    coefficients, likelihood = em(terms, codes, maximise, rounds, tolerance * n)
    shape = width * (width + 1) // 2
    n_spreads = {"full": k * shape, "diagonal": k * width, "spherical": k, "tied": shape}
    misfit = rows.size * math.log(2 * math.pi) - 2 * likelihood
    bic = misfit + (k - 1 + k * width + n_spreads[covariance]) * math.log(n)
    return Mixture(covariance, coefficients), bic


def shared_covariance(scatter: Floats, means: Floats, sizes: Floats | Ints) -> Floats:
    """The covariance within clusters, from the rows' `scatter` about 0. It is drawn towards a
    sphere as far as rows are few for their columns."""
    n, width = sizes.sum(), len(scatter)
    within = (scatter - (means.T * sizes) @ means) / n
    ridge = np.trace(within) / width * (1e-6 + (2 * width / n) ** 2)
    return np.asarray(within + np.eye(width) * max(ridge, 1e-9 * np.trace(scatter) / n, 1e-300))


def _fit_to_inliers(
    covariance: Covariance, rows: tuple[Floats, Floats, Memo], start: Ints
) -> MixtureFit:
    inliers, every_row, memo = rows
    effort = _THOROUGH if inliers.shape[1] <= 3 else _ROUGH
    effort = _GLANCE if start.max() >= _MANY_COMPONENTS else effort
    return _assigned(every_row, *fit_mixture(inliers, start, covariance, memo, effort), memo)


def _best_fit(
    covariances: Sequence[Covariance], shared: tuple[Floats, Memo], start: Ints
) -> MixtureFit:
    rows, memo = shared
    fits = []
    for covariance in covariances:
        model, bic = fit_mixture(rows, start, covariance, memo)
        bic += _bic_of_other_axes(rows) if covariance == "full" else 0
        fits.append(_assigned(rows, model, bic, memo))
    return min(fits, key=_rank)


def _bic_of_other_axes(rows: Floats) -> float:
    """What one Gaussian, shared by all clusters, adds for the axes past `FULL_COLUMNS`."""
    n, width = rows.shape
    covered = min(width, FULL_COLUMNS)
    n_parameters = (width * (width + 3) - covered * (covered + 3)) / 2
    misfit = n * np.log(2 * math.pi * math.e * rows[:, covered:].var(axis=0)).sum()
    return float(misfit + n_parameters * math.log(n))


def _assigned(rows: Floats, model: Mixture, bic: float, memo: Memo) -> MixtureFit:
    predicted = model.predict(rows, memo)
    used, codes = np.unique(predicted, return_inverse=True)
    return MixtureFit(codes, replace(model, coefficients=model.coefficients[used]), bic)


def _rank(fit: MixtureFit) -> tuple[int, float]:
    """Among fits for one k, those that kept their components come first, and then the best."""
    return -len(fit.model.coefficients), fit.bic


def _whitening(rows: Floats, codes: Ints) -> Floats | None:
    """The matrix under which these clusters are round on average; None if they are flat."""
    within = PCA.fit(rows - cluster_means(rows, codes)[codes], centre=False)
    if within.squares[-1] <= 1e-9 * within.squares[0]:
        return None
    return np.asarray(within.axes / np.sqrt(within.squares / len(rows)))


def _scatter(rows: Floats) -> Floats:
    exact = rows.astype(float)
    return np.asarray(exact.T @ exact)


def _linear_terms(rows: Floats) -> Floats:
    return np.column_stack([np.ones(len(rows), rows.dtype), rows])


def _square_terms(rows: Floats) -> Floats:
    return np.column_stack([np.ones(len(rows)), rows, rows**2])


def _quadratic_terms(rows: Floats) -> Floats:
    """For each row: 1, its leading values, and their products in pairs."""
    rows = rows[:, :FULL_COLUMNS]
    left, right = _pairs_of_columns(rows.shape[1])
    return np.column_stack([np.ones(len(rows)), rows, rows[:, left] * rows[:, right]])


def _radial_terms(rows: Floats) -> Floats:
    """For each row: 1, its values, and its squared length."""
    return np.column_stack([np.ones(len(rows)), rows, np.einsum("ij,ij->i", rows, rows)])


def em(
    terms: Floats,
    codes: Ints,
    maximise: Callable[[Floats], Floats],
    max_iter: int,
    tolerance: float,
) -> tuple[Floats, float]:
    """The coefficients, and the log-likelihood but for its constant."""
    responsibilities: Floats = (codes == np.arange(codes.max() + 1)[:, None]).astype(terms.dtype)
    before = -math.inf
    for _ in range(max_iter):
        stop_if_abandoned()
        coefficients = maximise((responsibilities @ terms).astype(float))
        responsibilities, likelihood = _responsibilities(coefficients.astype(terms.dtype) @ terms.T)
        if likelihood - before < tolerance:
            break
        before = likelihood
    return coefficients, likelihood


def _responsibilities(scores: Floats) -> tuple[Floats, float]:
    """From log-densities, a row for each component: its share of each row, and the likelihood."""
    tops = scores.max(axis=0)
    scores -= tops
    np.exp(np.maximum(scores, -50, out=scores), out=scores)  # subnormal numbers are slow
    totals = scores.sum(axis=0)
    scores /= totals
    return scores, float(tops.sum() + np.log(totals).sum())


def _weights_and_means(moments: Floats, width: int) -> tuple[Floats, Floats, Floats]:
    """Each component's size, the logarithm of its weight, and its mean."""
    sizes = moments[:, 0] + 1e-9
    return sizes, np.log(sizes / moments[:, 0].sum()), moments[:, 1 : width + 1] / sizes[:, None]


def _tied_components(scatter: Floats, moments: Floats) -> Floats:
    """The quadratic term is alike for all components, so its mean over the rows stands for it."""
    sizes, log_weights, means = _weights_and_means(moments, len(scatter))
    covariance = shared_covariance(scatter, means, sizes)
    precision = np.linalg.inv(covariance)
    linear = means @ precision
    shared = np.linalg.slogdet(covariance)[1] + np.vdot(precision, scatter) / sizes.sum()
    return np.column_stack([log_weights - (shared + (linear * means).sum(axis=1)) / 2, linear])


def _diagonal_components(priors: Floats, moments: Floats) -> Floats:
    """The prior variances have the weight of one row. A tenth of them is also a floor, or a
    column that is mostly one value would take a component for itself."""
    sizes, log_weights, means = _weights_and_means(moments, len(priors))
    scatter = np.maximum(moments[:, 1 + len(priors) :] - sizes[:, None] * means**2, 0)
    variances = np.maximum((scatter + priors) / (sizes[:, None] + 1), priors / 10)
    offsets = (np.log(variances) + means**2 / variances).sum(axis=1)
    return np.column_stack([log_weights - offsets / 2, means / variances, -0.5 / variances])


def _full_components(priors: Floats, moments: Floats) -> Floats:
    """The mean prior variance has the weight of as many rows as there are columns."""
    width, prior = len(priors), priors.mean()
    left, right = _pairs_of_columns(width)
    sizes, log_weights, means = _weights_and_means(moments, width)
    scatter = np.empty((len(sizes), width, width))
    scatter[:, left, right] = scatter[:, right, left] = moments[:, width + 1 :]
    scatter -= sizes[:, None, None] * means[:, :, None] * means[:, None, :]
    covariances = (scatter + np.eye(width) * width * prior) / (sizes + width)[:, None, None]
    precisions = np.linalg.inv(covariances)
    linear = np.einsum("kij,kj->ki", precisions, means)
    offsets = np.linalg.slogdet(covariances)[1] + (linear * means).sum(axis=1)
    quadratic = precisions[:, left, right] * np.where(left == right, -0.5, -1.0)
    return np.column_stack([log_weights - offsets / 2, linear, quadratic])


def _spherical_components(priors: Floats, moments: Floats) -> Floats:
    """The mean prior variance has the weight of one row."""
    width = len(priors)
    sizes, log_weights, means = _weights_and_means(moments, width)
    lengths = (means**2).sum(axis=1)
    scatter = (moments[:, -1] - sizes * lengths) / width
    variances = (np.maximum(scatter, 0) + priors.mean()) / (sizes + 1)
    offsets = width * np.log(variances) + lengths / variances
    linear = means / variances[:, None]
    return np.column_stack([log_weights - offsets / 2, linear, -0.5 / variances])


_TERMS: dict[Covariance, Callable[[Floats], Floats]] = {
    "full": _quadratic_terms,
    "diagonal": _square_terms,
    "spherical": _radial_terms,
    "tied": _linear_terms,
}
_COMPONENTS = {
    "full": _full_components,
    "diagonal": _diagonal_components,
    "spherical": _spherical_components,
}
