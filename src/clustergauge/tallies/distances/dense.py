"""Tiles of distances between dense rows.

|x|² - 2x·y + |y|² takes half the work of summing differences, but cancels for close pairs. So
rows are first moved near zero, and whatever still cancels is computed again from differences.
Wide rows that come in float32 stay so, and so do their tiles.
"""

from collections.abc import Iterator

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel, vector_kernel
from clustergauge.tallies.distances import (
    CANCELLED_BELOW,
    CANCELLED_IN_SINGLE,
    MANHATTAN,
    MOST_COLUMNS_WITHOUT_BLAS,
    ROOT,
    SINGLE_SQUARES,
    Strip,
    lanes,
)

# Up to this width, differences cost no more than the square root beside them.
_MOST_COLUMNS_FOR_DIFFERENCES = 8
_FEWEST_SOURCES_FOR_PRODUCTS = 32

# Wide rows are worth a moved copy only if their squared norms exceed their spread this often.
_FARTHEST_UNMOVED = 16

_TILE_VALUES = 1 << 17
_FUSED_TILE_VALUES = 1 << 14
_BLAS_TILE_VALUES = 1 << 20
_SOURCES_AT_ONCE = 4
_LEAST_SINGLE, _MOST_SINGLE = SINGLE_SQUARES
_WIDTH = lanes.WIDTH

# The runs' starts and the weights, of sources and of queries; then the fields of `BlockSums`.
Totals = tuple[Ints, Floats, Ints, Floats, Floats, Floats, Floats, Floats]


def strips(sources: Floats, queries: Floats, form: int) -> Iterator[Strip]:
    if _needs_blas(sources, form):
        yield from _blas_strips(sources, queries, form)
        return
    panels, moved, moved_panels = _operands(sources, queries, form)
    width = len(queries)
    height, buffer = _tile(len(sources), width, _TILE_VALUES)
    for start in range(0, len(sources), height):
        block = sources[start : start + height]
        _fill(block, panels, moved[start : start + height], moved_panels, width, form, buffer)
        yield start, buffer[: len(block) * width].reshape(len(block), width)


def add_distances(sources: Floats, queries: Floats, form: int, into: Totals) -> None:
    """As `add_tile` over `strips`, in one call where it can be: threads then seldom wait for the
    GIL, and tiles can be small enough to stay in the cache."""
    if _needs_blas(sources, form):
        for start, tile in _blas_strips(sources, queries, form):
            add_tile(tile, start, into)
    else:
        height, buffer = _tile(len(sources), len(queries), _FUSED_TILE_VALUES)
        operands = _operands(sources, queries, form)
        _fill_and_add(sources, operands, len(queries), form, height, buffer, into)


def sums_within(rows: Floats, weights: Floats, form: int) -> Floats:
    """Each row's weighted distance to all of `rows`, from little more than one triangle."""
    sums, nothing = np.zeros((1, len(rows))), np.empty((0, 0))
    mirrored, whole = np.zeros((len(rows), 2)), np.array([0, len(rows)])
    into = whole, weights, whole, weights, sums, nothing, nothing, mirrored
    if _needs_blas(rows, form):
        for start, tile in _blas_strips(rows, rows, form):
            add_tile(tile, start, (*into[:-1], nothing))
    else:
        buffer = _aligned((_WIDTH + _SOURCES_AT_ONCE) * len(rows) + _WIDTH)
        _fill_and_add_triangle(rows, _operands(rows, rows, form), form, buffer, into)
    total: Floats = sums[0] + mirrored[:, 0]
    return total


def _needs_blas(sources: Floats, form: int) -> bool:
    return form != MANHATTAN and sources.shape[1] > MOST_COLUMNS_WITHOUT_BLAS


def _operands(sources: Floats, queries: Floats, form: int) -> tuple[Floats, Floats, Floats]:
    """The queries in panels; and where products pay, both sides moved near zero."""
    count, d = sources.shape
    panels = _panels(queries)
    few = d <= _MOST_COLUMNS_FOR_DIFFERENCES or count < _FEWEST_SOURCES_FOR_PRODUCTS
    if form == MANHATTAN or few:
        return panels, sources[:0], panels[:0]
    centre, _ = _typical_row(sources)
    return panels, _moved(sources, centre, -2.0), _panels(_moved(queries, centre, 1.0))


def _tile(count: int, width: int, values: int) -> tuple[int, Floats]:
    """A tile's height, and a buffer with room for what `_fill` spills past its end."""
    height = _SOURCES_AT_ONCE * max(1, values // (_SOURCES_AT_ONCE * width))
    return height, _aligned((min(height, count) + _SOURCES_AT_ONCE) * width + _WIDTH)


def _blas_strips(sources: Floats, queries: Floats, form: int) -> Iterator[Strip]:
    is_single = sources.dtype == np.float32
    with np.errstate(over="ignore", invalid="ignore"):
        left, right = _near_zero(sources, queries)
        left_norms = np.vecdot(left, left)
        right_norms = left_norms if right is left else np.vecdot(right, right)
    if is_single and not max(left_norms.max(), right_norms.max()) < _MOST_SINGLE:
        yield from _blas_strips(sources.astype(float), queries.astype(float), form)
        return
    bounds = (CANCELLED_IN_SINGLE, _LEAST_SINGLE) if is_single else (CANCELLED_BELOW, 0)
    share, least = np.array(bounds, sources.dtype)
    # BLAS finds a block's products with itself from one triangle, if it gets the whole.
    values = _BLAS_TILE_VALUES * (4 if right is left else 2 if is_single else 1)
    buffer = np.empty((min(len(left), max(1, values // len(right))), len(right)), sources.dtype)
    for start in range(0, len(sources), len(buffer)):
        rows = slice(start, start + len(buffer))
        tile = np.matmul(left[rows], right.T, out=buffer[: len(left) - start])
        norms = left_norms[rows], right_norms
        _finish_products(tile, sources[rows], queries, *norms, share, least, form)
        yield start, tile


def _near_zero(sources: Floats, queries: Floats) -> tuple[Floats, Floats]:
    if sources.dtype == np.float32:  # which needs rows at wide angles, as only a mean gives
        sample = sources[:: max(1, len(sources) // 32)]
        centre = sample.mean(axis=0)
        is_far = 4 * (centre @ centre) > np.vecdot(sample, sample).mean()
    else:
        centre, spread = _typical_row(sources)
        is_far = centre @ centre > _FARTHEST_UNMOVED * spread
    if not is_far:
        return sources, queries
    left = sources - centre
    return left, left if queries is sources else queries - centre


def _typical_row(rows: Floats) -> tuple[Floats, float]:
    """One of the rows, since a mean would spoil the exact distances of whole numbers, and about
    its squared distance from the others."""
    sample = rows[:: max(1, len(rows) // 9)]
    offsets = sample - sample.sum(axis=0) / len(sample)
    squares = np.vecdot(offsets, offsets)
    best = squares.argmin()
    return sample[best], squares[best]


def _moved(rows: Floats, centre: Floats, factor: float) -> Floats:
    """`factor` times each row's offset from `centre`, then the offset's squared length."""
    moved = np.empty((rows.shape[0], rows.shape[1] + 1))
    _move(rows, centre, factor, moved)
    return moved


def _panels(rows: Floats) -> Floats:
    """Eight rows side by side in each panel; the last is padded with the last row."""
    count, d = -(-len(rows) // _WIDTH), rows.shape[1]
    panels = _aligned(count * d * _WIDTH).reshape(count, d, _WIDTH)
    _pack(rows, panels)
    return panels


def _aligned(length: int) -> Floats:
    """Empty, and starting on a cache line, so that no load of eight values straddles two."""
    spare = np.empty(length + _WIDTH)
    start = -spare.__array_interface__["data"][0] // 8 % _WIDTH
    return spare[start : start + length]


@vector_kernel
def _move(rows: Floats, centre: Floats, factor: float, moved: Floats) -> None:
    for row in range(rows.shape[0]):
        total = 0.0
        for column in range(rows.shape[1]):
            offset = rows[row, column] - centre[column]
            moved[row, column] = factor * offset
            total += offset * offset
        moved[row, rows.shape[1]] = total


@kernel
def _pack(rows: Floats, panels: Floats) -> None:
    last = len(rows) - 1
    for panel in range(panels.shape[0]):
        for column in range(panels.shape[1]):
            for lane in range(_WIDTH):
                row = panel * _WIDTH + lane
                panels[panel, column, lane] = rows[np.uint64(row if row < last else last), column]


@kernel
def _fill_and_add(
    sources: Floats,
    operands: tuple[Floats, Floats, Floats],
    width: int,
    form: int,
    height: int,
    buffer: Floats,
    into: Totals,
) -> None:
    panels, moved, moved_panels = operands
    for start in range(0, len(sources), height):
        block = sources[start : start + height]
        _fill(block, panels, moved[start : start + height], moved_panels, width, form, buffer)
        add_tile(buffer[: len(block) * width].reshape((len(block), width)), start, into)


@kernel
def _fill_and_add_triangle(
    rows: Floats, operands: tuple[Floats, Floats, Floats], form: int, buffer: Floats, into: Totals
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
        _fill(block, panels[: panel + 1], near_zero, moved_panels, width, form, buffer)
        totals = into[0], into[1], runs, into[3], into[4], into[5], into[6], into[7]
        add_tile(buffer[: len(block) * width].reshape((len(block), width)), start, totals)


@kernel
def _fill(
    sources: Floats,
    panels: Floats,
    moved: Floats,
    moved_panels: Floats,
    width: int,
    form: int,
    out: Floats,
) -> None:
    """Write rows of `width` distances, four sources by eight queries at a time.

    A padded last panel spills into the next row, so it goes first and is then overwritten.
    """
    count, d = sources.shape
    for r0 in range(0, count, _SOURCES_AT_ONCE):
        r1 = r0 + (r0 + 1 < count)
        r2 = r1 + (r1 + 1 < count)
        r3 = r2 + (r2 + 1 < count)
        for step in range(len(panels)):
            panel = step - 1 if step else len(panels) - 1
            s0 = s1 = s2 = s3 = lanes.zeros()
            by_differences = len(moved) == 0
            if not by_differences:
                e = d + 1
                norms = lanes.load(moved_panels, (panel * e + d) * _WIDTH)
                s0 = lanes.add(norms, lanes.repeat(moved, r0 * e + d))
                s1 = lanes.add(norms, lanes.repeat(moved, r1 * e + d))
                s2 = lanes.add(norms, lanes.repeat(moved, r2 * e + d))
                s3 = lanes.add(norms, lanes.repeat(moved, r3 * e + d))
                for column in range(d):
                    x = lanes.load(moved_panels, (panel * e + column) * _WIDTH)
                    s0 = lanes.add_product(s0, x, lanes.repeat(moved, r0 * e + column))
                    s1 = lanes.add_product(s1, x, lanes.repeat(moved, r1 * e + column))
                    s2 = lanes.add_product(s2, x, lanes.repeat(moved, r2 * e + column))
                    s3 = lanes.add_product(s3, x, lanes.repeat(moved, r3 * e + column))
                # Two rows cancel only if their norms are alike, so the query's stands for both.
                least = lanes.smaller(lanes.smaller(s0, s1), lanes.smaller(s2, s3))
                by_differences = lanes.any_below(least, norms, 2 * CANCELLED_BELOW)
            if by_differences:
                s0 = s1 = s2 = s3 = lanes.zeros()
                if form == MANHATTAN:
                    for column in range(d):
                        x = lanes.load(panels, (panel * d + column) * _WIDTH)
                        s0 = lanes.add_abs_diff(s0, x, lanes.repeat(sources, r0 * d + column))
                        s1 = lanes.add_abs_diff(s1, x, lanes.repeat(sources, r1 * d + column))
                        s2 = lanes.add_abs_diff(s2, x, lanes.repeat(sources, r2 * d + column))
                        s3 = lanes.add_abs_diff(s3, x, lanes.repeat(sources, r3 * d + column))
                else:
                    for column in range(d):
                        x = lanes.load(panels, (panel * d + column) * _WIDTH)
                        s0 = lanes.add_squared_diff(s0, x, lanes.repeat(sources, r0 * d + column))
                        s1 = lanes.add_squared_diff(s1, x, lanes.repeat(sources, r1 * d + column))
                        s2 = lanes.add_squared_diff(s2, x, lanes.repeat(sources, r2 * d + column))
                        s3 = lanes.add_squared_diff(s3, x, lanes.repeat(sources, r3 * d + column))
            if form == ROOT:
                s0 = lanes.root(s0)
                s1 = lanes.root(s1)
                s2 = lanes.root(s2)
                s3 = lanes.root(s3)
            at = r0 * width + panel * _WIDTH
            lanes.store(out, at, s0)
            lanes.store(out, at + width, s1)
            lanes.store(out, at + 2 * width, s2)
            lanes.store(out, at + 3 * width, s3)


@vector_kernel
def _finish_products(
    tile: Floats,
    sources: Floats,
    queries: Floats,
    source_norms: Floats,
    query_norms: Floats,
    share: float,
    least: float,
    form: int,
) -> None:
    """Turn x·y into distances, in place. A square under `share` of the two norms, and `least`
    more, has cancelled."""
    for row in range(tile.shape[0]):
        cancelled, own = 0, source_norms[row]
        for query in range(tile.shape[1]):
            norms = own + query_norms[query]
            tile[row, query] = norms - (tile[row, query] + tile[row, query])
            cancelled += tile[row, query] < share * norms + least
        for query in range(tile.shape[1] if cancelled else 0):
            if tile[row, query] < share * (own + query_norms[query]) + least:
                square = squared_distance(sources[row], queries[query])
                # In float32, a square too small to hold is marked by the negative of its root.
                tile[row, query] = square if square >= least else -np.sqrt(square)
        if form == ROOT:
            for query in range(tile.shape[1]):
                value = tile[row, query]
                tile[row, query] = np.sqrt(value) if value > 0 else abs(value)


@vector_kernel
def squared_distance(x: Floats, y: Floats) -> float:
    """From differences, in the rows' own precision unless the square is beyond its range."""
    total = x[0] - x[0]
    for column in range(len(x)):
        total += (x[column] - y[column]) * (x[column] - y[column])
    if x.itemsize == 8 or _LEAST_SINGLE < total < _MOST_SINGLE:
        return float(total)
    wide = 0.0
    for column in range(len(x)):
        offset = np.float64(x[column]) - y[column]
        wide += offset * offset
    return wide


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
                total += weights[member] * np.sqrt(squared_distance(row, values[members[member]]))
            sums[query] = total


@kernel
def add_tile(tile: Floats, start: int, into: Totals) -> None:
    """Fold a tile of distances, from dense rows or any others, into sums and extremes."""
    source_starts, source_weights, query_starts, query_weights = into[:4]
    sums, least, greatest, mirrored = into[4:]
    count, width = tile.shape
    extremes = len(least) > 0
    weights = np.empty(_SOURCES_AT_ONCE)
    run = row = 0
    while row < count:
        # Up to four sources of one run. The last stands in for any missing, with no weight.
        while source_starts[run + 1] <= start + row:
            run += 1
        taken = source_starts[run + 1] - start - row
        taken = taken if taken < count - row else count - row
        taken = taken if taken < _SOURCES_AT_ONCE else _SOURCES_AT_ONCE
        for place in range(_SOURCES_AT_ONCE):
            weights[place] = source_weights[start + row + place] if place < taken else 0.0
        at0 = row * width
        at1 = at0 + width * (taken > 1)
        at2 = at1 + width * (taken > 2)
        at3 = at2 + width * (taken > 3)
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
                if extremes:
                    low = lanes.smaller(lanes.smaller(d0, d1), lanes.smaller(d2, d3))
                    high = lanes.larger(lanes.larger(d0, d1), lanes.larger(d2, d3))
                    lanes.store(least, at, lanes.smaller(low, lanes.load(least, at)))
                    lanes.store(greatest, at, lanes.larger(high, lanes.load(greatest, at)))
                w = lanes.load(query_weights, query)
                m0, m1 = lanes.add_product(m0, d0, w), lanes.add_product(m1, d1, w)
                m2, m3 = lanes.add_product(m2, d2, w), lanes.add_product(m3, d3, w)
            totals = lanes.total(m0), lanes.total(m1), lanes.total(m2), lanes.total(m3)
            for place in range(taken):
                total = totals[place]
                for query in range(rest, stop):
                    value = tile[row + place, query]
                    total += query_weights[query] * value
                    sums[run, query] += weights[place] * value
                    if extremes and value < least[run, query]:
                        least[run, query] = value
                    if extremes and value > greatest[run, query]:
                        greatest[run, query] = value
                if len(mirrored):
                    mirrored[start + row + place, query_run] = total
        row += taken
