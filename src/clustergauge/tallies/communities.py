"""One pass over a graph's edges, for all that is said of its communities."""

from dataclasses import dataclass

import numpy as np

from clustergauge.data.graphs.graph import Graph
from clustergauge.data.partition import LEFT_OUT, Partition, group_totals
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.tallies.pairs import ClusterSums
from clustergauge.tallies.spanning import components


@dataclass(frozen=True, eq=False)
class CommunityTallies:
    """An entry for each community. Edges at a node that is left out count nowhere.

    `sums` are the weights of the edges from its nodes, and `arriving` of those into it from
    outside; an undirected edge runs both ways. `cut` counts each edge across its border once.
    `pieces` are its connected parts, whatever the edges' directions.
    """

    sums: ClusterSums
    arriving: Floats
    cut: Floats
    edges_inside: Ints
    edges_across: Ints
    pieces: Ints
    resolution: float = 1.0

    @property
    def conductances(self) -> Floats:
        """NaN where the community, or the rest of the graph, has no edges."""
        volumes = self.sums.inside + self.sums.outside
        # Subtracting from the total would leave rounding where the rest has nothing.
        before, after = (np.cumsum(np.append(0, v[:-1])) for v in (volumes, volumes[::-1]))
        smaller = np.minimum(volumes, before + after[::-1])
        undefined = np.full(len(volumes), np.nan)
        return np.asarray(np.divide(self.cut, smaller, out=undefined, where=smaller > 0))


def community_tallies(graph: Graph, partition: Partition, resolution: float) -> CommunityTallies:
    totals, inner = np.zeros((partition.k, 5)), np.empty(graph.ends.shape, np.int64)
    weights = np.empty(0) if graph.weights is None else graph.weights
    n_inner = _add_edges(graph.ends, weights, partition.codes, totals, inner)
    inside, leaving, arriving, edges_inside, edges_across = totals.T
    parts = components(inner[:n_inner].T, graph.n)
    code_of_part = np.empty(parts.max() + 1, np.int32)
    code_of_part[parts] = partition.codes
    cut = leaving + arriving
    return CommunityTallies(
        sums=ClusterSums(inside, leaving) if graph.directed else ClusterSums(2 * inside, cut),
        arriving=arriving if graph.directed else cut,
        cut=cut,
        edges_inside=edges_inside.astype(np.int64),
        edges_across=edges_across.astype(np.int64),
        pieces=group_totals(code_of_part, partition.k),
        resolution=resolution,
    )


@kernel
def _add_edges(ends: Ints, weights: Floats, codes: Ints, totals: Floats, inner: Ints) -> int:
    """Also lists the edges inside communities, and returns their number."""
    n_inner = 0
    for edge in range(len(ends)):
        source, target = ends[edge, 0], ends[edge, 1]
        own, other = codes[source], codes[target]
        weight = weights[edge] if len(weights) else 1.0
        if own == LEFT_OUT or other == LEFT_OUT:
            continue
        if own == other:
            totals[own, 0] += weight
            totals[own, 3] += 1
            inner[n_inner, 0], inner[n_inner, 1] = source, target
            n_inner += 1
        else:
            totals[own, 1] += weight
            totals[other, 2] += weight
            totals[own, 4] += 1
            totals[other, 4] += 1
    return n_inner
