"""`clustergauge topics`: evaluate one topic model, or compare several."""

from typing import Annotated, Any

import typer

from clustergauge.cli.flags import Jobs, Output, Scheduler, Seed, with_groups
from clustergauge.cli.specs import input_files
from clustergauge.cli.topic_options import Embeddings, TopicInputs
from clustergauge.topics.compare import compare_topics
from clustergauge.topics.evaluate import evaluate_topics


@with_groups
def command(
    *,
    inputs: TopicInputs,
    truth: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN|FILE",
            help="Each document's known class, against which its main topic is scored.",
        ),
    ] = None,
    held_out: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Texts that were not modelled, for perplexity."),
    ] = None,
    embeddings: Embeddings = None,
    stop_words: Annotated[
        str | None,
        typer.Option(
            help="With --labels, what the clusters' words leave out: languages, none, or a file.",
            show_default="those of the texts' languages, unless all is English",
        ),
    ] = None,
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
    random_state: Seed = 0,
    scheduler: Scheduler = None,
    n_jobs: Jobs = None,
    output: Output,
) -> None:
    """Score a topic model and flag the topics to distrust, or compare several models."""
    output.check([*inputs.files_read(), *input_files(truth, held_out, embeddings, stop_words)])
    models, labels = inputs.models()
    keywords: dict[str, Any] = {
        **inputs.keywords(),
        "truth": truth,
        "held_out": held_out,
        "embeddings": embeddings,
        "stop_words": stop_words,
        "measures": measures,
        "top_n": top_n,
        "window": window,
        "counting": counting,
        "baseline": baseline,
        "random_state": random_state,
        "scheduler": scheduler,
        "n_jobs": n_jobs,
    }
    if len(models) > 1:
        output.emit(compare_topics(models, labels=labels, **keywords))
    else:
        (name,) = models
        output.emit(evaluate_topics(models[name], labels=labels.get(name), **keywords))
