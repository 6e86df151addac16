"""DBCV's tally: each cluster's sparseness and separation under mutual reachability.

The reach between two rows is the largest of their distance and their two core distances. It ties
all the time, since an outlying row has one reach, its own core distance, to every row near it.
A tie goes to the densest partner. That leaves outliers as leaves of the spanning tree, where DBCV
means them to be; the nearest partner would chain them together and make them interior.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import AnyArray, Bools, Floats, Ints
from clustergauge.runtime.threads import Counted, Runner
from clustergauge.tallies import density_tasks
from clustergauge.tallies.components import components
from clustergauge.tallies.density_tasks import Job, Nodes
from clustergauge.tallies.distances.metric import Distance, block_of

_MOST_SOURCES = 256
_FEWEST_SOURCES = 32
_PAIRS_PER_TASK = 1 << 25


@dataclass(frozen=True, eq=False)
class DensityGaps:
    """One entry per cluster, in the units of the `Distance` used."""

    sparseness: Floats
    separation: Floats


def density_gaps(
    points: Rows, partition: Partition, distance: Distance, runner: Runner
) -> DensityGaps:
    """The partition needs two clusters or more. Equal rows of a cluster count as one place."""
    varying = _varying_columns(points, partition.rows_by_group)
    rows = _in_order_of_coordinates(points, partition, distance, varying)
    codes = partition.codes[rows]
    task = partial(density_tasks.core_distances, distance, max(1, len(varying)))
    while True:
        nodes = _Nodes(points, distance, runner, rows, codes, np.zeros(len(rows)))
        cores, repeated = nodes.visit(task, np.arange(len(rows)), codes, within_clusters=True)
        if not repeated.any():
            break
        rows, codes = rows[~repeated], codes[~repeated]
    order = np.lexsort((cores, codes))
    nodes = _Nodes(points, distance, runner, rows[order], codes[order], cores[order])
    sparseness, interior = _sparseness(nodes, partition.k)
    return DensityGaps(sparseness, _separation(nodes.only(interior), partition.k))


@dataclass(frozen=True, eq=False)
class _Nodes:
    """Distinct rows, cluster after cluster. An earlier one wins a tie."""

    points: Rows
    distance: Distance
    runner: Runner
    rows: Ints
    codes: Ints
    cores: Floats

    def only(self, kept: Bools) -> "_Nodes":
        parts = self.rows[kept], self.codes[kept], self.cores[kept]
        return _Nodes(self.points, self.distance, self.runner, *parts)

    def least_reach(self, sources: Ints, groups: Ints, *, within_clusters: bool) -> list[AnyArray]:
        """For each source, the least reach to a node of another group, and that node."""
        task = partial(density_tasks.least_reach, self.distance)
        return self.visit(task, sources, groups, within_clusters=within_clusters)

    def visit(
        self, task: Callable[[Job], Any], sources: Ints, groups: Ints, *, within_clusters: bool
    ) -> list[AnyArray]:
        """Set each source against its own cluster, or against every node."""
        firsts, stops = np.zeros_like(sources), np.full_like(sources, len(self.rows))
        if within_clusters:
            firsts = np.searchsorted(self.codes, self.codes[sources], side="left")
            stops = np.searchsorted(self.codes, self.codes[sources], side="right")
        step = _PAIRS_PER_TASK // int((stops - firsts).max())
        step = min(max(step, _FEWEST_SOURCES), _MOST_SOURCES)
        spans = [slice(start, start + step) for start in range(0, len(sources), step)]

        def described(places: Ints) -> Nodes:
            block = block_of(self.points, self.rows[places])
            return Nodes(block, places, self.cores[places], groups[places].astype(np.int64))

        def job(span: slice) -> Job:
            queries = np.arange(firsts[span][0], stops[span][-1])
            ranges = firsts[span] - queries[0], stops[span] - queries[0]
            return Job(described(sources[span]), described(queries), *ranges)

        jobs = Counted(lambda: map(job, spans), len(spans))
        found = self.runner.map(task, jobs, "Densities")
        return [np.concatenate(column) for column in zip(*found, strict=True)]


def _sparseness(nodes: _Nodes, k: int) -> tuple[Floats, Bools]:
    """Each cluster's longest edge between interior nodes, and which nodes are interior.

    A tree with no such edge gives its longest edge; with no interior node, all its nodes count.
    """
    ends, reach = _spanning_edges(nodes)
    interior = np.bincount(ends.ravel(), minlength=len(nodes.rows)) > 1
    interior |= (np.bincount(nodes.codes, interior, k) == 0)[nodes.codes]
    edge_codes, inner = nodes.codes[ends[0]], interior[ends].all(axis=0)
    inner |= (np.bincount(edge_codes, inner, k) == 0)[edge_codes]
    sparseness = np.zeros(k)
    np.maximum.at(sparseness, edge_codes[inner], reach[inner])
    return sparseness, interior


def _spanning_edges(nodes: _Nodes) -> tuple[Ints, Floats]:
    """Borůvka's method. Edges are ordered by reach and then by their ends, so trees are unique."""
    count = len(nodes.rows)
    fragments: Ints = np.arange(count)
    ends, reach = np.empty((2, 0), dtype=np.int64), np.empty(0)
    while len(sources := _outside_largest_fragments(nodes.codes, fragments)):
        gaps, partners = nodes.least_reach(sources, fragments, within_clusters=True)
        offers = np.sort([sources, partners], axis=0)
        order = np.lexsort((offers[1], offers[0], gaps, fragments[sources]))
        chosen = order[np.unique(fragments[sources][order], return_index=True)[1]]
        chosen = chosen[np.unique(offers[0, chosen] * count + offers[1, chosen], True)[1]]
        ends, reach = np.hstack([ends, offers[:, chosen]]), np.append(reach, gaps[chosen])
        fragments = components(ends, count)
    return ends, reach


def _outside_largest_fragments(codes: Ints, fragments: Ints) -> Ints:
    """A cluster's largest fragment need not search, since the others will find it."""
    order = np.lexsort((-np.bincount(fragments)[fragments], codes))
    largest = fragments[order[np.unique(codes[order], return_index=True)[1]]]
    return np.flatnonzero(fragments != largest[codes])


def _separation(interior: _Nodes, k: int) -> Floats:
    everyone = np.arange(len(interior.rows))
    gaps, _ = interior.least_reach(everyone, interior.codes, within_clusters=False)
    separation = np.full(k, np.inf)
    np.minimum.at(separation, interior.codes, gaps)
    return separation


def _varying_columns(points: Rows, rows: Ints) -> Ints:
    """A constant column adds no dimension."""
    varying = np.zeros(points.d, dtype=bool)
    first = points.rows(rows[:1])
    for piece in _pieces(points, rows):
        firsts = first[np.zeros(len(piece), dtype=np.intp)]
        varying |= (points.rows(piece) != firsts).sum(axis=0) > 0
    return np.flatnonzero(varying)


def _in_order_of_coordinates(
    points: Rows, partition: Partition, distance: Distance, varying: Ints
) -> Ints:
    """Each cluster's rows along a fixed oblique line, so that their given order cannot matter.

    Equal rows land side by side, and only the first is kept.
    """
    direction = np.zeros(points.d)
    direction[varying] = 1 + np.sqrt(np.arange(len(varying))) * np.pi % 1

    def positions(piece: Ints) -> Floats:
        values = distance.coordinates(points.rows(piece))
        along: Floats = (values * direction).sum(axis=1)
        return along

    rows = partition.rows_by_group
    along = np.concatenate([positions(piece) for piece in _pieces(points, rows)])
    order = np.lexsort((along, partition.codes[rows]))
    rows, along = rows[order], along[order]
    repeated = np.append(False, (np.diff(along) == 0) & (np.diff(partition.codes[rows]) == 0))
    for places in _pieces(points, np.flatnonzero(repeated)):
        differing = points.rows(rows[places]) != points.rows(rows[places - 1])
        repeated[places] = differing.sum(axis=1) == 0
    return rows.compress(~repeated)


def _pieces(points: Rows, rows: Ints) -> list[Ints]:
    step = max(1, (1 << 19) // points.values_per_row)
    return [rows[start : start + step] for start in range(0, len(rows), step)]
