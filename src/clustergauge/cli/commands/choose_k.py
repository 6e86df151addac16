"""`clustergauge choose-k`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from clustergauge.cli.data import DataPath, Reading
from clustergauge.cli.groups import with_groups
from clustergauge.cli.output import Output
from clustergauge.cli.rule_flags import RuleFlags
from clustergauge.cli.saving import save_rows
from clustergauge.cli.scoring import Measuring, Scale
from clustergauge.cli.specs import input_files, named_labelings
from clustergauge.data.k_range import as_k_values
from clustergauge.errors import Notes
from clustergauge.formats import cluto
from clustergauge.formats.files import check_output
from clustergauge.formats.tables.writing import check_table_path


@with_groups
def command(
    data: DataPath,
    *,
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
        typer.Option(
            help="Choose among ready labellings. Repeat it for each, or list them: A,B.",
            metavar="COLUMN|FILE",
        ),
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
    rules: RuleFlags,
    scale: Scale = "auto",
    reading: Reading,
    n_trials: Annotated[int, typer.Option(help="Random starts for each fit or split.")] = 10,
    n_iter: Annotated[int, typer.Option(help="Passes in a trial of rb, rbr or direct.")] = 10,
    split: Annotated[str, typer.Option(help="The cluster that rb halves: best or large.")] = "best",
    measuring: Measuring,
    output: Output,
) -> None:
    """Cluster the data for each k, recommend one, and show what each stopping rule said."""
    from clustergauge.selection.choose_k import choose_k

    ks = None if k is None else as_k_values(k)
    specs = named_labelings(labels or [])
    inputs = input_files(data, *specs.values(), reading.stop_words)
    output.check(inputs, save_labels)
    if save_labels:
        (check_output if _is_solution(save_labels, data) else check_table_path)(save_labels, inputs)
    if rules.compat:
        reading = replace(reading, column_model=reading.column_model or "none")
    notes = Notes()
    loaded = reading.load(data, list(specs.values()), notes)
    result = choose_k(
        loaded.X,
        algorithm=algorithm,
        k=ks,
        labelings=dict(zip(specs, loaded.per_row, strict=True)) or None,
        criterion=criterion,
        measures=measures,
        stability=stability,
        n_resamples=n_resamples,
        gap=gap,
        n_references=n_references,
        scale=scale,
        n_trials=n_trials,
        n_iter=n_iter,
        split=split,
        **vars(rules),
        **loaded.keywords,
        **measuring.keywords,
    )
    if save_labels:
        holes = ""
        if _is_solution(save_labels, data):
            cluto.write_solution(save_labels, result.labels, inputs)
        else:
            save_rows(save_labels, loaded.table, {"cluster": _cells(result)}, inputs)
            holes = " There, a row that was left out has an empty cell." * bool(
                len(result._unlabelled)
            )
        result.notes.append(f"Wrote the recommended labels to {save_labels}.{holes}")
    output.emit(result, notes)


def _is_solution(path: Path, data: Path) -> bool:
    """Whether labels are to be saved in CLUTO's form, and not as a table."""
    if path.suffix.lower() in (".csv", ".tsv", ".parquet", ".xlsx"):
        return False
    return ".clustering" in path.suffixes or cluto.is_cluto_file(data)


def _cells(result: Any) -> Any:
    """The labels, with none for a row that was left out, so that it cannot pass for noise."""
    import polars as pl

    if result.labels.dtype != object:
        return pl.Series(result.labels).scatter(result._unlabelled, None)
    cells = result.labels.copy()
    cells[result._unlabelled] = None
    return cells
