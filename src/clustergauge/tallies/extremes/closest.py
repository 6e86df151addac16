"""The closest pair of rows in different clusters, among rows in memory."""

import itertools
import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.extremes.sweeps import (
    HEIGHT,
    SLACK,
    WIDTH,
    Held,
    Span,
    Tile,
    affordable,
    area,
    in_tasks,
    in_tile,
    widths_of,
)
from clustergauge.tallies.pca import PCA

_FIRST_ROWS, _PROBED_TILES, _PRICED_TILES = 256, 128, 8
_PROBED_PAIRS = 8
_ROWS_FOR_AXES, _VALUES_AT_ONCE = 1024, 1 << 16
_MOST_SCORES = 1 << 23
_AXES = (32, 56, 96)


def closest_pair(rows: Held, budget: float, runner: Runner, *, whole: bool) -> Span:
    """Rows are sorted along their first principal axis. Their distance along the leading axes is
    a lower bound, which leaves few pairs to be measured. Unless the search must be `whole`, its
    memory is bounded."""
    first = np.concatenate([rows.lowest(_FIRST_ROWS), _evenly(len(rows), _FIRST_ROWS)])
    first = np.append(first, np.argmax(rows.codes != rows.codes[0]))
    found, least_key = in_tile(rows, (first, first), closest=True), rows.keys.min()
    rows = rows.take(np.flatnonzero(rows.keys + least_key < found))
    if found in (0, math.inf) or len(rows) < 2:
        return Span(found, found)
    axes = min(rows.d, _AXES[-1])
    if whole or len(rows) * axes <= _MOST_SCORES:
        ruled_out, found = _sweep(rows, found, budget, runner)
    else:
        count = _MOST_SCORES // 4 // axes
        some = rows.take(rows.lowest(count) if least_key > -math.inf else _evenly(len(rows), count))
        ruled_out, found = _sweep(some, found, budget, runner)
        ruled_out = min(ruled_out, float(least_key + some.keys.max()))
    return Span(min(found, max(ruled_out, 2 * float(least_key))), found)


def _sweep(rows: Held, found: float, budget: float, runner: Runner) -> tuple[float, float]:
    """A length below which no pair was missed, and the least that was found."""
    projection = _Projection.of(rows, runner)
    screen = projection.screen(_AXES[0])
    starts = HEIGHT * _evenly(-(-len(rows) // HEIGHT), _PROBED_TILES)
    beside = [(slice(at, at + HEIGHT), slice(at, at + 2 * HEIGHT)) for at in starts.tolist()]
    found = min(found, *runner.map(screen.probe, in_tasks(beside), "Closest pair"))
    if not found:
        return 0.0, 0.0
    price = screen.price(found)
    for fewer, more in itertools.pairwise(_AXES):
        if rows.d > fewer and price > _cost_of_bounds(more):
            finer = projection.screen(more)
            if (finer_price := finer.price(found)) < price:
                screen, price = finer, finer_price
    ruled_out, tiles = affordable(screen.ends, found, 0.0, budget / price)
    # Tasks share what they find. That changes how much they rule out, but not the result.
    finds = [found]
    runner.run(partial(screen.search, finds), in_tasks(tiles), "Closest pair")
    return ruled_out, min(finds)


@dataclass(frozen=True, eq=False)
class _Projection:
    """`rows` in the order of their `positions` along the first axis. Their `scores` along all the
    axes are float32, in units of `size`, which no row's distance from the mean exceeds."""

    rows: Held
    positions: Floats
    scores: AnyArray
    size: float

    @classmethod
    def of(cls, rows: Held, runner: Runner) -> "_Projection":
        pca = PCA.fit(rows.coordinates(_evenly(len(rows), _ROWS_FOR_AXES)), _AXES[-1])
        step = max(HEIGHT, _VALUES_AT_ONCE // rows.d)

        def project(start: int) -> tuple[Floats, AnyArray, float]:
            offsets = rows.coordinates(slice(start, start + step))
            offsets -= pca.mean
            scores, size = offsets @ pca.axes, math.sqrt(np.vecdot(offsets, offsets).max())
            return scores[:, 0].copy(), (scores / (size or 1)).astype(np.float32), size

        found = runner.map(project, range(0, len(rows), step), "Principal axes")
        firsts, parts, sizes = zip(*found, strict=True)
        positions, size = np.concatenate(firsts), max(sizes) or 1.0
        for part, own_size in zip(parts, sizes, strict=True):
            part *= own_size / size
        order = np.argsort(positions)
        return cls(rows.take(order), positions[order], np.concatenate(parts)[order], size)

    def screen(self, n_axes: int) -> "_Screen":
        scores = self.scores[:, :n_axes]
        count = scores.shape[1]
        left = np.ones((len(scores), count + 2), np.float32)
        left[:, :count] = scores
        # More than float32 can lose in the casts, in these squares, and in a sum of the products.
        left[:, -2] = np.vecdot(scores, scores) * (1 - (count + 8) * 2.0**-22)
        right = left.copy()
        right[:, :count] *= -2
        right[:, count:] = left[:, : count - 1 : -1]
        return _Screen(self.rows, self.positions, self.scores, self.size, left, right)


@dataclass(frozen=True, eq=False)
class _Screen(_Projection):
    """A row of `left` times one of `right` is a lower bound on their squared Euclidean distance,
    in units of `size`."""

    left: AnyArray
    right: AnyArray

    def ends(self, length: float) -> Ints:
        return np.searchsorted(self.positions, self.positions + self._reach(length) * (length > 0))

    def probe(self, tiles: list[Tile]) -> float:
        """Measures the few pairs of each tile that their bounds make likeliest."""
        found, codes = math.inf, self.rows.codes
        for a, b in tiles:
            bounds = self.left[a] @ self.right[b].T
            bounds[codes[a, None] == codes[b]] = np.inf
            partners, least = bounds.argmin(axis=1), bounds.min(axis=1)
            rows = np.argsort(least)[:_PROBED_PAIRS]
            rows = rows[least[rows] < self._limit(found)]
            found = min(found, self._least(a.start + rows, b.start + partners[rows]))
        return found

    def search(self, finds: list[float], tiles: list[Tile]) -> None:
        """Adds to `finds` any length below them all."""
        for a, b in tiles:
            found = min(finds)
            if self.positions[b.start] - self.positions[a][-1] > self._reach(found) or not found:
                continue
            pairs, _ = self._survivors((a, b), found)
            if pairs is None:
                length = in_tile(self.rows, (a, b), closest=True)
            else:
                length = self._least(*pairs)
            if length < found:
                finds.append(length)

    def price(self, found: float) -> float:
        """What `search` costs for each pair in a tile, judged by a few tiles."""
        widths, work, pairs = widths_of(self.ends(found)), 0.0, 1
        reached = np.cumsum(widths)
        for at in _evenly(int(reached[-1]), _PRICED_TILES).tolist():
            block = int(np.searchsorted(reached, at, side="right"))
            start, width = block * HEIGHT, int(widths[block])
            first = start + (at - int(reached[block]) + width) // WIDTH * WIDTH
            tile = slice(start, start + HEIGHT), slice(first, min(first + WIDTH, start + width))
            work += self._survivors(tile, found)[1]
            pairs += area(tile)
        return _cost_of_bounds(self.left.shape[1] - 2) + work / pairs

    def _reach(self, length: float) -> float:
        """Rows closer than `length` are closer than this along the axes, as computed."""
        d = self.rows.d
        return length * (1 + SLACK) / self.rows.norm.least_ratio(d) + 1e-15 * d * self.size

    def _limit(self, length: float) -> np.float32:
        """The last term is for products that underflow, and no bound is above 4."""
        return np.float32(min(self._reach(length) / self.size, 3) ** 2 * (1 + 1e-6) + 1e-35)

    def _survivors(self, tile: Tile, found: float) -> tuple[tuple[Ints, Ints] | None, float]:
        """The pairs that may lie closer than `found`, or None if it is cheaper to measure the whole
        tile; and what is spent on them either way."""
        (a, b), limit, codes = tile, self._limit(found), self.rows.codes
        near, cost = self.left[a] @ self.right[b].T < limit, self.rows.norm.cost(self.rows.d)
        in_full, spent = near.size * cost, 0.0
        if (count := np.count_nonzero(near)) > near.size // 64:
            near &= codes[a, None] != codes[b]
            count, spent = np.count_nonzero(near), near.size / 2
        spent += int(count) * (30 + self.scores.shape[1])
        if spent > in_full:
            return None, in_full
        rows, partners = np.divmod(np.flatnonzero(near), near.shape[1])
        rows, partners = rows + a.start, partners + b.start
        kept = codes[rows] != codes[partners]
        rows, partners = rows[kept], partners[kept]
        # All the axes give a tighter bound. The scores themselves are rounded to float32.
        offsets = self.scores.take(rows, axis=0) - self.scores.take(partners, axis=0)
        kept = np.sqrt(np.vecdot(offsets, offsets)) < np.sqrt(limit) * 1.0001 + 1e-6
        one_by_one = int(np.count_nonzero(kept)) * (40 * cost + 6 * self.rows.d)
        if one_by_one > in_full:
            return None, spent + in_full
        return (rows[kept], partners[kept]), spent + one_by_one

    def _least(self, rows: Ints, partners: Ints) -> float:
        if not len(rows):
            return math.inf
        offsets = self.rows.coordinates(rows) - self.rows.coordinates(partners)
        return float(self.rows.norm.lengths(offsets).min())


def _cost_of_bounds(n_axes: int) -> float:
    return 0.5 + n_axes / 48


def _evenly(n: int, most: int) -> Ints:
    return np.arange(min(n, most)) * n // max(min(n, most), 1)
