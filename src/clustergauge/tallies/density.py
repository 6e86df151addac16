"""DBCV's tally: each cluster's sparseness and separation under mutual reachability.

The reach between two rows is the largest of their distance and their two core distances. It ties
all the time, since an outlying row has one reach, its own core distance, to every row near it.
A tie goes to the densest partner. That leaves outliers as leaves of the spanning tree, where DBCV
means them to be; the nearest partner would chain them together and make them interior.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.jit import vector_kernel
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.spanning import Nodes, Scan, spanning_forest

# Distances keep 36 of their 53 bits, so that those which differ only by rounding tie.
_SPLITTER = 2.0**17 + 1

# A power below this cannot show in a sum that holds a 1, and subnormals are slow.
_NEGLIGIBLE = 1e-30


@dataclass(frozen=True, eq=False)
class Densities:
    """One entry per cluster, in the units of the `Distance` used."""

    sparseness: Floats
    separation: Floats


def tally_densities(
    points: Rows, partition: Partition, distance: Distance, runner: Runner
) -> Densities:
    """The partition needs two clusters or more. Equal rows of a cluster count as one place."""
    varying = _varying_columns(points, partition.rows_by_group)
    rows = _in_order_of_coordinates(points, partition, distance, varying)
    codes = partition.codes[rows]
    nodes = Nodes(points, distance, runner, rows, codes, np.zeros(len(rows)), _SPLITTER)
    task = partial(_core_distances, distance, max(1, len(varying)))
    while True:
        everyone = np.arange(len(nodes.rows))
        cores, repeated = nodes.scan(task, everyone, nodes.codes, within_clusters=True)
        if not repeated.any():
            break
        nodes = nodes.take(~repeated)
    nodes = replace(nodes, cores=cores).take(np.lexsort((cores, nodes.codes)))
    sparseness, interior = _sparseness(nodes, partition.k)
    return Densities(sparseness, _separation(nodes.take(interior), partition.k))


def _sparseness(nodes: Nodes, k: int) -> tuple[Floats, Bools]:
    """Each cluster's longest edge between interior nodes, and which nodes are interior.

    A tree with no such edge gives its longest edge; with no interior node, all its nodes count.
    """
    edges, reach = spanning_forest(nodes)
    interior = np.bincount(edges.ravel(), minlength=len(nodes.rows)) > 1
    interior |= (np.bincount(nodes.codes, interior, k) == 0)[nodes.codes]
    edge_codes, inner = nodes.codes[edges[:, 0]], interior[edges].all(axis=1)
    inner |= (np.bincount(edge_codes, inner, k) == 0)[edge_codes]
    sparseness = np.zeros(k)
    np.maximum.at(sparseness, edge_codes[inner], reach[inner])
    return sparseness, interior


def _separation(interior: Nodes, k: int) -> Floats:
    everyone = np.arange(len(interior.rows))
    reach, _ = interior.nearest_in_other_group(everyone, interior.codes, within_clusters=False)
    separation = np.full(k, np.inf)
    np.minimum.at(separation, interior.codes, reach)
    return separation


def _core_distances(distance: Distance, dimensions: int, scan: Scan) -> tuple[Floats, Bools]:
    """Each source's core distance, and whether an earlier row lies at the same place."""
    own = scan.sources.places - scan.queries.places[0]
    cores, repeated = np.zeros(len(own)), np.zeros(len(own), dtype=bool)
    settings = distance.resolution, dimensions
    for start, tile in distance.strips(scan.sources.block, scan.queries.block):
        _fill_cores(tile, start, scan.firsts, scan.stops, own, *settings, cores, repeated)
    split = cores * _SPLITTER
    return split - (split - cores), repeated


@vector_kernel
def _fill_cores(
    tile: Floats,
    start: int,
    firsts: Ints,
    stops: Ints,
    own: Ints,
    resolution: float,
    dimensions: int,
    cores: Floats,
    repeated: Bools,
) -> None:
    """(mean of distance^-d)^(-1/d). The nearest distance is factored out, as a sum in log space
    factors out its largest term, so no power overflows in any number of dimensions."""
    powers = np.empty(tile.shape[1])
    for row in range(len(tile)):
        source = start + row
        lengths = tile[row, firsts[source] : stops[source]]
        place, nearest = own[source] - firsts[source], np.inf
        lengths[place] = np.inf
        for query in range(len(lengths)):
            if lengths[query] < nearest or lengths[query] <= resolution:
                nearest = lengths[query]
                repeated[source] |= nearest <= resolution and query < place
        if nearest <= resolution or len(lengths) == 1:
            continue
        for query in range(len(lengths)):
            lengths[query], powers[query] = nearest / lengths[query], 1.0
        exponent = dimensions
        while exponent:
            for query in range(len(lengths)):
                base = lengths[query] if lengths[query] > _NEGLIGIBLE else 0.0
                powers[query] *= base if exponent & 1 else 1.0
                lengths[query] = base * base
            exponent >>= 1
        total = 0.0
        for query in range(len(lengths)):
            total += powers[query]
        cores[source] = nearest * (total / (len(lengths) - 1)) ** (-1 / dimensions)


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
