"""`clustergauge score`"""

from pathlib import Path
from typing import Annotated

import typer

from clustergauge.cli.data import DataPath, Measuring, Reading, Scoring
from clustergauge.cli.flags import Output, with_groups
from clustergauge.cli.specs import input_files, save_rows
from clustergauge.formats.tables.writing import check_table_path


@with_groups
def command(
    data: DataPath,
    *,
    labels: Annotated[
        str, typer.Option(metavar="COLUMN|FILE", help="The clustering: one label a row.")
    ],
    scoring: Scoring,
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

    inputs = input_files(data, labels, *scoring.files, reading.stop_words)
    output.check(inputs, save_points)
    if save_points:
        check_table_path(save_points, inputs)
    keywords = vars(scoring) | vars(reading) | measuring.keywords
    result = evaluate(data, labels, top_features=top_features, **keywords)
    if save_points:
        columns = {name: column for name, column in result.points.items() if name != "row"}
        save_rows(save_points, result.row_ids, columns, inputs)
    output.emit(result)
