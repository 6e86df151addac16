"""How CLUTO and SenseClusters judge clusters against known classes."""

import math

import numpy as np

from clustergauge.measures.declaration import Family, ratio
from clustergauge.measures.information import entropy_per_cluster
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.contingency import Contingency

FAMILY = Family("CLUTO's and SenseClusters' scores", "external")

_SENSECLUSTERS = "SenseClusters 1.03, which prints it as a percentage"


def scaled_entropies(t: Contingency) -> Floats:
    """Each cluster's entropy of classes, over the logarithm of the number of classes."""
    n_classes = max(t.n_classes_given, t.shape[1], 2)
    return entropy_per_cluster(t) / math.log(n_classes, t.base)


@FAMILY.measure(
    better="lower",
    range="[0, 1]",
    compares_k=False,
    meaning="How mixed the classes are within clusters: the conditional entropy over the "
    "logarithm of the number of classes. CLUTO prints it as Entropy.",
    source="Zhao and Karypis 2001",
)
def cluto_entropy(t: Contingency) -> float:
    return min(1.0, float(np.average(scaled_entropies(t), weights=t.cluster_sizes)))


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    meaning="Pair clusters with classes one to one, as well as possible. Of the rows in paired "
    "clusters, the share in the right class. Surplus clusters and noise do not count against it.",
    source=_SENSECLUSTERS,
)
def senseclusters_precision(t: Contingency) -> float:
    return ratio(t.pairing.hits, t.pairing.attempted, "every row is noise")


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=True,
    meaning="Of all rows, noise and empty documents included, the share whose cluster is paired "
    "with their class.",
    source=_SENSECLUSTERS,
)
def senseclusters_recall(t: Contingency) -> float:
    return t.pairing.hits / (t.n + t.n_empty)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=True,
    meaning="The harmonic mean of SenseClusters' precision and recall.",
    source=_SENSECLUSTERS,
)
def senseclusters_f(t: Contingency) -> float:
    return 2 * t.pairing.hits / (t.pairing.attempted + t.n + t.n_empty)
