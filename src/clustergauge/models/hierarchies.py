"""Nested partitions that follow the shape of the data, built on its graph of neighbours."""

import math
from collections.abc import Sequence

import numpy as np

from clustergauge.models.neighbours import LINKED_NEIGHBOURS, MOST_NEIGHBOURS, Neighbours
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.components import components

_FEWEST_IN_A_PEAK = 5


def density_levels(graph: Neighbours, ks: Sequence[int], smoothing: int) -> dict[int, Ints]:
    """The k most persistent peaks of HDBSCAN's hierarchy; with a `smoothing` of 1, of single
    linkage. Rows that HDBSCAN would call noise stay with the peak that they hang from."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    n = len(graph.rows)
    pairs, lengths = graph.edges(MOST_NEIGHBOURS)
    reach = graph.reach(pairs, lengths, smoothing)
    ends = tuple(pairs.T.astype(np.int32))  # older SciPy takes no wider indices here
    tree = minimum_spanning_tree(coo_array((reach, ends), shape=(n, n))).tocoo()
    order = np.argsort(tree.data, kind="stable")
    edges = np.column_stack([tree.row, tree.col])[order]
    return _cuts(edges, _persistence(edges, np.log(tree.data[order])), ks)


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


def graph_levels(graph: Neighbours, ks: Sequence[int]) -> dict[int, Ints]:
    """Average linkage on the graph: it joins the groups with the most links for their sizes.

    Links are weighted on each row's own scale, so sparse and dense clusters count alike.
    """
    pairs, lengths = graph.edges(LINKED_NEIGHBOURS)
    radius = graph.radius(LINKED_NEIGHBOURS // 2)
    weights = np.exp(-(lengths**2) / radius[pairs].prod(axis=1)) + 1e-9
    links: list[dict[int, float]] = [{} for _ in graph.rows]
    for (a, b), weight in zip(pairs.tolist(), weights.tolist(), strict=True):
        links[a][b] = links[b][a] = weight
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
    return _cuts(np.array(merges), np.array(heights), ks)


def _cuts(edges: Ints, merits: Floats, ks: Sequence[int]) -> dict[int, Ints]:
    """Remove from a tree the k - 1 edges of most merit, for each k for which that many have any."""
    n, ranked = len(edges) + 1, edges[np.argsort(-merits, kind="stable")]
    most = int((merits > 0).sum()) + 1
    return {k: components(ranked[k - 1 :].T, n) for k in ks if k <= most}
