"""Gaussian mixtures with full covariances, through scikit-learn."""

import math
import warnings
from collections.abc import Sequence

import numpy as np

from clustergauge.clusterers.sweep import Fit, fit_each
from clustergauge.errors import InputError
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.threads import Runner

MAX_COLUMNS = 500
# As a share of the mean variance. It keeps a component from collapsing onto a few rows.
_VARIANCE_FLOOR = 1e-4


def gmm(
    rows: Floats, ks: Sequence[int], *, n_trials: int, random_state: int, runner: Runner
) -> dict[int, Fit]:
    """Each mixture starts from the best of `n_trials` runs of k-means."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    if rows.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"gmm takes up to {MAX_COLUMNS} columns, and the data has {rows.shape[1]:,}. "
            "Use kmeans, or reduce the columns first, for instance with PCA."
        )
    centred = rows - rows.mean(axis=0, dtype=float)
    spread = math.sqrt(np.mean(centred**2)) or 1.0
    centred /= spread
    in_given_units = 2 * rows.size * math.log(spread)

    def fit(k: int) -> Fit:
        start = KMeans(k, n_init=n_trials, random_state=random_state).fit(centred)
        sizes = np.maximum(np.bincount(start.labels_, minlength=k), 1)
        pooled = start.inertia_ / rows.size + _VARIANCE_FLOOR
        model = GaussianMixture(
            k,
            reg_covar=_VARIANCE_FLOOR,
            init_params="random_from_data",
            weights_init=sizes / sizes.sum(),
            means_init=start.cluster_centers_,
            precisions_init=np.tile(np.eye(rows.shape[1]) / pooled, (k, 1, 1)),
            random_state=random_state,
        )
        labels = model.fit_predict(centred)
        return Fit(labels, float(model.bic(centred)) + in_given_units)

    with warnings.catch_warnings():
        # Surplus components drift for long without changing the partition much.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return fit_each(fit, ks, runner, "Gaussian mixtures")
