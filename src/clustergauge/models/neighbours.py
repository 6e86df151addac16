"""The graph of near neighbours that the hierarchies and the tests for gaps share."""

from dataclasses import dataclass

import numpy as np

from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.jit import vector_kernel
from clustergauge.tallies.distances.forms import SQUARED
from clustergauge.tallies.distances.metric import coordinate_strips

MOST_NEIGHBOURS = 30
LINKED_NEIGHBOURS = 10
# Rows have a spread of about 1, so this stands for "equal" while keeping logarithms finite.
_LEAST_DISTANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each row's nearest others, nearest first, and the edges of a minimum spanning tree."""

    rows: Floats
    indices: Ints
    distances: Floats
    tree: Ints

    @classmethod
    def of(cls, rows: Floats) -> "Neighbours":
        count = min(MOST_NEIGHBOURS, len(rows) - 1)
        indices, squares = np.empty((len(rows), count), np.int64), np.empty((len(rows), count))
        for start, tile in coordinate_strips(rows, rows, SQUARED):
            places = np.arange(len(tile))
            tile[places, start + places] = np.inf
            near = np.argpartition(tile, count - 1)[:, :count]
            near = np.take_along_axis(near, tile[places[:, None], near].argsort(), axis=1)
            indices[start + places], squares[start + places] = near, tile[places[:, None], near]
        tree = np.empty((len(rows) - 1, 2), np.int64)
        _span(rows.T.copy(), np.arange(len(rows)), tree)
        return cls(rows, indices, np.maximum(np.sqrt(squares), _LEAST_DISTANCE), tree)

    def radius(self, count: int) -> Floats:
        """How far each row must reach to hold `count` others: small where rows are dense."""
        return self.distances[:, min(count, self.distances.shape[1]) - 1]

    @property
    def usual(self) -> Bools:
        """All rows but the few that lie far from any others."""
        radius = self.radius(3)
        return np.asarray(radius <= 3 * np.quantile(radius, 0.95))

    def edges(self, count: int) -> tuple[Ints, Floats]:
        """A connected graph: the tree and each row's `count` nearest. Each edge is given once."""
        n, near = len(self.rows), self.indices[:, :count]
        links = np.column_stack([np.repeat(np.arange(n), near.shape[1]), near.ravel()])
        pairs = np.sort(np.concatenate([links, self.tree]))
        lengths = np.linalg.norm(self.rows[self.tree[:, 0]] - self.rows[self.tree[:, 1]], axis=1)
        lengths = np.concatenate([self.distances[:, :count].ravel(), lengths])
        once = np.unique(pairs[:, 0] * n + pairs[:, 1], return_index=True)[1]
        return pairs[once], np.maximum(lengths[once], _LEAST_DISTANCE)

    def reach(self, pairs: Ints, lengths: Floats, count: int) -> Floats:
        """HDBSCAN's mutual reachability. Of its many ties, the shorter edge comes first."""
        radius = self.radius(count)
        longest: Floats = np.maximum(lengths, np.maximum(radius[pairs[:, 0]], radius[pairs[:, 1]]))
        return longest + 1e-4 * lengths


@vector_kernel
def _span(columns: Floats, names: Ints, tree: Ints) -> None:
    """Prim's method. Rows outside the tree are kept at the front, so the loops vectorise."""
    width, n = columns.shape
    best, squares, source = np.full(n, np.inf), np.empty(n), np.empty(n, np.int64)
    for outside in range(n - 1, 0, -1):
        for row in range(outside):
            squares[row] = 0.0
        for column in range(width):
            newest = columns[column, outside]
            for row in range(outside):
                squares[row] += (columns[column, row] - newest) ** 2
        nearest = 0
        for row in range(outside):
            if squares[row] < best[row]:
                best[row], source[row] = squares[row], names[outside]
            if best[row] < best[nearest]:
                nearest = row
        last = outside - 1
        tree[last, 0], tree[last, 1] = source[nearest], names[nearest]
        names[nearest], names[last] = names[last], names[nearest]
        best[nearest], source[nearest] = best[last], source[last]
        for column in range(width):
            moved = columns[column, nearest]
            columns[column, nearest], columns[column, last] = columns[column, last], moved
