"""How far each rival lies from the best, for clusterings and topic models alike."""

from collections.abc import Mapping
from typing import Any, Protocol

from clustergauge.views.charts import Intervals


class Estimate(Protocol):
    @property
    def estimate(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


def differences_chart(measure: str, best: Any, rivals: Mapping[Any, Estimate]) -> Intervals:
    """Each estimate is the rival's value minus that of the `best`."""
    found = rivals.values()
    return Intervals(
        title=f"Difference from {best} in {measure}",
        caption="A line is the difference's 95% interval. One that stays clear of zero is blue; "
        "one that crosses zero is grey, and that difference may be chance.",
        x_label=f"{measure}, minus that of {best}",
        labels=[str(name) for name in rivals],
        values=[one.estimate for one in found],
        low=[one.low for one in found],
        high=[one.high for one in found],
        strong=[one.low > 0 or one.high < 0 for one in found],
        levels={"no difference": 0},
    )
