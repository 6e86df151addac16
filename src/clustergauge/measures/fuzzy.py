"""Measures of memberships, which share each row among the clusters."""

import math

from clustergauge.measures.declaration import Family, Undefined, ratio
from clustergauge.measures.pair_counting import beyond_chance
from clustergauge.tallies.soft import SoftTallies

FAMILY = Family("Memberships", "membership")

# The measure of labels whose input and passes each of these needs too.
COUNTERPARTS = {
    "fuzzy_silhouette": "silhouette",
    "fuzzy_xie_beni": "wss",
    "soft_adjusted_rand": "adjusted_rand",
}
_ONE_CLUSTER = "there is only one cluster"
_ROUNDING = 1e-12


@FAMILY.measure(
    better="higher",
    range="[-1, 1]",
    compares_k=True,
    needs=("neighbours",),
    options=("metric",),
    meaning="The mean silhouette, with each row weighted by its largest membership less its "
    "second. Rows between clusters count for little, so it usually exceeds the silhouette.",
    source="Campello and Hruschka 2006, with the exponent 1",
)
def fuzzy_silhouette(t: SoftTallies) -> float:
    values, weights, leads = t.silhouettes
    return ratio(
        float((weights * leads) @ values),
        float(weights @ leads),
        "in every row, clusters tie for the largest membership",
    )


@FAMILY.measure(
    better="lower",
    range="[0, inf]",
    compares_k=True,
    needs=("centroids",),
    options=("fuzzifier",),
    meaning="The mean squared distance from the centroids over the squared distance between the "
    "two closest. Memberships to the power of the fuzzifier weight both the centroids and the "
    "mean.",
    source="Xie and Beni 1991",
)
def fuzzy_xie_beni(t: SoftTallies) -> float:
    from scipy.spatial.distance import pdist

    centroids, squares = t.fuzzy_moments
    if len(centroids) < 2:
        raise Undefined(_ONE_CLUSTER)
    return ratio(
        squares / float(t.weights.sum()),
        float(pdist(centroids, "sqeuclidean").min()),
        "no cluster has any spread, and two of them coincide",
    )


@FAMILY.measure(
    better="higher",
    range="[1/k, 1]",
    compares_k=False,
    meaning="The mean over rows of the sum of squared memberships: 1 if every row is in one "
    "cluster, and 1/k if all are shared evenly. It says how sure the model is, not whether it is "
    "right.",
    source="Bezdek 1974",
)
def partition_coefficient(t: SoftTallies) -> float:
    return t.mean(t.squares)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=True,
    meaning="The partition coefficient, stretched so that even shares score 0 for any k.",
    source="Davé 1996",
)
def modified_partition_coefficient(t: SoftTallies) -> float:
    if t.k < 2:
        raise Undefined(_ONE_CLUSTER)
    return (t.k * partition_coefficient(t) - 1) / (t.k - 1)


@FAMILY.measure(
    better="lower",
    range="[0, log k]",
    compares_k=False,
    options=("base",),
    meaning="The mean entropy of a row's memberships: 0 if every row is in one cluster.",
    source="Bezdek 1981",
)
def partition_entropy(t: SoftTallies) -> float:
    from scipy.special import entr

    return t.mean(entr(t.values).sum(axis=1)) / math.log(t.base)


@FAMILY.measure(
    better="higher",
    range="[-0.5, 1]; 0 by chance",
    compares_k=True,
    needs=("pairs",),
    meaning="The adjusted Rand index, with each pair of rows together by the chance that their "
    "memberships put them in one cluster. It rewards being sure only where that is right. "
    "On memberships of 0 and 1 it is adjusted_rand.",
    source="Hubert and Arabie 1985, on expected counts of pairs",
)
def soft_adjusted_rand(t: SoftTallies) -> float:
    p = t.expected_pairs
    agreement, most = beyond_chance(p.both, p.same_cluster, p.same_class, p.total)
    # Both sides keep every pair together, or both keep every pair apart.
    return agreement / most if most > _ROUNDING * p.total * (p.same_cluster + p.same_class) else 1.0
