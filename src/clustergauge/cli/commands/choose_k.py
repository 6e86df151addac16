"""`clustergauge choose-k`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clustergauge.cli.data import DataPath, Measuring, Reading, Scale
from clustergauge.cli.flags import Output, with_groups
from clustergauge.cli.keeping import Keeping
from clustergauge.cli.levels import check_level, numbered_level
from clustergauge.cli.rule_flags import RuleFlags
from clustergauge.cli.specs import input_files, label_cells, named_labelings, save_rows
from clustergauge.data.k_range import as_k_values
from clustergauge.formats import cluto
from clustergauge.formats.files import check_output
from clustergauge.formats.tables.writing import check_table_path
from clustergauge.models.registry import ALGORITHMS

if TYPE_CHECKING:
    from clustergauge.selection.result import Candidate, ChoiceOfK


@with_groups
def command(
    data: DataPath,
    *,
    algorithm: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"One of {', '.join(ALGORITHMS)}. auto tries several, and chooses among them.",
            show_default="auto; rbr for text and sparse data",
        ),
    ] = None,
    k: Annotated[
        str | None,
        typer.Option(
            "--k",
            help="The values to try: a range such as 2-10, or a list such as 2,4,8. Without it, "
            "auto follows the evidence to hundreds of clusters, and the report says how far any "
            "search went.",
            show_default=False,
        ),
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
    keeping: Keeping,
    level: Annotated[
        int | None,
        typer.Option(
            help="Save the labels or the model of this level of the report.",
            show_default="1, the recommended",
        ),
    ] = None,
    details: Annotated[
        bool,
        typer.Option(
            "--details", help="Also print every rule's answer, the candidates and the tests."
        ),
    ] = False,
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
    """Find the clusters and their number, and say how sure that is."""
    from clustergauge.selection.choose_k import choose_k

    ks = None if k is None else as_k_values(k)
    specs = named_labelings(labels or [])
    inputs = input_files(data, *specs.values(), keeping.texts, reading.stop_words)
    output.check(inputs, save_labels)
    output.check(inputs, keeping.save_model)
    keeping.check(inputs, save_labels)
    check_level(level, save_labels or keeping.save_model, "--save-labels or --save-model")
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
        "texts": keeping.texts,
    }
    keywords |= vars(rules) | vars(reading) | measuring.keywords
    result = choose_k(data, k=ks, labelings=specs or None, **keywords)
    remarks = keeping.saved(lambda: _level(result, level or 1).model)
    remarks += [_saved(result, level or 1, save_labels, data, inputs)] if save_labels else []
    output.emit(result, remarks=remarks, details=details)


def _level(result: "ChoiceOfK", number: int) -> "Candidate":
    way = "--k 4-4, say" if "algorithm" in result.settings else "--labels naming just that one"
    return numbered_level(result.levels, number, way)


def _saved(result: "ChoiceOfK", number: int, path: Path, data: Path, inputs: list[str]) -> str:
    """Write the labels of the level with this number, and say so."""
    level = _level(result, number)
    own = "recommended labels" if number == 1 else f"labels of level {number} (k = {level.k})"
    remark = f"Wrote the {own} to {path}."
    if _is_solution(path, data):
        cluto.write_solution(path, level.labels, inputs)
        return remark
    # Ready labellings may differ in the rows that they leave out.
    left_out = result.unlabelled_rows[level.labels[result.unlabelled_rows] == -1]
    save_rows(path, result.row_ids, {"cluster": label_cells(level.labels, left_out)}, inputs)
    if len(left_out):
        return f"{remark} There, a row that was left out has an empty cell."
    return remark


def _is_solution(path: Path, data: Path) -> bool:
    """Whether labels are to be saved in CLUTO's form, and not as a table."""
    if path.suffix.lower() in (".csv", ".tsv", ".parquet", ".xlsx"):
        return False
    return ".clustering" in path.suffixes or cluto.is_cluto_file(data)
