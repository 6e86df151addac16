"""When measures are estimated, and which of them can be."""

import math
from collections.abc import Sequence, Set
from dataclasses import replace

from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.inference import costs
from clustergauge.inference.estimates import Estimates, estimate
from clustergauge.inference.pair_estimates import estimate_from_pairs
from clustergauge.measures.declaration import Measure, Score
from clustergauge.measures.extremes import dunn_range
from clustergauge.measures.requirements import past_limit
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances import SQUARED
from clustergauge.tallies.extremes.norm import Norm
from clustergauge.tallies.extremes.search import LEAST_BUDGET, bounded_extremes, sampled_extremes
from clustergauge.tallies.internal import InternalTallies

DEFAULT_TOLERANCE = 0.002
# What a sample of rows can stand in for, and what a sample of pairs can.
ESTIMABLE = frozenset({"neighbours", "sums", "affinities"})
FROM_PAIRS = frozenset({"ordered", "correlation"})

# About half a minute on two cores: 220,000 rows of 2 columns, 160,000 of 16, or 45,000 of 384.
MOST_EXACT_WORK = 2.5e10
WORK_FOR_BOUNDS = 4e9
_WORK_FOR_A_ONE_SIDED_BOUND = 3e8
_GPU_SPEED = 200
# Up to this many rows, all pairs are no more than a sample would hold.
_MOST_ROWS_FOR_ALL_PAIRS = 2000

_LINEAR = frozenset({"moments", "centroids", "similarities", "ordered"})


def exact_work(points: Rows | None, partitions: Sequence[Partition], runner: Runner) -> float:
    """Of the pass over pairs for these labellings together. Given distances need none."""
    if points is None or not points.has_coordinates:
        return 0.0
    return costs.of_exact_pass(points, partitions) / (_GPU_SPEED if runner.device == "cuda" else 1)


def estimate_if_due(
    t: InternalTallies,
    measures: Sequence[Measure],
    work: float,
    *,
    tolerance: float | None,
    random_state: int,
) -> Estimates:
    """Estimate those of `measures` that can be, given a tolerance or too much exact `work`."""
    if t.data is None or not measures:
        return Estimates(t)
    too_much, closeness = work > MOST_EXACT_WORK, tolerance or DEFAULT_TOLERANCE
    found = Estimates(t)
    if t.points.has_coordinates and (too_much or tolerance is not None):
        wanted = _from_rows(t, measures)
        found = estimate(t, wanted, closeness, random_state)
        if too_much and not wanted:  # else it says whether the pass was the cheaper way after all
            found = replace(found, spares_pairs=True)
    if found.spares_pairs:
        ranges = {m.name: _dunn(found.tallies) for m in measures if m.needs == {"extremes"}}
        found = replace(found, ranges=ranges)
    is_asked = tolerance is not None and t.partition.n > _MOST_ROWS_FOR_ALL_PAIRS
    paired = [
        measure
        for measure in measures
        if is_from_pairs(measure.needs)
        and (
            is_asked
            or past_limit(measure.needs, t.partition)
            or (too_much and visits_pairs(measure.needs))
        )
    ]
    if not paired:
        return found
    from_pairs = estimate_from_pairs(found.tallies, paired, closeness, random_state)
    return replace(found, from_pairs=from_pairs)


def is_from_pairs(needs: Set[str]) -> bool:
    return bool(needs) and needs <= FROM_PAIRS


def can_estimate(needs: Set[str]) -> bool:
    return bool(needs & ESTIMABLE) or is_from_pairs(needs)


def visits_pairs(needs: Set[str]) -> bool:
    """Sorted distances do too, but have a limit of their own."""
    return bool(needs - _LINEAR)


def cannot_estimate(needs: Set[str]) -> str | None:
    if visits_pairs(needs - ESTIMABLE) and not is_from_pairs(needs):
        return "it cannot be estimated from a sample; pass exact=True (--exact) to compute it"
    return None


def _from_rows(t: InternalTallies, measures: Sequence[Measure]) -> list[Measure]:
    estimable = ESTIMABLE if t.graph is None else ESTIMABLE - {"affinities"}
    wanted = [measure for measure in measures if measure.needs and measure.needs <= estimable]
    in_closed_form = t.distance.form == SQUARED and not t.points.is_chunked
    if in_closed_form and not any("affinities" in measure.needs for measure in wanted):
        return []
    return wanted


def _dunn(t: InternalTallies) -> Score:
    points, norm, per_pair = t.points, Norm.of(t.points), costs.of_pair(t.points)
    is_small = points.n * points.n / 2 * per_pair < LEAST_BUDGET and not points.is_chunked
    if norm is None or is_small:
        count = math.isqrt(int(2 * _WORK_FOR_A_ONE_SIDED_BOUND / per_pair))
        return dunn_range(sampled_extremes(points, t.partition, count, t.runner))
    moments = t.moments_under_distance
    return dunn_range(
        bounded_extremes(points, t.partition, norm, moments, WORK_FOR_BOUNDS, t.runner)
    )
