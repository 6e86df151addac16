"""The flags that every command shares, and how a result is printed."""

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from clustergauge.analyses.page_files import check_page_path
from clustergauge.analyses.result import Result
from clustergauge.errors import InputError
from clustergauge.formats.writing import StrPath

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Html = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", help="Also write a report: one page, with charts."),
]
Jobs = Annotated[
    int | None, typer.Option("--n-jobs", help="Threads to use.", show_default="every core")
]
Seed = Annotated[int, typer.Option("--random-state", "--seed", help="Seed for random draws.")]


def check_html(
    html: Path | None, inputs: Iterable[StrPath | None], outputs: Iterable[Path | None] = ()
) -> None:
    """Call this before the work. Among `inputs` may be flags not given, and names of columns."""
    if html is not None:
        if any(path and path.resolve() == html.resolve() for path in outputs):
            raise InputError(f"{html} is named for two outputs. Give the report another name.")
        check_page_path(html, [path for path in inputs if path and os.path.exists(path)])  # noqa: PTH110


def emit(
    result: Result,
    *,
    as_json: bool,
    html: Path | None = None,
    inputs: Iterable[StrPath | None] = (),
) -> None:
    """Neither a page that cannot be written nor a closed pipe costs the other output."""
    try:
        _print(result, as_json)
    finally:
        if html is not None:
            check_html(html, inputs)
            result.to_html(html)


def _print(result: Result, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        from clustergauge.views.terminal import print_document

        print_document(result._document(), sys.stdout)


def split_names(text: str | None) -> list[str] | None:
    """The names in a flag such as `--measures a,b`."""
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]
