"""`clustergauge score`"""

from pathlib import Path
from typing import Annotated

import typer

from clustergauge.cli.data import DataPath, Reading
from clustergauge.cli.groups import with_groups
from clustergauge.cli.output import Output
from clustergauge.cli.saving import save_rows
from clustergauge.cli.scoring import Measuring, Scoring
from clustergauge.cli.specs import input_files
from clustergauge.data.frames.columns import is_frame
from clustergauge.data.frames.ids import own_ids
from clustergauge.errors import Notes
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
            metavar="FILE", help="Write each row's silhouette, or z-scores for documents."
        ),
    ] = None,
    measuring: Measuring,
    output: Output,
) -> None:
    """Score a clustering, by itself and against known classes."""
    from clustergauge.scoring.evaluate import evaluate

    inputs = input_files(data, labels, *scoring.specs, reading.stop_words)
    output.check(inputs, save_points)
    if save_points:
        check_table_path(save_points, inputs)
    notes = Notes()
    loaded = scoring.load(data, [labels], reading, notes)
    keywords = loaded.keywords | measuring.keywords
    result = evaluate(loaded.X, loaded.per_row[0], top_features=top_features, **keywords)
    if save_points:
        columns = {name: column for name, column in result.points.items() if name != "row"}
        save_rows(save_points, loaded.table, columns, inputs)
    if output.html and is_frame(loaded.table):
        result._ids = own_ids(loaded.table).to_dict()
    output.emit(result, notes)
