"""One pass that finds the rows which could decide Dunn: those on a cluster's rim, and those near
a border between clusters.

A row's radius is its distance from its centroid, and two rows of a cluster lie at most their summed
radii apart. Its margin is its least distance inside the planes that lie halfway between its
centroid and the others, and is negative on the wrong side of one. Two rows of different clusters
lie at least their summed margins apart.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import vector_kernel
from clustergauge.runtime.lazy import Mapped
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances import SQUARED
from clustergauge.tallies.distances.metric import coordinate_matrix
from clustergauge.tallies.extremes.norm import Norm
from clustergauge.tallies.extremes.sweeps import SLACK, Held, extreme_between
from clustergauge.tallies.moments import Piece

_TRIAL_ROWS, _TRIAL_VALUES, _TRIAL_ROWS_FOR_PAIRS = 2000, 1 << 17, 256
_MOST_CLUSTERS = 2048
# Margins may cost this much for each row, or this share of the budget.
_MOST_COST_PER_ROW, _SHARE_OF_BUDGET = 150, 0.1
_PIECE_ROWS_PER_KEPT = 8


class Planes(NamedTuple):
    """For each centroid, a row of the `others`, from the nearest plane to the farthest. `depths`
    are the centroid's own distances from those planes, and a row's offset along the line to the
    other centroid, times `rates`, is how much nearer it lies. Margins are cut off at `cap`."""

    others: Ints
    depths: Floats
    rates: Floats
    cap: float = math.inf

    @classmethod
    def of(cls, centres: Floats, norm: Norm) -> "Planes":
        squares = coordinate_matrix(centres, centres, SQUARED)
        lengths = np.sqrt(squares) if norm.order == 2 else norm.dual.matrix(centres, centres)
        rates = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 1e-150)
        depths = squares * rates / 2
        np.fill_diagonal(depths, np.inf)
        others = np.ascontiguousarray(np.argsort(depths, axis=1)[:, :-1])
        depths, rates = (np.take_along_axis(one, others, axis=1) for one in (depths, rates))
        return cls(others, depths, rates)


@dataclass(frozen=True, eq=False)
class Gauge:
    """Takes radii, and margins too if it has `planes`. Any `centres` give true bounds."""

    norm: Norm
    centres: Floats
    planes: Planes | None = None

    def with_planes_if_they_pay(
        self, points: Rows, partition: Partition, share_kept: float, budget: float
    ) -> "Gauge":
        """They don't where clusters overlap, or nearly every row is close to a border."""
        (k, d), n = self.centres.shape, int(partition.group_starts[-1])
        allowed = max(_MOST_COST_PER_ROW * n, _SHARE_OF_BUDGET * budget)
        if k > _MOST_CLUSTERS or 4 * k * k * (60 + self.norm.dual.cost(d)) > allowed:
            return self
        rows, values = points.at_hand() if points.is_chunked else (None, points.values)
        count = min(_TRIAL_ROWS, max(_TRIAL_VALUES // d, _TRIAL_ROWS_FOR_PAIRS))
        step = slice(None, None, -(-len(values) // count))
        codes = partition.codes[step] if rows is None else partition.codes_at(rows[step])
        values, codes = values[step][codes != LEFT_OUT], codes[codes != LEFT_OUT]
        if len(codes) < 2:
            return self
        planes = Planes.of(self.centres, self.norm)
        margins = replace(self, planes=planes).measure(values, codes)[1]
        if share_kept < 1:
            helps = np.sort(margins)[1] + np.quantile(margins, share_kept) > 0  # one may stray
            planes = planes._replace(cap=float(np.quantile(margins, min(4 * share_kept + 0.02, 1))))
        else:
            few = slice(None, None, -(-len(codes) // _TRIAL_ROWS_FOR_PAIRS))
            side = self.norm.distance.coordinates(values[few]), codes[few]
            gap = extreme_between(self.norm, *side, *side, closest=True)
            # They must rule out half the rows, or show that the gap is not far smaller.
            helps = max(margins.min() + np.median(margins), 8 * margins.min()) > gap
        if not helps:
            return self
        gauge = replace(self, planes=planes)
        cost = gauge.measure(values, codes)[2] / len(codes) * (2 + d / 8)
        return gauge if cost * n <= allowed else self

    def measure(self, values: Floats, codes: Ints) -> tuple[Floats, Floats, int]:
        """Each row's radius and margin, and how many planes were tried."""
        planes = self.planes or Planes(np.empty((1, 0), np.intp), *np.empty((2, 1, 0)))
        radii, margins = np.full(len(codes), -np.inf), np.full(len(codes), np.inf)
        rows = self.norm.distance.stored_coordinates(values)
        tried = _measure(rows, codes, self.centres, self.norm.order, *planes, radii, margins)
        return radii, margins, tried


@dataclass(frozen=True, eq=False)
class Outposts:
    """The `held` rows have the lowest keys, and every other row's is at least `cutoff`."""

    held: Held
    cutoff: float = math.inf

    def trimmed(self, count: int) -> "Outposts":
        """With a copy of the `count` rows of the lowest keys alone, and of the lowest of another
        cluster, in case they all share one."""
        held, cutoff = self.held, self.cutoff
        if len(held) > count:
            cutoff = min(cutoff, float(np.partition(held.keys, count)[count]))
            kept = held.keys < cutoff
            ties = np.flatnonzero(held.keys == cutoff)
            kept[ties[: count - np.count_nonzero(kept)]] = True  # the first, however rows are cut
            is_rival = held.codes != held.codes[held.keys.argmin()]
            kept[np.where(is_rival, held.keys, np.inf).argmin()] |= is_rival.any()
            held = held.take(np.flatnonzero(kept))
        return Outposts(held.copied(), cutoff)

    def joined(self, later: "Outposts", count: int) -> "Outposts":
        sides = self.held, later.held
        values = np.concatenate([side.values for side in sides])
        codes = np.concatenate([side.codes for side in sides])
        keys = np.concatenate([side.keys for side in sides])
        both = Held(self.held.norm, values, np.arange(len(keys)), codes, keys)
        return Outposts(both, min(self.cutoff, later.cutoff)).trimmed(count)


def find_outposts(
    points: Rows, partition: Partition, gauge: Gauge, count: int | None, runner: Runner
) -> tuple[Outposts, Outposts]:
    """`count` rows for the closest pair, and as many for the farthest; or all rows, uncopied."""
    pieces = unweighted_pieces(points, partition, _PIECE_ROWS_PER_KEPT * (count or 1))
    if count is None:
        parts = runner.map(lambda piece: gauge.measure(*piece[:2])[:2], pieces, "Outer rows")
        radii, margins = map(np.concatenate, zip(*parts, strict=True))
        borders, rims = _all_held(gauge.norm, points.values, partition.codes, margins, -radii)
    else:
        meeting = Gauge(gauge.norm, _meeting_point(gauge.centres, partition.sizes)[None])
        task = partial(_outposts_of_piece, gauge, meeting, count)
        borders, rims = runner.fold(task, pieces, partial(_joined, count), "Outer rows")
    if gauge.planes is None:
        unknown = replace(borders.held, keys=np.full(len(borders.held), -np.inf))
        borders = Outposts(unknown, math.inf if borders.cutoff == math.inf else -math.inf)
    return borders, rims


def unweighted_pieces(points: Rows, partition: Partition, at_least: int = 1) -> Sequence[Piece]:
    edges, values = points.cut(at_least)
    return Mapped(Piece, values, partition.codes_between(edges), [np.empty(0)] * len(values))


def _meeting_point(centres: Floats, sizes: Floats) -> Floats:
    """Halfway from the largest cluster to its nearest."""
    largest = centres[sizes.argmax()]
    squares = np.square(centres - largest).sum(axis=1)
    squares[sizes.argmax()] = np.inf
    return np.asarray((largest + centres[squares.argmin()]) / 2)


def _all_held(norm: Norm, values: Floats, codes: Ints, *all_keys: Floats) -> list[Outposts]:
    places = np.flatnonzero(codes != LEFT_OUT)
    kept = slice(None) if len(places) == len(codes) else places
    return [Outposts(Held(norm, values, places, codes[kept], keys[kept])) for keys in all_keys]


def _outposts_of_piece(gauge: Gauge, meeting: Gauge, count: int, piece: Piece) -> list[Outposts]:
    """Without margins, the rows around one spot are kept, among which some pair will be close."""
    values, codes, _ = piece
    radii, margins, _ = gauge.measure(values, codes)
    if gauge.planes is None:
        margins = meeting.measure(values, np.minimum(codes, 0))[0]
    return [one.trimmed(count) for one in _all_held(gauge.norm, values, codes, margins, -radii)]


def _joined(count: int, earlier: list[Outposts], later: list[Outposts]) -> list[Outposts]:
    return [one.joined(other, count) for one, other in zip(earlier, later, strict=True)]


@vector_kernel
def _measure(
    rows: Floats,
    codes: Ints,
    centres: Floats,
    order: float,
    others: Ints,
    depths: Floats,
    rates: Floats,
    cap: float,
    radii: Floats,
    margins: Floats,
) -> int:
    tried, offset = 0, np.empty(rows.shape[1])
    for row in range(len(rows)):
        if codes[row] == LEFT_OUT:
            continue
        own, radius = np.uint64(codes[row]), 0.0
        for column in range(len(offset)):
            offset[column] = rows[row, column] - centres[own, column]
            radius += offset[column] * offset[column]
        radius = np.sqrt(radius)
        if order != 2:
            radius = 0.0
            for column in range(len(offset)):
                size = abs(offset[column])
                if order > 1e300:
                    radius = size if size > radius else radius
                else:
                    radius += size if order == 1 else size**order
            if 1 < order < 1e300:
                radius **= 1 / order
        radii[row] = radius = radius * (1 + SLACK)
        margin = cap
        for place in range(others.shape[1]):
            depth = depths[own, place] * (1 - SLACK)
            if depth - radius >= margin:
                break
            other, along = np.uint64(others[own, place]), 0.0
            for column in range(len(offset)):
                along += offset[column] * (centres[other, column] - centres[own, column])
            inside = depth - along * rates[own, place] - SLACK * radius
            margin = inside if inside < margin else margin
            tried += 1
        margins[row] = margin
    return tried
