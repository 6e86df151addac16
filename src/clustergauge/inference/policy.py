"""When measures are estimated, and which of them can be."""

from collections.abc import Sequence, Set
from dataclasses import replace

from clustergauge.data.rows import Rows
from clustergauge.inference.estimates import Estimates, estimate
from clustergauge.measures.declaration import Measure
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances import SQUARED
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.internal import InternalTallies

DEFAULT_TOLERANCE = 0.002
ESTIMABLE = frozenset({"neighbours", "sums", "affinities"})

# About half a minute on two cores: 220,000 rows of 2 columns, 160,000 of 16, or 45,000 of 384.
MOST_EXACT_WORK = 2.5e10
_GPU_SPEED = 200
_SCIPY_COST, _CALLABLE_COST = 4, 1000

_LINEAR = frozenset({"moments", "centroids", "similarities", "ordered"})


def estimate_if_due(
    t: InternalTallies,
    measures: Sequence[Measure],
    *,
    exact: bool | None,
    tolerance: float | None,
    random_state: int,
) -> Estimates:
    """Estimate those of `measures` that can be, given a tolerance or too much exact work."""
    if exact or t.data is None or not t.data.has_coordinates:
        return Estimates(t)
    too_much = too_much_work(t.points, int(t.partition.group_starts[-1]), t.runner)
    if tolerance is None and not too_much:
        return Estimates(t)
    estimable = ESTIMABLE if t.graph is None else ESTIMABLE - {"affinities"}
    wanted = [measure for measure in measures if measure.needs and measure.needs <= estimable]
    in_closed_form = t.distance.form == SQUARED and not t.points.is_chunked
    if in_closed_form and not any("affinities" in measure.needs for measure in wanted):
        wanted = []
    found = estimate(t, wanted, tolerance or DEFAULT_TOLERANCE, random_state)
    return replace(found, spares_pairs=True) if too_much else found


def too_much_work(points: Rows, rows: int, runner: Runner) -> bool:
    if not points.has_coordinates:
        return False  # every distance is at hand already
    work = rows * rows / 2 * (1 + points.values_per_row / 16)
    if Distance.of(points).form is None:
        work *= _CALLABLE_COST if callable(points.metric.function) else _SCIPY_COST
    return work > MOST_EXACT_WORK * (_GPU_SPEED if runner.device == "cuda" else 1)


def visits_pairs(needs: Set[str]) -> bool:
    """Sorted distances do too, but have a limit of their own."""
    return bool(needs - _LINEAR)


def cannot_estimate(needs: Set[str]) -> str | None:
    if visits_pairs(needs - ESTIMABLE):
        return "it cannot be estimated from a sample; pass exact=True (--exact) to compute it"
    return None
