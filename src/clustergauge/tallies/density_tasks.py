"""The tasks of DBCV's passes: a few source rows, each against a range of query rows."""

from typing import NamedTuple

import numpy as np

from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.jit import kernel, vector_kernel
from clustergauge.tallies.distances.metric import Block, Distance

# Distances keep 36 of their 53 bits, so that those which differ only by rounding tie.
_SPLITTER = 2.0**17 + 1

# A power below this cannot show in a sum that holds a 1, and subnormals are slow.
_NEGLIGIBLE = 1e-30


class Nodes(NamedTuple):
    """`places` are among all the nodes of the pass."""

    block: Block
    places: Ints
    cores: Floats
    groups: Ints


class Job(NamedTuple):
    """A source meets the queries from its entry in `firsts` up to that in `stops`."""

    sources: Nodes
    queries: Nodes
    firsts: Ints
    stops: Ints


def core_distances(distance: Distance, dimensions: int, job: Job) -> tuple[Floats, Bools]:
    """Each source's core distance, and whether an earlier row lies at the same place."""
    own = job.sources.places - job.queries.places[0]
    cores, repeated = np.zeros(len(own)), np.zeros(len(own), dtype=bool)
    settings = distance.resolution, dimensions
    for start, tile in distance.strips(job.sources.block, job.queries.block):
        _fill_cores(tile, start, job.firsts, job.stops, own, *settings, cores, repeated)
    split = cores * _SPLITTER
    return split - (split - cores), repeated


def least_reach(distance: Distance, job: Job) -> tuple[Floats, Ints]:
    """Each source's least reach to a query of another group, and the first query at it."""
    sources, queries = job.sources, job.queries
    gaps, partners = np.empty(len(job.firsts)), np.empty(len(job.firsts), dtype=np.int64)
    sides = sources.cores, sources.groups, queries.cores, queries.groups
    for start, tile in distance.strips(sources.block, queries.block):
        _fill_least_reach(tile, start, job.firsts, job.stops, *sides, gaps, partners)
    return np.where(gaps > distance.resolution, gaps, 0.0), queries.places[partners]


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
        gaps = tile[row, firsts[source] : stops[source]]
        place, nearest = own[source] - firsts[source], np.inf
        gaps[place] = np.inf
        for query in range(len(gaps)):
            if gaps[query] < nearest or gaps[query] <= resolution:
                nearest = gaps[query]
                repeated[source] |= nearest <= resolution and query < place
        if nearest <= resolution or len(gaps) == 1:
            continue
        for query in range(len(gaps)):
            gaps[query], powers[query] = nearest / gaps[query], 1.0
        exponent = dimensions
        while exponent:
            for query in range(len(gaps)):
                base = gaps[query] if gaps[query] > _NEGLIGIBLE else 0.0
                powers[query] *= base if exponent & 1 else 1.0
                gaps[query] = base * base
            exponent >>= 1
        total = 0.0
        for query in range(len(gaps)):
            total += powers[query]
        cores[source] = nearest * (total / (len(gaps) - 1)) ** (-1 / dimensions)


@kernel
def _fill_least_reach(
    tile: Floats,
    start: int,
    firsts: Ints,
    stops: Ints,
    source_cores: Floats,
    source_groups: Ints,
    query_cores: Floats,
    query_groups: Ints,
    gaps: Floats,
    partners: Ints,
) -> None:
    for row in range(len(tile)):
        source = start + row
        core, group = source_cores[source], source_groups[source]
        best, partner = np.inf, np.uint64(0)
        for query in range(np.uint64(firsts[source]), np.uint64(stops[source])):
            gap = tile[row, query]
            if (gap < best) & (query_cores[query] < best) & (query_groups[query] != group):
                split = gap * _SPLITTER
                reach = max(split - (split - gap), query_cores[query], core)
                if reach < best:
                    best, partner = reach, np.uint64(query)
                    if best == core:
                        break
        gaps[source], partners[source] = best, partner
