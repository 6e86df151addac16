"""`clustergauge score`"""

import math
from pathlib import Path
from typing import Annotated

import typer

from clustergauge.cli import loading, scoring
from clustergauge.cli.output import AsJson, Jobs, emit, split_names
from clustergauge.errors import Notes


def command(
    data: Annotated[Path, typer.Argument(help="A table, .npy or .npz file, with a row per point.")],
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
    missing: loading.Missing = None,
    sheet: loading.Sheet = None,
    encoding: loading.Encoding = None,
    save_points: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write each row's silhouette and nearest other cluster."),
    ] = None,
    n_jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Score a clustering, by itself and against known classes."""
    from clustergauge.analyses.scoring.evaluate import evaluate

    inputs = scoring.input_files(data, labels, truth, graph, sample_weight)
    if save_points:
        loading.check_labels_path(save_points, inputs)
    notes = Notes()
    table = loading.load_data(data, sheet=sheet, encoding=encoding, notes=notes)
    per_row = scoring.load_columns(table, encoding, notes, labels, truth, sample_weight)
    result = evaluate(
        table,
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
        missing=missing,
        n_jobs=n_jobs,
    )
    result.notes[:0] = notes
    if save_points:
        scoring.save_points(save_points, table, result.points, inputs)
    emit(result, as_json=as_json)
