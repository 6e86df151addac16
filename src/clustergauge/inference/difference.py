"""The gap between two labellings, or two topic models, on one measure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from clustergauge.measures.confidence import CONFIDENCE
from clustergauge.reports.views.cells import format_number, printable
from clustergauge.results import strict_json
from clustergauge.runtime.arrays import Column


@dataclass(frozen=True, repr=False)
class Difference:
    """The score of `a` minus that of `b`, with a 95% interval from `low` to `high`.

    Where there is no interval, its ends are NaN and `reason` says why. `better` is the measure's
    direction.
    """

    a: Any
    b: Any
    measure: str
    better: str
    estimate: float
    low: float = math.nan
    high: float = math.nan
    reason: str | None = None

    @property
    def too_close_to_call(self) -> bool:
        """Whether the interval holds zero."""
        return self.low <= 0 <= self.high

    @property
    def winner(self) -> Any:
        """The one that is better beyond doubt, or None."""
        if self.better == "neither" or not (self.low > 0 or self.high < 0):
            return None
        return self.a if (self.low > 0) == (self.better == "higher") else self.b

    def to_dict(self) -> dict[str, Any]:
        fields = {
            "a": str(self.a),
            "b": str(self.b),
            "measure": self.measure,
            "estimate": self.estimate,
            "low": self.low,
            "high": self.high,
            "winner": None if self.winner is None else str(self.winner),
            "too_close_to_call": self.too_close_to_call,
        }
        return dict(strict_json(fields | ({"reason": self.reason} if self.reason else {})))

    def __repr__(self) -> str:
        opening = f"{self.a} minus {self.b} in {self.measure}: {self._figures}"
        return printable(f"{opening}. {self._call[0].upper()}{self._call[1:]}.")

    @property
    def _figures(self) -> str:
        if self.reason:
            return format_number(self.estimate)
        estimate, low, high = map(format_number, (self.estimate, self.low, self.high))
        return f"{estimate} ({CONFIDENCE:.0%} interval {low} to {high})"

    @property
    def _call(self) -> str:
        if self.reason:
            return f"no interval: {self.reason}"
        if self.low == self.high == 0:
            return "a tie"
        if self.too_close_to_call:
            return "too close to call"
        return "they differ" if self.winner is None else f"the better is {self.winner}"


def differences_table(differences: Sequence[Difference]) -> dict[str, Column]:
    names = "a", "b", "measure", "estimate", "low", "high", "winner", "too_close_to_call", "reason"
    return {name: [getattr(one, name) for one in differences] for name in names}
