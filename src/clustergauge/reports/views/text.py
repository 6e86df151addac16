"""A document without its charts: as text for a terminal, and as HTML for a notebook."""

import io
from collections.abc import Iterable
from html import escape
from typing import IO

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from clustergauge.reports.views import cells
from clustergauge.reports.views.document import (
    Block,
    Document,
    Embedded,
    Paragraph,
    Table,
    for_text,
)

_IN_PYTHON = "print(result.to_text(details=True))"


def print_document(document: Document, stream: IO[str], *, details: bool = False) -> None:
    width = None if stream.isatty() else cells.LINE_WIDTH
    console = Console(file=stream, width=width, force_jupyter=False, highlight=False)
    _print_text(console, document.title, "bold")
    _print_text(console, document.verdict)
    _print_blocks(console, document.blocks)
    if document.notes:
        console.print()
        _print_text(console, "Notes", "bold")
        for note in document.notes:
            _print_text(console, f"- {note}")
    if details:
        _print_blocks(console, document.details)
    elif document.details:
        console.print()
        _print_text(console, f"More evidence: --details, or in Python {_IN_PYTHON}.", "dim")


def as_text(document: Document, *, details: bool = False) -> str:
    stream = io.StringIO()
    print_document(document, stream, details=details)
    return "\n".join(line.rstrip() for line in stream.getvalue().splitlines())


def as_fragment(document: Document) -> str:
    """HTML that takes its style from the notebook around it."""
    parts, embedded = [_tag("h4", document.title), _tag("p", document.verdict)], []
    made = document.notebook_blocks
    for block in made() if made else for_text(document.blocks):
        if isinstance(block, Table):
            parts.append(_html_table(block))
        elif isinstance(block, Paragraph):
            parts.append(_tag("p", block.text))
        elif isinstance(block, Embedded) and made:
            embedded.append(block.html)
    if document.notes:
        parts.append(f"<ul>{''.join(_tag('li', note) for note in document.notes)}</ul>")
    if document.details:
        parts.append(f"<p>{_tag('small', f'More evidence: {_IN_PYTHON}.')}</p>")
    # The classes keep MathJax from typesetting labels that hold dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>{"".join(embedded)}'


def _print_blocks(console: Console, blocks: Iterable[Block]) -> None:
    for block in for_text(blocks):
        if isinstance(block, Table):
            console.print()
            _print_table(console, block)
        elif isinstance(block, Paragraph):
            console.print()
            _print_text(console, block.text)


def _print_text(console: Console, text: str, style: str = "") -> None:
    """Users' words go in as `Text`, so Rich never reads them as markup."""
    if text:
        console.print(Text(cells.printable(text), style=style), soft_wrap=True)


def _print_table(console: Console, table: Table) -> None:
    _print_text(console, table.title, "bold")
    headers = [Text(cells.printable(name)) for name in table.columns]
    rows = [[Text(cell) for cell in row] for row in cells.shown_rows(table)]
    widths = [max(text.cell_len for text in column) for column in zip(headers, *rows, strict=True)]
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header, width, numeric in zip(headers, widths, cells.numeric_columns(table), strict=True):
        drawn.add_column(
            header,
            justify="right" if numeric else "left",
            no_wrap=width <= cells.WIDEST_CELL,
            overflow="fold",
        )
    for row in rows:
        drawn.add_row(*row)
    # Long text wraps, but numbers are never cut: a table that cannot fit runs past the edge.
    usual_width = console.width
    console.width = max(usual_width, sum(map(cells.column_width, widths)))
    console.print(drawn)
    console.width = usual_width
    _print_text(console, cells.footnote(table), "dim")


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{escape(cells.printable(text))}</{name}>"


def _html_table(table: Table) -> str:
    styles = [
        f' style="text-align:{"right" if numeric else "left"}"'
        for numeric in cells.numeric_columns(table)
    ]

    def row(tag: str, texts: list[str]) -> str:
        pairs = zip(texts, styles, strict=True)
        return f"<tr>{''.join(_tag(tag, text, style) for text, style in pairs)}</tr>"

    body = "".join(row("td", texts) for texts in cells.shown_rows(table))
    return (
        f"{_tag('h5', table.title)}<table><thead>{row('th', list(table.columns))}</thead>"
        f"<tbody>{body}</tbody></table>{_tag('small', cells.footnote(table))}"
    )
