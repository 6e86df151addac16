"""A document as one HTML page that needs nothing else."""

import functools
import itertools
import json
import numbers
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import jinja2
from markupsafe import Markup

from clustergauge.reports.views import cells, cloud
from clustergauge.reports.views.document import Block, Chart, Document, Heading, Table

_ROWS_ON_A_PAGE = 500
_CELLS_ON_A_PAGE = 12_000
_LONGEST_TEXT = 600
_WRAPS_ABOVE, _PROSE_ABOVE = 28, 70
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


@dataclass(frozen=True)
class _Cell:
    text: str
    style: str
    key: str | None


def as_page(document: Document) -> str:
    blocks = list(document.page_blocks())
    numbered = itertools.count()

    def svg(chart: Chart) -> Markup:
        from clustergauge.reports.views.svg import as_svg

        return Markup(as_svg(chart, next(numbered)))

    headline = document.headline or _SENTENCE_END.split(document.verdict)[0]
    return _template().render(
        document=document,
        lead=headline,
        rest=document.verdict.replace(headline, "", 1).strip(),
        headings=[block.text for block in blocks if isinstance(block, Heading)],
        runs=[(kind, list(run)) for kind, run in itertools.groupby(blocks, _kind)],
        settings=list(_settings(document.settings)),
        svg=svg,
        version=version("clustergauge"),
    )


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
    environment.globals |= {"laid_out": _laid_out, "cloud": cloud, "width_of": _width_of}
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
        [_Cell(_cut(t), style, _sort_key(v)) for t, style, v in zip(row, styles, raw, strict=True)]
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


def _sort_key(value: object) -> str | None:
    """A number as JavaScript reads it."""
    if not isinstance(value, numbers.Real):
        return None
    return f"{float(value):.12g}".replace("inf", "Infinity").replace("nan", "NaN")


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
