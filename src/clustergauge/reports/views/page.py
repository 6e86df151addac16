"""A document as one HTML page that needs nothing else."""

import functools
import itertools
import json
import numbers
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import resources
from importlib.metadata import version
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from clustergauge.reports.views import cells, palette
from clustergauge.reports.views.document import Block, Chart, Document, Heading, Table, for_page
from clustergauge.reports.views.lettering import em_width, told_apart

_ROWS_ON_A_PAGE = 500
_CELLS_ON_A_PAGE = 12_000
_LONGEST_TEXT = 600
_WRAPS_ABOVE, _PROSE_ABOVE = 28, 70
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")

_CLOUD_WIDTH, _CLOUD_HEIGHT = _CLOUD_SIZE = 320, 180
_LARGEST_TYPE, _SMALLEST_TYPE = 40.0, 10.5
_CLOUD_FILLED = 0.5
_TURNS = np.arange(1200)
# Places from the centre outwards, evenly spread by the golden angle.
_SPIRAL = (np.sqrt(_TURNS / 1200) * 0.62 * np.exp(2.39996j * _TURNS)).view(float).reshape(-1, 2)
_PLACES = (_SPIRAL + 0.5) * _CLOUD_SIZE


@dataclass(frozen=True)
class _Cell:
    text: str
    style: str
    key: str | None
    fill: str = ""


@dataclass(frozen=True)
class _PlacedWord:
    """`x` and `y` give the word's centre, and `weight` is a share of the heaviest word's."""

    text: str
    x: float
    y: float
    size: float
    width: float
    weight: float


def as_page(document: Document) -> str:
    parts = [list(for_page(blocks)) for blocks in (document.blocks, document.details)]
    numbered = itertools.count()

    def svg(chart: Chart) -> Markup:
        from clustergauge.reports.views.svg import as_svg

        return Markup(as_svg(chart, next(numbered)))

    headline = document.headline or _SENTENCE_END.split(document.verdict)[0]
    return _template().render(
        document=document,
        lead=headline,
        rest=document.verdict.replace(headline, "", 1).strip(),
        headings=[[block.text for block in part if isinstance(block, Heading)] for part in parts],
        runs=[[(kind, list(run)) for kind, run in itertools.groupby(p, _kind)] for p in parts],
        settings=list(_settings(document.settings)),
        svg=svg,
        version=version("clustergauge"),
    )


def asset(name: str) -> str:
    """The text of a style, script or template in `assets`."""
    return (resources.files(__package__) / "assets" / name).read_text("utf-8")


def json_for_script(data: Any) -> str:
    """JSON that cannot end the script element that holds it."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("clustergauge.reports.views", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else cells.printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = cells.format_cell
    environment.globals |= {"laid_out": _laid_out, "width_of": _width_of}
    environment.globals |= {"word_cloud": _word_cloud, "cloud_size": _CLOUD_SIZE}
    environment.globals |= {"colour": palette.colour, "glyph": palette.glyph}
    return environment.get_template("page.html")


def _kind(block: Block) -> str:
    if isinstance(block, Chart):
        return "SmallCharts" if block.small else "Charts"
    return type(block).__name__


def _width_of(chart: Chart) -> int:
    """In CSS pixels."""
    from clustergauge.reports.views.drawing import size_of

    return round(96 * size_of(chart)[0])


def _laid_out(table: Table) -> tuple[list[_Cell], list[list[_Cell]], str]:
    """The header, the rows and the footnote. A page scrolls, so it shows more than a terminal."""
    room = min(_ROWS_ON_A_PAGE, _CELLS_ON_A_PAGE // max(len(table.columns), 1))
    table = replace(table, max_rows=max(room, table.max_rows or 0))
    texts = cells.shown_rows(table)
    styles = [
        _column_style([row[n] for row in texts], numeric, name in table.warning_columns)
        for n, (name, numeric) in enumerate(
            zip(table.columns, cells.numeric_columns(table), strict=True)
        )
    ]
    values = zip(*(column[: table.max_rows] for column in table.columns.values()), strict=True)
    rows = [
        [
            _Cell(_cut(t), style, _sort_key(v), _fill(v))
            for t, style, v in zip(row, styles, raw, strict=True)
        ]
        for row, raw in zip(texts, values, strict=True)
    ]
    header = [_Cell(name, style, None) for name, style in zip(table.columns, styles, strict=True)]
    return header, rows, cells.footnote(table)


def _column_style(texts: list[str], numeric: bool, warns: bool) -> str:
    longest = max(map(len, texts), default=0)
    wraps = "prose" if longest > _PROSE_ABOVE else "long" if longest > _WRAPS_ABOVE else ""
    return f"{'number' if numeric else wraps} {'warning' * warns}".strip()


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}\u2026"


def _fill(value: object) -> str:
    return palette.diverging(value.shade) if isinstance(value, cells.Shaded) else ""


def _sort_key(value: object) -> str | None:
    """A number as JavaScript reads it."""
    if not isinstance(value, numbers.Real):
        return None
    return f"{float(value):.12g}".replace("inf", "Infinity").replace("nan", "NaN")


def _word_cloud(words: Mapping[str, float]) -> list[_PlacedWord]:
    """Heavy words go first, nearest the centre. The cloud ends at the first that has no room.

    Only boxes are placed here; the reader's browser sets the letters.
    """
    ranked = sorted((item for item in words.items() if item[1] > 0), key=lambda item: -item[1])
    if not ranked:
        return []
    texts = told_apart((word for word, _ in ranked), 14)
    weights = np.array([weight for _, weight in ranked]) / ranked[0][1]
    ems = np.array([max(em_width(text), 0.3) for text in texts])
    roots = np.sqrt(weights)
    roomy = np.sqrt(_CLOUD_FILLED * _CLOUD_WIDTH * _CLOUD_HEIGHT / (1.15 * ems * weights).sum())
    largest = min(_LARGEST_TYPE, roomy, 0.9 * _CLOUD_WIDTH / (ems * roots).max())
    sizes = np.maximum(roots * largest, _SMALLEST_TYPE)
    placed: list[_PlacedWord] = []
    boxes = np.empty((0, 4))
    for text, weight, em, size in zip(texts, weights, ems, sizes, strict=True):
        half = np.array([em * size / 2 + 2.5, 0.56 * size])
        places = _PLACES[((half <= _PLACES) & (_PLACES + half <= _CLOUD_SIZE)).all(axis=1)]
        across = np.abs(places[:, :1] - boxes[:, 0]) < boxes[:, 2] + half[0]
        down = np.abs(places[:, 1:] - boxes[:, 1]) < boxes[:, 3] + half[1]
        free = places[~(across & down).any(axis=1)]
        if not len(free):
            break
        boxes = np.vstack([boxes, [*free[0], *half]])
        placed.append(_PlacedWord(text, free[0, 0], free[0, 1], size, em * size, weight))
    return placed


def _settings(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if text := _setting(value):
            yield name, _cut(text)


def _setting(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}: {text}" for name, text in _settings(value))
    if isinstance(value, list | tuple | range):
        return ", ".join(map(_setting, value))
    return f"{value:.6g}" if isinstance(value, float) else cells.format_cell(value)
