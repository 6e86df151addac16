"""`clustergauge compare`"""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from clustergauge.cli import documents, loading, scoring
from clustergauge.cli.output import AsJson, Html, Jobs, Seed, check_html, emit, split_names
from clustergauge.errors import InputError, Notes


def command(
    data: Annotated[
        Path, typer.Argument(help="A table, an array, a CLUTO file, or a file or folder of texts.")
    ],
    labels: Annotated[
        list[str],
        typer.Option(metavar="COLUMN|FILE", help="A clustering. Give this once for each."),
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
    text: documents.Text = None,
    row_model: documents.RowModel = None,
    column_model: documents.ColumnModel = None,
    similarity: documents.Similarity = None,
    stop_words: documents.StopWords = None,
    exact: scoring.Exact = False,
    tolerance: scoring.Tolerance = None,
    random_state: Seed = 0,
    scheduler: scoring.Scheduler = None,
    device: scoring.Device = "cpu",
    n_jobs: Jobs = None,
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Rank several clusterings of the same rows, and say which differences are beyond doubt."""
    from clustergauge.analyses.comparing.compare import compare

    names = _names(labels)
    inputs = scoring.input_files(data, truth, graph, sample_weight, *labels)
    check_html(html, inputs)
    notes = Notes()
    _, X, (classes, weights, *labelings) = documents.load_for_scoring(
        data,
        [truth, sample_weight, *labels],
        notes,
        text=text,
        row_model=row_model,
        column_model=column_model,
        similarity=similarity,
        stop_words=stop_words,
        sheet=sheet,
        encoding=encoding,
    )
    result = compare(
        X,
        dict(zip(names, labelings, strict=True)),
        truth=classes,
        sample_weight=weights,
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
        exact=exact,
        tolerance=tolerance,
        random_state=random_state,
        scheduler=scheduler,
        device=device,
        n_jobs=n_jobs,
    )
    result.notes[:0] = notes
    emit(result, as_json=as_json, html=html, inputs=inputs)


def _names(specs: Sequence[str]) -> list[str]:
    """Each as typed, less a file's folders where that leaves the names distinct."""
    if len(specs) < 2:
        raise InputError(
            "There is one labelling, and nothing to compare it with. Give --labels once for each "
            "(--labels kmeans --labels ward), or use `clustergauge score`."
        )
    if repeated := [spec for spec in specs if specs.count(spec) > 1]:
        raise InputError(f"--labels {repeated[0]} is given twice. Give each labelling once.")
    short = [
        Path(spec).name if any(map(os.path.isfile, scoring.input_files(spec))) else spec
        for spec in specs
    ]
    return short if len(set(short)) == len(specs) else list(specs)
