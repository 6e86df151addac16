"""Gaussian mixtures, through scikit-learn."""

import math
import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np

from clustergauge.errors import InputError
from clustergauge.models.sweep import Fit, fit_each
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.threads import Runner

MAX_COLUMNS = 500
# As a share of the mean variance. It keeps a component from collapsing onto a few rows.
_VARIANCE_FLOOR = 1e-6


def gmm(
    rows: Floats, ks: Sequence[int], *, n_trials: int, random_state: int, runner: Runner
) -> dict[int, Fit]:
    """For each k, the best by BIC of three mixtures that start from k-means.

    One has round components, since free shapes cost too many parameters when columns are many.
    Two have free shapes. The second of those starts where the best clusters found so far are
    round, so that k-means does not cut long ones across.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    if rows.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"gmm takes up to {MAX_COLUMNS} columns, and the data has {rows.shape[1]:,}. "
            "Use kmeans, or reduce the columns first, for instance with PCA."
        )
    centred = rows - rows.mean(axis=0, dtype=float)
    if not (spread := math.sqrt(np.mean(centred**2))):
        return {k: Fit(np.zeros(len(rows), np.int32)) for k in ks}
    centred /= spread

    def mixtures(shapes: Sequence[str], views: tuple[Floats, Floats], k: int) -> Fit:
        fitted, view = views
        start = KMeans(k, n_init=n_trials, random_state=random_state).fit(view).labels_
        return min((_mixture(fitted, start, shape) for shape in shapes), key=_bic)

    with warnings.catch_warnings():
        # Surplus components drift for long without changing the partition much.
        warnings.simplefilter("ignore", ConvergenceWarning)
        first = partial(mixtures, ("spherical", "full"))
        fits = fit_each(first, (centred, centred), ks, runner, "Gaussian mixtures")
        rounded = _rounding_clusters(centred, min(fits.values(), key=_bic).labels)
        again = fit_each(
            partial(mixtures, ("full",)), (centred, rounded), ks, runner, "Second starts"
        )
    best = {k: min(fits[k], again[k], key=_bic) for k in ks}
    in_given_units = 2 * rows.size * math.log(spread)
    return {k: Fit(fit.labels, fit.bic and fit.bic + in_given_units) for k, fit in best.items()}


def _bic(fit: Fit) -> float:
    return math.inf if fit.bic is None or math.isnan(fit.bic) else fit.bic


def _centres(rows: Floats, labels: Ints) -> tuple[Floats, Ints, Ints]:
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.array([rows[codes == code].mean(axis=0) for code in range(len(sizes))]), codes, sizes


def _rounding_clusters(rows: Floats, labels: Ints) -> Floats:
    """The rows in coordinates in which these clusters are round on average."""
    means, codes, _ = _centres(rows, labels)
    residuals = rows - means[codes]
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(rows))
    return np.asarray(rows @ axes / np.sqrt(np.abs(variances) + _VARIANCE_FLOOR))


def _mixture(rows: Floats, start: Ints, shape: str) -> Fit:
    """A component with too few rows for its shape fits them too well, so the BIC is undefined."""
    from sklearn.mixture import GaussianMixture

    means, codes, sizes = _centres(rows, start)
    k, width = means.shape
    fewest = 2 * (width + 1) if shape == "full" else 3
    if len(rows) < k * fewest:
        return Fit(start, math.nan)
    unit = np.tile(np.eye(width), (k, 1, 1)) if shape == "full" else np.ones(k)
    model = GaussianMixture(
        k,
        covariance_type=shape,
        reg_covar=_VARIANCE_FLOOR,
        init_params="random_from_data",  # the cheapest; the three values below replace it
        weights_init=sizes / sizes.sum(),
        means_init=means,
        precisions_init=unit / (np.mean((rows - means[codes]) ** 2) + _VARIANCE_FLOOR),
        random_state=0,
    )
    labels = model.fit_predict(rows)
    sound = np.bincount(labels, minlength=k).min() >= fewest
    return Fit(labels, float(model.bic(rows)) if sound else math.nan)
