"""The metrics that are the length of a difference, or its square, and so allow bounds."""

import math
from dataclasses import dataclass

import numpy as np

from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.distances import MANHATTAN, ROOT, SQUARED
from clustergauge.tallies.distances.metric import Distance, coordinate_matrix

_FORMS = {1.0: MANHATTAN, 2.0: ROOT}


@dataclass(frozen=True)
class Norm:
    """Minkowski's, of some `order`, on the coordinates of `distance`."""

    distance: Distance
    order: float

    @classmethod
    def of(cls, points: Rows) -> "Norm | None":
        distance, metric = Distance.of(points), points.metric
        if points.is_sparse:
            return None
        if distance.form is not None:
            return cls(distance, 1.0 if distance.form == MANHATTAN else 2.0)
        if points.scale != 1 or set(metric.params) - {"p"}:
            return None
        if metric.function == "chebyshev":
            return cls(distance, math.inf)
        if metric.function == "minkowski" and (order := float(metric.params.get("p", 2))) >= 1:
            return cls(distance, order)
        return None

    @property
    def dual(self) -> "Norm":
        """By Hölder's inequality, u·v is at most u's length under this times v's own."""
        return Norm(self.distance, math.inf if self.order == 1 else 1 / (1 - 1 / self.order))

    def least_ratio(self, d: int) -> float:
        """Of a length to the Euclidean one."""
        return min(1.0, math.pow(d, 1 / self.order - 0.5))

    def cost(self, d: int) -> float:
        """Of one entry of `matrix`."""
        return 2 + d * {1.0: 1 / 8, 2.0: 1 / 16, math.inf: 1}.get(self.order, 16)

    def lengths(self, offsets: Floats) -> Floats:
        return np.asarray(np.linalg.norm(offsets, self.order, axis=-1))

    def matrix(self, sources: Floats, queries: Floats) -> Floats:
        if self.order in _FORMS:
            return coordinate_matrix(sources, queries, _FORMS[self.order])
        from scipy.spatial.distance import cdist

        return np.asarray(cdist(sources, queries, "minkowski", p=self.order))

    def as_distance(self, length: float) -> float:
        value = length * length if self.distance.form == SQUARED else length
        return value if value >= self.distance.resolution else 0.0
