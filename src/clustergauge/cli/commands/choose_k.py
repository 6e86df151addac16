"""`clustergauge choose-k`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from clustergauge.cli import documents as text_flags
from clustergauge.cli import loading, rule_flags, scoring
from clustergauge.cli.output import AsJson, Html, Jobs, Seed, check_html, emit, split_names
from clustergauge.errors import Notes
from clustergauge.inputs.k_range import as_k_values
from clustergauge.rules import pk
from clustergauge.rules.gap import SELECTIONS


def command(
    data: Annotated[
        Path, typer.Argument(help="A table, an array, a CLUTO file, or a file or folder of texts.")
    ],
    algorithm: Annotated[
        str | None,
        typer.Option(
            help="auto, kmeans, ward, gmm, rb, rbr or direct.",
            show_default="auto; rbr for text and sparse data",
        ),
    ] = None,
    k: Annotated[
        str | None,
        typer.Option("--k", help="A range, or a list such as 2,4,8.", show_default="1-20"),
    ] = None,
    labels: Annotated[
        list[str] | None,
        typer.Option(help="Choose among ready labellings: a column or a file. Repeat it for each."),
    ] = None,
    save_labels: Annotated[
        Path | None,
        typer.Option(help="Write the recommended labels: a table, or for CLUTO a solution file."),
    ] = None,
    criterion: Annotated[
        str | None,
        typer.Option(help="i1, i2, e1, h1, h2 or wss.", show_default="wss; i2 for documents"),
    ] = None,
    measures: Annotated[
        str | None, typer.Option(metavar="A,B", help="Also say where these measures are best.")
    ] = None,
    stability: Annotated[
        bool,
        typer.Option(
            "--stability", help="Add each cluster's stability, and rules from resampling."
        ),
    ] = False,
    n_resamples: Annotated[int, typer.Option(help="Random splits for --stability.")] = 10,
    gap: Annotated[
        bool, typer.Option("--gap", help="Add the gap statistic, which is slow.")
    ] = False,
    n_references: Annotated[int, typer.Option(help="References for the gap statistic.")] = 20,
    gap_selection: rule_flags.GapSelection = SELECTIONS[0],
    pk1_threshold: rule_flags.Pk1Threshold = pk.PK1_THRESHOLD,
    compat: rule_flags.Compat = None,
    delta: rule_flags.Delta = None,
    precision: rule_flags.Precision = None,
    scale: Annotated[
        str, typer.Option(help="auto (standardise if spreads differ widely), standard or none.")
    ] = "auto",
    metric: Annotated[
        str | None, typer.Option(help="The distance for the measures.", show_default="euclidean")
    ] = None,
    noise: Annotated[
        str | None, typer.Option(help="How to count noise rows: drop, cluster or singletons.")
    ] = None,
    noise_label: Annotated[str, typer.Option(help="The label of noise rows, or 'none'.")] = "-1",
    columns: loading.Columns = None,
    ignore: loading.Ignore = None,
    missing: loading.Missing = None,
    sheet: loading.Sheet = None,
    encoding: loading.Encoding = None,
    text: text_flags.Text = None,
    row_model: text_flags.RowModel = None,
    column_model: text_flags.ColumnModel = None,
    similarity: text_flags.Similarity = None,
    stop_words: text_flags.StopWords = None,
    n_trials: Annotated[int, typer.Option(help="Random starts for each fit or split.")] = 10,
    n_iter: Annotated[int, typer.Option(help="Passes in a trial of rb, rbr or direct.")] = 10,
    split: Annotated[str, typer.Option(help="The cluster that rb halves: best or large.")] = "best",
    exact: scoring.Exact = False,
    tolerance: scoring.Tolerance = None,
    random_state: Seed = 0,
    n_jobs: Jobs = None,
    scheduler: scoring.Scheduler = None,
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Cluster the data for each k, recommend one, and show what each stopping rule said."""
    from clustergauge.analyses.choosing.choose_k import choose_k
    from clustergauge.formats import cluto
    from clustergauge.formats.writing import refuse_overwriting
    from clustergauge.inputs.documents.source import is_documents_path

    ks = None if k is None else as_k_values(k)
    inputs: list[Path | str] = [
        data,
        *(name for spec in labels or () for name in (spec, spec.rpartition(":")[0]) if name),
    ]
    inputs += [stop_words] if stop_words else []
    check_html(html, [*inputs, save_labels])
    as_solution = (
        save_labels is not None
        and save_labels.suffix.lower() not in (".csv", ".tsv", ".parquet", ".xlsx")
        and (".clustering" in save_labels.suffixes or cluto.is_cluto_file(data))
    )
    if save_labels is not None:
        (refuse_overwriting if as_solution else loading.check_labels_path)(save_labels, inputs)

    notes = Notes()
    table: Any = None
    in_chunks = text is None and text_flags.is_read_in_chunks(data)
    is_documents = text is None and not in_chunks and is_documents_path(data)
    if not (is_documents or in_chunks):
        table = loading.load_data(data, sheet=sheet, encoding=encoding, notes=notes)
    weighting = {"row_model": row_model, "column_model": column_model, "similarity": similarity}
    weighting["stop_words"] = stop_words
    X = table
    if is_documents or text is not None:
        weighting["column_model"] = column_model or ("none" if compat else None)
        X = text_flags.load_documents(data, text=text, table=table, encoding=encoding, **weighting)
        weighting = {}
    specs = labels or []
    if in_chunks:
        _, X, given = text_flags.load_for_scoring(
            data, specs, notes, text=None, sheet=sheet, encoding=encoding
        )
    else:
        given = [loading.load_labels(spec, table, encoding=encoding, notes=notes) for spec in specs]
    labelings = dict(zip(specs, given, strict=True))
    if text is not None:
        labelings = {
            spec: table[found] if isinstance(found, str) else found
            for spec, found in labelings.items()
        }
    result = choose_k(
        X,
        algorithm=algorithm,
        k=ks,
        labelings=labelings or None,
        criterion=criterion,
        measures=split_names(measures),
        stability=stability,
        n_resamples=n_resamples,
        gap=gap,
        n_references=n_references,
        gap_selection=gap_selection,
        pk1_threshold=pk1_threshold,
        compat=compat,
        delta=delta,
        precision=precision,
        scale=scale,
        metric=metric,
        missing=missing,
        columns=split_names(columns),
        ignore=split_names(ignore),
        noise=noise,
        noise_label=None if noise_label.lower() == "none" else noise_label,
        n_trials=n_trials,
        n_iter=n_iter,
        split=split,
        random_state=random_state,
        n_jobs=n_jobs,
        exact=exact,
        tolerance=tolerance,
        scheduler=scheduler,
        **weighting,
    )
    if save_labels is not None:
        if as_solution:
            cluto.write_solution(save_labels, result.labels, inputs)
        else:
            loading.save_labels(save_labels, table, _cells(result), inputs)
        has_holes = len(result._unlabelled) and not as_solution
        holes = " There, a row that was left out has an empty cell." if has_holes else ""
        result.notes.append(f"Wrote the recommended labels to {save_labels}.{holes}")
    emit(
        replace(result, notes=notes + result.notes),
        as_json=as_json,
        html=html,
        inputs=[*inputs, save_labels],
    )


def _cells(result: Any) -> Any:
    """The labels, with none for a row that was left out, so that it cannot pass for noise."""
    import polars as pl

    if result.labels.dtype != object:
        return pl.Series(result.labels).scatter(result._unlabelled, None)
    cells = result.labels.copy()
    cells[result._unlabelled] = None
    return cells
