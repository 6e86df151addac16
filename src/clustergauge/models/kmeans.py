"""k-means, through scikit-learn."""

from collections.abc import Sequence
from typing import Any

from clustergauge.models.sweep import Fit, fit_each
from clustergauge.runtime.threads import Runner


def kmeans(
    rows: Any, ks: Sequence[int], *, n_trials: int, random_state: int, runner: Runner
) -> dict[int, Fit]:
    from sklearn.cluster import KMeans

    def fit(held: Any, k: int) -> Fit:
        model = KMeans(k, n_init=n_trials if k > 1 else 1, random_state=random_state)
        return Fit(model.fit_predict(held))

    return fit_each(fit, rows, ks, runner, "k-means")
