"""How a measure is declared, and what it gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeVar

from clustergauge.measures.interval import Interval

Better = Literal["higher", "lower", "neither"]
Kind = Literal["internal", "external", "membership", "cover", "tree", "graph", "topic"]
# "points" are rows with any distance, given or computed; "coordinates" rules out given ones.
Input = Literal[
    "points", "coordinates", "graph", "documents", "partition", "memberships", "cover",
    "tree", "topics",
]  # fmt: skip
Formula = TypeVar("Formula", bound=Callable[..., Any])

ALL_EQUAL = "all rows are equal"

_USUAL_INPUT: dict[Kind, Input] = {
    "internal": "points",
    "external": "partition",
    "membership": "memberships",
    "cover": "cover",
    "tree": "tree",
    "graph": "graph",
    "topic": "topics",
}


class Undefined(Exception):
    """Raised by a formula that has no value on its input. The message is the reason."""


@dataclass(frozen=True)
class Score:
    """A measure's value, as found in the `measures` of a result.

    Attributes
    ----------
    value : float
        The score. It is NaN where the measure is undefined on this input.
    reason : str or None
        Why the value is undefined.
    low, high : float or None
        The ends of a 95% confidence interval, where the value has one, as an estimate does.
    certain : bool
        Whether `low` and `high` are no confidence interval, but a range that is sure to hold the
        exact value, as for Dunn on large data.
    interval : tuple of float or None
        `low` and `high` together.
    defined : bool
        Whether the value is not NaN.

    Examples
    --------
    >>> import clustergauge as cg
    >>> score = cg.evaluate([[0], [1], [2]], ["a", "a", "a"]).measures["silhouette"]
    >>> score.defined, score.reason
    (False, 'there is only one cluster')
    """

    value: float
    reason: str | None = None
    low: float | None = None
    high: float | None = None
    certain: bool = False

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
        """The value, with the reason and the interval's ends where there are any."""
        extras = {"reason": self.reason, "low": self.low, "high": self.high}
        extras["certain"] = self.certain or None
        return {"value": self.value} | {key: v for key, v in extras.items() if v is not None}


@dataclass(frozen=True)
class MeasureInfo:
    """The description of a measure, as `list_measures` gives it.

    Attributes
    ----------
    name : str
        Its name in `measures=` and in results.
    kind : {"internal", "external", "membership", "cover", "tree", "graph", "topic"}
        Whether it judges clusters by the data, clusters by true classes, soft memberships,
        overlapping sets by true ones, a hierarchy, a graph's communities, or topics.
    family : str
        The title of the group of measures that it belongs to.
    better : {"higher", "lower", "neither"}
        Which values are good. With "neither", it describes and does not judge.
    range : str
        The values that it can take, such as "[-1, 1]".
    compares_k : bool
        Whether its values for different numbers of clusters may be compared.
    meaning : str
        What it measures, and how to read it.
    source : str
        The publication or program that defines it.
    options : tuple of str
        The keywords that change its value.
    """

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

    accepts: frozenset[Input] = field(repr=False)
    needs: frozenset[str] = field(repr=False)
    formula: Callable[..., Any] = field(repr=False, compare=False)


@dataclass
class Family:
    """The measures of one file. Each formula takes the tallies of its kind.

    `accepts` holds for those that name none of their own, and is by default the kind's usual input.
    """

    title: str
    kind: Kind
    accepts: tuple[Input, ...] = ()
    measures: list[Measure] = field(default_factory=list)

    def measure(
        self,
        *,
        better: Better,
        range: str,
        compares_k: bool,
        meaning: str,
        source: str,
        accepts: tuple[Input, ...] = (),
        needs: tuple[str, ...] = (),
        options: tuple[str, ...] = (),
    ) -> Callable[[Formula], Formula]:
        """Declare the decorated formula as a measure of the same name.

        `accepts` names the inputs that it can judge by, of which any one is enough.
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
                    accepts=frozenset(accepts or self.accepts or [_USUAL_INPUT[self.kind]]),
                    needs=frozenset(needs),
                    formula=formula,
                )
            )
            return formula

        return declare


def score_of(measure: Measure, tallies: Any) -> Score:
    """The formula's value, or NaN with its reason."""
    try:
        return Score(float(measure.formula(tallies)))
    except Undefined as undefined:
        return Score(math.nan, str(undefined))


def ratio(numerator: float, denominator: float, reason: str) -> float:
    """Divide non-negative numbers: x/0 is infinite, and 0/0 is undefined for `reason`."""
    if denominator != 0:
        return numerator / denominator
    if numerator == 0:
        raise Undefined(reason)
    return math.inf
