"""`clustergauge choose-topics`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clustergauge.cli.flags import Encoding, Jobs, Output, Seed, Sheet, with_groups
from clustergauge.cli.levels import check_level, numbered_level
from clustergauge.cli.specs import input_files, save_rows
from clustergauge.cli.topic_options import TextColumn, Tokenizer

if TYPE_CHECKING:
    from clustergauge.topics.choosing.result import ChoiceOfTopics


@with_groups
def command(
    texts: Annotated[
        str,
        typer.Argument(
            metavar="TEXTS",
            help="A table with a column of text, a file with a document a line, or a folder.",
            show_default=False,
        ),
    ],
    *,
    text_column: TextColumn = None,
    k: Annotated[
        str | None,
        typer.Option(
            "--k",
            help="The numbers of topics to try: a range such as 2-20, or a list such as 5,10,20.",
            show_default="from 2 until more add little",
        ),
    ] = None,
    algorithm: Annotated[
        str, typer.Option(metavar="nmf|lda", help="The model to fit. lda is slower.")
    ] = "nmf",
    n_runs: Annotated[int, typer.Option(help="Fits for each number of topics.")] = 3,
    save_labels: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write each document's main topic, and every topic's share of it."
        ),
    ] = None,
    level: Annotated[
        int | None,
        typer.Option(
            help="With --save-labels: write the topics of this level of the report.",
            show_default="1, the recommended",
        ),
    ] = None,
    details: Annotated[
        bool,
        typer.Option("--details", help="Also print the other levels' topics, and more criteria."),
    ] = False,
    stop_words: Annotated[
        str | None,
        typer.Option(
            metavar="LANGUAGE|none|FILE",
            help="Words to leave out.",
            show_default="those of the texts' language",
        ),
    ] = None,
    tokenizer: Tokenizer = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    random_state: Seed = 0,
    n_jobs: Jobs = None,
    output: Output,
) -> None:
    """Find the topics of some texts and their number, and say how sure that is."""
    from clustergauge.topics.choosing.choose import choose_topics

    inputs = input_files(texts, stop_words)
    output.check_with_table(inputs, save_labels)
    check_level(level, save_labels, "--save-labels FILE")
    result = choose_topics(
        texts,
        k,
        algorithm=algorithm,
        n_runs=n_runs,
        text_column=text_column,
        tokenizer=tokenizer,  # type: ignore[arg-type]
        stop_words=stop_words,
        sheet=sheet,
        encoding=encoding,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    remarks = [_saved(result, level or 1, save_labels, inputs)] if save_labels else []
    output.emit(result, remarks=remarks, details=details)


def _saved(result: "ChoiceOfTopics", number: int, path: Path, inputs: list[str]) -> str:
    """Write the documents' topics at the level with this number, and say so."""
    level = numbered_level(result.levels, number, "--k 8-8, say")
    save_rows(path, result.row_ids, level._documents(), inputs)
    unplaced = " A document without any kept word has the topic -1." * bool(level.labels.min() < 0)
    return f"Wrote each document's topics at level {number} (k = {level.k}) to {path}.{unplaced}"
