"""`clustergauge measures`"""

import json
import sys
from typing import Annotated

import typer

from clustergauge.cli.output import AsJson, Html, check_html


def command(
    name: Annotated[str | None, typer.Argument(help="A measure to explain.")] = None,
    as_json: AsJson = False,
    html: Html = None,
    markdown: Annotated[bool, typer.Option(help="Print the reference page.")] = False,
) -> None:
    """List the measures, or say what one means and which way is better."""
    from clustergauge.analyses import reference
    from clustergauge.analyses.page_files import write_page
    from clustergauge.measures.catalog import find_measure, list_measures
    from clustergauge.views.terminal import print_document

    check_html(html, [])
    measures = list_measures() if name is None else [find_measure(name)]
    shown = reference.overview(measures) if name is None else reference.entry(measures[0])
    if html:
        write_page(shown, html)
    if as_json:
        print(json.dumps(reference.as_dict(measures), indent=2))
    elif markdown:
        print(reference.as_markdown(measures), end="")
    else:
        print_document(shown, sys.stdout)
