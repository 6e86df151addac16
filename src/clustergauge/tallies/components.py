"""The parts into which some edges join the nodes of a graph."""

import numpy as np

from clustergauge.runtime.arrays import Ints


def components(ends: Ints, n_nodes: int) -> Ints:
    """Each node's part, numbered from 0. `ends` has two rows, and a column for each edge."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(n_nodes, n_nodes))
    return np.asarray(connected_components(graph, directed=False)[1])
