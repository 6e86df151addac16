"""`clustergauge intrusion`: make a study for people to answer, and score their answers."""

from pathlib import Path
from typing import Annotated, cast

import typer

from clustergauge.cli.flags import AsJson, Encoding, Jobs, Output, Seed, Sheet, with_groups
from clustergauge.cli.specs import input_files
from clustergauge.cli.topic_options import RaterEmbeddings, TextColumn, Tokenizer, TopicInputs
from clustergauge.data.answers import answer_files
from clustergauge.data.texts.tokens import TokenizerLike
from clustergauge.formats.intrusion import STUDY_FILES, key_path
from clustergauge.topics.intrusion.score import score_intrusion
from clustergauge.topics.intrusion.study import StudyKind, intrusion_study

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
    embeddings: RaterEmbeddings = None,
    random_state: Seed = 0,
    n_jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Write a blinded questionnaire, its items for crowd platforms, and the key."""
    output = Output(as_json)
    output.check(inputs.files_read())
    models, labels = inputs.models()
    study = intrusion_study(
        models,
        labels=labels,
        kind=cast("StudyKind | None", kind),
        n_documents=n_documents,
        max_topics=max_topics,
        items_per_rater=items_per_rater,
        out=out,
        embeddings=embeddings,
        random_state=random_state,
        n_jobs=n_jobs,
        **inputs.keywords(),
    )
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
    embeddings: RaterEmbeddings = None,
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
    inputs += input_files(corpus, embeddings, *(answers or ()))
    inputs += [file for path in answers or () for file in answer_files(path)]
    output.check(inputs)
    result = score_intrusion(
        study,
        answers or None,
        exclude=exclude or (),
        texts=corpus,
        embeddings=embeddings,
        text_column=text_column,
        tokenizer=cast("TokenizerLike | None", tokenizer),
        sheet=sheet,
        encoding=encoding,
        n_jobs=n_jobs,
    )
    output.emit(result)
