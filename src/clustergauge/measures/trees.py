"""Measures of a whole hierarchy, whatever the cut."""

import math

from clustergauge.measures.declaration import Family, Undefined, ratio
from clustergauge.tallies.tree import TreeTallies

FAMILY = Family("Hierarchies", "tree")


@FAMILY.measure(
    better="higher",
    range="[-1, 1]",
    compares_k=False,
    options=("metric",),
    meaning="The correlation, over all pairs of rows, between their distance and the height at "
    "which the tree joins them. It says how faithfully the tree draws the distances, not whether "
    "there are clusters, and it favours average linkage.",
    source="SciPy's cophenet",
)
def cophenetic_correlation(t: TreeTallies) -> float:
    sums = t.cophenetic
    if not sums.distances:
        raise Undefined("all distances are equal")
    if not sums.heights:
        raise Undefined("all merges are at one height")
    return max(-1.0, min(1.0, sums.products / math.sqrt(sums.distances) / math.sqrt(sums.heights)))


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=False,
    meaning="For two rows of one true class, that class's share of the smallest cluster that holds "
    "both, averaged over all such pairs. It is 1 just when each class is a branch of the tree.",
    source="Heller and Ghahramani 2005",
)
def dendrogram_purity(t: TreeTallies) -> float:
    return ratio(*t.class_purities, "no two rows are of one class")
