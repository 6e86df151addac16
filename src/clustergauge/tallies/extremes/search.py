"""Both extremes, exact where bounds allow within a budget, and else as ranges that hold them."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.threads import Runner, one_blas_thread
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.extremes.closest import closest_pair
from clustergauge.tallies.extremes.farthest import farthest_pair
from clustergauge.tallies.extremes.norm import Norm
from clustergauge.tallies.extremes.outposts import (
    Gauge,
    Outposts,
    find_outposts,
    unweighted_pieces,
)
from clustergauge.tallies.extremes.sweeps import (
    SLACK,
    Held,
    Span,
    extreme_between,
)
from clustergauge.tallies.moments import Moments, Piece
from clustergauge.tallies.pairs import PointDistances, pass_over_pairs

# A pass over pairs that costs less is over before bounds could pay for their kernel.
LEAST_BUDGET = 2e8
# Data in memory is searched whole up to this size. Of any other, only so many outposts are kept.
MOST_WHOLE_ROWS, _MOST_WHOLE_VALUES = 1 << 20, 1 << 26
MOST_KEPT_ROWS, _MOST_KEPT_VALUES = 1 << 15, 1 << 21
_FEWEST_STRAYS, _MOST_STRAYS = 8, 1024
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Extremes:
    """In the units of the `Distance`. Some pair of rows lies `closest.high` apart, and some pair
    `farthest.low`."""

    closest: Span
    farthest: Span

    @classmethod
    def of(cls, found: PointDistances) -> "Extremes":
        assert found.closest is not None
        assert found.farthest is not None
        closest, farthest = float(found.closest.min()), float(found.farthest.max())
        return cls(Span(closest, closest), Span(farthest, farthest))

    @property
    def is_exact(self) -> bool:
        return all(span.low == span.high for span in (self.closest, self.farthest))


def bounded_extremes(
    points: Rows,
    partition: Partition,
    norm: Norm,
    moments: Moments,
    budget: float,
    runner: Runner,
    *,
    whole: bool = False,
) -> Extremes:
    """`moments` are in the coordinates of `norm`. `whole` searches rows in memory whole, however
    many there are."""
    n, d = int(partition.group_starts[-1]), points.d
    fits = whole or points.n <= min(MOST_WHOLE_ROWS, _MOST_WHOLE_VALUES // d)
    count = min(MOST_KEPT_ROWS, max(2, _MOST_KEPT_VALUES // d))
    kept = None if fits and not (points.is_chunked or runner.remote) else count
    with one_blas_thread():
        gauge = Gauge(norm, moments.centroids + moments.centring.origin)
        gauge = gauge.with_planes_if_they_pay(points, partition, (kept or n) / n, budget)
        borders, rims = find_outposts(points, partition, gauge, kept, runner)
        closest = closest_pair(borders.held, budget / 2, runner.local, whole=whole)
        farthest = farthest_pair(rims.held, budget / 2, runner.local)
    # Lengths are negated for the farthest pair, so that both searches are for a least value.
    most = int(np.clip(budget / 2 / (n * norm.cost(d)), _FEWEST_STRAYS, _MOST_STRAYS))
    near = _Unsettled.of(borders, closest.high, most)
    # The outermost row has a partner at least its radius away. If no such pair was found, the
    # whole rim lies to one side, and only a second pass can find one.
    radius = -float(rims.held.keys.min())
    is_lopsided = farthest.low < radius * (1 - 2 * SLACK)
    far = _Unsettled.of(rims, -max(farthest.low, radius), most, _FEWEST_STRAYS * is_lopsided)
    least, greatest = closest.high, farthest.low
    if len(near.strays) or len(far.strays):
        task = partial(_from_strays, near.strays, far.strays)
        pieces = unweighted_pieces(points, partition)
        found = runner.fold(task, pieces, _lesser, "Stray rows")
        least, greatest = min(least, float(found[0])), max(greatest, -float(found[1]))
    closest = Span(max(0.0, min(closest.low, near.bound, least)), least)
    farthest = Span(greatest, max(farthest.high, -far.bound, greatest))
    return Extremes(*(Span(*map(norm.as_distance, span)) for span in (closest, farthest)))


def sampled_extremes(points: Rows, partition: Partition, count: int, runner: Runner) -> Extremes:
    """Under any distance at all, the extremes of some rows bound those of all from one side."""
    rows = np.sort(np.random.default_rng(0).choice(points.n, min(count, points.n), replace=False))
    codes = partition.codes_at(rows)
    if not (codes != LEFT_OUT).any():
        return Extremes(Span(0.0, math.inf), Span(0.0, math.inf))
    distance, some = Distance.of(points), Partition.from_codes(codes, partition.names)
    (found,) = pass_over_pairs(points.take(rows), [some], distance, runner.local, extremes=True)
    found.zero_below(distance.resolution, 1)
    seen = Extremes.of(found)
    if len(rows) == points.n:
        return seen
    return Extremes(Span(0.0, seen.closest.high), Span(seen.farthest.low, math.inf))


@dataclass(frozen=True, eq=False)
class _Unsettled:
    """Of the pairs with a row that was not held, none is below `bound` unless its other row is one
    of the `strays`. A few outliers, or rows in the wrong cluster, would else spoil the bound."""

    strays: Held
    bound: float

    @classmethod
    def of(cls, outposts: Outposts, found: float, most: int, fewest: int = 0) -> "_Unsettled":
        held, cutoff = outposts.held, outposts.cutoff
        if math.isinf(cutoff):
            return cls(held.take(np.arange(0)).copied(), cutoff)
        lowest = np.sort(held.keys)
        count = int(np.searchsorted(lowest + cutoff, found))
        if count > min(most, len(held) - 1):  # a second pass would not settle it
            count = min(fewest, len(held) - 1)
        strays = held.take(held.lowest(count)).copied()
        return cls(strays, min(float(lowest[count]), cutoff) + cutoff)


def _lesser(earlier: Floats, later: Floats) -> Floats:
    return np.minimum(earlier, later)


def _from_strays(near: Held, far: Held, piece: Piece) -> Floats:
    """The closest pair from the `near` strays to a piece, and minus the farthest from the `far`."""
    (values, codes, _), norm, found = piece, near.norm, np.array([math.inf, 0.0])
    for side, strays in enumerate((near, far)):
        if not len(strays):
            continue
        closest, sources = strays is near, strays.coordinates(slice(None))
        wanted = np.flatnonzero(codes != LEFT_OUT if closest else np.isin(codes, strays.codes))
        for start in range(0, len(wanted), _ROWS_AT_ONCE):
            rows = wanted[start : start + _ROWS_AT_ONCE]
            queries = norm.distance.coordinates(values[rows]), codes[rows]
            length = extreme_between(norm, sources, strays.codes, *queries, closest=closest)
            found[side] = min(found[side], length if closest else -length)
    return found
