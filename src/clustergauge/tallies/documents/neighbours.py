"""Each document's distance to every cluster, from the clusters' summed vectors."""

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.tallies.point_distances import PointDistances

_CELLS_AT_ONCE = 4_000_000
_ROUNDING = 1e-13


def document_distances(documents: Documents, partition: Partition) -> PointDistances:
    """A distance is 1 minus the similarity; in a graph, its largest similarity stands for 1."""
    from scipy.sparse import csr_array

    top = float(documents.right.max()) if documents.is_graph else 1.0
    rows = np.flatnonzero(partition.codes != LEFT_OUT)
    codes, members = partition.codes[rows], partition.rows_by_group
    shares = 1 / partition.sizes[partition.codes[members]]
    averaging = csr_array((shares, members, partition.group_starts), (partition.k, documents.n))
    own, outside = np.zeros(len(rows)), np.zeros(len(rows))
    neighbour_mean, neighbour = np.full(len(rows), np.inf), np.zeros(len(rows), np.int32)
    step = max(1, _CELLS_AT_ONCE // max(documents.right.shape))
    for first in range(0, partition.k, step):
        sizes = partition.sizes[first : first + step]
        centroids = (averaging[first : first + step] @ documents.right).toarray().T
        means = top - (documents.left @ centroids)[rows]
        means[means < _ROUNDING * abs(top)] = 0
        inside = np.flatnonzero((codes >= first) & (codes < first + step))
        own_cells = inside, codes[inside] - first
        own[inside] = means[own_cells] * sizes[own_cells[1]]
        means[own_cells] = 0
        outside += means @ sizes
        means[own_cells] = np.inf
        closer = means.min(axis=1) < neighbour_mean
        neighbour[closer] = first + means[closer].argmin(axis=1)
        neighbour_mean[closer] = means[closer].min(axis=1)
    own = np.maximum(own - (top - documents.self_similarity[rows]), 0)
    return PointDistances(rows, codes, np.ones(len(rows)), own, neighbour_mean, neighbour, outside)
