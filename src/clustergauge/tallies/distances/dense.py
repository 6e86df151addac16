"""Tiles of distances between dense rows.

|x|² - 2x·y + |y|² takes half the work of summing differences, but cancels for close pairs. So
rows are first moved near zero, and whatever still cancels is computed again from differences.
Wide rows that come in float32 stay so, and so do their tiles.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from clustergauge.runtime.arrays import Floats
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
SOURCES_AT_ONCE = 4
_LEAST_SINGLE, _MOST_SINGLE = SINGLE_SQUARES
_WIDTH = lanes.WIDTH

# The queries in panels; and where products pay, the sources and those panels moved near zero.
Packed = tuple[Floats, Floats, Floats]
Into = TypeVar("Into")


def strips(sources: Floats, queries: Floats, form: int) -> Iterator[Strip]:
    if needs_blas(sources, form):
        yield from blas_strips(sources, queries, form)
        return
    panels, moved, moved_panels = packed(sources, queries, form)
    width = len(queries)
    height, buffer = _tile_buffer(len(sources), width, _TILE_VALUES)
    for start in range(0, len(sources), height):
        block = sources[start : start + height]
        fill(block, panels, moved[start : start + height], moved_panels, width, form, buffer)
        yield start, buffer[: len(block) * width].reshape(len(block), width)


def fold_distances(
    fold_tile: Callable[[Floats, int, Into], None],
    fill_and_fold: Callable[[Floats, Packed, int, int, int, Floats, Into], None],
    sources: Floats,
    queries: Floats,
    form: int,
    into: Into,
) -> None:
    """As `fold_tile` over `strips`, in one call where it can be: threads then seldom wait for the
    GIL, and tiles can be small enough to stay in the cache.

    Each fold brings its own loop over `fill`, as Numba's cache misses a kernel that is passed one.
    """
    if needs_blas(sources, form):
        for start, tile in blas_strips(sources, queries, form):
            fold_tile(tile, start, into)
    else:
        height, buffer = _tile_buffer(len(sources), len(queries), _FUSED_TILE_VALUES)
        operands = packed(sources, queries, form)
        fill_and_fold(sources, operands, len(queries), form, height, buffer, into)


def needs_blas(sources: Floats, form: int) -> bool:
    return form != MANHATTAN and sources.shape[1] > MOST_COLUMNS_WITHOUT_BLAS


def packed(sources: Floats, queries: Floats, form: int) -> Packed:
    count, d = sources.shape
    panels = _panels(queries)
    few = d <= _MOST_COLUMNS_FOR_DIFFERENCES or count < _FEWEST_SOURCES_FOR_PRODUCTS
    if form == MANHATTAN or few:
        return panels, sources[:0], panels[:0]
    centre, _ = _typical_row(sources)
    return panels, _moved(sources, centre, -2.0), _panels(_moved(queries, centre, 1.0))


def _tile_buffer(count: int, width: int, values: int) -> tuple[int, Floats]:
    """A tile's height, and a buffer with room for what `fill` spills past its end."""
    height = SOURCES_AT_ONCE * max(1, values // (SOURCES_AT_ONCE * width))
    return height, aligned((min(height, count) + SOURCES_AT_ONCE) * width + _WIDTH)


def blas_strips(sources: Floats, queries: Floats, form: int) -> Iterator[Strip]:
    is_single = sources.dtype == np.float32
    with np.errstate(over="ignore", invalid="ignore"):
        left, right = _near_zero(sources, queries)
        left_norms = np.vecdot(left, left)
        right_norms = left_norms if right is left else np.vecdot(right, right)
    if is_single and not max(left_norms.max(), right_norms.max()) < _MOST_SINGLE:
        yield from blas_strips(sources.astype(float), queries.astype(float), form)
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
    panels = aligned(count * d * _WIDTH).reshape(count, d, _WIDTH)
    _pack(rows, panels)
    return panels


def aligned(length: int) -> Floats:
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
def fill(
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
    for r0 in range(0, count, SOURCES_AT_ONCE):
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
        line, own, has_cancelled = tile[row], source_norms[row], False
        for query in range(len(line)):
            norms = own + query_norms[query]
            square = norms - (line[query] + line[query])
            is_cancelled = square < share * norms + least
            has_cancelled |= is_cancelled
            value = np.sqrt(square) if form == ROOT else square
            line[query] = -share if is_cancelled else value  # no distance is negative
        for query in range(len(line) if has_cancelled else 0):
            if line[query] < 0:
                exact = squared_distance(sources[row], queries[query])
                line[query] = np.sqrt(exact) if form == ROOT else exact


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
