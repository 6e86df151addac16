"""`clustergauge compare`"""

from typing import Annotated

import typer

from clustergauge.cli.data import DataPath, Measuring, Reading, Scoring
from clustergauge.cli.flags import Output, with_groups
from clustergauge.cli.specs import input_files, named_labelings, named_runs
from clustergauge.errors import InputError


@with_groups
def command(
    data: DataPath,
    *,
    labels: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN|FILE", help="A clustering. Repeat it for each, or list them: A,B."
        ),
    ] = None,
    runs: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=A,B",
            help="A method and its runs, whose spread the differences then count: columns or "
            "files, FILE:A,B, or a pattern such as 'kmeans=km_*'. Repeat it for each method.",
        ),
    ] = None,
    scoring: Scoring,
    reading: Reading,
    measuring: Measuring,
    output: Output,
) -> None:
    """Rank several clusterings of the same rows, and say which differences are beyond doubt."""
    from clustergauge.scoring.compare import compare

    specs = named_labelings(labels or [])
    methods = named_runs(runs or [], specs)
    if not labels and not runs:
        raise InputError("Name the clusterings: --labels kmeans,ward, or --runs for each method.")
    if len(specs) < 2 and not methods:
        raise InputError(
            "There is one labelling, and nothing to compare it with. Name several (--labels "
            "kmeans,ward or --labels FILE:kmeans,ward), or use `clustergauge score`."
        )
    named = [spec for group in (specs, *methods.values()) for spec in group.values()]
    output.check(input_files(data, *named, *scoring.files, reading.stop_words))
    output.emit(
        compare(data, {**methods, **specs}, **vars(scoring), **vars(reading), **measuring.keywords)
    )
