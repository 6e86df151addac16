"""Measures of a graph's communities, defined as in networkx."""

import numpy as np

from clustergauge.measures.cuts import modularity_of
from clustergauge.measures.declaration import Family, Undefined, ratio
from clustergauge.tallies.communities import CommunityTallies

FAMILY = Family("Communities", "graph")

_NO_EDGES = "there are no edges between nodes that have a community"
_NO_WEIGHT = "no edge between nodes that have a community has any weight"


@FAMILY.measure(
    better="higher",
    range="[-0.5, 1)",
    compares_k=True,
    options=("weight", "directed", "resolution"),
    meaning="The share of the edges' weight that lies inside communities, less the share expected "
    "if edges were drawn at random between nodes of the same degrees. The resolution multiplies "
    "that expected share; the range is for a resolution of 1.",
    source="Newman and Girvan 2004",
)
def modularity(t: CommunityTallies) -> float:
    return modularity_of(t.sums, _NO_WEIGHT, t.arriving, t.resolution)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    meaning="The share of the edges that lie inside communities, whatever their weights. One "
    "community of all nodes scores 1.",
    source="networkx's partition_quality",
)
def coverage(t: CommunityTallies) -> float:
    inside = float(t.edges_inside.sum())
    return ratio(inside, inside + t.edges_across.sum() / 2, _NO_EDGES)


@FAMILY.measure(
    better="higher",
    range="[0, 1]",
    compares_k=False,
    options=("weight",),
    meaning="The share of the edges' weight that lies inside communities.",
    source="the first term of modularity",
)
def weighted_coverage(t: CommunityTallies) -> float:
    inside = float(t.sums.inside.sum())
    return ratio(inside, inside + t.sums.outside.sum(), _NO_WEIGHT)


@FAMILY.measure(
    better="lower",
    range="[0, 1]",
    compares_k=False,
    options=("weight", "directed"),
    meaning="For each community, the weight of the edges across its border over the total degree "
    "of its nodes, or of all other nodes if that is less; averaged over the communities that have "
    "a value. With directions, edges in and out are set against out-degrees, and it can pass 1.",
    source="networkx's conductance",
)
def mean_conductance(t: CommunityTallies) -> float:
    if np.isnan(values := t.conductances).all():
        raise Undefined("fewer than two communities have edges")
    return float(np.nanmean(values))
