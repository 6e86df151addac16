"""Measures built on the clusters' means. They are Euclidean, whatever the metric."""

import numpy as np

from clustergauge.measures.declaration import ALL_EQUAL, Family, Undefined, ratio
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.internal import InternalTallies

FAMILY = Family("Centroids", "internal", accepts=("coordinates",))


def within_squares(t: InternalTallies) -> float:
    return float(t.moments.squares.sum())


def in_units(value: float, t: InternalTallies, power: int = 2) -> float:
    """From the units of the moments to the user's, for a length to this power."""
    scaled = value
    for _ in range(abs(power)):  # the whole factor could overflow
        scaled = scaled * t.euclidean.unit if power > 0 else scaled / t.euclidean.unit
    if np.isinf(scaled) and np.isfinite(value):
        raise Undefined("its value is too large for a floating-point number")
    return scaled


def _mean_overlap(overlaps: Floats, t: InternalTallies) -> float:
    if within_squares(t) == 0 and t.between_squares == 0:
        raise Undefined(ALL_EQUAL)
    return float(overlaps.mean())


@FAMILY.measure(
    better="higher",
    range="[0, inf]",
    compares_k=True,
    needs=("centroids",),
    meaning="Spread between clusters over spread inside them: (BSS/(k - 1)) / (WSS/(n - k)). It "
    "grows with the number of rows, so compare it on the same data only.",
    source="Calinski and Harabasz 1974",
)
def calinski_harabasz(t: InternalTallies) -> float:
    rows = t.partition.effective_rows
    if rows <= t.k:
        raise Undefined("a few rows carry nearly all the weight")
    return ratio(t.between_squares / (t.k - 1), within_squares(t) / (rows - t.k), ALL_EQUAL)


@FAMILY.measure(
    better="lower",
    range="[0, inf]",
    compares_k=True,
    needs=("centroids",),
    meaning="For each cluster and the one most like it, their two radii over the distance between "
    "their centroids, averaged. A radius is the mean distance to the centroid. Coinciding "
    "centroids give infinity.",
    source="Davies and Bouldin 1979",
)
def davies_bouldin(t: InternalTallies) -> float:
    return _mean_overlap(t.centroid_separation.mean_overlap, t)


@FAMILY.measure(
    better="lower",
    range="[0, inf]",
    compares_k=True,
    needs=("centroids",),
    meaning="Davies-Bouldin with the root mean square distance as the radius, as in R's NbClust.",
    source="Zaki and Meira 2014, ch. 17",
)
def davies_bouldin_rms(t: InternalTallies) -> float:
    return _mean_overlap(t.centroid_separation.rms_overlap, t)


@FAMILY.measure(
    better="lower",
    range="[0, inf)",
    compares_k=False,
    needs=("moments",),
    meaning="The within-cluster sum of squared distances to the centroids, which k-means "
    "minimises (its inertia). Also defined for one cluster.",
    source="Calinski and Harabasz 1974",
)
def wss(t: InternalTallies) -> float:
    return in_units(within_squares(t), t)


@FAMILY.measure(
    better="higher",
    range="[0, inf)",
    compares_k=False,
    needs=("moments",),
    meaning="The between-cluster sum of squares: each row's centroid against the overall mean. "
    "With wss it adds up to the data's total sum of squares.",
    source="Calinski and Harabasz 1974",
)
def bss(t: InternalTallies) -> float:
    return in_units(t.between_squares, t)


@FAMILY.measure(
    better="lower",
    range="[0, inf)",
    compares_k=False,
    needs=("centroids",),
    meaning="The mean over clusters of the mean squared distance to the centroid.",
    source="Ball and Hall 1965",
)
def ball_hall(t: InternalTallies) -> float:
    return in_units(float(t.moments.mean_squares.mean()), t)


@FAMILY.measure(
    better="lower",
    range="[0, inf]",
    compares_k=True,
    needs=("centroids",),
    meaning="The mean squared distance to the own centroid over the squared distance between the "
    "two closest centroids. R's clusterCrit calls this Ray_Turi.",
    source="Xie and Beni 1991",
)
def xie_beni(t: InternalTallies) -> float:
    return ratio(
        within_squares(t) / t.n,
        float(t.centroid_separation.least.min()) ** 2,
        "no cluster has any spread, and two of them coincide",
    )


@FAMILY.measure(
    better="lower",
    range="[0, inf]",
    compares_k=True,
    needs=("centroids",),
    meaning="The same as xie_beni, under the name that R's clusterCrit gives it.",
    source="Ray and Turi 1999",
)
def ray_turi(t: InternalTallies) -> float:
    return xie_beni(t)


@FAMILY.measure(
    better="higher",
    range="[0, inf]",
    compares_k=True,
    needs=("centroids",),
    meaning="How much closer rows are to their centroids than to the overall mean, times the "
    "greatest distance between centroids, over k, all squared.",
    source="Pakhira, Bandyopadhyay and Maulik 2004",
)
def pbm(t: InternalTallies) -> float:
    gain = ratio(float(t.overall_radii.distances[0]), float(t.radii.distances.sum()), ALL_EQUAL)
    root = gain * float(t.centroid_separation.greatest.max()) / t.k
    return in_units(root * root, t)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=True,
    needs=("centroids",),
    meaning="One minus each row's distance to its own centroid over that to the next centroid, "
    "averaged; a cluster below 0 counts as 0.",
    source="Wemmert, Gancarski and Korczak 2000",
)
def wemmert_gancarski(t: InternalTallies) -> float:
    found, sizes = t.squares_to_centroids, t.partition.sizes
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.sqrt(found.own_sum / sizes[found.codes] / found.neighbour_mean)
    if np.isnan(ratios).any():
        raise Undefined("a row lies on both its own centroid and another")
    return float(np.maximum(sizes - found.per_cluster(ratios, t.k), 0).sum() / t.n)
