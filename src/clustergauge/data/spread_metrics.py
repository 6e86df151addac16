"""The parameters of the metrics that depend on the data's spread: seuclidean and Mahalanobis."""

from dataclasses import replace

import numpy as np

from clustergauge.data.metrics import Metric
from clustergauge.data.partition import own_share
from clustergauge.data.rows import Rows
from clustergauge.errors import InputError
from clustergauge.runtime.arrays import Floats


def lacks_spread_params(metric: Metric) -> bool:
    return metric.name in ("seuclidean", "mahalanobis") and not metric.params


def with_spread_params(points: Rows, weights: Floats | None = None) -> Rows:
    """SciPy would estimate these afresh from each block, so they are fixed from all rows."""
    return replace(points, metric=replace(points.metric, params=_spread_params(points, weights)))


def _spread_params(points: Rows, weights: Floats | None) -> dict[str, Floats]:
    name = points.metric.name
    if points.is_sparse:
        raise InputError(f"On sparse data, the metric {name!r} needs its metric_params.")
    weights = np.ones(points.n) if weights is None else weights
    # Taken from a row that counts, a constant column's offsets are exactly zero.
    offsets = np.subtract(points.values, points.values[weights.argmax()], dtype=np.float64)
    offsets -= weights @ offsets / weights.sum()
    shares = weights / (weights.sum() - weights @ own_share(weights) / weights.sum() or 1)
    if name == "seuclidean":
        variances = np.einsum("i,ij,ij->j", shares, offsets, offsets)
        return {"V": np.where(variances > 0, variances, 1.0)}
    if points.n > points.d:
        covariance = (offsets.T * shares) @ offsets
        spread = np.sqrt(covariance.diagonal())
        if spread.all() and np.linalg.cond(covariance / np.outer(spread, spread)) < 1e14:
            return {"VI": np.linalg.inv(covariance)}
    raise InputError(
        "The Mahalanobis distance is undefined here: some columns are constant or follow from "
        "others, or there are too few rows. Remove such columns, or choose another metric."
    )
