"""`clustergauge assign`"""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from clustergauge.cli.data import Representation, Transpose
from clustergauge.cli.flags import Encoding, Jobs, Output, Scheduler, Sheet, with_groups
from clustergauge.cli.specs import input_files, label_cells, save_rows


@with_groups
def command(
    model: Annotated[Path, typer.Argument(help="The file that --save-model wrote.")],
    data: Annotated[Path, typer.Argument(help="The new rows, of the kind that made the model.")],
    *,
    save_labels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write each row's cluster, and whether it is unusual."),
    ] = None,
    text: Annotated[
        str | None,
        typer.Option(
            "--text",
            "--text-column",
            help="For a model of texts, their column.",
            show_default="as for the model",
        ),
    ] = None,
    embed: Annotated[
        str | None,
        typer.Option(
            metavar="[MODEL]",
            help="Embed the texts, which a model made with --embed does unasked. Name a sentence "
            "model that has moved, or the one that made the clusters' vectors.",
        ),
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    transpose: Transpose = False,
    representation: Representation = None,
    n_jobs: Jobs = None,
    scheduler: Scheduler = None,
    output: Output,
) -> None:
    """Place new rows in a model's clusters, flag those that fit none, and report drift."""
    from clustergauge.explaining.assign import assign

    inputs = input_files(model, data)
    output.check_with_table(inputs, save_labels)
    result = assign(
        model,
        data,
        text=text,
        embed=embed,
        sheet=sheet,
        encoding=encoding,
        transpose=transpose,
        representation=representation,
        n_jobs=n_jobs,
        scheduler=scheduler,
    )
    remarks = []
    if save_labels:
        clusters = label_cells(result.labels, np.flatnonzero(result._codes < 0))
        save_rows(
            save_labels, result.row_ids, {"cluster": clusters, "unusual": result.unusual}, inputs
        )
        remarks.append(f"Wrote each row's cluster, and whether it is unusual, to {save_labels}.")
    output.emit(result, remarks=remarks)
