"""Minimum spanning trees, by Borůvka's method: within each cluster of some rows, or of a graph.

Each round joins every fragment to its nearest other fragment, so fragments at least halve, and no
round holds more than a tile of distances. An edge's weight is the mutual reachability of its ends:
the largest of their distance and their two core distances. Without cores, it is their distance.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import AnyArray, Bools, Floats, Ints
from clustergauge.runtime.jit import kernel_beyond
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies.distances.metric import Block, Distance, block_of
from clustergauge.tallies.neighbours import SQUARED_EUCLIDEAN, Neighbours

_USUAL_SOURCES = 256
_FEWEST_SOURCES = 32
_PAIRS_PER_TASK = 1 << 25
_STRETCH = 64


class Forest(NamedTuple):
    """A tree for each connected part. `edges` has a row per edge, with its two nodes."""

    edges: Ints
    weights: Floats


class NodeBlock(NamedTuple):
    """Some nodes for a task. `places` are among all the nodes."""

    block: Block
    places: Ints
    cores: Floats
    groups: Ints


class Scan(NamedTuple):
    """A task's item. A source meets the queries from its entry in `firsts` to that in `stops`."""

    sources: NodeBlock
    queries: NodeBlock
    firsts: Ints
    stops: Ints


@dataclass(frozen=True, eq=False)
class Nodes:
    """Rows, cluster after cluster. An earlier one wins a tie.

    `splitter` is 2^b + 1 to drop the last b bits of each distance, so that those which differ
    only by rounding tie; or 0 to keep them all.
    """

    points: Rows
    distance: Distance
    runner: Runner
    rows: Ints
    codes: Ints
    cores: Floats
    splitter: float = 0.0

    def take(self, kept: Ints | Bools) -> "Nodes":
        return replace(self, rows=self.rows[kept], codes=self.codes[kept], cores=self.cores[kept])

    def nearest_in_other_group(
        self, sources: Ints, groups: Ints, *, within_clusters: bool
    ) -> list[AnyArray]:
        """For each source, the least weight of an edge to another group, and the node there."""
        task = partial(_lightest_edges, self.distance, self.splitter)
        return self.scan(task, sources, groups, within_clusters=within_clusters)

    def scan(
        self, task: Callable[[Scan], Any], sources: Ints, groups: Ints, *, within_clusters: bool
    ) -> list[AnyArray]:
        """Set each source, in ascending order, against its own cluster or against every node."""
        firsts, stops = np.zeros_like(sources), np.full_like(sources, len(self.rows))
        if within_clusters:
            firsts = np.searchsorted(self.codes, self.codes[sources], side="left")
            stops = np.searchsorted(self.codes, self.codes[sources], side="right")
        widths = stops - firsts
        # A task that straddles clusters wastes distances, so it is short beside the smallest.
        longest = max(_USUAL_SOURCES, int(widths.min()) // 8)
        step = min(max(_PAIRS_PER_TASK // int(widths.max()), _FEWEST_SOURCES), longest)
        spans = [slice(start, start + step) for start in range(0, len(sources), step)]

        def described(places: Ints) -> NodeBlock:
            block = block_of(self.points, self.rows[places])
            return NodeBlock(block, places, self.cores[places], groups[places].astype(np.int64))

        def items() -> Iterator[Scan]:
            held = None
            for span in spans:
                first, stop = firsts[span][0], stops[span][-1]
                if held != (first, stop):  # the tasks of one large cluster share its copy
                    held, queries = (first, stop), described(np.arange(first, stop))
                ranges = firsts[span] - first, stops[span] - first
                yield Scan(described(sources[span]), queries, *ranges)

        found = self.runner.map(task, Counted(items, len(spans)), "Spanning trees")
        return [np.concatenate(column) for column in zip(*found, strict=True)]


def spanning_forest(nodes: Nodes, neighbours: Neighbours | None = None) -> Forest:
    """Each cluster's tree. Edges are ordered by weight and then by their ends, so it is unique.

    `neighbours` are each node's nearest in its cluster, if known; they spare most of the search.
    """
    n = len(nodes.rows)
    fragments: Ints = np.arange(n)
    if neighbours is None:
        neighbours = Neighbours(np.arange(n)[:, None], np.zeros((n, 1)))
    candidates, bounds = neighbours.indices.copy(), neighbours.distances.copy()
    edges, weights = [np.empty((0, 2), np.int64)], [np.empty(0)]
    while len(sources := _outside_largest_fragments(nodes.codes, fragments)):
        own = fragments[sources]
        # A candidate still outside the fragment is the nearest there. Once all are inside, the
        # last one's weight is a lower bound, and the node searches only if that could still win.
        outside = fragments[candidates[sources]] != own[:, None]
        first = outside.argmax(axis=1)
        partners = candidates[sources, first]
        offered = np.where(outside.any(axis=1), bounds[sources, first], np.inf)
        best = np.full(n, np.inf)
        np.minimum.at(best, own, offered)
        stale = np.isinf(offered) & (bounds[sources, -1] <= best[own])
        if len(searching := sources[stale]):
            found = nodes.nearest_in_other_group(searching, fragments, within_clusters=True)
            offered[stale], partners[stale] = found
            bounds[searching], candidates[searching] = (column[:, None] for column in found)
        low, high = np.minimum(sources, partners), np.maximum(sources, partners)
        order = np.lexsort((high, low, offered, own))
        chosen = order[np.unique(own[order], return_index=True)[1]]
        offers = np.column_stack([low[chosen], high[chosen]])
        merged, joined = _connect(fragments[offers], n)
        fragments = merged[fragments]
        edges.append(offers[joined])
        weights.append(offered[chosen][joined])
    return Forest(np.concatenate(edges), np.concatenate(weights))


def euclidean_tree(coordinates: Floats, neighbours: Neighbours | None = None) -> Forest:
    """The tree of all rows. Its weights, and the distances of `neighbours`, are squared."""
    points, n = Rows(coordinates, SQUARED_EUCLIDEAN), len(coordinates)
    one_cluster, no_cores = np.zeros(n, np.int32), np.zeros(n)
    nodes = Nodes(points, Distance.of(points), Runner(), np.arange(n), one_cluster, no_cores)
    return spanning_forest(nodes, neighbours)


def longest_tree_edge(
    points: Rows, partition: Partition, distance: Distance, runner: Runner
) -> float:
    rows = partition.rows_by_group
    nodes = Nodes(points, distance, runner, rows, partition.codes[rows], np.zeros(len(rows)))
    return float(spanning_forest(nodes).weights.max(initial=0.0))


def graph_forest(edges: Ints, weights: Floats, n_nodes: int) -> Forest:
    """The lightest edges that span a graph, lightest first; of equal ones, the earlier."""
    order = np.argsort(weights, kind="stable")
    kept = order[_connect(edges[order], n_nodes)[1]]
    return Forest(edges[kept], weights[kept])


def matrix_tree(distances: Floats) -> Forest:
    """The tree of rows whose distances are all at hand, by Prim's method."""
    n = len(distances)
    edges, weights = np.empty((n - 1, 2), np.int64), np.empty(n - 1)
    least, nearest, is_outside, newest = np.full(n, np.inf), np.zeros(n, int), np.ones(n, bool), 0
    for at in range(n - 1):
        is_outside[newest], least[newest] = False, np.inf
        closer = is_outside & (distances[newest] < least)
        least[closer], nearest[closer] = distances[newest, closer], newest
        newest = int(least.argmin())
        edges[at], weights[at] = (nearest[newest], newest), least[newest]
    return Forest(edges, weights)


def components(ends: Ints, n_nodes: int) -> Ints:
    """Each node's connected part, numbered from 0 in order of appearance. `ends` has two rows,
    and a column for each edge."""
    return _connect(ends.T, n_nodes)[0]


def _outside_largest_fragments(codes: Ints, fragments: Ints) -> Ints:
    """A cluster's largest fragment need not search, since the others will find it."""
    order = np.lexsort((-np.bincount(fragments)[fragments], codes))
    largest = fragments[order[np.unique(codes[order], return_index=True)[1]]]
    return np.flatnonzero(fragments != largest[codes])


def _connect(edges: Ints, n_nodes: int) -> tuple[Ints, Bools]:
    """Each node's part, and which edges, taken in order, joined two parts."""
    parts, joined = np.arange(n_nodes), np.zeros(len(edges), dtype=bool)
    _union_find(np.ascontiguousarray(edges, np.int64), parts, joined)
    return parts, joined


@kernel_beyond(250_000)
def _union_find(edges: Ints, parents: Ints, joined: Bools) -> None:
    """A node's parent is never after it, so one sweep turns `parents` into numbered parts."""
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        while parents[a] != a:
            parents[a] = parents[parents[a]]
            a = parents[a]
        while parents[b] != b:
            parents[b] = parents[parents[b]]
            b = parents[b]
        joined[edge] = a != b
        parents[max(a, b)] = min(a, b)
    count = 0
    for node in range(len(parents)):
        is_root = parents[node] == node
        parents[node] = count if is_root else parents[parents[node]]
        count += is_root


def _lightest_edges(distance: Distance, splitter: float, scan: Scan) -> tuple[Floats, Ints]:
    sources, queries = scan.sources, scan.queries
    weights, partners = np.empty(len(scan.firsts)), np.empty(len(scan.firsts), dtype=np.int64)
    sides = sources.cores, sources.groups, queries.cores, queries.groups
    for start, tile in distance.strips(sources.block, queries.block):
        _fill_lightest(tile, start, scan.firsts, scan.stops, *sides, splitter, weights, partners)
    return np.where(weights > distance.resolution, weights, 0.0), queries.places[partners]


@kernel_beyond(200_000)
def _fill_lightest(
    tile: Floats,
    start: int,
    firsts: Ints,
    stops: Ints,
    source_cores: Floats,
    source_groups: Ints,
    query_cores: Floats,
    query_groups: Ints,
    splitter: float,
    weights: Floats,
    partners: Ints,
) -> None:
    """Few queries beat the best so far, so a vectorised test passes over most stretches."""
    for row in range(len(tile)):
        source = start + row
        core, group = source_cores[source], source_groups[source]
        best, partner = np.inf, np.uint64(0)
        for first in range(firsts[source], stops[source], _STRETCH):
            begin, end = np.uint64(first), np.uint64(min(first + _STRETCH, stops[source]))
            hits = 0
            for query in range(begin, end):
                lighter = (tile[row, query] < best) & (query_cores[query] < best)
                hits += lighter & (query_groups[query] != group)
            for query in range(begin, end if hits else begin):
                length = tile[row, query]
                if (length < best) & (query_groups[query] != group):
                    split = length * splitter
                    weight = max(split - (split - length), query_cores[query], core)
                    if weight < best:
                        best, partner = weight, np.uint64(query)
            if best == core:
                break
        weights[source], partners[source] = best, partner
