"""The longest edge in any cluster's minimum spanning tree, by Borůvka's method.

Each round joins every fragment to its nearest other fragment of the same cluster, by an edge of
the tree. Fragments at least halve, and no round holds more than a tile of distances.
"""

from functools import partial

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.components import components
from clustergauge.tallies.distances.metric import Block, Distance
from clustergauge.tallies.layout import Layout

# A block of rows, with each row's cluster and fragment.
_Part = tuple[Block, Ints, Ints]


def longest_tree_edge(
    points: Rows, partition: Partition, distance: Distance, runner: Runner
) -> float:
    layout = Layout.of(points, [partition], distance, runner.grain)
    count = len(layout.rows)
    fragments = np.arange(count)
    longest = 0.0
    while count > partition.k:
        gaps, partners = _nearest_in_other_fragment(layout, fragments, distance, runner)
        order = np.lexsort((gaps, fragments))
        chosen = order[np.unique(fragments[order], return_index=True)[1]]
        chosen = chosen[np.isfinite(gaps[chosen])]
        longest = max(longest, float(gaps[chosen].max()))
        merged = components(fragments[np.array([chosen, partners[chosen]])], count)
        count = int(merged.max()) + 1
        fragments = merged[fragments].astype(np.int64)
    return longest if longest >= distance.resolution else 0.0


def _nearest_in_other_fragment(
    layout: Layout, fragments: Ints, distance: Distance, runner: Runner
) -> tuple[Floats, Ints]:
    codes = layout.codes[0]
    spans = [layout.span(block) for block in range(layout.n_blocks)]
    first_codes = codes[[span.start for span in spans]]
    pairs = [
        (i, j)
        for i, span in enumerate(spans)
        for j in range(i, int(np.searchsorted(first_codes, codes[span.stop - 1], side="right")))
    ]

    def part(block: int) -> _Part:
        return layout.side(block).block, codes[spans[block]], fragments[spans[block]]

    items = Counted(lambda: ((part(i), part(j)) for i, j in pairs), len(pairs))
    gaps, partners = np.full(len(codes), np.inf), np.zeros(len(codes), dtype=np.int64)
    results = runner.map(partial(_nearest_both_ways, distance), items, "Spanning trees")
    for (i, j), found in zip(pairs, results, strict=True):
        for (new_gaps, places), own, other in zip(found, (i, j), (j, i), strict=True):
            closer = new_gaps < gaps[spans[own]]
            gaps[spans[own]][closer] = new_gaps[closer]
            partners[spans[own]][closer] = places[closer] + spans[other].start
    return gaps, partners


def _nearest_both_ways(distance: Distance, item: tuple[_Part, _Part]) -> list[tuple[Floats, Ints]]:
    sources, queries = item
    found = [(np.full(len(codes), np.inf), np.zeros(len(codes), np.int64)) for _, codes, _ in item]
    for start, tile in distance.strips(sources[0], queries[0]):
        _fold_nearest(tile, start, *sources[1:], *queries[1:], *found[0], *found[1])
    return list(found)


@kernel
def _fold_nearest(
    tile: Floats,
    start: int,
    source_codes: Ints,
    source_fragments: Ints,
    query_codes: Ints,
    query_fragments: Ints,
    source_gaps: Floats,
    source_partners: Ints,
    query_gaps: Floats,
    query_partners: Ints,
) -> None:
    for row in range(tile.shape[0]):
        source = start + row
        code, fragment = source_codes[source], source_fragments[source]
        best, partner = np.inf, 0
        for query in range(tile.shape[1]):
            usable = (query_codes[query] == code) & (query_fragments[query] != fragment)
            gap = tile[row, query]
            if usable & (gap < best):
                best, partner = gap, query
            if usable & (gap < query_gaps[query]):
                query_gaps[query], query_partners[query] = gap, source
        source_gaps[source], source_partners[source] = best, partner
