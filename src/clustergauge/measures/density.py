"""Validity by density, which suits clusters of any shape."""

import numpy as np

from clustergauge.measures.declaration import ALL_EQUAL, Family, Undefined
from clustergauge.tallies.density import tally_densities
from clustergauge.tallies.internal import InternalTallies
from clustergauge.tallies.neighbour_labels import shares_of_own_neighbours

_NEIGHBOURS = 10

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


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    needs=("nearest_rows",),
    options=("metric",),
    meaning=f"The share of a row's {_NEIGHBOURS} nearest neighbours that are in its own cluster, "
    "averaged over rows. It suits clusters of any shape. Random labels give the sum of the "
    "clusters' squared shares, so fewer clusters score higher.",
    source="after the connectivity of Handl, Knowles and Kell 2005",
)
def neighbour_purity(t: InternalTallies) -> float:
    weights = t.partition.weights_of(t.partition.rows_by_group)
    count = min(_NEIGHBOURS, int(t.n) - 1)
    shares = shares_of_own_neighbours(t.points, t.partition, count, t.runner)
    return float(weights @ shares / t.n)
