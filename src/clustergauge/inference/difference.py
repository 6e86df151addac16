"""The gap between two labellings, or two topic models, on one measure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from clustergauge.measures.interval import Interval
from clustergauge.results import display, strict_json
from clustergauge.runtime.arrays import Column


@dataclass(frozen=True, repr=False)
class Difference:
    """The score of `a` minus that of `b`, with a 95% interval.

    Attributes
    ----------
    a, b
        The names of the two labellings or topic models.
    measure : str
        The measure on which they are compared.
    better : str
        Its direction: "higher", "lower" or "neither".
    estimate : float
        The difference on the data at hand.
    low, high : float
        The ends of the interval, or NaN where there is none.
    reason : str or None
        Why there is no interval.
    winner
        The name of the one that is better beyond doubt, or None.
    too_close_to_call : bool
        Whether the interval holds zero.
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
        return Interval(self.low, self.high).covers(0)

    @property
    def winner(self) -> Any:
        """The one that is better beyond doubt, or None."""
        if self.better == "neither" or not (self.low > 0 or self.high < 0):
            return None
        return self.a if (self.low > 0) == (self.better == "higher") else self.b

    def to_dict(self) -> dict[str, Any]:
        """The difference as strict JSON data."""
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
        return display().difference_text(self)


def differences_table(differences: Sequence[Difference]) -> dict[str, Column]:
    names = "a", "b", "measure", "estimate", "low", "high", "winner", "too_close_to_call", "reason"
    return {name: [getattr(one, name) for one in differences] for name in names}
