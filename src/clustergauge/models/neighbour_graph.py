"""The graph of near neighbours that the hierarchies and the tests of separation share."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.tallies.neighbours import NeighbourSearch
from clustergauge.tallies.spanning import components, euclidean_tree, matrix_tree

MOST_NEIGHBOURS = 30
LINKED_NEIGHBOURS = 10
# Rows have a spread of about 1, so this stands for "equal" while keeping logarithms finite.
_LEAST_DISTANCE = 1e-12


@dataclass(frozen=True, eq=False)
class NeighbourGraph:
    """Each row's nearest others, nearest first, and the edges of a minimum spanning tree.

    `rows` has no columns if they are known only by their distances.
    """

    rows: Floats
    indices: Ints
    distances: Floats
    tree: Ints
    tree_lengths: Floats
    _edges: dict[int, tuple[Ints, Floats]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, rows: Floats) -> "NeighbourGraph":
        count = min(MOST_NEIGHBOURS, len(rows) - 1)
        near = NeighbourSearch.of_coordinates(rows).among_themselves(count)
        distances = np.maximum(np.sqrt(near.distances), _LEAST_DISTANCE)
        tree = euclidean_tree(rows, near).edges
        lengths = np.linalg.norm(rows[tree[:, 0]] - rows[tree[:, 1]], axis=1)
        return cls(rows, near.indices, distances, tree, lengths)

    @classmethod
    def of_distances(cls, matrix: Floats) -> "NeighbourGraph":
        """`matrix` is square, and is overwritten."""
        n = len(matrix)
        matrix /= matrix.max() or 1.0
        np.fill_diagonal(np.maximum(matrix, _LEAST_DISTANCE, out=matrix), np.inf)
        indices = np.array([row.argsort(kind="stable")[:MOST_NEIGHBOURS].copy() for row in matrix])
        indices, tree = indices[:, : n - 1], matrix_tree(matrix)
        return cls(np.empty((n, 0)), indices, np.take_along_axis(matrix, indices, 1), *tree)

    def core_distances(self, count: int) -> Floats:
        """How far each row must reach to hold `count` others: small where rows are dense."""
        return self.distances[:, min(count, self.distances.shape[1]) - 1]

    @property
    def inliers(self) -> Bools:
        """All rows but the few that lie far from any others."""
        cores = self.core_distances(3)
        return np.asarray(cores <= 3 * np.quantile(cores, 0.95))

    def links_between(self, codes: Ints) -> Floats:
        """The share of all links to near neighbours that lead from each cluster to each."""
        codes, k = codes.astype(np.int64), int(codes.max()) + 1
        cells = codes[:, None] * k + codes[self.indices[:, :LINKED_NEIGHBOURS]]
        return np.asarray(np.bincount(cells.ravel(), minlength=k * k).reshape(k, k) / cells.size)

    def edges(self, count: int) -> tuple[Ints, Floats]:
        """A connected graph, as pairs and their lengths: the tree and each row's `count` nearest.

        Each edge is given once.
        """
        if count not in self._edges:
            n, near = len(self.rows), self.indices[:, :count]
            links = np.column_stack([np.repeat(np.arange(n), near.shape[1]), near.ravel()])
            pairs = np.sort(np.concatenate([links, self.tree]))
            lengths = np.concatenate([self.distances[:, :count].ravel(), self.tree_lengths])
            once = np.unique(pairs[:, 0] * n + pairs[:, 1], return_index=True)[1]
            self._edges[count] = pairs[once], np.maximum(lengths[once], _LEAST_DISTANCE)
        return self._edges[count]

    def mutual_reachability(self, pairs: Ints, lengths: Floats, count: int) -> Floats:
        """HDBSCAN's weight of each edge. Of its many ties, the shorter edge comes first."""
        cores = self.core_distances(count)
        longest: Floats = np.maximum(lengths, np.maximum(cores[pairs[:, 0]], cores[pairs[:, 1]]))
        return longest + 1e-4 * lengths


def cut_tree(edges: Ints, merits: Floats, ks: Iterable[int]) -> dict[int, Ints]:
    """Remove from a tree the k - 1 edges of most merit, for each k for which that many have any."""
    n, ranked = len(edges) + 1, edges[np.argsort(-merits, kind="stable")]
    most = int((merits > 0).sum()) + 1
    return {k: components(ranked[k - 1 :].T, n) for k in ks if k <= most}
