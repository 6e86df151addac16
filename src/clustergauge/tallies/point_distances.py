"""What the passes over pairs learn about each row."""

from dataclasses import dataclass

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ClusterSums:
    """Per cluster, the sum over its rows of their distances (or affinities) to rows `inside`
    it, which counts each pair twice, and to rows `outside` it."""

    inside: Floats
    outside: Floats


@dataclass(frozen=True, eq=False)
class PointDistances:
    """One entry per row in `rows`, in the units of the `Distance` used.

    A pass fills the optional fields only on request. Where it visits each pair once, `closest`
    (to another cluster) and `farthest` (within the own) hold only over all rows together.
    A sampled row's `weights` are those of all the rows that it stands for, beside its
    `own_weights`.
    """

    rows: Ints
    codes: Ints
    weights: Floats
    own_sum: Floats
    neighbour_mean: Floats
    neighbour: Ints
    outside_sum: Floats | None = None
    closest: Floats | None = None
    farthest: Floats | None = None
    own_weights: Floats | None = None

    def per_cluster(self, values: Floats, k: int) -> Floats:
        return np.bincount(self.codes, self.weights * values, k).astype(np.float64, copy=False)

    def cluster_sums(self, k: int) -> ClusterSums:
        assert self.outside_sum is not None
        return ClusterSums(self.per_cluster(self.own_sum, k), self.per_cluster(self.outside_sum, k))

    def zero_below(self, resolution: float, n: float) -> None:
        for means in (self.neighbour_mean, self.closest, self.farthest):
            if means is not None:
                means[means < resolution] = 0
        for sums in (self.own_sum, self.outside_sum):
            if sums is not None:
                sums[sums < resolution * n] = 0
