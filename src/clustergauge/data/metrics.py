"""The names of distances, and their parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from clustergauge.data.options import check_name
from clustergauge.errors import InputError

MetricLike = str | Callable[..., float]

TUNED = ("euclidean", "sqeuclidean", "cosine", "manhattan")
_FROM_SCIPY = (
    *("braycurtis", "canberra", "chebyshev", "correlation", "dice", "hamming", "jaccard"),
    *("jensenshannon", "mahalanobis", "minkowski", "rogerstanimoto", "russellrao", "seuclidean"),
    *("sokalsneath", "yule"),
)
_ALIASES = {
    "cityblock": "manhattan",
    "cos": "cosine",
    "corr": "correlation",
    "l1": "manhattan",
    "l2": "euclidean",
    "matching": "hamming",
    "squared_euclidean": "sqeuclidean",
}


@dataclass(frozen=True)
class Metric:
    """`function` and `params` are set for a distance that SciPy's `cdist` computes."""

    name: str
    function: MetricLike | None = None
    params: Mapping[str, Any] = field(default_factory=dict)


EUCLIDEAN = Metric("euclidean")


def check_metric(metric: MetricLike | None, params: Mapping[str, Any] | None = None) -> Metric:
    if params is not None and not isinstance(params, Mapping):
        raise InputError(f'metric_params is {params!r}. Give a dictionary, such as {{"p": 3}}.')
    if callable(metric):
        return Metric(getattr(metric, "__name__", "custom") + "()", metric, dict(params or {}))
    known = (*TUNED, "precomputed", "gower", *_FROM_SCIPY)
    name = check_name("metric", metric or "euclidean", known, _ALIASES)
    if name in ("precomputed", "gower") and params:
        raise InputError(f"The metric {name!r} takes no metric_params.")
    if name in _FROM_SCIPY or params:
        return Metric(name, "cityblock" if name == "manhattan" else name, dict(params or {}))
    return Metric(name)
