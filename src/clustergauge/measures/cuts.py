"""Measures of the total distance, or affinity, inside and between clusters."""

from clustergauge.measures.declaration import ALL_EQUAL, Family, Undefined, ratio
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.contingency import all_pairs, pairs_within
from clustergauge.tallies.internal import InternalTallies
from clustergauge.tallies.pairs import ClusterSums

FAMILY = Family("Distances: sums and cuts", "internal")


def pair_numbers(t: InternalTallies) -> tuple[float, float]:
    """N_in and N_out: the pairs of rows inside a cluster, and between two."""
    n_in = pairs_within(t.partition.sizes, t.partition.self_pairs)
    return n_in, all_pairs(t.partition) - n_in


def pair_weights(t: InternalTallies) -> tuple[float, float]:
    """W_in and W_out: those pairs' total distances, in the units of `t.distance`."""
    return float(t.distance_sums.inside.sum() / 2), float(t.distance_sums.outside.sum() / 2)


def _normalized_cut(sums: ClusterSums, reason: str) -> float:
    volumes = sums.inside + sums.outside
    if not volumes.all():
        raise Undefined(reason)
    return float((sums.outside / volumes).sum())


def modularity_of(
    sums: ClusterSums, reason: str, arriving: Floats | None = None, resolution: float = 1.0
) -> float:
    """Where edges have directions, `arriving` is the weight of those into each cluster."""
    volumes = sums.inside + sums.outside
    total = volumes.sum()
    if total == 0:
        raise Undefined(reason)
    received = volumes if arriving is None else sums.inside + arriving
    return float((sums.inside / total - resolution * (volumes / total) * (received / total)).sum())


def _affinities(t: InternalTallies) -> ClusterSums:
    if t.graph is None and t.gaussian_width == 0:
        raise Undefined("the median distance, which sets sigma, is zero; give sigma")
    return t.affinity_sums


@FAMILY.measure(
    better="lower",
    range="[0, inf)",
    compares_k=False,
    needs=("sums",),
    options=("metric",),
    meaning="The mean distance inside clusters over the mean distance between them: "
    "(W_in/N_in) / (W_out/N_out). Random labels give about 1. Also known as McClain-Rao.",
    source="Zaki and Meira 2014, ch. 17",
)
def beta_cv(t: InternalTallies) -> float:
    (w_in, w_out), (n_in, n_out) = pair_weights(t), pair_numbers(t)
    return ratio(w_in / n_in, w_out / n_out, ALL_EQUAL)


@FAMILY.measure(
    better="lower",
    range="[0, inf)",
    compares_k=False,
    needs=("sums",),
    options=("metric",),
    meaning="The same as beta_cv, under clusterCrit's name for it. NbClust's McClain differs.",
    source="McClain and Rao 1975",
)
def mcclain_rao(t: InternalTallies) -> float:
    return beta_cv(t)


@FAMILY.measure(
    better="higher",
    range="[0, k]",
    compares_k=False,
    needs=("sums",),
    options=("metric",),
    meaning="For each cluster, the share of its rows' total distance that leads out of it, "
    "summed over clusters. Random labels give about k - 1, so read it against that.",
    source="Zaki and Meira 2014, ch. 17",
)
def normalized_cut_distance(t: InternalTallies) -> float:
    return _normalized_cut(t.distance_sums, ALL_EQUAL)


@FAMILY.measure(
    better="lower",
    range="[-0.5, 1)",
    compares_k=False,
    needs=("sums",),
    options=("metric",),
    meaning="The share of all distance that lies inside clusters, less the share expected by "
    "chance. Good clusters hold little distance, so they score below 0.",
    source="Zaki and Meira 2014, ch. 17",
)
def modularity_distance(t: InternalTallies) -> float:
    return modularity_of(t.distance_sums, ALL_EQUAL)


@FAMILY.measure(
    better="lower",
    range="[0, k]",
    compares_k=False,
    accepts=("points", "graph"),
    needs=("affinities",),
    options=("metric", "sigma", "graph"),
    meaning="For each cluster, the share of its rows' total affinity that leads out of it, summed "
    "over clusters. Affinity is your graph, or exp(-d²/(2 sigma²)), where sigma is the median "
    "distance unless given. Edges from a row to itself are ignored.",
    source="Shi and Malik 2000",
)
def normalized_cut_affinity(t: InternalTallies) -> float:
    return _normalized_cut(_affinities(t), "a cluster has no affinity to any row")


@FAMILY.measure(
    better="higher",
    range="[-0.5, 1)",
    compares_k=True,
    accepts=("points", "graph"),
    needs=("affinities",),
    options=("metric", "sigma", "graph"),
    meaning="The share of all affinity that lies inside clusters, less the share expected by "
    "chance. Affinity is as for normalized_cut_affinity.",
    source="Newman and Girvan 2004",
)
def modularity_affinity(t: InternalTallies) -> float:
    return modularity_of(_affinities(t), "no two rows have any affinity")
