"""`clustergauge measures`"""

import json
import sys
from typing import Annotated

import typer

from clustergauge.cli.flags import Output, with_groups


@with_groups
def command(
    name: Annotated[str | None, typer.Argument(help="A measure to explain.")] = None,
    *,
    output: Output,
    markdown: Annotated[bool, typer.Option(help="Print the reference page.")] = False,
) -> None:
    """List the measures, or say what one means and which way is better."""
    from clustergauge.measures.catalog import find_measure, list_measures
    from clustergauge.reports.display import write_page
    from clustergauge.reports.measures import as_dict, as_markdown, entry, overview
    from clustergauge.reports.views.text import print_document

    output.check([])
    measures = list_measures() if name is None else [find_measure(name)]
    shown = overview(measures) if name is None else entry(measures[0])
    if output.html:
        write_page(shown, output.html)
    if output.as_json:
        print(json.dumps(as_dict(measures), indent=2))
    elif markdown:
        print(as_markdown(measures), end="")
    else:
        print_document(shown, sys.stdout)
