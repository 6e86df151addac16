"""Measures of whether the short distances are those inside clusters."""

import math

from clustergauge.measures.declaration import Family, Undefined
from clustergauge.tallies.concordance import MOST_ROWS, PairMeans
from clustergauge.tallies.internal import InternalTallies

FAMILY = Family("Distances: concordance", "internal")

_ALL_ALIKE = "all distances are equal"
_LIMIT = f"It sorts all distances, so past {MOST_ROWS:,} rows it is estimated."
# A variance below this share of the mean square is what rounding leaves of zero.
_ROUNDING = 1e-13


def _correlation(means: PairMeans, constant_separation: str) -> float:
    d_variance, g_variance = means.dd - means.d**2, means.gg - means.g**2
    if d_variance <= _ROUNDING * means.dd:
        raise Undefined(_ALL_ALIKE)
    if g_variance <= _ROUNDING * means.gg:
        raise Undefined(constant_separation)
    covariance = means.dg - means.d * means.g
    return max(-1.0, min(1.0, covariance / math.sqrt(d_variance * g_variance)))


@FAMILY.measure(
    better="lower",
    range="[0, 1]",
    compares_k=True,
    needs=("ordered",),
    options=("metric",),
    meaning="Where the total distance inside clusters lies between the least and the greatest "
    f"that so many pairs could have. At 0, the closest pairs are exactly those. {_LIMIT}",
    source="Hubert and Levin 1976",
)
def c_index(t: InternalTallies) -> float:
    shortest, longest = t.ordered.ends
    if shortest >= longest * (1 - _ROUNDING):
        raise Undefined(_ALL_ALIKE)
    if (leeway := t.ordered.leeway()) is None:
        raise Undefined("too few lie inside a cluster to tell how long so many could be")
    above_least, below_greatest = leeway
    return above_least / (above_least + below_greatest)


@FAMILY.measure(
    better="higher",
    range="[-1, 1]",
    compares_k=True,
    needs=("ordered",),
    options=("metric",),
    meaning="Gamma: how much more often a distance inside a cluster is shorter than one between "
    f"clusters than it is longer. Ties count as neither. {_LIMIT}",
    source="Baker and Hubert 1975",
)
def baker_hubert_gamma(t: InternalTallies) -> float:
    shorter, longer = t.ordered.comparisons()
    if shorter + longer == 0:
        raise Undefined(_ALL_ALIKE)
    return (shorter - longer) / (shorter + longer)


@FAMILY.measure(
    better="higher",
    range="[-1, 1]",
    compares_k=True,
    needs=("correlation",),
    options=("metric",),
    meaning="The correlation, over all pairs of rows, between their distance and their being in "
    "different clusters.",
    source="Milligan 1981",
)
def point_biserial(t: InternalTallies) -> float:
    return _correlation(t.means_with_separation, "no two rows share a cluster")


@FAMILY.measure(
    better="higher",
    range="[0, inf)",
    compares_k=False,
    accepts=("coordinates",),
    needs=("centroids", "correlation"),
    meaning="The mean, over all pairs of rows, of their distance times the distance between "
    "their centroids.",
    source="Zaki and Meira 2014, ch. 17",
)
def hubert_internal(t: InternalTallies) -> float:
    return t.means_with_centroid_distance.dg * t.euclidean.unit * t.euclidean.unit


@FAMILY.measure(
    better="higher",
    range="[-1, 1]",
    compares_k=False,
    accepts=("coordinates",),
    needs=("centroids", "correlation"),
    meaning="The correlation, over all pairs of rows, between their distance and the distance "
    "between their centroids.",
    source="Zaki and Meira 2014, ch. 17",
)
def hubert_internal_normalized(t: InternalTallies) -> float:
    if t.between_squares == 0:
        raise Undefined("all centroids coincide")
    return _correlation(t.means_with_centroid_distance, "all centroids coincide")
