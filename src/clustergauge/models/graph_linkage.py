"""Average linkage on the graph of nearest neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.models.family import Clustering, Family, View
from clustergauge.models.neighbour_graph import LINKED_NEIGHBOURS, NeighbourGraph, cut_tree
from clustergauge.runtime.arrays import Floats, Ints


@dataclass(frozen=True, kw_only=True)
class GraphLinkage(Family):
    """Joins the groups with the most links for their sizes.

    Links are weighted on each row's own scale, so sparse and dense clusters count alike.
    """

    name: str = "graph"

    takes = "distances"
    follows_density = True

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        if list(ks) == [1]:  # a single row has no graph
            return {1: self._clustering(view, np.zeros(view.data.n, np.int32))}
        cuts = cut_tree(*_merges(_weighted_links(view.graph)), ks)
        return {k: self._clustering(view, codes) for k, codes in cuts.items()}


def _weighted_links(graph: NeighbourGraph) -> list[dict[int, float]]:
    pairs, lengths = graph.edges(LINKED_NEIGHBOURS)
    scales = graph.core_distances(LINKED_NEIGHBOURS // 2)
    weights = np.exp(-(lengths**2) / scales[pairs].prod(axis=1)) + 1e-9
    links: list[dict[int, float]] = [{} for _ in graph.rows]
    for (a, b), weight in zip(pairs.tolist(), weights.tolist(), strict=True):
        links[a][b] = links[b][a] = weight
    return links


def _merges(links: list[dict[int, float]]) -> tuple[Ints, Floats]:
    """A row from each side of every merge, and its height, by a chain of nearest neighbours."""
    volumes = [sum(own.values()) for own in links]
    merges, heights, chain = [], [], [0]
    while links[tip := chain[-1]]:
        own = links[tip]
        pull, nearest = max((weight / volumes[other], other) for other, weight in own.items())
        if len(chain) == 1 or own[chain[-2]] / volumes[chain[-2]] < pull * (1 - 1e-9):
            chain.append(nearest)
            continue
        gone, kept = sorted((chain.pop(), chain.pop()), key=lambda group: len(links[group]))
        merges.append((gone, kept))
        heights.append(volumes[tip] / pull)
        for other, weight in links[gone].items():
            del links[other][gone]
            if other != kept:
                links[other][kept] = links[kept][other] = links[kept].get(other, 0) + weight
        volumes[kept] += volumes[gone]
        chain = chain or [kept]
    return np.array(merges), np.array(heights)
