"""Sets names among the points of a scatter plot so that none covers another."""

import itertools
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from clustergauge.reports.views import palette
from clustergauge.reports.views.charts import Scatter
from clustergauge.reports.views.lettering import em_width, literal, shortened

_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1)])
_GAPS = (3.5, 14, 26)  # in points, as are all boxes here
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center_baseline", "size": 8}


def name_groups(chart: Scatter, ax: Axes, extent: NDArray[np.float64]) -> None:
    """Each group is named where it lies, the largest first, as far as there is room."""
    named = [group for group in chart.groups if group.name and group.colour is not None]
    everywhere = np.concatenate([np.column_stack([g.x, g.y]) for g in chart.groups])
    scale = 1 / (max(np.ptp(everywhere, axis=0) / extent) or 1)
    taken = np.empty((0, 4))
    for group in sorted(named, key=lambda group: -len(group.x)):
        text, centre = shortened(group.name, 8), np.median([group.x, group.y], axis=1)
        box = np.append(centre * scale, _half_sides(text) + 1)
        if not _overlaps(box, taken):
            taken = np.vstack([taken, box])
            plate = {"boxstyle": "round,pad=0.12", "fc": "white", "lw": 0, "alpha": 0.8}
            ax.text(centre[0], centre[1], text, bbox=plate, zorder=4, **_CENTRED, **literal([text]))


def name_points(chart: Scatter, ax: Axes, extent: NDArray[np.float64]) -> None:
    """Each label takes the nearest free place, with a line if that is not beside its point.

    The last group chooses first, and a label with no room is left out.
    """
    groups = reversed(chart.groups)
    named = [row for g in groups for row in zip(g.x, g.y, g.labels, strict=False)]
    if not named:
        return
    ax.autoscale_view()
    places = ax.transLimits.transform([row[:2] for row in named]) * extent
    taken = np.column_stack([places, np.full_like(places, 2.5)])
    for (x, y, label), place in zip(named, places, strict=True):
        text = shortened(label, 9)
        half = _half_sides(text)
        for gap, side in itertools.product(_GAPS[: 1 if len(named) > 40 else None], _SIDES):
            offset = side * (half + gap)
            box = np.append(place + offset, half)
            inside = (box[:2] > half).all() and (box[:2] + half < extent + 4).all()
            if inside and not _overlaps(box, taken):
                taken = np.vstack([taken, box])
                line = {"arrowstyle": "-", "color": palette.GREY, "lw": 0.6, "shrinkA": 0}
                style = _CENTRED | literal([text])
                style["arrowprops"] = line if gap > _GAPS[0] else None
                ax.annotate(text, (x, y), tuple(offset), textcoords="offset points", **style)
                break


def _half_sides(text: str) -> NDArray[np.float64]:
    return np.array([em_width(text) * 4.2 + 1, 4.5])


def _overlaps(box: NDArray[np.float64], others: NDArray[np.float64]) -> bool:
    """A box is a centre and half of each side."""
    return bool((np.abs(others[:, :2] - box[:2]) < others[:, 2:] + box[2:]).all(axis=1).any())
