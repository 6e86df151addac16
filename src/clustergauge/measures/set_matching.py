"""External measures that pair clusters with classes."""

import numpy as np

from clustergauge.measures.declaration import Family, Undefined
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.contingency import Contingency
from clustergauge.tallies.matching import best_cells

FAMILY = Family("Matching", "external")


def cell_f_measures(t: Contingency) -> Floats:
    return 2 * t.counts / (t.cluster_sizes[t.rows] + t.class_sizes[t.columns])


def majority_cells(t: Contingency) -> Ints:
    """Each cluster's commonest class. Of several, the one with the best F, whatever its name."""
    commonest = t.counts == t.counts[best_cells(t.rows, t.counts)][t.rows]
    return best_cells(t.rows, cell_f_measures(t) * commonest)


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=False,
    meaning="The share of rows that belong to their cluster's commonest class. It rises with the "
    "number of clusters, and is 1 when every row is alone.",
    source="Zaki and Meira 2014, ch. 17",
)
def purity(t: Contingency) -> float:
    return float(t.counts[best_cells(t.rows, t.counts)].sum() / t.n)


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=False,
    meaning="The share of rows that are in their class's commonest cluster. It is 1 for a single "
    "cluster.",
    source="Amigó and others 2009",
)
def inverse_purity(t: Contingency) -> float:
    return float(t.counts[best_cells(t.columns, t.counts)].sum() / t.n)


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=True,
    needs=("matching",),
    meaning="Clustering accuracy: the share of rows that are right under the best one-to-one "
    "pairing of clusters with classes. Clusters left without a class score nothing.",
    source="Zaki and Meira 2014, ch. 17",
)
def maximum_matching(t: Contingency) -> float:
    return float(t.counts[t.matching].sum() / t.n)


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=True,
    meaning="The mean over clusters of the harmonic mean of precision and recall for the "
    "cluster's commonest class. Every cluster counts alike, whatever its size.",
    source="Zaki and Meira 2014, ch. 17",
)
def f_measure(t: Contingency) -> float:
    return float(cell_f_measures(t)[majority_cells(t)].mean())


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=True,
    meaning="For each class the best F of any cluster, weighted by the class's size. This is the "
    "F-measure of most work on document clustering.",
    source="Larsen and Aone 1999",
)
def f_measure_class_weighted(t: Contingency) -> float:
    scores = cell_f_measures(t)
    return float(np.average(scores[best_cells(t.columns, scores)], weights=t.class_sizes))


@FAMILY.measure(
    better="higher",
    range="[0, 1] with as many clusters as classes",
    compares_k=True,
    meaning="The mean recall of the classes under the best one-to-one pairing, rescaled so that "
    "an even spread gives 0. Every class counts alike, whatever its size.",
    source="Gagolewski 2025",
)
def normalized_clustering_accuracy(t: Contingency) -> float:
    if t.shape[1] == 1:
        raise Undefined("there is only one class")
    recalls = t.counts / t.class_sizes[t.columns]
    return float((recalls[t.best_cells(recalls)].sum() - 1) / (t.shape[1] - 1))


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=True,
    meaning="The overlap of paired clusters and classes, each as a share of the larger of the "
    "two, corrected for chance.",
    source="Rezaei and Fränti 2016",
)
def pair_sets_index(t: Contingency) -> float:
    if t.identical:
        return 1.0
    overlaps = t.counts / np.maximum(t.cluster_sizes[t.rows], t.class_sizes[t.columns])
    largest = [np.sort(sizes)[-min(t.shape) :] for sizes in (t.cluster_sizes, t.class_sizes)]
    expected = np.minimum(*largest).sum() / t.n
    found = overlaps[t.best_cells(overlaps)].sum()
    return max(0.0, float((found - expected) / (max(t.shape) - expected)))
