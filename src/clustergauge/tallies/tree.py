"""What is counted over a tree's pairs of rows: their distances and heights, and their classes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.data.tree import Tree
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import vector_kernel
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.distances.metric import Block, Distance, block_of

# Distances that vary by less than this share of their square differ only by rounding.
_ROUNDING = 1e-24


class CopheneticSums(NamedTuple):
    """Centred sums over all pairs of rows: of their distance squared, of the height at which they
    join squared, and of the product. Each has a unit of its own."""

    distances: float
    heights: float
    products: float


class _Tile(NamedTuple):
    """Two stretches of the leaves, which start at these places."""

    sources: Block
    queries: Block
    first_source: int
    first_query: int


@dataclass(frozen=True, eq=False)
class TreeTallies:
    """What the measures of a tree read, each made when first asked for."""

    tree: Tree
    points: Rows
    truth: Partition | None
    runner: Runner

    @lazy
    def cophenetic(self) -> CopheneticSums:
        """One pass over tiles of distances. No cophenetic matrix is made: with rows in the order
        of the leaves, a pair's height is that of the latest merge between them."""
        tree, distance = self.tree, Distance.of(self.points)
        n_joined = tree.sizes[tree.children].prod(axis=1).astype(np.float64)
        heights = (tree.heights - tree.heights.min()) / (tree.heights.max() or 1)
        heights -= np.average(heights, weights=n_joined)
        # Any one distance is close enough to the mean to keep the squares from cancelling.
        pair = (block_of(self.points, tree.leaves[[at]]) for at in (tree.n // 3, -1))
        shift = float(distance.matrix(*pair)[0, 0])
        task = partial(_tile_sums, distance, tree.joins, heights, shift)
        parts = self.runner.map(task, self._tiles(distance), "Cophenetic distances")
        total, squares, products = sum(parts, np.zeros(3)).tolist()
        spread = squares - total * total / n_joined.sum()
        varies = spread > _ROUNDING * shift * shift * n_joined.sum()
        return CopheneticSums(spread * varies, float(n_joined @ heights**2), products)

    @lazy
    def class_purities(self) -> tuple[float, int]:
        """Over the pairs of rows of one class: the sum of that class's share in the smallest
        cluster that holds both, and their number. Rows without a class count nowhere."""
        assert self.truth is not None
        codes = self.truth.codes.tolist()
        counts: dict[int, dict[int, int]] = {
            row: {} if code == LEFT_OUT else {code: 1} for row, code in enumerate(codes)
        }
        sizes, total, n_pairs = [int(code != LEFT_OUT) for code in codes], 0.0, 0
        for node, (left, right) in enumerate(self.tree.children.tolist(), self.tree.n):
            # Adding the fewer classes to the more bounds the work by n log n.
            fewer, more = sorted((counts.pop(left), counts.pop(right)), key=len)
            sizes.append(sizes[left] + sizes[right])
            for code, count in fewer.items():
                other = more.get(code, 0)
                more[code] = count + other
                n_pairs += count * other
                total += count * other * (count + other) / sizes[node]
            counts[node] = more
        return total, n_pairs

    def _tiles(self, distance: Distance) -> Counted[_Tile]:
        leaves, step = self.tree.leaves, distance.block_rows(self.points)
        starts = range(0, len(leaves), step)

        def tiles() -> Iterator[_Tile]:
            for first in starts:
                sources = block_of(self.points, leaves[first : first + step])
                for at in range(first, len(leaves), step):
                    yield _Tile(sources, block_of(self.points, leaves[at : at + step]), first, at)

        return Counted(tiles, len(starts) * (len(starts) + 1) // 2)


def _tile_sums(
    distance: Distance, joins: Ints, heights: Floats, shift: float, tile: _Tile
) -> Floats:
    sums, first, width = np.zeros(3), tile.first_query, len(tile.queries.rows)
    # The latest merge from each source up to the first query, and from there to each query.
    before = np.maximum.accumulate(joins[tile.first_source : first][::-1])[::-1].copy()
    within = joins[first : first + width - 1]
    after = np.maximum.accumulate(np.append(0, within))
    lookups = before, within, after, heights[after], heights
    for start, strip in distance.strips(tile.sources, tile.queries):
        _add_strip(strip, start, width, *lookups, shift, sums)
    return sums


@vector_kernel
def _add_strip(
    strip: Floats,
    start: int,
    width: int,
    before: Ints,
    within: Ints,
    after: Ints,
    heights_after: Floats,
    heights: Floats,
    shift: float,
    sums: Floats,
) -> None:
    """Without `before`, the sources are the queries, and each meets only those after it."""
    for row in range(len(strip)):
        total, squares, products = 0.0, 0.0, 0.0
        if len(before):
            latest = before[start + row]
            own = heights[latest]
            for query in range(np.uint64(width)):
                value, other = strip[row, query] - shift, heights_after[query]
                total += value
                squares += value * value
                products += value * (own if latest > after[query] else other)
        else:
            latest = 0
            for later in range(start + row + 1, width):
                latest = max(latest, within[later - 1])
                value = strip[row, later] - shift
                total += value
                squares += value * value
                products += value * heights[latest]
        sums[0] += total
        sums[1] += squares
        sums[2] += products
