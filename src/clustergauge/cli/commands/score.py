"""`clustergauge score`"""

import math
from pathlib import Path
from typing import Annotated

import typer

from clustergauge.cli import documents, loading, scoring
from clustergauge.cli.output import AsJson, Html, Jobs, Seed, check_html, emit, split_names
from clustergauge.errors import Notes
from clustergauge.inputs.frames import is_frame
from clustergauge.inputs.frames.ids import own_ids


def command(
    data: Annotated[
        Path, typer.Argument(help="A table, an array, a CLUTO file, or a file or folder of texts.")
    ],
    labels: Annotated[
        str, typer.Option(metavar="COLUMN|FILE", help="The clustering: one label a row.")
    ],
    truth: scoring.Truth = None,
    measures: scoring.Measures = None,
    metric: scoring.MetricName = None,
    noise: scoring.Noise = None,
    noise_label: scoring.NoiseLabel = "-1",
    base: scoring.Base = math.e,
    sigma: scoring.Sigma = None,
    graph: scoring.Graph = None,
    sample_weight: scoring.SampleWeight = None,
    columns: loading.Columns = None,
    ignore: loading.Ignore = None,
    scale: scoring.Scale = "none",
    missing: loading.Missing = None,
    sheet: loading.Sheet = None,
    encoding: loading.Encoding = None,
    text: documents.Text = None,
    row_model: documents.RowModel = None,
    column_model: documents.ColumnModel = None,
    similarity: documents.Similarity = None,
    stop_words: documents.StopWords = None,
    top_features: documents.TopFeatures = 5,
    save_points: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write each row's silhouette, or z-scores for documents."
        ),
    ] = None,
    exact: scoring.Exact = False,
    tolerance: scoring.Tolerance = None,
    random_state: Seed = 0,
    scheduler: scoring.Scheduler = None,
    device: scoring.Device = "cpu",
    n_jobs: Jobs = None,
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Score a clustering, by itself and against known classes."""
    from clustergauge.analyses.scoring.evaluate import evaluate

    inputs = scoring.input_files(data, labels, truth, graph, sample_weight)
    check_html(html, inputs, [save_points])
    if save_points:
        loading.check_labels_path(save_points, inputs)
    notes = Notes()
    table, X, per_row = documents.load_for_scoring(
        data,
        [labels, truth, sample_weight],
        notes,
        text=text,
        row_model=row_model,
        column_model=column_model,
        similarity=similarity,
        stop_words=stop_words,
        sheet=sheet,
        encoding=encoding,
    )
    result = evaluate(
        X,
        per_row[0],
        truth=per_row[1],
        sample_weight=per_row[2],
        measures=measures,
        metric=metric,
        noise=noise,
        noise_label=scoring.parse_noise_label(noise_label),
        base=base,
        sigma=sigma,
        graph=scoring.load_graph(graph, encoding, notes),
        columns=split_names(columns),
        ignore=split_names(ignore),
        scale=scale,
        missing=missing,
        top_features=top_features,
        exact=exact,
        tolerance=tolerance,
        random_state=random_state,
        scheduler=scheduler,
        device=device,
        n_jobs=n_jobs,
    )
    result.notes[:0] = notes
    if save_points:
        scoring.save_points(save_points, table, result.points, inputs)
    if html and is_frame(table):
        result._ids = own_ids(table).to_dict()
    emit(result, as_json=as_json, html=html, inputs=inputs)
