"""Measures of the shortest and longest distances, which a few rows decide."""

import numpy as np

from clustergauge.measures.declaration import Family, Undefined, ratio
from clustergauge.tallies.internal import InternalTallies

FAMILY = Family("Distances: gaps", "internal")


@FAMILY.measure(
    better="higher",
    range="[0, inf]",
    compares_k=True,
    needs=("extremes",),
    options=("metric",),
    meaning="The smallest distance between two clusters over the largest inside one. Two pairs "
    "of rows decide it, so one outlier can ruin it.",
    source="Dunn 1974",
)
def dunn(t: InternalTallies) -> float:
    found = t.per_point("extremes")
    assert found.closest is not None
    assert found.farthest is not None
    reason = "no cluster has any width, and two of them coincide"
    return ratio(float(found.closest.min()), float(found.farthest.max()), reason)


@FAMILY.measure(
    better="lower",
    range="[0, inf)",
    compares_k=False,
    needs=("trees",),
    options=("metric",),
    meaning="The widest gap inside any cluster: the longest edge of its minimum spanning tree, "
    "in the units of the distance. A large one suggests that the cluster is really two.",
    source="Hennig 2019",
)
def widest_gap(t: InternalTallies) -> float:
    return t.longest_tree_edge * t.distance.unit


@FAMILY.measure(
    better="higher",
    range="[0, inf)",
    compares_k=False,
    needs=("closest_per_row",),
    options=("metric",),
    meaning="The mean distance to another cluster of the tenth of the rows that lie closest to "
    "one, in the units of the distance. Steadier than Dunn's single pair.",
    source="Hennig 2019",
)
def separation_index(t: InternalTallies) -> float:
    rows = round(t.partition.effective_rows, 6)
    wanted = rows // 10 * (t.n / rows)
    if not wanted:
        raise Undefined("it needs at least 10 rows")
    found = t.per_point("closest_per_row")
    assert found.closest is not None
    order = np.argsort(found.closest)
    taken = np.diff(np.minimum(np.cumsum(found.weights[order]), wanted), prepend=0)
    return float(taken @ found.closest[order] / wanted) * t.distance.unit
