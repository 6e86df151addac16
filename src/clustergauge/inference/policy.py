"""When measures are estimated, and which of them can be."""

from collections.abc import Set

from clustergauge.data.rows import Rows
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.distances.metric import Distance

DEFAULT_TOLERANCE = 0.002
ESTIMABLE = frozenset({"neighbours", "sums", "affinities"})

# About half a minute on two cores: 220,000 rows of 2 columns, 160,000 of 16, or 45,000 of 384.
MOST_EXACT_WORK = 2.5e10
_GPU_SPEED = 200
_SCIPY_COST, _CALLABLE_COST = 4, 1000

_LINEAR = frozenset({"moments", "centroids", "similarities", "ordered"})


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
