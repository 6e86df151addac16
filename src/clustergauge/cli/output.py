"""The flags that every command shares, and how a result is printed."""

import json
import sys
from typing import Annotated

import typer

from clustergauge.analyses.result import Result

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[
    int | None, typer.Option("--n-jobs", help="Threads to use.", show_default="every core")
]
Seed = Annotated[int, typer.Option("--random-state", "--seed", help="Seed for random draws.")]


def emit(result: Result, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        from clustergauge.views.terminal import print_document

        print_document(result._document(), sys.stdout)


def split_names(text: str | None) -> list[str] | None:
    """The names in a flag such as `--measures a,b`."""
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]
