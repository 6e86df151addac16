"""The most persistent peaks of density, in the hierarchy of HDBSCAN or of single linkage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clustergauge.models.family import Clustering, Family, View
from clustergauge.models.neighbour_graph import MOST_NEIGHBOURS, cut_tree
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.spanning import graph_forest

_FEWEST_IN_A_PEAK = 5


@dataclass(frozen=True, kw_only=True)
class Hdbscan(Family):
    """Density is judged by a row's `n_neighbours` nearest. Rows that HDBSCAN would call noise
    stay with the peak that they hang from."""

    name: str = "hdbscan"
    n_neighbours: int = 5

    takes = "distances"
    follows_density = True
    can_run_out = True

    def variants(self) -> list[Family]:
        return [replace(self, n_neighbours=count) for count in (5, 15)]

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        if list(ks) == [1]:  # a single row has no graph
            return {1: self._clustering(view, np.zeros(view.data.n, np.int32))}
        graph = view.graph
        pairs, lengths = graph.edges(MOST_NEIGHBOURS)
        weights = graph.mutual_reachability(pairs, lengths, self.n_neighbours)
        edges, heights = graph_forest(pairs, weights, len(graph.rows))
        cuts = cut_tree(edges, _persistence(edges, np.log(heights)), ks)
        return {k: self._clustering(view, codes) for k, codes in cuts.items()}


@dataclass(frozen=True, kw_only=True)
class SingleLinkage(Hdbscan):
    """With one neighbour, mutual reachability is the distance itself."""

    name: str = "single"
    n_neighbours: int = 1

    def variants(self) -> list[Family]:
        return [self]


def _persistence(edges: Ints, levels: Floats) -> Floats:
    """For each merge, how long the younger side has been a peak; 0 if it is too small for one."""
    n = len(edges) + 1
    fewest = max(_FEWEST_IN_A_PEAK, int(math.sqrt(n) / 2))
    parents, sizes, births = list(range(n)), [1] * n, [math.inf] * n

    def root(row: int) -> int:
        while parents[row] != row:
            row = parents[row]
        return row

    lives = np.zeros(n - 1)
    for at, ((one, other), level) in enumerate(zip(edges.tolist(), levels.tolist(), strict=True)):
        a, b = root(one), root(other)
        if sizes[a] > sizes[b]:
            a, b = b, a
        if sizes[a] >= fewest:
            lives[at] = level - max(births[a], births[b])
        parents[a] = b
        sizes[b] += sizes[a]
        if sizes[b] >= fewest:
            births[b] = min(births[a], births[b], level)
    return lives
