"""Fits one chart to its figure. Matplotlib's own layouts measure each tick a dozen times."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.spines import Spine
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox

from clustergauge.runtime.arrays import Floats

_PAD = 3  # in pixels, as are all boxes here
_LEAST_SHARE = 0.2  # of the figure's width and height, for the axes
_OUTWARDS = np.array([-1, -1, 1, 1])


def fit_to_figure(ax: Axes, renderer: RendererBase) -> None:
    """Make the axes as large as their ticks, labels, legend and texts allow. Their limits must be
    final, and nothing may be added afterwards."""
    for axis, (low, high) in ((ax.xaxis, ax.get_xbound()), (ax.yaxis, ax.get_ybound())):
        # Ticks are slow to make, and locators offer some that are out of sight.
        places, slack = axis.get_majorticklocs(), 1e-10 * (high - low)
        if not isinstance(axis.get_major_locator(), FixedLocator):
            axis.set_major_locator(
                FixedLocator([*places[abs(places.clip(low, high) - places) <= slack]])
            )
    # A label near an end juts out most from small axes, so what fits these fits larger ones.
    ax.set_position((0.3, 0.3, 0.6, 0.6))
    boxes = (axis.get_tightbbox(renderer, for_layout_only=True) for axis in (ax.xaxis, ax.yaxis))
    margins = _jutting(ax, boxes)
    below = ax.xaxis.label.get_position()[1] - ax.bbox.y0
    beside = ax.yaxis.label.get_position()[0] - ax.bbox.x0
    _leave(ax, margins)
    others = [one for one in ax.get_default_bbox_extra_artists() if not isinstance(one, Spine)]
    for _ in range(2):  # these move with the axes
        ax.apply_aspect()
        needed = _jutting(ax, (one.get_tightbbox(renderer) for one in others))
        sideways = (needed > margins + 1)[::2].any()
        margins = np.maximum(margins, needed)
        _leave(ax, margins)
        if not (sideways or ax.texts):
            break
    ax.xaxis.set_label_coords(0.5, below / ax.bbox.height)
    ax.yaxis.set_label_coords(beside / ax.bbox.width, 0.5)


def _jutting(ax: Axes, boxes: Iterable[Bbox | None]) -> Floats:
    """How far the boxes reach past the left, lower, right and upper edges of the axes."""
    seen = [box for box in boxes if box is not None and np.isfinite(box.extents).all()]
    whole = Bbox.union([ax.bbox, *(box for box in seen if box.width or box.height)])
    return np.asarray(np.subtract(whole.extents, ax.bbox.extents) * _OUTWARDS)


def _leave(ax: Axes, margins: Floats) -> None:
    shares = (margins + _PAD).reshape(2, 2) / ax.figure.bbox.size
    shares /= np.maximum(shares.sum(axis=0) / (1 - _LEAST_SHARE), 1)
    ax.set_position(Bbox([shares[0], 1 - shares[1]]))
