"""`clustergauge score`"""

from pathlib import Path
from typing import Annotated

import typer

from clustergauge.cli.data import DataPath, Measuring, Reading, Scoring
from clustergauge.cli.flags import Output, with_groups
from clustergauge.cli.specs import input_files, save_rows


@with_groups
def command(
    data: DataPath,
    *,
    labels: Annotated[
        str | None, typer.Option(metavar="COLUMN|FILE", help="The clustering: one label a row.")
    ] = None,
    memberships: Annotated[
        str | None,
        typer.Option(metavar="A,B|FILE", help="Or a soft one: each row's share in each cluster."),
    ] = None,
    deduplication: Annotated[
        bool | None,
        typer.Option(
            "--deduplication/--no-deduplication",
            help="Lead with pair precision and recall, and list the worst merges and splits.",
            show_default="if clusters and classes are many and small",
        ),
    ] = None,
    scoring: Scoring,
    fuzzifier: Annotated[
        float, typer.Option(help="The power of the memberships in fuzzy_xie_beni.")
    ] = 2.0,
    reading: Reading,
    top_features: Annotated[
        int, typer.Option(help="Features to list for each cluster of documents.")
    ] = 5,
    save_points: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Write each row's silhouette, or z-scores for documents, and "
            "with --truth whether it is wrong.",
        ),
    ] = None,
    measuring: Measuring,
    output: Output,
) -> None:
    """Score a clustering, by itself and against known classes."""
    from clustergauge.scoring.evaluate import evaluate

    inputs = input_files(data, labels, memberships, *scoring.files, reading.stop_words)
    output.check_with_table(inputs, save_points)
    keywords = vars(scoring) | vars(reading) | measuring.keywords
    keywords |= {"memberships": memberships, "deduplication": deduplication, "fuzzifier": fuzzifier}
    result = evaluate(data, labels, top_features=top_features, **keywords)
    remarks = []
    if save_points:
        columns = {name: column for name, column in result.points.items() if name != "row"}
        save_rows(save_points, result.row_ids, columns, inputs)
        remarks.append(f"Wrote each row's scores to {save_points}.")
    output.emit(result, remarks=remarks)
