"""Markdown and LaTeX, read back by programs that we did not write."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from markdown_it import MarkdownIt

import clustergauge as cg
from clustergauge.reports.display import describe
from clustergauge.reports.views import cells, markup
from clustergauge.reports.views.document import Document, Paragraph, Table, for_text
from tests.views.samples import KINDS, OTHER_KINDS, result_of

SIGNS = [
    *("a|b", r"a\|b", "*x* _y_ **z**", "`c`", "[l](http://x.org)", "![i](y)", "www.x.org"),
    *(
        "<script>",
        "&amp;",
        "~~s~~",
        "$x^2$",
        "me@x.org",
        "# h",
        "- i",
        "1. n",
        "2) n",
        "> q",
        "---",
    ),
    *(r"\input{x}", "50% & #1 {a}_b", "[3mm]", "*", "a--b ``q''", "snake_case", "end #", "a\nb"),
]
HARD = Document(
    SIGNS[2],
    SIGNS[4],
    [*map(Paragraph, SIGNS), Table(SIGNS[-2], {SIGNS[0]: SIGNS, "n": range(len(SIGNS))})],
    SIGNS,
)


def texts_in(markdown):
    """Each run of text, which must have no markup in it."""
    tokens = MarkdownIt("gfm-like").parse(markdown)
    runs = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for run in runs for child in run} == {"text"}
    return ["".join(child.content for child in run) for run in runs]


def test_markdown_keeps_text_as_text():
    signs = list(map(cells.printable, SIGNS))
    table = [SIGNS[0], "n", *(cell for n, sign in enumerate(signs) for cell in (sign, str(n)))]
    expected = [SIGNS[2], SIGNS[4], *signs, SIGNS[-2], *table, "Notes", *signs]
    assert texts_in(markup.as_markdown(HARD)) == expected


@pytest.mark.parametrize("kind", [*KINDS, *OTHER_KINDS])
def test_every_result_has_its_verdict_and_cells_in_both(kind):
    result = result_of(kind)
    document, texts = describe(result), texts_in(result.to_markdown())
    assert texts[:2] == [document.title, document.verdict]
    tables = [block for block in for_text(document.blocks) if isinstance(block, Table)]
    assert {cell for table in tables for row in cells.shown_rows(table) for cell in row} <= set(
        texts
    )
    latex = result.to_latex()
    assert latex.count(r"\begin{tabular}") >= len(tables) > 0
    assert "$x" not in latex.replace(r"\$", "")


def test_latex_escapes_what_it_would_run():
    latex = markup.as_latex(HARD)
    assert r"\textbackslash{}input\{x\}" in latex
    assert r"50\% \& \#1 \{a\}\_b" in latex
    assert "\\\\\n{[}3mm{]} & " in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
def test_latex_compiles_with_no_package(tmp_path):
    X = np.random.default_rng(0).normal(size=(len(SIGNS) * 4, 2))
    results = cg.evaluate(X, SIGNS * 4, truth=SIGNS[::-1] * 4, tolerance=0.1), cg.choose_k(X)
    body = markup.as_latex(HARD) + "".join(one.to_latex(details=True) for one in results)
    (tmp_path / "a.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    )
    command = [
        "pdflatex",
        "-halt-on-error",
        "-interaction=nonstopmode",
        "-no-shell-escape",
        "a.tex",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-1000:]
    overhangs = re.findall(r"Overfull \\hbox \((\d+)", done.stdout)
    assert max(map(int, overhangs), default=0) < 10  # in points
