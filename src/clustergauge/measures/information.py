"""External measures built on entropy. Logarithms are natural unless `base` is given."""

import math
from collections.abc import Callable

import numpy as np

from clustergauge.measures.declaration import Family
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.contingency import Contingency

FAMILY = Family("Information", "external")

_VINH = "Vinh, Epps and Bailey 2010"
_ROSENBERG = "Rosenberg and Hirschberg 2007"


def _entropy_terms(counts: Floats, totals: Floats | float, t: Contingency) -> Floats:
    return counts * np.log(totals / counts) / math.log(t.base)


def _entropy(counts: Floats, totals: Floats | float, t: Contingency) -> float:
    return max(0.0, float(_entropy_terms(counts, totals, t).sum() / t.n))


def entropy_per_cluster(t: Contingency) -> Floats:
    """The entropy of the classes within each cluster."""
    terms = _entropy_terms(t.counts, t.cluster_sizes[t.rows], t)
    return np.bincount(t.rows, terms) / t.cluster_sizes


def _normalized(t: Contingency, mean: Callable[[float, float], float], chance: float = 0) -> float:
    if t.identical:
        return 1.0
    if 1 in t.shape:
        return 0.0
    most = mean(cluster_entropy(t), class_entropy(t))
    return min(1.0, (mutual_information(t) - chance) / (most - chance))


def _arithmetic_mean(x: float, y: float) -> float:
    return (x + y) / 2


@FAMILY.measure(
    better="neither",
    range="[0, log k]",
    compares_k=False,
    options=("base",),
    meaning="The entropy of the cluster sizes: highest when they are equal. It describes the "
    "clustering and does not judge it.",
    source="Shannon 1948",
)
def cluster_entropy(t: Contingency) -> float:
    return _entropy(t.cluster_sizes, t.cluster_sizes.sum(), t)


@FAMILY.measure(
    better="neither",
    range="[0, log classes]",
    compares_k=False,
    options=("base",),
    meaning="The entropy of the class sizes: what there is to explain, and so the worst possible "
    "conditional entropy.",
    source="Shannon 1948",
)
def class_entropy(t: Contingency) -> float:
    return _entropy(t.class_sizes, t.class_sizes.sum(), t)


@FAMILY.measure(
    better="lower",
    range="[0, log classes]",
    compares_k=False,
    options=("base",),
    meaning="How uncertain a row's class remains once its cluster is known. It is 0 when every "
    "cluster holds one class, so it falls with the number of clusters.",
    source="Zaki and Meira 2014, ch. 17",
)
def conditional_entropy(t: Contingency) -> float:
    return _entropy(t.counts, t.cluster_sizes[t.rows], t)


@FAMILY.measure(
    better="higher",
    range="[0, the smaller entropy]",
    compares_k=False,
    options=("base",),
    meaning="How much a row's cluster tells about its class.",
    source="Shannon 1948",
)
def mutual_information(t: Contingency) -> float:
    if 1 in t.shape:
        return 0.0
    by_chance = t.cluster_sizes[t.rows] * t.class_sizes[t.columns] / t.n
    return max(0.0, -float(_entropy_terms(t.counts, by_chance, t).sum() / t.n))


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    meaning="Mutual information over the arithmetic mean of the two entropies: scikit-learn's "
    "NMI. Chance alone lifts it when there are many clusters.",
    source=_VINH,
)
def nmi_arithmetic(t: Contingency) -> float:
    return _normalized(t, _arithmetic_mean)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    meaning="Mutual information over the geometric mean of the two entropies: the NMI of R's clue "
    "and of Zaki and Meira.",
    source="Strehl and Ghosh 2002",
)
def nmi_geometric(t: Contingency) -> float:
    return _normalized(t, lambda x, y: math.sqrt(x * y))


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    meaning="Mutual information over the smaller entropy: 1 when one side only splits the other.",
    source=_VINH,
)
def nmi_min(t: Contingency) -> float:
    return _normalized(t, min)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    meaning="Mutual information over the larger entropy: the strictest NMI.",
    source=_VINH,
)
def nmi_max(t: Contingency) -> float:
    return _normalized(t, max)


@FAMILY.measure(
    better="higher",
    range="at most 1; 0 by chance",
    compares_k=True,
    needs=("chance",),
    meaning="AMI: the arithmetic NMI with the information expected by chance taken off. Prefer it "
    "to NMI when the numbers of clusters differ.",
    source=_VINH,
)
def adjusted_mutual_information(t: Contingency) -> float:
    if t.n in t.shape and not t.identical:
        return 0.0  # against singletons, every arrangement shares the same information
    return _normalized(t, _arithmetic_mean, t.expected_information / math.log(t.base))


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    meaning="The share of the classes' entropy that the clusters explain: 1 when every cluster "
    "holds one class.",
    source=_ROSENBERG,
)
def homogeneity(t: Contingency) -> float:
    return 1.0 if len(t.counts) == t.shape[0] else _normalized(t, lambda _, classes: classes)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    meaning="The share of the clusters' entropy that the classes explain: 1 when every class "
    "lies in one cluster.",
    source=_ROSENBERG,
)
def completeness(t: Contingency) -> float:
    return 1.0 if len(t.counts) == t.shape[1] else _normalized(t, lambda clusters, _: clusters)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    meaning="The harmonic mean of homogeneity and completeness. It equals nmi_arithmetic.",
    source=_ROSENBERG,
)
def v_measure(t: Contingency) -> float:
    return nmi_arithmetic(t)


@FAMILY.measure(
    better="lower",
    range="[0, log n]",
    compares_k=True,
    options=("base",),
    meaning="The information lost and gained in going from clusters to classes. It is a true "
    "distance between partitions.",
    source="Meilă 2007",
)
def variation_of_information(t: Contingency) -> float:
    return conditional_entropy(t) + _entropy(t.counts, t.class_sizes[t.columns], t)
