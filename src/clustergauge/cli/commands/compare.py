"""`clustergauge compare`"""

import math
import os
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
        typer.Option(
            metavar="COLUMN|FILE", help="A clustering. Repeat it for each, or list them: A,B."
        ),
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

    labels = _one_by_one(labels)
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
        dict(zip(_names(labels), labelings, strict=True)),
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
        scale=scale,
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


def _one_by_one(specs: list[str]) -> list[str]:
    """A lone A,B or FILE:A,B is a list. Among several, a comma belongs to the name."""
    if len(specs) == 1 and not os.path.isfile(specs[0]):  # noqa: PTH113, never raises
        file, column = loading.file_and_column(specs[0])
        specs = [f"{file}:{name}" if file else name for name in split_names(column) or ()]
    if len(specs) < 2:
        raise InputError(
            "There is one labelling, and nothing to compare it with. Name several (--labels "
            "kmeans,ward or --labels FILE:kmeans,ward), or use `clustergauge score`."
        )
    if repeated := [spec for spec in specs if specs.count(spec) > 1]:
        raise InputError(f"--labels {repeated[0]} is given twice. Give each labelling once.")
    return specs


def _names(specs: list[str]) -> list[str]:
    """The shortest that tell them apart: less the file, less its folders, or as typed."""
    parts = [loading.file_and_column(spec) for spec in specs]
    columns = [column or Path(file).name for file, column in parts]
    with_files = [":".join(filter(None, (Path(file).name, column))) for file, column in parts]
    return next(names for names in (columns, with_files, specs) if len(set(names)) == len(specs))
