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
from clustergauge.tallies.pca import PCA

# Each component has a shape of its own, or a radius of its own; or all share a shape, or a radius.
Covariance = Literal["full", "spherical", "tied", "tied_spherical"]

MAX_COLUMNS = 500
# Full covariances cover this many leading columns. More would cost too many parameters.
FULL_COLUMNS = 10

_FULL_MAX_ITER, _ROUND_MAX_ITER = 60, 8
_TOLERANCE = 2e-4  # of the log-likelihood, a row
# A component's covariance is drawn towards this share of the variance within clusters, so that
# it cannot collapse onto a few rows.
_PRIOR_VARIANCE = 0.1
_pairs_of_columns = functools.cache(np.triu_indices)


@dataclass(frozen=True, eq=False)
class Mixture(Model):
    """A row joins the most likely component.

    `coefficients` has a row for each component: its log-density, weight included, is their product
    with the row's terms. Under a tied covariance, rows are first multiplied by `whitening`.
    """

    covariance: Covariance
    coefficients: Floats
    whitening: Floats | None = None

    def predict(self, rows: Floats, memo: Memo | None = None) -> Ints:
        if self.whitening is not None:
            rows, memo = rows @ self.whitening, None
        terms = (memo or Memo()).apply(_terms_for(self.covariance), rows)
        return np.asarray((terms @ self.coefficients.T).argmax(axis=1))


class MixtureFit(NamedTuple):
    """`codes` are the rows' components, and the model has only those that have rows."""

    codes: Ints
    model: Mixture
    bic: float


@dataclass(frozen=True, kw_only=True)
class GaussianMixture(Family):
    """Mixtures along the principal axes, started from k-means with the same settings.

    Components have full covariances or, where the BIC is lower, are spherical: free shapes cost
    too many parameters when rows are few. A second start is made where the best clusters found are
    round, so that k-means does not cut long ones across. `quick` makes only the first full fit, to
    rows that already lie along their principal axes.
    """

    name: str = "gmm"
    n_trials: int = 10
    quick: bool = False

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        return (self._quick_sweep if self.quick else self._full_sweep)(view, ks)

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
        rows = view.rows[inliers], view.rows, Memo()
        fits = self._fit_each(_fit_to_inliers, rows, starts, "Gaussian mixtures")
        return {k: self._clustering(view, *fit) for k, fit in zip(ks, fits, strict=True)}

    def _full_sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        given = dense_rows(view.rows, self.name)
        if given.shape[1] > MAX_COLUMNS:
            raise InputError(
                f"gmm takes up to {MAX_COLUMNS} columns, and the data has {given.shape[1]:,}. "
                "Use kmeans, or reduce the columns first, for instance with PCA."
            )
        mean, scale = given.mean(axis=0, dtype=float), view.data.vectors.scale
        if not (spread := math.sqrt(np.mean((given - mean) ** 2))):
            return {k: self._clustering(view, np.zeros(len(given), np.int32)) for k in ks}
        pca = PCA.fit((given - mean) / spread).without_flat_axes()
        projection = Projection(origin=mean / scale, unit=spread / scale, pca=pca)
        rows = projection.apply(view.data.vectors.values)

        def fitted(seen_as: Floats, covariances: Sequence[Covariance]) -> list[MixtureFit]:
            starts, fit = self._starts(View.of(seen_as), ks), partial(_best_fit, covariances)
            return self._fit_each(fit, (rows, Memo()), starts, "Gaussian mixtures")

        fits = fitted(rows, ("spherical", "full"))
        best = min(fits, key=lambda fit: fit.bic)
        if (whitening := _whitening(rows, best.codes)) is not None:
            again = fitted(rows @ whitening, ("full",))
            fits = [min(pair, key=_rank) for pair in zip(fits, again, strict=True)]
        in_given_units = 2 * rows.size * math.log(projection.unit)
        return {
            k: self._clustering(view, codes, Projected(projection, model), bic + in_given_units)
            for k, (codes, model, bic) in zip(ks, fits, strict=True)
        }


def fit_mixture(
    rows: Floats, start: Ints, covariance: Covariance, memo: Memo | None = None
) -> tuple[Mixture, float]:
    """The mixture that EM reaches from the partition `start`, and its BIC.

    A full mixture covers the first `FULL_COLUMNS` columns, and so does its BIC. A tied one keeps
    the shape that the partition has; with too few rows to fit one, it is tied and spherical.
    """
    codes = np.unique(start, return_inverse=True)[1]
    n, k, whitening, log_jacobian = len(rows), int(codes.max()) + 1, None, 0.0
    if covariance == "tied" and (whitening := _whitening(rows, codes)) is not None:
        rows, memo = rows @ whitening, None
        log_jacobian = n * float(np.linalg.slogdet(whitening)[1])
    terms = (memo or Memo()).apply(_terms_for(covariance), rows)
    rows = rows[:, :FULL_COLUMNS] if covariance == "full" else rows
    width = rows.shape[1]
    prior = None
    if covariance in ("full", "spherical"):
        within = float(np.mean((rows - cluster_means(rows, codes)[codes]) ** 2))
        prior = _PRIOR_VARIANCE * within + 1e-9
    if covariance == "full":
        maximise = partial(_full_components, width, prior)
        coefficients, likelihood = em(terms, codes, maximise, _FULL_MAX_ITER, _TOLERANCE * n)
    else:
        maximise = partial(_spherical_components, width, prior)
        coefficients, likelihood = em(terms, codes, maximise, _ROUND_MAX_ITER, -math.inf)
    shape = width * (width + 1) // 2
    n_spreads = {"full": k * shape, "spherical": k}.get(
        covariance, 1 if whitening is None else shape
    )
    misfit = rows.size * math.log(2 * math.pi) - 2 * (likelihood + log_jacobian)
    bic = misfit + (k - 1 + k * width + n_spreads) * math.log(n)
    return Mixture(covariance, coefficients, whitening), bic


def tied_bic(rows: Floats, codes: Ints) -> float:
    """The BIC of Gaussians that share one shape, round or not, fitted from a partition."""
    return min(fit_mixture(rows, codes, "tied_spherical")[1], fit_mixture(rows, codes, "tied")[1])


def _fit_to_inliers(rows: tuple[Floats, Floats, Memo], start: Ints) -> MixtureFit:
    inliers, every_row, memo = rows
    return _assigned(every_row, *fit_mixture(inliers, start, "full", memo), memo)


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


def _terms_for(covariance: Covariance) -> Callable[[Floats], Floats]:
    return _quadratic_terms if covariance == "full" else _radial_terms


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
    responsibilities: Floats = np.eye(codes.max() + 1)[:, codes]
    before = -math.inf
    for _ in range(max_iter):
        coefficients = maximise(responsibilities @ terms)
        responsibilities, likelihood = _responsibilities(coefficients @ terms.T)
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


def _full_components(width: int, prior: float | None, moments: Floats) -> Floats:
    """The prior variance has the weight of as many rows as there are columns."""
    assert prior is not None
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


def _spherical_components(width: int, prior: float | None, moments: Floats) -> Floats:
    """The prior variance has the weight of one row. Without one, all share their variance."""
    sizes, log_weights, means = _weights_and_means(moments, width)
    lengths = (means**2).sum(axis=1)
    scatter = (moments[:, -1] - sizes * lengths) / width
    if prior is None:
        variances = np.full(len(sizes), max(scatter.sum() / moments[:, 0].sum(), 1e-12))
    else:
        variances = (np.maximum(scatter, 0) + prior) / (sizes + 1)
    offsets = width * np.log(variances) + lengths / variances
    linear = means / variances[:, None]
    return np.column_stack([log_weights - offsets / 2, linear, -0.5 / variances])
