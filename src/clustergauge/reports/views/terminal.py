"""A document as text. Users' words go in as `Text`, so Rich never reads them as markup."""

import io
from typing import IO

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from clustergauge.reports.views import cells
from clustergauge.reports.views.document import Document, Paragraph, Table

_WIDTH_WITHOUT_TERMINAL = 100
_WRAPS_ABOVE = 32
_GAP = 2


def print_document(document: Document, stream: IO[str]) -> None:
    width = None if stream.isatty() else _WIDTH_WITHOUT_TERMINAL
    console = Console(file=stream, width=width, force_jupyter=False, highlight=False)
    _print_text(console, document.title, "bold")
    _print_text(console, document.verdict)
    for block in document.text_blocks():
        if isinstance(block, Table):
            console.print()
            _print_table(console, block)
        elif isinstance(block, Paragraph):
            console.print()
            _print_text(console, block.text)
    if document.notes:
        console.print()
        _print_text(console, "Notes", "bold")
        for note in document.notes:
            _print_text(console, f"- {note}")


def as_text(document: Document) -> str:
    stream = io.StringIO()
    print_document(document, stream)
    return "\n".join(line.rstrip() for line in stream.getvalue().splitlines())


def _print_text(console: Console, text: str, style: str = "") -> None:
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
            no_wrap=width <= _WRAPS_ABOVE,
            overflow="fold",
        )
    for row in rows:
        drawn.add_row(*row)
    # Long text wraps, but numbers are never cut: a table that cannot fit runs past the edge.
    usual_width = console.width
    console.width = max(usual_width, sum(min(width, _WRAPS_ABOVE) + _GAP for width in widths))
    console.print(drawn)
    console.width = usual_width
    _print_text(console, cells.footnote(table), "dim")
