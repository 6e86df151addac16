"""`clustergauge compare`"""

from typing import Annotated

import typer

from clustergauge.cli.data import DataPath, Measuring, Reading, Scoring
from clustergauge.cli.flags import Output, with_groups
from clustergauge.cli.specs import input_files, named_labelings
from clustergauge.errors import InputError


@with_groups
def command(
    data: DataPath,
    labels: Annotated[
        list[str],
        typer.Option(
            metavar="COLUMN|FILE", help="A clustering. Repeat it for each, or list them: A,B."
        ),
    ],
    scoring: Scoring,
    reading: Reading,
    measuring: Measuring,
    output: Output,
) -> None:
    """Rank several clusterings of the same rows, and say which differences are beyond doubt."""
    from clustergauge.scoring.compare import compare

    specs = named_labelings(labels)
    if len(specs) < 2:
        raise InputError(
            "There is one labelling, and nothing to compare it with. Name several (--labels "
            "kmeans,ward or --labels FILE:kmeans,ward), or use `clustergauge score`."
        )
    output.check(input_files(data, *specs.values(), *scoring.files, reading.stop_words))
    output.emit(compare(data, specs, **vars(scoring), **vars(reading), **measuring.keywords))
