"""`clustergauge topics`: evaluate one topic model, or compare several."""

from typing import Annotated

import typer

from clustergauge.cli.flags import Jobs, Scheduler, Seed
from clustergauge.cli.groups import with_groups
from clustergauge.cli.output import Output
from clustergauge.cli.topic_options import TopicInputs
from clustergauge.errors import Notes
from clustergauge.results import Result
from clustergauge.runtime.cluster import choose_runner
from clustergauge.topics.compare import compare_models
from clustergauge.topics.evaluate import evaluate_models
from clustergauge.topics.plan import Plan


@with_groups
def command(
    *,
    inputs: TopicInputs,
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
    output.check(inputs.files_read())
    plan = Plan.of(measures, top_n, window, counting, baseline, random_state)
    runner, notes = choose_runner(n_jobs, scheduler), Notes()
    models, texts = inputs.sources(notes)
    if len(models) == 1:
        result: Result = evaluate_models(list(models.values()), texts, plan, runner, notes)[0]
    else:
        result = compare_models(models, texts, plan, runner, notes)
    output.emit(result)
