"""Validity by density, which suits clusters of any shape."""

import numpy as np

from clustergauge.measures.declaration import ALL_EQUAL, Family, Undefined
from clustergauge.tallies.density import tally_densities
from clustergauge.tallies.internal import InternalTallies

FAMILY = Family("Density", "internal")


@FAMILY.measure(
    better="higher",
    range="[-1, 1]",
    compares_k=True,
    needs=("densities",),
    options=("metric",),
    meaning="Density-based validity: how much sparser the gap to the next cluster is than the "
    "sparsest link inside a cluster, averaged over rows. Above 0, gaps part the clusters, whatever "
    "their shape. Noise rows and rows alone in a cluster count as 0.",
    source="Moulavi, Jaskowiak, Campello, Zimek and Sander 2014",
)
def dbcv(t: InternalTallies) -> float:
    if not t.points.has_coordinates:
        raise Undefined("it needs the number of dimensions, which precomputed distances lack")
    clusters = t.partition.only(~t.partition.is_single_row[t.partition.codes])
    if clusters.k < 2:
        raise Undefined("fewer than two clusters have more than one row")
    found = tally_densities(t.points, clusters, t.distance, t.runner)
    larger = np.maximum(found.separation, found.sparseness)
    if not larger.any():
        raise Undefined(f"{ALL_EQUAL}, or every cluster is one point that another shares")
    validity = (found.separation - found.sparseness) / np.where(larger > 0, larger, 1)
    return float(validity @ clusters.sizes / (t.n + t.n_noise))
