"""How a measure is declared, and what it gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeVar

from clustergauge.measures.interval import Interval

Better = Literal["higher", "lower", "neither"]
Kind = Literal["internal", "external", "topic"]
Formula = TypeVar("Formula", bound=Callable[..., Any])


class Undefined(Exception):
    """Raised by a formula that has no value on its input. The message is the reason."""


@dataclass(frozen=True)
class Score:
    """A measure's value. Undefined, it is NaN with a `reason`; estimated, it has an interval."""

    value: float
    reason: str | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def within(cls, value: float, interval: Interval) -> Self:
        """A value with its interval, or alone if that is not defined."""
        return cls(value, None, *interval) if interval.defined else cls(value)

    @property
    def interval(self) -> Interval | None:
        return None if self.low is None or self.high is None else Interval(self.low, self.high)

    @property
    def defined(self) -> bool:
        return not math.isnan(self.value)

    def to_dict(self) -> dict[str, Any]:
        extras = {"reason": self.reason, "low": self.low, "high": self.high}
        return {"value": self.value} | {key: v for key, v in extras.items() if v is not None}


@dataclass(frozen=True)
class MeasureInfo:
    """What users may know of a measure. `options` names the keywords that change its value."""

    name: str
    kind: Kind
    family: str
    better: Better
    range: str
    compares_k: bool
    meaning: str
    source: str
    options: tuple[str, ...]


@dataclass(frozen=True)
class Measure(MeasureInfo):
    """One entry of the catalog. Functions, help, the reference and shared tests come from it."""

    needs: frozenset[str] = field(repr=False)
    formula: Callable[..., Any] = field(repr=False, compare=False)


@dataclass
class Family:
    """The measures of one file. Each formula takes the tallies of its kind."""

    title: str
    kind: Kind
    measures: list[Measure] = field(default_factory=list)

    def measure(
        self,
        *,
        better: Better,
        range: str,
        compares_k: bool,
        meaning: str,
        source: str,
        needs: tuple[str, ...] = (),
        options: tuple[str, ...] = (),
    ) -> Callable[[Formula], Formula]:
        """Declare the decorated formula as a measure of the same name.

        `needs` names the tallies that it reads, so that one pass can serve a whole panel.
        `options` names the keywords that change its value. `compares_k` says whether values
        for different numbers of clusters may be compared.
        """

        def declare(formula: Formula) -> Formula:
            self.measures.append(
                Measure(
                    name=formula.__name__,
                    kind=self.kind,
                    family=self.title,
                    better=better,
                    range=range,
                    compares_k=compares_k,
                    meaning=meaning,
                    source=source,
                    options=options,
                    needs=frozenset(needs),
                    formula=formula,
                )
            )
            return formula

        return declare


def ratio(numerator: float, denominator: float, reason: str) -> float:
    """Divide non-negative numbers: x/0 is infinite, and 0/0 is undefined for `reason`."""
    if denominator != 0:
        return numerator / denominator
    if numerator == 0:
        raise Undefined(reason)
    return math.inf
