"""The exact k nearest neighbours among some rows, for those rows themselves or for new ones."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from clustergauge.data.metrics import Metric
from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.jit import kernel_beyond
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.distances.metric import Block, Distance, block_of

SQUARED_EUCLIDEAN = Metric("sqeuclidean")

_MOST_COLUMNS_FOR_KD_TREE = 6
_MOST_PAIRS_TO_SPARE_KD_TREE = 100_000
_TIED = 1 + 1e-6
_NOISE_ROWS_PER_TASK = 256
_STRETCH = 64


class Neighbours(NamedTuple):
    """A row per query and a column per neighbour, nearest first; of equals, the earlier.
    `indices` are places among the known rows, and `distances` are in the units of the search's
    `Distance`. Where there are too few neighbours, the rest are infinitely far."""

    indices: Ints
    distances: Floats


@dataclass(frozen=True, eq=False)
class NeighbourSearch:
    """Holds the known rows, and can travel with a task."""

    distance: Distance
    known: Block
    indexed: bool = False

    @classmethod
    def of(cls, points: Rows, rows: Ints | None = None) -> "NeighbourSearch":
        """Among the given rows of the data, or all, by the data's own metric."""
        rows = np.arange(points.n) if rows is None else rows
        return cls(Distance.of(points), block_of(points, rows))

    @classmethod
    def of_coordinates(cls, known: Floats, *, indexed: bool = False) -> "NeighbourSearch":
        """By squared Euclidean distance. `indexed` builds a k-d tree where the rows are narrow
        enough, which repays many queries but breaks ties in its own way."""
        indexed &= known.shape[1] <= _MOST_COLUMNS_FOR_KD_TREE
        return cls(Distance(SQUARED_EUCLIDEAN), Block(np.arange(len(known)), known), indexed)

    @lazy
    def kd_tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.known.values)

    def query(
        self,
        queries: Block | Floats | Sparse,
        k: int = 1,
        *,
        skip: Ints | None = None,
        skip_copies: bool = False,
    ) -> Neighbours:
        """The `k` nearest known rows to a block of the same data, or to new coordinates.

        `skip` has, for each query, the place of a known row to pass over; a place out of range
        stands for none. `skip_copies` passes over every row at distance zero.
        """
        if not isinstance(queries, Block):
            # Numbered past the known rows, so that none is taken for one of them.
            queries = Block(self.known.rows.max() + 1 + np.arange(queries.shape[0]), queries)
        count = len(queries.rows)
        if self.indexed and skip is None and not skip_copies:
            if count * len(self.known.rows) <= _MOST_PAIRS_TO_SPARE_KD_TREE:
                # Importing the tree takes longer than this. Only ties could set the two apart.
                places, squares = replace(self, indexed=False).query(queries, k + 1)
                if (squares[:, 1:] > _TIED * squares[:, :-1]).all():
                    return Neighbours(places[:, :k], squares[:, :k])
            lengths, places = self.kd_tree.query(queries.values, k)
            return Neighbours(places.reshape(count, k), np.square(lengths).reshape(count, k))
        found = Neighbours(np.zeros((count, k), np.int64), np.full((count, k), np.inf))
        skip = np.full(count, -1) if skip is None else skip.astype(np.int64)
        floor = self.distance.resolution if skip_copies else -np.inf
        for start, tile in self.distance.strips(queries, self.known):
            span = slice(start, start + len(tile))
            _keep_smallest(tile, skip[span], floor, found.indices[span], found.distances[span])
        return found

    def nearest(self, queries: Block | Floats | Sparse) -> Ints:
        """For each query, the place of the nearest known row."""
        return self.query(queries).indices[:, 0]

    def among_themselves(self, k: int) -> Neighbours:
        """Each known row's `k` nearest others."""
        return self.query(self.known, k, skip=np.arange(len(self.known.rows)))


def with_noise_assigned(points: Rows, partition: Partition, runner: Runner) -> Partition:
    """Give each noise row to the cluster of its nearest clustered row. Both kinds must exist."""
    assert partition.noise is not None
    noise = partition.members(partition.noise)
    clustered = partition.with_noise("drop").rows_by_group
    pieces = np.array_split(noise, -(-len(noise) // _NOISE_ROWS_PER_TASK))
    task = partial(NeighbourSearch.nearest, NeighbourSearch.of(points, clustered))
    blocks = Counted(lambda: (block_of(points, rows) for rows in pieces), len(pieces))
    nearest = np.concatenate(list(runner.map(task, blocks, "Placing noise")))
    codes = partition.codes.copy()
    codes[noise] = codes[clustered[nearest]]
    return Partition.from_codes(codes, partition.names, partition.weights)


@kernel_beyond(30_000)
def _keep_smallest(tile: Floats, skip: Ints, floor: float, places: Ints, smallest: Floats) -> None:
    """An insertion sort of each line's smallest values above `floor`. Few values get that far, so
    a vectorised test passes over most stretches."""
    one, last = np.uint64(1), np.uint64(smallest.shape[1] - 1)
    for line in range(len(tile)):
        limit = np.inf
        for first in range(0, tile.shape[1], _STRETCH):
            start, stop = np.uint64(first), np.uint64(min(first + _STRETCH, tile.shape[1]))
            hits = 0
            for place in range(start, stop):
                hits += tile[line, place] < limit
            for place in range(start, stop if hits else start):
                value = tile[line, place]
                if value < limit and value > floor and np.int64(place) != skip[line]:
                    rank = last
                    while rank and smallest[line, rank - one] > value:
                        smallest[line, rank] = smallest[line, rank - one]
                        places[line, rank] = places[line, rank - one]
                        rank -= one
                    smallest[line, rank], places[line, rank] = value, place
                    limit = smallest[line, last]
