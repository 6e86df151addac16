"""The table of a choice's clusters: a row each, with its size and what sets it apart."""

import heapq
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from clustergauge.errors import counted
from clustergauge.reports.views.cells import Worded, format_cell, format_number
from clustergauge.reports.views.document import Block, OnPage, Table
from clustergauge.runtime.arrays import Column
from clustergauge.selection.profile import Profile
from clustergauge.selection.result import Candidate, ChoiceOfK

# Hennig's bounds for a cluster that is recovered, and for one that is dissolved.
STABLE, _DISSOLVED = 0.75, 0.5
_WIDEST_CELL, _GAP = 32, 2
_DIGITS, _MOST_DECIMALS = 4, 6


@dataclass(frozen=True)
class _Room:
    """What a view has room for. `width` is in characters."""

    clusters: int
    columns: int
    width: float


_IN_TEXT, _ON_A_PAGE = _Room(20, 6, 100), _Room(500, 12, math.inf)


@dataclass(frozen=True)
class _Trait:
    """A column of the data, as a cell for each cluster."""

    name: str
    cells: list[object]
    explained: float
    is_mean: bool


def cluster_table(result: ChoiceOfK, level: Candidate, title: str) -> Block:
    """`level` is the recommended clustering, or where that is k = 1 the best split."""
    return OnPage(
        lambda: [_table(result, level, title, _ON_A_PAGE)], [_table(result, level, title, _IN_TEXT)]
    )


def rows_in_use(result: ChoiceOfK) -> int:
    return len(result.labels) - len(result.unlabelled_rows)


def column_names(profile: Profile) -> list[str]:
    """The most telling first."""
    return [trait.name for trait in _traits(profile, [], None)]


def percent(share: float) -> Worded:
    return Worded(share, "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}")


def _table(result: ChoiceOfK, level: Candidate, title: str, room: _Room) -> Table:
    places = np.sort(np.argsort(-level.sizes, kind="stable")[: room.clusters])
    n_rows, sizes = rows_in_use(result), level.sizes[places].tolist()
    names, captions = [str(name) for name in level._names[places].tolist()], []
    if hidden := level.k - len(places):
        captions.append(
            f"Shown: the {len(places)} largest of {level.k:,} clusters. The other {hidden:,} hold "
            f"{counted(int(level.sizes.sum()) - sum(sizes), 'row')}; the JSON lists them all."
        )
    if (n_noise := n_rows - int(level.sizes.sum())) > 0:
        names, sizes = [*names, "(noise)"], [*sizes, n_noise]
        captions.append("Noise: rows that are in no cluster.")
    columns: dict[str, list[object]] = {
        "cluster": [*names],
        "size": sizes,
        "share": [percent(size / n_rows) for size in sizes],
    }
    if level is result._chosen and "stability" in result.clusters:
        columns["stability"] = [_stability(one) for one in result.clusters["stability"][places]]
        captions.append("Stability: the overlap with a cluster found afresh in half the rows.")
    if result._profile is not None:
        traits = _traits(result._profile, names[: len(places)], room.columns)
        shown = _add_traits(columns, traits, room.width)
        captions.append(_caption(shown, len(column_names(result._profile))))
    padded = {name: cells + [None] * (len(names) - len(cells)) for name, cells in columns.items()}
    return Table(title, padded, " ".join(captions), max_rows=None, compact=True)


def _stability(value: float) -> Worded:
    if math.isnan(value):
        return Worded(value, "not tested")
    reading = "stable" if value > STABLE else "doubtful" if value > _DISSOLVED else "dissolves"
    return Worded(value, f"{reading} {value:.2f}")


def _traits(profile: Profile, clusters: list[str], most: int | None) -> list[_Trait]:
    """The `most` telling columns of either kind."""
    means = _lines(profile.table(), clusters, is_mean=True)
    categories = _lines(profile.categories_table(), clusters, is_mean=False)
    return list(islice(heapq.merge(means, categories, key=lambda one: -one.explained), most))


def _lines(table: Mapping[str, Column], clusters: list[str], *, is_mean: bool) -> Iterator[_Trait]:
    """A profile's tables have a line for each column, sorted, and a column for each cluster."""
    for line, name in enumerate(table.get("column", ())):
        cells = [table[f"cluster {cluster}"][line] for cluster in clusters]
        yield _Trait(str(name), cells, float(table["explained"][line]), is_mean)


def _add_traits(
    columns: dict[str, list[object]], traits: list[_Trait], room: float
) -> list[_Trait]:
    """Add the first, and as many more as fit. Returns those."""
    width = sum(_width(name, cells) for name, cells in columns.items())
    added: list[_Trait] = []
    for trait in traits:
        name, cells = trait.name, _rounded(trait.cells) if trait.is_mean else trait.cells
        while name in columns:  # the data may have a "size" of its own
            name += " (mean)" if trait.is_mean else " (commonest)"
        width += _width(name, cells)
        if added and width > room:
            break
        columns[name] = cells
        added.append(trait)
    return added


def _width(name: str, cells: list[object]) -> int:
    return min(max(map(len, [name, *map(format_cell, cells)])), _WIDEST_CELL) + _GAP


def _rounded(cells: list[object]) -> list[object]:
    """The same decimals down a column: enough for the largest mean, and to tell them apart."""
    means = np.array(cells, float)
    finite = means[np.isfinite(means)]
    if not finite.any():
        return cells
    scale = min(np.abs(finite).max(), 100 * np.ptp(finite) or math.inf)
    decimals = max(0, _DIGITS - 1 - max(math.floor(math.log10(scale)), -_MOST_DECIMALS))
    plain = decimals <= _MOST_DECIMALS and np.abs(finite).max() < 1e12
    return [
        Worded(mean, f"{mean:z,.{decimals}f}" if plain and mean in finite else format_number(mean))
        for mean in means.tolist()
    ]


def _caption(shown: list[_Trait], n_columns: int) -> str:
    kinds = {trait.is_mean for trait in shown}
    held = ["means"] * (True in kinds) + ["commonest categories"] * (False in kinds)
    some = f" Shown: {len(shown)} of {n_columns:,} columns." if len(shown) < n_columns else ""
    return f"Each cluster's {' and '.join(held)}, the most telling column first.{some}"
