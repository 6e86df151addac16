"""The `clustergauge` command: gathers the subcommands and reports errors."""

import atexit
import contextlib
import gc
import importlib
import pkgutil
import sys
import warnings
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from clustergauge.cli import commands
from clustergauge.cli.optional_values import Command
from clustergauge.cli.streams import guarded_streams
from clustergauge.errors import InputError
from clustergauge.reports.views.cells import printable
from clustergauge.runtime import progress

_BAD_INPUT = 2
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input exits with 2 and one message, and lost output with 1."""
    arguments = sys.argv[1:] if arguments is None else arguments
    progress.announce_always()
    with warnings.catch_warnings(), guarded_streams(), _few_collections():
        warnings.showwarning = _show_warning
        try:
            _build_app(arguments)(arguments, prog_name="clustergauge")
        except InputError as error:
            print(f"Error: {printable(str(error))}", file=sys.stderr)
            sys.exit(_BAD_INPUT)


@contextlib.contextmanager
def _few_collections() -> Iterator[None]:
    """Libraries make 300,000 lasting objects as they load. Searching those for garbage,
    time and again and then on exit, would be a fifth of a small job."""
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)
    before = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.freeze()  # and back again, which makes them old, or they would be searched at once
        gc.unfreeze()
        gc.set_threshold(*before)


def _build_app(arguments: list[str]) -> typer.Typer:
    """Each module in `commands` has a `command`: a function, or a Typer group."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_overview)
    modules = {
        module.name.replace("_", "-"): module.name
        for module in pkgutil.iter_modules(commands.__path__)
    }
    # Importing only the command that runs keeps start-up short.
    for name in [name for name in arguments[:1] if name in modules] or modules:
        command = importlib.import_module(f"{commands.__name__}.{modules[name]}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, cls=Command)(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"clustergauge {version('clustergauge')}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """How good is this clustering, how many clusters are there, and how good are these topics?"""


def _show_warning(message: Warning | str, *details: Any, **more_details: Any) -> None:
    print(f"Warning: {printable(str(message))}", file=sys.stderr)
