"""Differences in words and in a chart, for clusterings and topic models alike."""

import math
from collections.abc import Sequence

from clustergauge.inference.difference import Difference
from clustergauge.measures.interval import CONFIDENCE
from clustergauge.reports.views.cells import format_number, printable
from clustergauge.reports.views.charts import Intervals

MOST_RIVALS = 24


def as_sentence(difference: Difference) -> str:
    opening = f"{difference.a} minus {difference.b} in {difference.measure}"
    call = outcome_of(difference)
    return printable(f"{opening}: {with_interval(difference)}. {call[0].upper()}{call[1:]}.")


def with_interval(difference: Difference) -> str:
    """Such as "0.0412 (95% interval 0.0107 to 0.0716)"."""
    estimate, low, high = map(format_number, (difference.estimate, difference.low, difference.high))
    if difference.reason:
        return estimate
    return f"{estimate} ({CONFIDENCE:.0%} interval {low} to {high})"


def outcome_of(difference: Difference) -> str:
    """Such as "a tie" or "the better is ward"."""
    if difference.reason:
        return f"no interval: {difference.reason}"
    if difference.low == difference.high == 0:
        return "a tie"
    if difference.too_close_to_call:
        return "too close to call"
    return "they differ" if difference.winner is None else f"the better is {difference.winner}"


def differences_chart(behind: Sequence[Difference]) -> Intervals:
    """How far each rival, `a`, lies from the best, `b`. The nearest come first."""
    measure, better, best = behind[0].measure, behind[0].better, behind[0].b
    caption = (
        f"{better.capitalize()} is better. A line is a 95% interval. Where it reaches zero it is "
        "grey, and the difference is too close to call."
    )
    if len(behind) > MOST_RIVALS:
        caption += f" Shown: the nearest {MOST_RIVALS} of {len(behind):,}."
    found = behind[:MOST_RIVALS]
    if any(math.isnan(one.low) for one in found):
        caption += " A dot without a line has no interval."
    return Intervals(
        title=f"Difference from {best} in {measure}",
        caption=caption,
        x_label=f"difference in {measure}",
        labels=[str(one.a) for one in found],
        values=[one.estimate for one in found],
        low=[one.low for one in found],
        high=[one.high for one in found],
        strong=[one.low > 0 or one.high < 0 for one in found],
        levels={"no difference": 0},
    )
