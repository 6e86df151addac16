"""`clustergauge choose-k`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clustergauge.cli.data import DataPath, Measuring, Reading, Scale
from clustergauge.cli.flags import Output, with_groups
from clustergauge.cli.rule_flags import RuleFlags
from clustergauge.cli.specs import input_files, named_labelings, save_rows
from clustergauge.data.k_range import as_k_values
from clustergauge.formats import cluto
from clustergauge.formats.files import check_output
from clustergauge.formats.tables.writing import check_table_path
from clustergauge.models.registry import ALGORITHMS

if TYPE_CHECKING:
    from clustergauge.selection.result import ChoiceOfK


@with_groups
def command(
    data: DataPath,
    *,
    algorithm: Annotated[
        str | None,
        typer.Option(
            help=f"{', '.join(ALGORITHMS[:-1])} or {ALGORITHMS[-1]}.",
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
    keywords: dict[str, Any] = {
        "algorithm": algorithm,
        "criterion": criterion,
        "measures": measures,
        "stability": stability,
        "n_resamples": n_resamples,
        "gap": gap,
        "n_references": n_references,
        "scale": scale,
        "n_trials": n_trials,
        "n_iter": n_iter,
        "split": split,
    }
    keywords |= vars(rules) | vars(reading) | measuring.keywords
    result = choose_k(data, k=ks, labelings=specs or None, **keywords)
    output.emit(result, remarks=[_saved(result, save_labels, data, inputs)] if save_labels else [])


def _saved(result: "ChoiceOfK", path: Path, data: Path, inputs: list[str]) -> str:
    """Write the labels, and say so."""
    remark = f"Wrote the recommended labels to {path}."
    if _is_solution(path, data):
        cluto.write_solution(path, result.labels, inputs)
        return remark
    save_rows(path, result.row_ids, {"cluster": _cells(result)}, inputs)
    if len(result.unlabelled_rows):
        return f"{remark} There, a row that was left out has an empty cell."
    return remark


def _is_solution(path: Path, data: Path) -> bool:
    """Whether labels are to be saved in CLUTO's form, and not as a table."""
    if path.suffix.lower() in (".csv", ".tsv", ".parquet", ".xlsx"):
        return False
    return ".clustering" in path.suffixes or cluto.is_cluto_file(data)


def _cells(result: "ChoiceOfK") -> Any:
    """The labels, with none for a row that was left out, so that it cannot pass for noise."""
    import polars as pl

    if result.labels.dtype != object:
        return pl.Series(result.labels).scatter(result.unlabelled_rows, None)
    cells = result.labels.copy()
    cells[result.unlabelled_rows] = None
    return cells
