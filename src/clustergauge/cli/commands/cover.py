"""`clustergauge cover`"""

from pathlib import Path
from typing import Annotated

import typer

from clustergauge.cli.flags import Encoding, Jobs, Output, with_groups
from clustergauge.cli.specs import input_files, save_rows


@with_groups
def command(
    cover: Annotated[
        str,
        typer.Argument(
            help="The sets found: text with a set of ids a line, JSON, or a table with a line for "
            "each id in each set (FILE:ID,SET names its two columns)."
        ),
    ],
    *,
    truth: Annotated[str, typer.Option(metavar="FILE", help="The true sets, in any such form.")],
    measures: Annotated[
        str | None, typer.Option(metavar="A,B", help="Which measures.", show_default="all")
    ] = None,
    save_points: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write each row's extended BCubed precision and recall."),
    ] = None,
    encoding: Encoding = None,
    n_jobs: Jobs = None,
    output: Output,
) -> None:
    """Score sets that may overlap against the true sets."""
    from clustergauge.scoring.cover import evaluate_cover

    inputs = input_files(cover, truth)
    output.check_with_table(inputs, save_points)
    result = evaluate_cover(truth, cover, measures=measures, encoding=encoding, n_jobs=n_jobs)
    remarks = []
    if save_points:
        columns = dict(result.points)
        save_rows(save_points, {"id": columns.pop("row")}, columns, inputs)
        remarks.append(f"Wrote each row's scores to {save_points}.")
    output.emit(result, remarks=remarks)
