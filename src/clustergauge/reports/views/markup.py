"""A document without its charts, as Markdown and as LaTeX. Users' text stays text in both."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from clustergauge.reports.views import cells
from clustergauge.reports.views.document import Document, Paragraph, Table, for_text

# A backslash makes any ASCII punctuation plain. These could start a link, an image, a tag, an
# entity, emphasis, code, a formula, a citation, an emoji or a new cell.
_MARKDOWN_SIGNS = re.compile(
    r"[\\`*\[\]<>&|~$^@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|#(?=\s*$|\w)", re.IGNORECASE
)
_MARKDOWN_OPENING = re.compile(r"^(\d*)([#+=:.)-])(?=[\s#=-]|$)")

_LATEX_SIGNS = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "#$%&_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*"},  # which would be read as part of a line break
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "\u00b1": r"\ensuremath{\pm}",
        "\u00d7": r"\ensuremath{\times}",
        "\u2212": r"\ensuremath{-}",
        "\u2264": r"\ensuremath{\leq}",
        "\u2265": r"\ensuremath{\geq}",
        "\u03c3": r"\ensuremath{\sigma}",
    }
)
_LIGATURE = re.compile(r"([-,'])(?=\1)")
# In characters of a small face.
_LINE, _WRAPS_ABOVE, _GAP = 88, 24, 3


class _Column(NamedTuple):
    texts: list[str]
    is_numeric: bool

    @property
    def wraps(self) -> bool:
        return not self.is_numeric and max(map(len, self.texts)) > _WRAPS_ABOVE

    @property
    def least_width(self) -> int:
        return min(max(map(len, self.texts)), _WRAPS_ABOVE) + _GAP


class _Language(NamedTuple):
    text: Callable[[str], str]
    heading: str
    subheading: str
    table: Callable[[Table], str]
    items: Callable[[list[str]], str]


def as_markdown(document: Document, *, details: bool = False) -> str:
    return "\n\n".join(filter(None, _parts(document, details, _MARKDOWN))) + "\n"


def as_latex(document: Document, *, details: bool = False) -> str:
    """A fragment to include in a paper. It needs no package."""
    body = "\n\n".join(filter(None, _parts(document, details, _LATEX)))
    # Names and code cannot be hyphenated, so without looser spacing they run into the margin.
    return f"\\begin{{sloppypar}}\n{body}\n\\end{{sloppypar}}\n"


def _parts(document: Document, details: bool, language: _Language) -> Iterator[str]:
    yield language.heading.format(language.text(document.title))
    yield language.text(document.verdict)
    for block in for_text([*document.blocks, *(document.details if details else ())]):
        if isinstance(block, Paragraph):
            yield language.text(block.text)
        elif isinstance(block, Table) and block.columns:
            yield language.subheading.format(language.text(block.title))
            yield language.table(block)
            yield language.text(cells.footnote(block))
    if document.notes:
        yield language.subheading.format("Notes")
        yield language.items(list(map(language.text, document.notes)))


def _markdown_cell(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", cells.printable(text).strip())


def _markdown_text(text: str) -> str:
    """At the start of a line, a few more signs would open a heading or a list."""
    return _MARKDOWN_OPENING.sub(r"\1\\\2", _markdown_cell(text))


def _markdown_table(table: Table) -> str:
    header, *rows = (
        [*map(_markdown_cell, row)] for row in [table.columns, *cells.shown_rows(table)]
    )
    rule = ["---:" if numeric else "---" for numeric in cells.numeric_columns(table)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def _latex_text(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", cells.printable(text).translate(_LATEX_SIGNS))


def _latex_table(table: Table) -> str:
    """One that is too wide for the page goes on below, with its first column again."""
    columns = [
        _Column(list(texts), is_numeric)
        for texts, is_numeric in zip(
            zip(table.columns, *cells.shown_rows(table), strict=True),
            cells.numeric_columns(table),
            strict=True,
        )
    ]
    parts = [columns[:2]]
    for column in columns[2:]:
        if sum(one.least_width for one in [*parts[-1], column]) > _LINE:
            parts.append(columns[:1])
        parts[-1].append(column)
    return "\n\n".join(map(_tabular, parts))


def _tabular(columns: list[_Column]) -> str:
    spare = _LINE - sum(column.least_width for column in columns)
    room = (_WRAPS_ABOVE + max(spare, 0) / max(sum(one.wraps for one in columns), 1)) / _LINE
    kinds = (
        rf"p{{{room:.2f}\linewidth}}" if one.wraps else "lr"[one.is_numeric] for one in columns
    )
    rows = zip(*(column.texts for column in columns), strict=True)
    header, *body = (" & ".join(map(_latex_text, row)) + r" \\" for row in rows)
    opening = rf"\noindent{{\footnotesize\begin{{tabular}}{{{''.join(kinds)}}}"
    return "\n".join(
        [opening, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}}\medskip"]
    )


_MARKDOWN = _Language(
    _markdown_text,
    "## {}",
    "### {}",
    _markdown_table,
    lambda items: "\n".join(f"- {item}" for item in items),
)
_LATEX = _Language(
    _latex_text,
    r"\subsection*{{{}}}",
    r"\subsubsection*{{{}}}",
    _latex_table,
    lambda items: "\n".join(
        [r"\begin{itemize}", *(rf"\item {one}" for one in items), r"\end{itemize}"]
    ),
)
