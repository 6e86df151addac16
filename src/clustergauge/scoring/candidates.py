"""What one candidate of a scikit-learn search makes of some rows, for the scorer."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from clustergauge.data.estimators import steps_of, with_one_noise_label
from clustergauge.data.metrics import MetricLike
from clustergauge.errors import InputError, counted, warn
from clustergauge.runtime.arrays import Floats

_Holds = Literal["features", "distances", "similarities"]
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Candidate:
    """The `labels` of the rows of `X`, which `holds` features or a value for each pair of rows."""

    X: Any
    holds: _Holds
    labels: Any
    weights: Any
    has_unusable_rows: bool

    @classmethod
    def of(cls, estimator: Any, X: Any, weights: Any) -> "Candidate":
        """With `X` as the clusterer inside any Pipelines or finished search sees it."""
        *before, clusterer = steps_of(estimator)
        for step in before:
            X = step.transform(X) if hasattr(step, "transform") else _fresh(step).fit_transform(X)
        holds = _input_of(clusterer)
        given = _labels(clusterer, X, holds, weights)
        labels = with_one_noise_label(given, clusterer)
        return cls(X, holds, labels, weights, labels is not given and (labels != given).any())

    def seen_in(self, X: Any) -> "Candidate":
        """The same labels, for the input of a whole Pipeline."""
        return self if X is self.X else replace(self, X=X, holds="features")

    def without_unusable_rows(self) -> "Candidate":
        """Rows that HDBSCAN set aside for a missing or infinite value have no distances."""
        if not self.has_unusable_rows:
            return self
        X = self.X.toarray() if hasattr(self.X, "toarray") else np.asarray(self.X, float)
        kept = np.isfinite(X).all(axis=1)
        warn(f"Left out {counted(int((~kept).sum()), 'row')} with a missing or infinite value.")
        weights = None if self.weights is None else np.asarray(self.weights)[kept]
        return Candidate(X[kept], self.holds, self.labels[kept], weights, False)

    def points(self, metric: MetricLike | None) -> tuple[Any, MetricLike | None]:
        """What to measure distances on, and how. `metric` is the user's choice, if any."""
        if self.holds != "features" and metric in (None, "precomputed"):
            return self.X if self.holds == "distances" else _kernel_distances(self.X), "precomputed"
        # The estimator used every column of a frame, so none may be set aside as an id.
        as_array = hasattr(self.X, "to_numpy") and metric != "gower"
        return self.X.to_numpy() if as_array else self.X, metric


def _input_of(clusterer: Any) -> _Holds:
    metric, affinity = (str(getattr(clusterer, name, "")) for name in ("metric", "affinity"))
    if metric == "precomputed" or affinity == "precomputed_nearest_neighbors":
        return "distances"
    return "similarities" if affinity == "precomputed" else "features"


def _labels(clusterer: Any, X: Any, holds: _Holds, weights: Any) -> Any:
    """Without `predict`, `labels_` describe the training rows, which X need not be."""
    if hasattr(clusterer, "predict") and holds != "similarities":  # AffinityPropagation's refuses
        return clusterer.predict(X)
    if holds != "features" and len(set(getattr(X, "shape", ()))) > 1:
        raise InputError(
            f"A split of precomputed {holds} is not square, so it cannot be clustered. Search "
            "on all rows: cv=[(rows, rows)] with rows = numpy.arange(len(X))."
        )
    refitted = _fresh(clusterer)
    weighting = {"sample_weight": weights} if weights is not None and _weighs(clusterer) else {}
    if hasattr(refitted, "fit_predict"):
        return refitted.fit_predict(X, **weighting)
    refitted.fit(X, **weighting)
    if not hasattr(refitted, "labels_"):
        raise InputError(
            f"{type(clusterer).__name__} has no predict, fit_predict or labels_ to give labels."
        )
    return refitted.labels_


def _weighs(clusterer: Any) -> bool:
    """Whether its `fit` takes weights, and has not declined them with `set_fit_request`."""
    from sklearn.utils.metadata_routing import get_routing_for_object
    from sklearn.utils.validation import has_fit_parameter

    request = getattr(get_routing_for_object(clusterer), "fit", None)
    declined = getattr(request, "requests", {}).get("sample_weight") is False
    return has_fit_parameter(clusterer, "sample_weight") and not declined


def _fresh(estimator: Any) -> Any:
    from sklearn.base import clone

    return clone(estimator, safe=False)


def _kernel_distances(similarities: Any) -> Floats:
    """The distances between points whose inner products these are."""
    dense = similarities.toarray() if hasattr(similarities, "toarray") else similarities
    products = np.asarray(dense, float)
    own, slack = np.diagonal(products), _ROUNDING * np.abs(products).max()
    squares = own[:, None] + own - products - products.T
    if squares.min() < -slack or np.abs(products - products.T).max() > slack:
        raise InputError(
            "The precomputed affinities give no distances: they must be symmetric, and each row "
            "most similar to itself. Search on all rows (cv=[(rows, rows)]) with a kernel such as "
            "rbf_kernel(X), or use an external measure."
        )
    warn("Precomputed affinities s were scored as the distances sqrt(s_ii + s_jj - 2 s_ij).")
    distances: Floats = np.sqrt(np.maximum(squares, 0))
    return distances
