"""How far each rival lies from the best, for clusterings and topic models alike."""

import math
from collections.abc import Sequence

from clustergauge.inference.difference import Difference
from clustergauge.reports.views.charts import Intervals

MOST_RIVALS = 24


def differences_chart(behind: Sequence[Difference]) -> Intervals:
    """In each difference, `a` is a rival and `b` the best. The nearest come first."""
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
