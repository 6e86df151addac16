"""What both searches among rows in memory share. Each sorts the rows so that a row's possible
partners follow it closely, and visits only the tiles that hold such pairs.

Where those tiles cost more than the budget, a search rules out a less ambitious length instead.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.tallies.extremes.norm import Norm

# Bounds are widened by this share, which is far more than float64's rounding.
SLACK = 1e-9

HEIGHT, WIDTH = 128, 2048
_PAIRS_PER_TASK = 1 << 21
_HALVINGS = 10
# A search that cannot be exact gains little from more work, so it spends only this share.
_SHARE_FOR_A_RANGE = 1 / 16

Tile = tuple[slice, slice]


class Span(NamedTuple):
    """A length lies between these for certain. The search is exact if they are equal."""

    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Held:
    """The rows at `places` of the stored `values`. For the closest pair, two rows of different
    clusters lie at least their summed `keys` apart. For the farthest, two of one cluster lie at
    most minus that sum apart."""

    norm: Norm
    values: Floats
    places: Ints
    codes: Ints
    keys: Floats

    def __len__(self) -> int:
        return len(self.places)

    @property
    def d(self) -> int:
        return int(self.values.shape[1])

    def take(self, rows: AnyArray) -> "Held":
        return replace(self, places=self.places[rows], codes=self.codes[rows], keys=self.keys[rows])

    def copied(self) -> "Held":
        """Free of the values of all other rows."""
        return replace(self, values=self.values[self.places], places=np.arange(len(self)))

    def lowest(self, count: int) -> Ints:
        """The rows of the lowest keys, in no order."""
        return np.arange(len(self)) if len(self) <= count else self.keys.argpartition(count)[:count]

    def coordinates(self, rows: AnyArray | slice) -> Floats:
        return np.asarray(self.norm.distance.coordinates(self.values[self.places[rows]]))


def extreme_between(
    norm: Norm, left: Floats, left_codes: Ints, right: Floats, right_codes: Ints, *, closest: bool
) -> float:
    """The closest pair of different clusters, or the farthest of the same one."""
    lengths, together = norm.matrix(left, right), left_codes[:, None] == right_codes
    wanted = ~together if closest else together
    lengths[~wanted] = np.inf if closest else -1
    i, j = np.unravel_index(lengths.argmin() if closest else lengths.argmax(), lengths.shape)
    if not wanted[i, j]:
        return math.inf if closest else 0.0
    return float(norm.lengths(left[i] - right[j]))  # the same bits, however the pair was found


def in_tile(rows: Held, tile: tuple[AnyArray | slice, AnyArray | slice], closest: bool) -> float:
    a, b = tile
    sides = rows.coordinates(a), rows.codes[a], rows.coordinates(b), rows.codes[b]
    return extreme_between(rows.norm, *sides, closest=closest)


def widths_of(ends: Ints) -> Ints:
    """For each block of rows, how far from its start their partners reach. A row's own lie
    after it, and before its entry in `ends`."""
    starts = np.arange(0, len(ends), HEIGHT)
    with_partners = np.where(ends > np.arange(1, len(ends) + 1), ends, 0)
    return np.asarray(np.maximum(np.maximum.reduceat(with_partners, starts) - starts, 0))


def _tiles(ends: Ints) -> list[Tile]:
    return [
        (slice(start, start + HEIGHT), slice(at, min(at + WIDTH, start + width)))
        for start, width in zip(range(0, len(ends), HEIGHT), widths_of(ends).tolist(), strict=True)
        for at in range(start, start + width, WIDTH)
    ]


def area(tile: Tile) -> int:
    return int(HEIGHT * (tile[1].stop - tile[1].start))


def in_tasks(tiles: list[Tile], size: int = _PAIRS_PER_TASK) -> list[list[Tile]]:
    tasks: dict[int, list[Tile]] = {}
    pairs = 0
    for tile in tiles:
        tasks.setdefault(pairs // size, []).append(tile)
        pairs += area(tile)
    return list(tasks.values())


def affordable(
    ends: Callable[[float], Ints], wanted: float, trivial: float, most_pairs: float
) -> tuple[float, list[Tile]]:
    """The length nearest to `wanted` beyond which the tiles hold every pair, and those tiles.
    No pair lies beyond `trivial`."""
    if HEIGHT * widths_of(needed := ends(wanted)).sum() <= most_pairs:
        return wanted, _tiles(needed)
    best = None
    for _ in range(_HALVINGS):
        needed = ends(middle := (wanted + trivial) / 2)
        if HEIGHT * widths_of(needed).sum() <= _SHARE_FOR_A_RANGE * most_pairs:
            trivial, best = middle, needed
        else:
            wanted = middle
    return trivial, [] if best is None else _tiles(best)
