"""The term-topic matrix as a still chart on Matplotlib axes."""

from typing import TYPE_CHECKING

import numpy as np

from clustergauge.reports.views import palette
from clustergauge.reports.views.lettering import literal, shortened
from clustergauge.reports.views.termite.matrix import TermMatrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_TERMS = 100
_LABEL_EM = 13
_CELL_INCHES = 0.19
_LARGEST_RADIUS = 0.68  # in cells
_SMALLEST_AREA = 1 / 500  # of the largest


def figure_size(block: TermMatrix) -> tuple[float, float]:
    """In inches, at which every label can be read."""
    width = 1.2 + 1.3 * _CELL_INCHES * (len(block.topics) + _bar_width(block))
    return max(width, 4.5), 2.3 + _CELL_INCHES * min(block.n_shown, MAX_TERMS)


def draw(block: TermMatrix, ax: "Axes") -> None:
    """Labels take their size from the room that `ax` has now. Circles follow the axes."""
    from matplotlib.collections import EllipseCollection

    rows = block.rows(min(block.n_shown, MAX_TERMS))
    k, bar_width = len(block.topics), _bar_width(block)
    width, height = (72 * pixels / ax.figure.dpi for pixels in ax.bbox.size)
    across, down = width / (k + bar_width + 2), height / (len(rows) + 1)  # points a cell
    font_size = float(np.clip(0.8 * min(across, down), 2, 9))

    weights = block.weights[rows] / (block.weights[rows].max() or 1)
    y, x = np.nonzero(weights >= _SMALLEST_AREA)
    ax.hlines(range(len(rows)), -0.5, k - 0.5, palette.LINE, linewidth=0.4, zorder=0)
    ax.vlines(range(k), -0.5, len(rows) - 0.5, palette.LINE, linewidth=0.4, zorder=0)
    diameters = 2 * _LARGEST_RADIUS * np.sqrt(weights[y, x])
    circles = EllipseCollection(
        diameters,
        diameters,
        0,
        units="x" if across < down else "y",
        offsets=np.column_stack([x, y]),
        offset_transform=ax.transData,
    )
    circles.set(facecolor=palette.ACCENT, alpha=0.6, linewidth=0)
    ax.add_collection(circles, autolim=False)

    frequencies = block.frequencies[rows]
    lengths = bar_width * frequencies / (frequencies.max() or 1)
    ax.barh(range(len(rows)), lengths, 0.55, left=k, color=palette.GREY)

    terms = [shortened(block.terms[row], _LABEL_EM) for row in rows]
    heads = [shortened(f"{t.name}: {block.top_words(t, 2)}", _LABEL_EM) for t in block.topics]
    ax.set_yticks(range(len(rows)), terms, fontsize=font_size, **literal(terms))
    ax.xaxis.tick_top()
    ax.set_xticks(range(k), heads, fontsize=font_size, rotation=90, **literal(heads))
    scale = f"frequency,\nup to {frequencies.max():,.0f}" if block.counted else "weight"
    ax.text(k, -1, scale, va="bottom", fontsize=font_size, color=palette.MUTED)
    ax.set(xlim=(-0.7, k + bar_width), ylim=(len(rows), -1))
    ax.tick_params(length=0)
    ax.grid(False)
    ax.spines[:].set_visible(False)


def _bar_width(block: TermMatrix) -> float:
    """In columns."""
    return float(np.clip(len(block.topics) / 4, 2, 8))
