"""Silhouettes: how much nearer each row is to its own cluster than to the next."""

import numpy as np

from clustergauge.data.partition import own_share
from clustergauge.measures.declaration import Family
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.internal import InternalTallies
from clustergauge.tallies.point_distances import PointDistances

FAMILY = Family("Distances: silhouettes", "internal")


def point_silhouettes(found: PointDistances, sizes: Floats) -> Floats:
    """(b - a) / max(a, b) for each row; 0 for a row alone in its cluster, and for a = b = 0."""
    weights = found.weights if found.own_weights is None else found.own_weights
    others = sizes[found.codes] - own_share(weights)
    own = np.divide(found.own_sum, others, out=found.neighbour_mean.copy(), where=others > 0)
    larger = np.maximum(own, found.neighbour_mean)
    values = np.zeros(len(own))
    np.divide(found.neighbour_mean - own, larger, out=values, where=larger > 0)
    return values


def cluster_silhouettes(t: InternalTallies) -> Floats:
    if t.estimated_silhouettes is not None:
        return t.estimated_silhouettes
    found, sizes = t.per_point("neighbours"), t.partition.sizes
    return found.per_cluster(point_silhouettes(found, sizes), t.k) / sizes


@FAMILY.measure(
    better="higher",
    range="[-1, 1]",
    compares_k=True,
    needs=("neighbours",),
    options=("metric",),
    meaning="How much nearer each row is to its own cluster than to the next one, averaged over "
    "rows. Near 0, clusters touch or overlap. It favours round clusters. A row alone in its "
    "cluster scores 0.",
    source="Rousseeuw 1987",
)
def silhouette(t: InternalTallies) -> float:
    return float(np.average(cluster_silhouettes(t), weights=t.partition.sizes))


@FAMILY.measure(
    better="higher",
    range="[-1, 1]",
    compares_k=True,
    needs=("neighbours",),
    options=("metric",),
    meaning="The mean of the clusters' mean silhouettes, so a small cluster counts as much as a "
    "large one. This is what R's clusterCrit calls the silhouette.",
    source="Rousseeuw 1987",
)
def silhouette_macro(t: InternalTallies) -> float:
    return float(cluster_silhouettes(t).mean())
