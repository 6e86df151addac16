"""The kinds of chart, as plain data. Whoever makes one keeps it small enough to read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clustergauge.reports.views.document import Chart
from clustergauge.runtime.arrays import AnyArray, Column, Ints


@dataclass(frozen=True)
class Line:
    """Values over whole numbers, with a band if `low` and `high` are given.

    A `faint` line is there for comparison only.
    """

    name: str
    values: Mapping[int, float]
    low: Mapping[int, float] = field(default_factory=dict)
    high: Mapping[int, float] = field(default_factory=dict)
    faint: bool = False


@dataclass(frozen=True, kw_only=True)
class Curves(Chart):
    """`pick` names the place along x that was chosen, `marks` others, and `levels` heights."""

    lines: Sequence[Line]
    pick: Mapping[str, int] = field(default_factory=dict)
    marks: Mapping[str, int] = field(default_factory=dict)
    levels: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Group:
    """Points of one colour. `colour` is a place in the palette, or None for grey."""

    name: str
    x: Column
    y: Column
    colour: int | None = 0
    labels: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Scatter(Chart):
    """A map has no ticks and one scale for both axes. `x_levels` names places along x.

    A small map has no legend. If it is `named`, its groups are named where they lie.
    """

    groups: Sequence[Group]
    is_map: bool = False
    named: bool = False
    x_levels: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Intervals(Chart):
    """A row for each label: a dot or a bar at its value, and a line from `low` to `high`.

    Rows that are not `strong` are grey, and `flagged` ones orange. `levels` names places along x,
    such as chance, and the axis covers `span` at least.
    """

    labels: Sequence[str]
    values: Column
    low: Column | None = None
    high: Column | None = None
    strong: Sequence[bool] | None = None
    flagged: Sequence[bool] = ()
    span: Sequence[float] = ()
    levels: Mapping[str, float] = field(default_factory=dict)
    bars: bool = False


@dataclass(frozen=True)
class Node:
    """A cluster of one labelling, at a place `x` from 0 to 1."""

    level: int
    x: float
    name: str
    size: float
    colour: int | None = 0


@dataclass(frozen=True, kw_only=True)
class Splits(Chart):
    """A row of clusters for each of the `levels`, from the top down. An edge joins two places in
    `nodes`, with the rows that they share and what share of the lower cluster those are."""

    levels: Sequence[str]
    nodes: Sequence[Node]
    edges: Sequence[tuple[int, int, float, float]]


@dataclass(frozen=True)
class Blade:
    """One group's values at evenly spaced ranks, from the highest down."""

    name: str
    values: Column
    size: float
    colour: int | None = 0


@dataclass(frozen=True, kw_only=True)
class Profile(Chart):
    """Sorted values as a blade for each group, as thick as the group is large."""

    blades: Sequence[Blade]
    levels: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class HeatMap(Chart):
    """Cells show `values` and are as dark as `shades`, from 0 to 1. `marked` ones are framed.

    Cells that show `texts` instead have shades from -1 to 1, in two colours.
    """

    rows: Sequence[str]
    columns: Sequence[str]
    values: NDArray[Any]
    shades: NDArray[Any]
    marked: Sequence[tuple[int, int]] = ()
    texts: Sequence[Sequence[str]] = ()

    @property
    def is_wide(self) -> bool:
        """Whether it needs a row of the page to itself."""
        return len(self.columns) > (4 if self.texts else 12)


@dataclass(frozen=True)
class Branch:
    """A line through (height, place) points. `colour` is a place in the palette, or None."""

    points: Sequence[tuple[float, float]]
    colour: int | None


@dataclass(frozen=True, kw_only=True)
class Dendrogram(Chart):
    """A tree on its side, with a leaf at each whole place. `wedges` are filled, and stand for all
    that is folded into a leaf. `levels` names heights, and `groups` colours."""

    leaves: Sequence[str]
    links: Sequence[Branch]
    wedges: Sequence[Branch] = ()
    levels: Mapping[str, float] = field(default_factory=dict)
    groups: Mapping[str, int] = field(default_factory=dict)


def largest(sizes: AnyArray, count: int) -> Ints:
    """The places of the largest, in their own order."""
    return np.sort(np.argsort(-sizes, kind="stable")[:count])
