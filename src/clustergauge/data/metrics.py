"""The names of distances, and their parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

_Tuned: TypeAlias = Literal["euclidean", "sqeuclidean", "cosine", "manhattan"]
_FromScipy: TypeAlias = Literal[
    "braycurtis",
    "canberra",
    "chebyshev",
    "correlation",
    "dice",
    "hamming",
    "jaccard",
    "jensenshannon",
    "mahalanobis",
    "minkowski",
    "rogerstanimoto",
    "russellrao",
    "seuclidean",
    "sokalsneath",
    "yule",
]
_Alias: TypeAlias = Literal["cityblock", "cos", "corr", "l1", "l2", "matching", "squared_euclidean"]
MetricName: TypeAlias = Literal[_Tuned, "precomputed", "gower", "haversine", _FromScipy, _Alias]
MetricLike: TypeAlias = MetricName | Callable[..., float]

FROM_SCIPY: tuple[str, ...] = get_args(_FromScipy)
METRIC_ALIASES = {
    "cityblock": "manhattan",
    "cos": "cosine",
    "corr": "correlation",
    "l1": "manhattan",
    "l2": "euclidean",
    "matching": "hamming",
    "squared_euclidean": "sqeuclidean",
}
# Under these, a column in large units outweighs the others.
SWAYED_BY_SCALE = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski")
# Under these, indicators of categories and ranks of answers can stand beside numbers.
TAKES_ALL_KINDS = (*SWAYED_BY_SCALE, "cosine", "gower")
METRIC_NAMES: list[str] = [name for name in get_args(MetricName) if name not in METRIC_ALIASES]


@dataclass(frozen=True)
class Metric:
    """`function` and `params` are set for a distance that SciPy's `cdist` computes."""

    name: str
    function: str | Callable[..., float] | None = None
    params: Mapping[str, Any] = field(default_factory=dict)

    @property
    def lacks_spread_params(self) -> bool:
        """Whether its parameters are still to be taken from the spread of the data."""
        return self.name in ("seuclidean", "mahalanobis") and not self.params


EUCLIDEAN = Metric("euclidean")
COSINE = Metric("cosine")
