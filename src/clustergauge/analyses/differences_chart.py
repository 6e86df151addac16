"""How far each rival lies from the best, for clusterings and topic models alike."""

import math
from collections.abc import Mapping
from typing import Any, Protocol

from clustergauge.views.charts import Intervals

MOST_RIVALS = 24


class Estimate(Protocol):
    @property
    def estimate(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


def differences_chart(
    measure: str, better: str, best: Any, rivals: Mapping[Any, Estimate]
) -> Intervals:
    """Each estimate is the rival's value minus that of the `best`. The nearest come first."""
    caption = (
        f"{better.capitalize()} is better. A line is a 95% interval. Where it reaches zero it is "
        "grey, and the difference is too close to call."
    )
    if len(rivals) > MOST_RIVALS:
        caption += f" Shown: the nearest {MOST_RIVALS} of {len(rivals):,}."
    rivals = dict(list(rivals.items())[:MOST_RIVALS])
    found = rivals.values()
    if any(math.isnan(one.low) for one in found):
        caption += " A dot without a line has no interval."
    return Intervals(
        title=f"Difference from {best} in {measure}",
        caption=caption,
        x_label=f"difference in {measure}",
        labels=[str(name) for name in rivals],
        values=[one.estimate for one in found],
        low=[one.low for one in found],
        high=[one.high for one in found],
        strong=[one.low > 0 or one.high < 0 for one in found],
        levels={"no difference": 0},
    )
