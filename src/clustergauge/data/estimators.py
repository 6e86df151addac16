"""Looks inside scikit-learn's pipelines and searches."""

from typing import Any

import numpy as np

from clustergauge.data.partition import NOISE


def steps_of(estimator: Any) -> list[Any]:
    """The estimators that the data goes through, in order, however they are nested."""
    if estimator is None or (isinstance(estimator, str) and estimator == "passthrough"):
        return []
    if hasattr(estimator, "best_estimator_"):
        return steps_of(estimator.best_estimator_)
    if hasattr(estimator, "named_steps"):
        return [inner for _, step in estimator.steps for inner in steps_of(step)]
    return [estimator]


def with_one_noise_label(labels: Any, clusterer: Any) -> Any:
    """HDBSCAN marks a row with an infinite value -2, and one with a missing value -3."""
    is_hdbscan = any(kind.__name__ == "HDBSCAN" for kind in type(clusterer).__mro__)
    return np.maximum(labels, NOISE) if is_hdbscan else labels
