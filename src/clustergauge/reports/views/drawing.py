"""Draws each kind of chart on Matplotlib's axes."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from clustergauge.reports.views import palette
from clustergauge.reports.views.cells import format_number, printable
from clustergauge.reports.views.charts import (
    Curves,
    Dendrogram,
    HeatMap,
    Intervals,
    Profile,
    Scatter,
    Splits,
)
from clustergauge.reports.views.document import Chart, Embedded
from clustergauge.reports.views.lettering import (
    LABEL_EM,
    em_width,
    literal,
    name_groups,
    name_points,
    shortened,
    told_apart,
)
from clustergauge.runtime.arrays import Column

_WIDTH, _SMALL_WIDTH = 4.9, 3.3  # inches
_LEGEND_ENTRIES = 12
_STEPS = (1, 2, 5, 10)
_SHADES = LinearSegmentedColormap.from_list("shades", ["#f1f6fb", "#7db5dc", "#08508a"])


def plot(block: Chart | Embedded, ax: Axes | None) -> Axes:
    if isinstance(block, Chart):
        block = replace(block, small=False)
    if ax is None:
        import matplotlib.pyplot as plt

        size = np.multiply(size_of(block), 1.3) if isinstance(block, Chart) else block.size
        ax = plt.subplots(figsize=tuple(size), layout="constrained")[1]
    if isinstance(block, Chart):
        draw(block, ax)
    elif block.draw:
        block.draw(ax)
    ax.set_title(printable(block.title), **literal([block.title]))
    return ax


def size_of(chart: Chart) -> tuple[float, float]:
    """In inches. Charts are narrow enough for a phone, and grow downwards."""
    if isinstance(chart, HeatMap):
        width = (
            max(6.2, 1.6 + (0.5 if chart.texts else 0.3) * len(chart.columns))
            if chart.is_wide
            else _WIDTH
        )
        names = 0.07 * min(max(map(em_width, chart.columns)), LABEL_EM)
        return width, names + _height_of_rows(len(chart.rows), 0.19)
    if isinstance(chart, Intervals):
        return _WIDTH, _height_of_rows(len(chart.labels), 0.16) + 0.3 * bool(chart.levels)
    if isinstance(chart, Dendrogram):
        return _WIDTH, 0.3 + _height_of_rows(len(chart.leaves), 0.15)
    if isinstance(chart, Profile):
        return _WIDTH, max(4.1, _height_of_rows(len(chart.blades), 0.16))
    if isinstance(chart, Splits):
        return max(_WIDTH, 1.6 + 0.24 * _widest_level(chart)), 0.7 + 0.55 * len(chart.levels)
    if chart.small:
        return _SMALL_WIDTH, 2.7 if isinstance(chart, Scatter) else 2.3
    return _WIDTH, 3.5 if isinstance(chart, Curves) else 4.1


def _height_of_rows(count: int, least: float) -> float:
    return 1.0 + max(least * count, min(0.34 * count, 2.6))


def draw(chart: Chart, ax: Axes) -> None:
    if isinstance(chart, Scatter) and chart.is_map and chart.small:
        chart = replace(chart, x_label="", y_label="")
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    ax.set_xlabel(shortened(chart.x_label, 32), **literal([chart.x_label]))
    ax.set_ylabel(shortened(chart.y_label, 24), **literal([chart.y_label]))
    # Left to itself, Matplotlib chooses other ticks once the room for them has been laid out.
    for axis, most in ((ax.xaxis, 7), (ax.yaxis, 5 if chart.small else 7)):
        axis.set_major_locator(MaxNLocator(most, steps=_STEPS))
    _draw(chart, ax)


@functools.singledispatch
def _draw(chart: Chart, ax: Axes) -> None:
    raise TypeError(f"{type(chart).__name__} is not a kind of chart.")


@_draw.register
def _curves(chart: Curves, ax: Axes) -> None:
    entries: list[tuple[Artist, str]] = []
    for place, line in enumerate(chart.lines):
        colour = palette.colour(None if line.faint else place)
        x, y = list(line.values), _finite(list(line.values.values()))
        dots = {} if len(x) > 40 else palette.marker(place, 4.5)
        drawn = ax.plot(x, y, color=colour, linewidth=1.5, **dots)
        entries.append((drawn[0], line.name))
        if line.low:
            low, high = (_finite([side[at] for at in line.low]) for side in (line.low, line.high))
            ax.fill_between(list(line.low), low, high, color=colour, alpha=0.18, linewidth=0)
        for at in (at for at, value in line.values.items() if np.isinf(value)):
            edge = float(line.values[at] > 0)
            on_edge: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
            drawn = ax.plot(at, edge, "^" if edge else "v", color=colour, **on_edge)
            entries.append((drawn[0], "infinite"))
    entries = entries[len(chart.lines) == 1 :]
    for name, at in chart.pick.items():
        band = ax.axvline(
            at, color=palette.WARNING, lw=5, alpha=0.35, zorder=1, solid_capstyle="butt"
        )
        entries.append((band, name))
    entries += _levels(ax, chart.marks)
    for name, level in chart.levels.items():
        entries.append((ax.axhline(level, color=palette.MUTED, ls="--", lw=1), name))
    ax.xaxis.set_major_locator(MaxNLocator(7 if chart.small else 11, integer=True, steps=_STEPS))
    ax.grid(axis="y", color=palette.LINE, linewidth=0.6)
    _legend(ax, entries, chart)


@_draw.register
def _scatter(chart: Scatter, ax: Axes) -> None:
    extent = np.multiply(size_of(chart), 72 * 0.8)  # of the axes, in points, roughly
    n_points = sum(len(group.x) for group in chart.groups)
    size = float(np.clip(60 / np.sqrt(n_points + 1), 2.8, 6.5)) * (0.8 if chart.small else 1)
    entries: list[tuple[Artist, str]] = []
    for group in chart.groups:
        is_rare = chart.is_map and len(group.x) * 25 * len(chart.groups) < n_points
        drawn = ax.plot(
            _finite(group.x),
            _finite(group.y),
            linestyle="",
            color=palette.colour(group.colour),
            alpha=0.8,
            zorder=2 + (group.colour is not None) / len(group.x) if len(group.x) else 2,
            **palette.marker(group.colour, 5 if is_rare else size),
        )
        key = Line2D([], [], ls="", color=drawn[0].get_color(), **palette.marker(group.colour, 6))
        entries.append((key, group.name))
    entries = entries if len(entries) > 1 else []
    is_crowded = len(entries) > _LEGEND_ENTRIES or bool(chart.key)
    if (chart.named and entries) if chart.small else is_crowded:
        name_groups(chart, ax, extent)
    if is_crowded or (chart.small and chart.is_map):
        entries = []
    if chart.is_map:
        ax.set(xticks=[], yticks=[])
        ax.set_aspect("equal", adjustable="datalim")
        ax.spines[:].set(visible=True, color=palette.LINE)
    else:
        ax.grid(color=palette.LINE, linewidth=0.6)
        ax.margins(0.08)
    _legend(ax, entries + _levels(ax, chart.x_levels), chart)
    name_points(chart, ax, extent)


@_draw.register
def _intervals(chart: Intervals, ax: Axes) -> None:
    values, rows = _finite(chart.values), np.arange(len(chart.labels))
    strong = [True] * len(rows) if chart.strong is None else chart.strong
    colours = [palette.ACCENT if is_strong else palette.GREY for is_strong in strong]
    for row in np.flatnonzero(chart.flagged):
        colours[row] = palette.WARNING
    ax.update_datalim([(x, 0) for x in chart.span])
    if chart.bars:
        bars = ax.barh(rows, np.nan_to_num(values), height=0.62, color=colours)
        if chart.low is None:
            texts = [_brief(v, 9) if np.isfinite(v) else format_number(v) for v in chart.values]
            ax.bar_label(bars, texts, padding=3, size=8, color=palette.MUTED)
            ax.margins(x=0.18)
    else:
        ax.scatter(values, rows, s=36, c=colours, zorder=3)
    if chart.low is not None and chart.high is not None:
        ink = palette.INK if chart.bars else colours
        ax.hlines(rows, _finite(chart.low), _finite(chart.high), colors=ink, linewidth=1.8)
    _name_ticks(ax, "y", rows, chart.labels)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.tick_params(axis="y", pad=6)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x" if chart.bars else "both", color=palette.LINE, linewidth=0.6)
    whole = bool((values % 1 == 0).all()) and values.max(initial=0) > 1
    ax.locator_params(axis="x", nbins=6, integer=whole)
    if whole:
        ax.xaxis.set_major_formatter(lambda value, _: _brief(value, 4))
    _legend(ax, _levels(ax, chart.levels), chart)


@_draw.register
def _profile(chart: Profile, ax: Axes) -> None:
    sizes = np.array([blade.size for blade in chart.blades], dtype=float)
    # A rare group keeps room for its name.
    heights = np.maximum(sizes / sizes.sum(), min(0.05, 1 / len(sizes)))
    starts = np.cumsum(heights + 0.012) - heights
    for blade, start, height in zip(chart.blades, starts, heights, strict=True):
        values = _finite(blade.values)
        edges = np.linspace(start, start + height, len(values) + 1)
        colour = palette.colour(blade.colour)
        ax.stairs(values, edges, orientation="horizontal", fill=True, color=colour, linewidth=0)
    _name_ticks(ax, "y", starts + heights / 2, [blade.name for blade in chart.blades])
    ax.set_ylim(starts[-1] + heights[-1] + 0.012, 0)
    lowest = min(np.nanmin(_finite(blade.values), initial=0) for blade in chart.blades)
    highest = max(np.nanmax(_finite(blade.values), initial=0) for blade in chart.blades)
    end = min(1, 2 * highest) or 1
    ax.set_xlim(lowest - 0.03 * end, end)
    ax.axvline(0, color=palette.MUTED, linewidth=0.8)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x", color=palette.LINE, linewidth=0.6)
    _legend(ax, _levels(ax, chart.levels), chart)


@_draw.register
def _dendrogram(chart: Dendrogram, ax: Axes) -> None:
    for wedge in chart.wedges:
        ax.fill(*np.transpose(wedge.points), color=palette.colour(wedge.colour), alpha=0.45, lw=0.6)
    for link in chart.links:
        colour = palette.MUTED if link.colour is None else palette.colour(link.colour)
        ax.plot(*np.transpose(link.points), color=colour, linewidth=1.2)
    _name_ticks(ax, "y", np.arange(len(chart.leaves)), chart.leaves, size=8)
    ax.set(ylim=(len(chart.leaves) - 0.4, -0.6), xlim=(0, None))
    ax.spines["left"].set_visible(False)
    keys: list[tuple[Artist, str]] = [
        (Line2D([], [], color=palette.colour(place), linewidth=3), name)
        for name, place in chart.groups.items()
    ]
    _legend(ax, _levels(ax, chart.levels) + keys * (len(keys) < _LEGEND_ENTRIES - 1), chart)


@_draw.register
def _heat_map(chart: HeatMap, ax: Axes) -> None:
    n_rows, n_columns = chart.values.shape
    ax.vlines(range(n_columns), -0.5, n_rows - 0.5, color=palette.LINE, linewidth=0.5, zorder=0)
    ax.hlines(range(n_rows), -0.5, n_columns - 0.5, color=palette.LINE, linewidth=0.5, zorder=0)
    for row, column in np.argwhere(chart.values != 0):
        shade = float(chart.shades[row, column])
        fill: Any = _SHADES(shade)
        text = _brief(chart.values[row, column], 7 if n_columns < 7 else 4)
        if chart.texts:
            fill, text, shade = palette.diverging(shade), shortened(chart.texts[row][column], 5), 0
        _cell(ax, row, column, facecolor=fill, linewidth=0)
        ax.text(
            column,
            row,
            text,
            color="white" if shade > 0.7 else palette.INK,
            size=9 if n_columns < 9 else 7.5,
            ha="center",
            va="center_baseline",
            in_layout=False,
            **literal([text]),
        )
    for row, column in chart.marked:
        _cell(ax, row, column, fill=False, ec=palette.WARNING, lw=1.8, clip_on=False, zorder=2)
    _name_ticks(ax, "y", np.arange(n_rows), chart.rows)
    room = 26 * size_of(chart)[0] / _WIDTH / n_columns
    slanted = max(min(em_width(name), LABEL_EM) for name in chart.columns) > room
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    _name_ticks(ax, "x", np.arange(n_columns), chart.columns, **slant)
    ax.set(xlim=(-0.5, n_columns - 0.5), ylim=(n_rows - 0.5, -0.5))
    ax.spines[:].set_visible(False)


@_draw.register
def _splits(chart: Splits, ax: Axes) -> None:
    largest = max(node.size for node in chart.nodes)
    for start, end, rows, share in chart.edges:
        upper, lower = chart.nodes[start], chart.nodes[end]
        ink: dict[str, Any] = {"color": palette.MUTED, "alpha": 0.15 + 0.65 * share}
        width = 0.5 + 6 * np.sqrt(rows / largest)
        ax.plot(
            [upper.x, lower.x], [upper.level, lower.level], lw=width, solid_capstyle="butt", **ink
        )
    widest = min(26, 0.9 * (size_of(chart)[0] - 1.6) * 72 / _widest_level(chart))  # in points
    for node in chart.nodes:
        across = 11 + (widest - 11) * np.sqrt(node.size / largest)
        ax.plot(node.x, node.level, "o", ms=across, mec="white", color=palette.colour(node.colour))
        name = shortened(node.name, 5)
        style: dict[str, Any] = {"ha": "center", "va": "center_baseline", "color": "white"}
        if is_beside := em_width(name) > 1.4:  # too long for the dot
            style = {"ha": "left", "va": "bottom", "rotation": 30, "color": palette.INK}
            style |= {
                "xytext": (0.35 * across + 2, 0.35 * across - 1),
                "textcoords": "offset points",
            }
            style["rotation_mode"] = "anchor"
        style |= literal([name])
        ax.annotate(name, (node.x, node.level), size=7, in_layout=is_beside, **style)
    _name_ticks(ax, "y", np.arange(len(chart.levels)), chart.levels)
    ax.set(xticks=[], xlim=(-0.03, 1.03), ylim=(len(chart.levels) - 0.6, -0.5))
    ax.spines[:].set_visible(False)


def _widest_level(chart: Splits) -> int:
    return int(np.bincount([node.level for node in chart.nodes]).max())


def _cell(ax: Axes, row: int, column: int, **style: Any) -> None:
    ax.add_artist(Rectangle((column - 0.48, row - 0.47), 0.96, 0.94, in_layout=False, **style))


def _brief(value: float, digits: int) -> str:
    """A number in about so many characters."""
    if value < 10**digits:
        return f"{value:,.0f}".replace(",", "," * (digits > 4)) if value >= 100 else f"{value:.3g}"
    for unit, suffix in ((1e3, "k"), (1e6, "M"), (1e9, "G")):
        if value < 999.5 * unit:
            return f"{value / unit:.{int(value < 10 * unit)}f}{suffix}"
    return f"{value:.0e}"


def _finite(values: Column) -> NDArray[np.float64]:
    array = np.array(values, dtype=np.float64)
    return np.where(np.isfinite(array), array, np.nan)


def _name_ticks(
    ax: Axes, axis: Literal["x", "y"], places: Column, names: Sequence[str], **style: Any
) -> None:
    labels = told_apart(names, LABEL_EM)
    (ax.xaxis if axis == "x" else ax.yaxis).set_ticks(places, labels, **literal(labels), **style)
    ax.tick_params(axis=axis, length=0)


def _levels(ax: Axes, levels: Mapping[str, float]) -> list[tuple[Artist, str]]:
    dashes = ("--", ":", "-.")
    return [
        (ax.axvline(level, color=palette.MUTED, ls=dashes[place % 3], lw=1.1), name)
        for place, (name, level) in enumerate(levels.items())
        if np.isfinite(level)
    ]


def _legend(ax: Axes, entries: list[tuple[Artist, str]], chart: Chart) -> None:
    """Below the chart, where it hides nothing."""
    if not entries:
        return
    named = {name: handle for handle, name in entries}
    names = told_apart(named, LABEL_EM)
    room = size_of(chart)[0] * 72 / 8.5 * 0.9
    legend = ax.legend(
        list(named.values()),
        ["name"] * len(names),  # Matplotlib would drop those that start with an underscore
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=0.7 + 1.7 * bool(len(ax.get_xticks())) + 1.8 * bool(chart.x_label),
        borderpad=0,
        ncols=max(1, int(room / (max(map(em_width, names)) + 3))),
        frameon=False,
        fontsize=8.5,
        handlelength=1.4,
        handletextpad=0.6,
        columnspacing=1.2,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **literal([name]))
