"""How a command's result is printed, and written as a page."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from clustergauge.cli.flags import AsJson
from clustergauge.errors import InputError
from clustergauge.formats.files import StrPath
from clustergauge.reports.display import check_page_path, describe
from clustergauge.results import Result


@dataclass(frozen=True)
class Output:
    as_json: AsJson = False
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write a report: one page, with charts."),
    ] = None

    def check(self, inputs: Iterable[StrPath], also_written: Path | None = None) -> None:
        """Call this before the work."""
        if self.html is None:
            return
        if also_written and also_written.resolve() == self.html.resolve():
            raise InputError(f"{self.html} is named for two outputs. Give the report another name.")
        check_page_path(self.html, inputs)

    def emit(self, result: Result, notes: Iterable[str] = ()) -> None:
        """`notes` are on reading the files. Neither a page that cannot be written nor a closed
        pipe costs the other output."""
        result.notes[:0] = notes
        try:
            self._print(result)
        finally:
            if self.html is not None:
                result.to_html(self.html)

    def _print(self, result: Result) -> None:
        if self.as_json:
            print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
        else:
            from clustergauge.reports.views.terminal import print_document

            print_document(describe(result), sys.stdout)
