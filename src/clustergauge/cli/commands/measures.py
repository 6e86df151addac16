"""`clustergauge measures`"""

import json
import sys
from typing import Annotated

import typer

from clustergauge.cli.output import AsJson


def command(
    name: Annotated[str | None, typer.Argument(help="A measure to explain.")] = None,
    as_json: AsJson = False,
    markdown: Annotated[bool, typer.Option(help="Print the reference page.")] = False,
) -> None:
    """List the measures, or say what one means and which way is better."""
    from clustergauge.analyses import reference
    from clustergauge.measures.catalog import find_measure, list_measures
    from clustergauge.views.terminal import print_document

    measures = list_measures() if name is None else [find_measure(name)]
    if as_json:
        print(json.dumps(reference.as_dict(measures), indent=2))
    elif markdown:
        print(reference.as_markdown(measures), end="")
    else:
        shown = reference.overview(measures) if name is None else reference.entry(measures[0])
        print_document(shown, sys.stdout)
