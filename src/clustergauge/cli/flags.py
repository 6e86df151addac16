"""The flags that several commands share: single ones, and groups that a dataclass declares."""

import dataclasses
import functools
import inspect
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from clustergauge.errors import InputError
from clustergauge.formats.files import StrPath
from clustergauge.reports.display import check_page_path, describe, write_page
from clustergauge.reports.views.document import Document
from clustergauge.results import Result

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[int | None, typer.Option(help="Threads to use.", show_default="every core")]
Seed = Annotated[int, typer.Option("--random-state", "--seed", help="Seed for random draws.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Sheet = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The sheet of a workbook to read.", show_default="the first"),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The encoding of text files, such as utf-8 or cp1252.",
        show_default="detected",
    ),
]


def split_names(text: str | None) -> list[str] | None:
    """The names in a flag such as `--measures a,b`."""
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass among the parameters, in its place."""
    flags: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(kind := parameter.annotation, type) and dataclasses.is_dataclass(kind):
            groups[name] = kind
            flags += inspect.signature(kind).parameters.values()
        else:
            flags.append(parameter)

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, kind in groups.items():
            values[name] = kind(**{f.name: values.pop(f.name) for f in dataclasses.fields(kind)})
        command(**values)

    named = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in flags]
    run.__dict__["__signature__"] = inspect.Signature(named)
    run.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return run


@dataclasses.dataclass(frozen=True)
class Output:
    """How a command's result is printed, and written as a page."""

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

    def check_with_table(self, inputs: Sequence[StrPath], table: Path | None) -> None:
        """The same, for a command that may also save a table of rows."""
        from clustergauge.formats.tables.writing import check_table_path

        self.check(inputs, table)
        if table:
            check_table_path(table, inputs)

    def emit(self, result: Result, *, remarks: Sequence[str] = (), details: bool = False) -> None:
        """Show `remarks`, on what the command itself did, after the result's own notes.

        Neither a page that cannot be written nor a closed pipe costs the other output.
        """
        try:
            self._print(result, remarks, details)
        finally:
            if self.html is not None:
                write_page(_described(result, remarks), self.html)

    def _print(self, result: Result, remarks: Sequence[str], details: bool) -> None:
        if self.as_json:
            content = result.to_dict()
            content["notes"] += remarks
            print(json.dumps(content, indent=2, allow_nan=False))
        else:
            from clustergauge.reports.views.text import print_document

            print_document(_described(result, remarks), sys.stdout, details=details)


def _described(result: Result, remarks: Sequence[str]) -> Document:
    document = describe(result)
    return dataclasses.replace(document, notes=[*document.notes, *remarks])
