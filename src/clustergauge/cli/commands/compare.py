"""`clustergauge compare`"""

from typing import Annotated

import typer

from clustergauge.cli.data import DataPath, Reading
from clustergauge.cli.groups import with_groups
from clustergauge.cli.output import Output
from clustergauge.cli.scoring import Measuring, Scoring
from clustergauge.cli.specs import input_files, named_labelings
from clustergauge.errors import InputError, Notes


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
    output.check(input_files(data, *specs.values(), *scoring.specs, reading.stop_words))
    notes = Notes()
    loaded = scoring.load(data, list(specs.values()), reading, notes)
    labelings = dict(zip(specs, loaded.per_row, strict=True))
    output.emit(compare(loaded.X, labelings, **loaded.keywords, **measuring.keywords), notes)
