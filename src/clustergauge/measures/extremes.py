"""Measures of the shortest and longest distances, which a few rows decide."""

import math

import numpy as np

from clustergauge.measures.declaration import Family, Score, Undefined, ratio
from clustergauge.tallies.extremes.search import Extremes
from clustergauge.tallies.internal import InternalTallies

FAMILY = Family("Distances: gaps", "internal")

_NO_WIDTH = "no cluster has any width, and two of them coincide"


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
    return ratio(t.extremes.closest.high, t.extremes.farthest.low, _NO_WIDTH)


def dunn_range(extremes: Extremes) -> Score:
    """The value, with the ends of a range that is sure to hold it unless it is exact."""
    (least, closest), (farthest, greatest) = extremes.closest, extremes.farthest
    low = least / greatest if greatest else math.inf
    if not (extremes.is_exact or low or (farthest and closest < math.inf)):
        return Score(math.nan, "bounds tell nothing of it; pass exact=True (--exact) to compute it")
    try:
        high = ratio(closest, farthest, _NO_WIDTH)
    except Undefined as undefined:
        return Score(math.nan, str(undefined))
    return Score(high) if low == high else Score(high, None, low, high, certain=True)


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
