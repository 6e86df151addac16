"""Weighted sums of distances from each query to each run of sources, and their extremes."""

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.tallies.distances import dense, lanes
from clustergauge.tallies.distances.dense import SOURCES_AT_ONCE, Packed

_WIDTH = lanes.WIDTH

# The runs' starts and the weights, of sources and of queries; then the fields of `BlockSums`.
Sums = tuple[Ints, Floats, Ints, Floats, Floats, Floats, Floats, Floats]


def add_distances(sources: Floats, queries: Floats, form: int, into: Sums) -> None:
    dense.fold_distances(add_tile, _fill_and_add, sources, queries, form, into)


def sums_within(rows: Floats, weights: Floats, form: int) -> Floats:
    """Each row's weighted distance to all of `rows`, from little more than one triangle."""
    sums, nothing = np.zeros((1, len(rows))), np.empty((0, 0))
    mirrored, whole = np.zeros((len(rows), 2)), np.array([0, len(rows)])
    into = whole, weights, whole, weights, sums, nothing, nothing, mirrored
    if dense.needs_blas(rows, form):
        for start, tile in dense.blas_strips(rows, rows, form):
            add_tile(tile, start, (*into[:-1], nothing))
    else:
        buffer = dense.aligned((_WIDTH + SOURCES_AT_ONCE) * len(rows) + _WIDTH)
        _fill_and_add_triangle(rows, dense.packed(rows, rows, form), form, buffer, into)
    total: Floats = sums[0] + mirrored[:, 0]
    return total


@kernel
def _fill_and_add(
    sources: Floats,
    operands: Packed,
    width: int,
    form: int,
    height: int,
    buffer: Floats,
    into: Sums,
) -> None:
    panels, moved, moved_panels = operands
    for start in range(0, len(sources), height):
        block = sources[start : start + height]
        dense.fill(block, panels, moved[start : start + height], moved_panels, width, form, buffer)
        add_tile(buffer[: len(block) * width].reshape((len(block), width)), start, into)


@kernel
def _fill_and_add_triangle(
    rows: Floats, operands: Packed, form: int, buffer: Floats, into: Sums
) -> None:
    """Each panel of rows meets those before it, which make one run, and itself, which makes
    another. Only the first run's sums are wanted in both directions."""
    panels, moved, moved_panels = operands
    runs = np.zeros(3, dtype=np.int64)
    for panel in range(len(panels)):
        start = panel * _WIDTH
        block = rows[start : start + _WIDTH]
        width = start + len(block)
        runs[1], runs[2] = start, width
        near_zero = moved[start:width]
        dense.fill(block, panels[: panel + 1], near_zero, moved_panels, width, form, buffer)
        totals = into[0], into[1], runs, into[3], into[4], into[5], into[6], into[7]
        add_tile(buffer[: len(block) * width].reshape((len(block), width)), start, totals)


@kernel
def sums_to_groups(
    values: Floats,
    members: Ints,
    weights: Floats,
    member_starts: Ints,
    queries: Ints,
    query_starts: Ints,
    sums: Floats,
    groups: Ints,
) -> None:
    """For each of `groups`, the weighted Euclidean distances from its `queries` to its `members`,
    which are rows of `values`. It copies nothing, so it suits groups too small for tiles."""
    for group in groups:
        for query in range(query_starts[group], query_starts[group + 1]):
            row, total = values[queries[query]], 0.0
            for member in range(member_starts[group], member_starts[group + 1]):
                total += weights[member] * np.sqrt(
                    dense.squared_distance(row, values[members[member]])
                )
            sums[query] = total


@kernel
def add_tile(tile: Floats, start: int, into: Sums) -> None:
    """Fold a tile of distances, from dense rows or any others, into sums and extremes."""
    source_starts, source_weights, query_starts, query_weights = into[:4]
    sums, least, greatest, mirrored = into[4:]
    count, width = tile.shape
    weights = np.empty(SOURCES_AT_ONCE)
    run = row = 0
    while row < count:
        # Up to four sources of one run. The last stands in for any missing, with no weight.
        while source_starts[run + 1] <= start + row:
            run += 1
        taken = source_starts[run + 1] - start - row
        taken = taken if taken < count - row else count - row
        taken = taken if taken < SOURCES_AT_ONCE else SOURCES_AT_ONCE
        for place in range(SOURCES_AT_ONCE):
            weights[place] = source_weights[start + row + place] if place < taken else 0.0
        r0 = row
        r1 = r0 + (taken > 1)
        r2 = r1 + (taken > 2)
        r3 = r2 + (taken > 3)
        at0, at1, at2, at3 = r0 * width, r1 * width, r2 * width, r3 * width
        line0, line1, line2, line3 = tile[r0], tile[r1], tile[r2], tile[r3]
        w0, w1, w2, w3 = weights[0], weights[1], weights[2], weights[3]
        for query_run in range(len(query_starts) - 1):
            first, stop = query_starts[query_run], query_starts[query_run + 1]
            rest = stop - (stop - first) % _WIDTH
            m0 = m1 = m2 = m3 = lanes.zeros()
            for query in range(first, rest, _WIDTH):
                d0, d1 = lanes.load(tile, at0 + query), lanes.load(tile, at1 + query)
                d2, d3 = lanes.load(tile, at2 + query), lanes.load(tile, at3 + query)
                at = run * width + query
                s = lanes.add_product(lanes.load(sums, at), d0, lanes.repeat(weights, 0))
                s = lanes.add_product(s, d1, lanes.repeat(weights, 1))
                s = lanes.add_product(s, d2, lanes.repeat(weights, 2))
                lanes.store(sums, at, lanes.add_product(s, d3, lanes.repeat(weights, 3)))
                w = lanes.load(query_weights, query)
                m0, m1 = lanes.add_product(m0, d0, w), lanes.add_product(m1, d1, w)
                m2, m3 = lanes.add_product(m2, d2, w), lanes.add_product(m3, d3, w)
            t0, t1, t2, t3 = lanes.total(m0), lanes.total(m1), lanes.total(m2), lanes.total(m3)
            for last in range(np.uint64(rest), np.uint64(stop)):  # the same, one query at a time
                v0, v1, v2, v3 = line0[last], line1[last], line2[last], line3[last]
                sums[run, last] += w0 * v0 + w1 * v1 + w2 * v2 + w3 * v3
                own = query_weights[last]
                t0, t1, t2, t3 = t0 + own * v0, t1 + own * v1, t2 + own * v2, t3 + own * v3
            if len(mirrored):
                mirrored[start + r0, query_run], mirrored[start + r1, query_run] = t0, t1
                mirrored[start + r2, query_run], mirrored[start + r3, query_run] = t2, t3
        for column in range(least.shape[1]):
            v0, v1, v2, v3 = line0[column], line1[column], line2[column], line3[column]
            low, high = v0 if v0 < v1 else v1, v0 if v0 > v1 else v1
            low, high = low if low < v2 else v2, high if high > v2 else v2
            low, high = low if low < v3 else v3, high if high > v3 else v3
            lowest, highest = least[run, column], greatest[run, column]
            least[run, column] = low if low < lowest else lowest
            greatest[run, column] = high if high > highest else highest
        row += taken
