"""A document as an HTML fragment that takes its style from the notebook around it."""

from html import escape

from clustergauge.reports.views import cells
from clustergauge.reports.views.document import Document, Paragraph, Table


def as_fragment(document: Document) -> str:
    parts = [_tag("h4", document.title), _tag("p", document.verdict)]
    for block in document.text_blocks():
        if isinstance(block, Table):
            parts.append(_table(block))
        elif isinstance(block, Paragraph):
            parts.append(_tag("p", block.text))
    if document.notes:
        parts.append(f"<ul>{''.join(_tag('li', note) for note in document.notes)}</ul>")
    # The classes keep MathJax from typesetting labels that hold dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{escape(cells.printable(text))}</{name}>"


def _table(table: Table) -> str:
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
