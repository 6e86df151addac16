"""External measures that count pairs of rows. The counts are exact integers of any size."""

import math
from typing import TypeVar

from clustergauge.measures.declaration import Family, Undefined
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.contingency import Contingency

Count = TypeVar("Count", float, Floats)

FAMILY = Family("Pairs", "external")

_ZAKI = "Zaki and Meira 2014, ch. 17"


def confusion_of_pairs(t: Contingency) -> dict[str, float]:
    """A positive is a pair in one cluster, and it is true if the pair is also in one class."""
    p = t.pairs
    return {
        "pair_tp": p.both,
        "pair_fp": p.same_cluster - p.both,
        "pair_fn": p.same_class - p.both,
        "pair_tn": p.total - p.same_cluster - p.same_class + p.both,
    }


def beyond_chance(both: Count, one: Count, other: Count, total: float) -> tuple[Count, Count]:
    """The adjusted Rand index as a fraction, from the pairs together in both and in each."""
    chance = one * other
    return 2 * (both * total - chance), (one + other) * total - 2 * chance


def _share(numerator: float, denominator: float, t: Contingency) -> float:
    if t.identical:
        return 1.0
    return numerator / denominator if denominator else 0.0


@FAMILY.measure(
    better="higher",
    range="[-0.5, 1]; 0 by chance",
    compares_k=True,
    needs=("pairs",),
    meaning="ARI: agreement on which pairs of rows belong together, with the agreement expected "
    "by chance taken off. The usual first choice against known classes.",
    source="Hubert and Arabie 1985",
)
def adjusted_rand(t: Contingency) -> float:
    p = t.pairs
    return _share(*beyond_chance(p.both, p.same_cluster, p.same_class, p.total), t)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    needs=("pairs",),
    meaning="The share of pairs that both sides keep together or both keep apart. With many "
    "groups it is near 1 even by chance.",
    source="Rand 1971",
)
def rand(t: Contingency) -> float:
    return (t.pairs.both + confusion_of_pairs(t)["pair_tn"]) / t.pairs.total


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=True,
    needs=("pairs",),
    meaning="Of the pairs that either side keeps together, the share that both do: "
    "TP / (TP + FP + FN).",
    source=_ZAKI,
)
def jaccard(t: Contingency) -> float:
    return _share(t.pairs.both, t.pairs.same_cluster + t.pairs.same_class - t.pairs.both, t)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=True,
    needs=("pairs",),
    meaning="The geometric mean of pair precision and pair recall.",
    source="Fowlkes and Mallows 1983",
)
def fowlkes_mallows(t: Contingency) -> float:
    return math.sqrt(pair_precision(t) * pair_recall(t))


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    needs=("pairs",),
    meaning="Of the pairs in one cluster, the share that are in one class: TP / (TP + FP).",
    source=_ZAKI,
)
def pair_precision(t: Contingency) -> float:
    return _share(t.pairs.both, t.pairs.same_cluster, t)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    needs=("pairs",),
    meaning="Of the pairs in one class, the share that are in one cluster: TP / (TP + FN).",
    source=_ZAKI,
)
def pair_recall(t: Contingency) -> float:
    return _share(t.pairs.both, t.pairs.same_class, t)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=True,
    needs=("pairs",),
    meaning="The harmonic mean of pair precision and pair recall.",
    source="Manning, Raghavan and Schütze 2008, ch. 16",
)
def pair_f1(t: Contingency) -> float:
    return _share(2 * t.pairs.both, t.pairs.same_cluster + t.pairs.same_class, t)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    needs=("pairs",),
    meaning="The share of all pairs that are in one cluster and in one class.",
    source=_ZAKI,
)
def hubert_external(t: Contingency) -> float:
    return t.pairs.both / t.pairs.total


@FAMILY.measure(
    better="higher",
    range="[-1, 1]",
    compares_k=True,
    needs=("pairs",),
    meaning="The correlation, over all pairs, between sharing a cluster and sharing a class.",
    source=_ZAKI,
)
def hubert_external_normalized(t: Contingency) -> float:
    p = t.pairs
    spread = p.same_cluster * p.same_class * (p.total - p.same_cluster) * (p.total - p.same_class)
    if spread <= 0:
        raise Undefined("one side keeps every pair together, or every pair apart")
    covariance = p.total * p.both - p.same_cluster * p.same_class
    return math.copysign(math.sqrt(covariance * covariance / spread), covariance)
