"""`clustergauge topics`: evaluate one topic model, or compare several."""

from typing import Annotated

import typer

from clustergauge.analyses.result import Result
from clustergauge.analyses.topics.compare import compare_models
from clustergauge.analyses.topics.evaluate import evaluate_models
from clustergauge.analyses.topics.plan import Plan
from clustergauge.cli import topic_options as options
from clustergauge.cli.loading import Encoding
from clustergauge.cli.output import AsJson, Html, Jobs, Seed, check_html, emit, split_names
from clustergauge.cli.scoring import Scheduler, input_files
from clustergauge.errors import Notes
from clustergauge.runtime.cluster import choose_runner


def command(
    files: options.TopicFiles = None,
    corpus: options.CorpusPath = None,
    reference: options.ReferencePath = None,
    measures: Annotated[
        str | None,
        typer.Option(
            metavar="A,B|all",
            help="See `clustergauge measures`.",
            show_default="c_npmi, and a few that the input supports",
        ),
    ] = None,
    top_n: Annotated[
        int | None,
        typer.Option(metavar="N", help="Top words that count.", show_default="each measure's own"),
    ] = None,
    window: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Tokens in a window of c_npmi, c_uci and c_v.",
            show_default="10, 10, 110",
        ),
    ] = None,
    counting: Annotated[
        str,
        typer.Option(
            metavar="textbook|gensim",
            help="gensim loses words repeated in a window. Choose it to reproduce its numbers.",
        ),
    ] = "textbook",
    baseline: Annotated[
        bool, typer.Option(help="Compare with random words, at the cost of a second pass.")
    ] = True,
    labels: options.Labels = None,
    topic_word: options.TopicWord = None,
    doc_topic: options.DocTopic = None,
    vocabulary: options.Vocabulary = None,
    text_column: options.TextColumn = None,
    tokenizer: options.Tokenizer = None,
    sheet: options.Sheet = None,
    encoding: Encoding = None,
    random_state: Seed = 0,
    scheduler: Scheduler = None,
    n_jobs: Jobs = None,
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Score a topic model and flag the topics to distrust, or compare several models."""
    named = [*(files or ()), corpus, reference, topic_word, doc_topic, vocabulary, *(labels or ())]
    inputs = input_files(*named)
    check_html(html, inputs)
    plan = Plan.of(split_names(measures), top_n, window, counting, baseline, random_state)
    runner, notes = choose_runner(n_jobs, scheduler), Notes()
    models, texts = options.topic_sources(
        files,
        corpus=corpus,
        reference=reference,
        labels=labels,
        topic_word=topic_word,
        doc_topic=doc_topic,
        vocabulary=vocabulary,
        text_column=text_column,
        tokenizer=tokenizer,
        sheet=sheet,
        encoding=encoding,
        notes=notes,
    )
    if len(models) == 1:
        result: Result = evaluate_models(list(models.values()), texts, plan, runner, notes)[0]
    else:
        result = compare_models(models, texts, plan, runner, notes)
    emit(result, as_json=as_json, html=html, inputs=inputs)
