"""Silhouettes: how much nearer each row is to its own cluster than to the next."""

import numpy as np

from clustergauge.measures.declaration import Family
from clustergauge.tallies.internal import InternalTallies

FAMILY = Family("Distances: silhouettes", "internal")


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
    return float(np.average(t.mean_silhouettes, weights=t.partition.sizes))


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
    return float(t.mean_silhouettes.mean())
