"""Single flags that several commands take."""

from typing import Annotated

import typer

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
