"""BCubed: precision and recall from each row's point of view."""

import numpy as np

from clustergauge.measures.declaration import Family
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.contingency import Contingency

FAMILY = Family("BCubed", "external")

_SOURCE = "Bagga and Baldwin 1998"
_PER_ENTITY = "er-evaluation 2.3"


def harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall)


def _precisions(t: Contingency) -> Floats:
    """Of each cell's rows."""
    return t.counts / t.cluster_sizes[t.rows]


def _recalls(t: Contingency) -> Floats:
    return t.counts / t.class_sizes[t.columns]


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=False,
    meaning="The share of a row's cluster that is of its class, averaged over rows. Wrong merges "
    "lower it, and a huge one weighs less than in pair_precision.",
    source=_SOURCE,
)
def bcubed_precision(t: Contingency) -> float:
    return float(t.counts @ _precisions(t)) / t.n


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=False,
    meaning="The share of a row's class that is in its cluster, averaged over rows. Wrong splits "
    "lower it.",
    source=_SOURCE,
)
def bcubed_recall(t: Contingency) -> float:
    return float(t.counts @ _recalls(t)) / t.n


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=True,
    meaning="The harmonic mean of BCubed precision and recall. Where most rows have no duplicate "
    "it is high even if nothing was merged, so read pair_recall too.",
    source="Amigó and others 2009",
)
def bcubed_f(t: Contingency) -> float:
    return harmonic_mean(bcubed_precision(t), bcubed_recall(t))


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=False,
    meaning="BCubed precision with each class counting once, whatever its size. This is "
    "er-evaluation's b_cubed_precision.",
    source=_PER_ENTITY,
)
def bcubed_precision_macro(t: Contingency) -> float:
    return float(_recalls(t) @ _precisions(t)) / t.shape[1]


@FAMILY.measure(
    better="higher",
    range="(0, 1]",
    compares_k=False,
    meaning="BCubed recall with each class counting once, whatever its size. This is "
    "er-evaluation's b_cubed_recall.",
    source=_PER_ENTITY,
)
def bcubed_recall_macro(t: Contingency) -> float:
    return float(np.square(_recalls(t)).sum()) / t.shape[1]
