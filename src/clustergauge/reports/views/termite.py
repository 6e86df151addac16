"""Termite's term-topic matrix, as interactive HTML and as a still chart."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.reports.views import palette
from clustergauge.reports.views.cells import printable
from clustergauge.reports.views.document import Embedded
from clustergauge.reports.views.lettering import literal, told_apart
from clustergauge.reports.views.page import asset, json_for_script
from clustergauge.runtime.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A term's weight is divided among the topics in whole parts of this, which keeps the page small.
_PARTS = 10_000
_MAX_SELECTED = 6

_MAX_TERMS_DRAWN = 100
_LABEL_EM = 13
_CELL_INCHES = 0.19
_LARGEST_RADIUS = 0.68  # in cells
_SMALLEST_AREA = 1 / 500  # of the largest


@dataclass(frozen=True)
class TopicColumn:
    """`share` is None where sizes are unknown. `terms` are rows of the matrix, from the best, and
    `documents` are (source, text) quotes."""

    name: str
    share: float | None
    terms: Sequence[int]
    documents: Sequence[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class TermMatrix:
    """`weights[term, topic]` is the probability of the two together, or with `by_rank` a stand-in.

    The first terms are the chosen ones, in the order of their choice, and `order` lists their rows
    from top to bottom. The view opens on the first `n_shown`. The other terms are shown on request.
    `probabilities` sum `weights` over all `n_topics`, drawn or not. `frequencies` are counts if
    `counted`, else probabilities. `most_salient` and the pairs in `phrases` are rows.
    """

    terms: Sequence[str]
    topics: Sequence[TopicColumn]
    n_topics: int
    weights: Floats
    probabilities: Floats
    frequencies: Floats
    saliencies: Floats
    most_salient: Sequence[int]
    order: Sequence[int]
    n_shown: int
    phrases: Sequence[tuple[int, int]]
    counted: bool
    by_rank: bool
    seriated: bool


def embedded(matrix: TermMatrix, title: str, caption: str) -> Embedded:
    """The figure is of a size at which every label can be read."""
    width = 1.2 + 1.3 * _CELL_INCHES * (len(matrix.topics) + _bar_width(matrix))
    size = max(width, 4.5), 2.3 + _CELL_INCHES * min(matrix.n_shown, _MAX_TERMS_DRAWN)
    return Embedded(title, _as_html(matrix), caption, functools.partial(_draw, matrix), size)


def _as_html(matrix: TermMatrix) -> str:
    """It needs nothing from the page around it or from the network."""
    style, markup, script = (asset(f"termite.{kind}") for kind in ("css", "html", "js"))
    data = json_for_script(_script_data(matrix))
    return (
        '<div class="clustergauge-termite" data-lm-suppress-shortcuts="true">'
        "<p>The term-topic matrix needs JavaScript, or a notebook that is trusted.</p>"
        f"<template><style>{style}</style>{markup}</template>"
        f'<script type="application/json">{data}</script></div><script>{script}</script>'
    )


def _script_data(matrix: TermMatrix) -> dict[str, Any]:
    totals = np.where(matrix.probabilities > 0, matrix.probabilities, 1)
    parts = np.rint(matrix.weights / totals[:, None] * _PARTS).astype(np.int64)
    columns = map(_rounded, (matrix.probabilities, matrix.frequencies, matrix.saliencies))
    return {
        "terms": [
            {"text": printable(text), "probability": p, "frequency": f, "saliency": s, "parts": row}
            for text, p, f, s, row in zip(matrix.terms, *columns, parts.tolist(), strict=True)
        ],
        "topics": [
            {
                "name": printable(topic.name),
                "share": topic.share,
                "terms": list(topic.terms),
                "documents": [[source, printable(text)] for source, text in topic.documents],
            }
            for topic in matrix.topics
        ],
        "equalShare": 1 / matrix.n_topics,
        "colours": [palette.colour(place) for place in range(_MAX_SELECTED)],
        "whole": _PARTS,
        "order": list(matrix.order),
        "salient": list(matrix.most_salient),
        "shown": matrix.n_shown,
        "phrases": list(matrix.phrases),
        "counted": matrix.counted,
        "byRank": matrix.by_rank,
        "seriated": matrix.seriated,
    }


def _rounded(values: Floats) -> list[float]:
    return [float(f"{value:.8g}") for value in values.tolist()]


def _draw(matrix: TermMatrix, ax: "Axes") -> None:
    """Labels take their size from the room that `ax` has. Circles follow the axes."""
    from matplotlib.collections import EllipseCollection

    rows = [row for row in matrix.order if row < min(matrix.n_shown, _MAX_TERMS_DRAWN)]
    k, bar_width = len(matrix.topics), _bar_width(matrix)
    width, height = (72 * pixels / ax.figure.dpi for pixels in ax.bbox.size)
    across, down = width / (k + bar_width + 2), height / (len(rows) + 1)  # points a cell
    font_size = float(np.clip(0.8 * min(across, down), 2, 9))

    weights = matrix.weights[rows] / (matrix.weights[rows].max() or 1)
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

    frequencies = matrix.frequencies[rows]
    lengths = bar_width * frequencies / (frequencies.max() or 1)
    ax.barh(range(len(rows)), lengths, 0.55, left=k, color=palette.GREY)

    terms = told_apart((matrix.terms[row] for row in rows), _LABEL_EM)
    heads = told_apart((_heading(matrix, topic) for topic in matrix.topics), _LABEL_EM)
    ax.set_yticks(range(len(rows)), terms, fontsize=font_size, **literal(terms))
    ax.xaxis.tick_top()
    ax.set_xticks(range(k), heads, fontsize=font_size, rotation=90, **literal(heads))
    scale = f"frequency,\nup to {frequencies.max():,.0f}" if matrix.counted else "weight"
    ax.text(k, -1, scale, va="bottom", fontsize=font_size, color=palette.MUTED)
    ax.set(xlim=(-0.7, k + bar_width), ylim=(len(rows), -1))
    ax.tick_params(length=0)
    ax.grid(False)
    ax.spines[:].set_visible(False)


def _heading(matrix: TermMatrix, topic: TopicColumn) -> str:
    return f"{topic.name}: {', '.join(matrix.terms[row] for row in topic.terms[:2])}"


def _bar_width(matrix: TermMatrix) -> float:
    """In columns."""
    return float(np.clip(len(matrix.topics) / 4, 2, 8))
