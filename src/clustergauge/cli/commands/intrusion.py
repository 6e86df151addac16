"""`clustergauge intrusion`: make a study for people to answer, and score their answers."""

from pathlib import Path
from typing import Annotated

import typer

from clustergauge.cli.flags import AsJson, Encoding, Jobs, Seed, Sheet
from clustergauge.cli.groups import with_groups
from clustergauge.cli.output import Output
from clustergauge.cli.specs import input_files, path_or_sheet
from clustergauge.cli.topic_options import TextColumn, Tokenizer, TopicInputs
from clustergauge.errors import Notes
from clustergauge.formats.intrusion.folder import STUDY_FILES, check_free
from clustergauge.formats.intrusion.key import key_path
from clustergauge.runtime.threads import runner_for
from clustergauge.topics.intrusion.answer_sources import answer_files
from clustergauge.topics.intrusion.make import Design, make_study
from clustergauge.topics.intrusion.score import score_intrusion

command = typer.Typer(
    help="Ask people to spot intruding words and topics, and score their answers.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@command.command()
@with_groups
def make(
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Where to write. It must hold no study yet.")
    ],
    inputs: TopicInputs,
    kind: Annotated[
        str | None,
        typer.Option(
            metavar="word|topic|both",
            help="Topic items need --corpus and the documents' topics.",
            show_default="whichever the input allows",
        ),
    ] = None,
    n_documents: Annotated[int, typer.Option(metavar="N", help="Topic items for each model.")] = 10,
    max_topics: Annotated[
        int | None,
        typer.Option(metavar="N", help="Test a random sample of each model's topics."),
    ] = None,
    items_per_rater: Annotated[
        int | None,
        typer.Option(metavar="N", help="Show each rater a random sample of the items."),
    ] = None,
    random_state: Seed = 0,
    n_jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Write a blinded questionnaire, its items for crowd platforms, and the key."""
    design = Design.of(kind, n_documents, max_topics, items_per_rater, random_state)
    check_free(out)
    output = Output(as_json)
    output.check(inputs.files_read())
    runner, notes = runner_for(n_jobs), Notes()
    models, texts = inputs.sources(notes)
    study = make_study(models, texts, design, runner, notes)
    study.save(out)
    output.emit(study)


@command.command()
@with_groups
def score(
    study: Annotated[
        str, typer.Argument(metavar="STUDY", help="The study's folder, or its key.json.")
    ],
    answers: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ANSWERS]...",
            help="Files that raters saved, their folder, or tables with the columns rater, item "
            "and answer. Without any, the automatic rater is scored.",
            show_default=False,
        ),
    ] = None,
    *,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="RATER", help="Leave a rater out. Repeat for more.")
    ] = None,
    corpus: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="Texts for the automatic rater.",
            show_default="those that the study was made with",
        ),
    ] = None,
    text_column: TextColumn = None,
    tokenizer: Tokenizer = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    n_jobs: Jobs = None,
    output: Output,
) -> None:
    """Score the answers to a study, by model, topic, document and rater."""
    key = key_path(study)
    inputs: list[Path | str] = [key, *(key.parent / name for name in STUDY_FILES)]
    inputs += input_files(corpus, *(answers or ()))
    inputs += [file for path in answers or () for file in answer_files(path)]
    output.check(inputs)
    notes = Notes()
    result = score_intrusion(
        study,
        [path_or_sheet(spec, notes, sheet) for spec in answers or ()] or None,
        exclude=exclude or (),
        texts=path_or_sheet(corpus, notes),
        text_column=text_column,
        tokenizer=tokenizer,
        encoding=encoding,
        n_jobs=n_jobs,
    )
    output.emit(result, notes)
