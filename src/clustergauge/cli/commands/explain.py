"""`clustergauge explain`"""

from typing import Annotated

import typer

from clustergauge.cli.data import DataPath, Metric, NoiseLabel, Reading, Scale, noise_label_of
from clustergauge.cli.flags import Jobs, Output, Scheduler, Seed, with_groups
from clustergauge.cli.keeping import Keeping
from clustergauge.cli.specs import input_files


@with_groups
def command(
    data: DataPath,
    *,
    labels: Annotated[
        str, typer.Option(metavar="COLUMN|FILE", help="The clustering: one label a row.")
    ],
    keeping: Keeping,
    reading: Reading,
    scale: Scale = "auto",
    metric: Metric = None,
    noise_label: NoiseLabel = "-1",
    random_state: Seed = 0,
    n_jobs: Jobs = None,
    scheduler: Scheduler = None,
    output: Output,
) -> None:
    """Name and describe the clusters of any labelling, and keep them as a model."""
    from clustergauge.explaining.explain import explain

    inputs = input_files(data, labels, keeping.texts, reading.stop_words)
    output.check(inputs, keeping.save_model)
    keeping.check(inputs)
    result = explain(
        data,
        labels,
        keeping.texts,
        scale=scale,  # type: ignore[arg-type]
        metric=metric,  # type: ignore[arg-type]
        noise_label=noise_label_of(noise_label),
        random_state=random_state,
        n_jobs=n_jobs,
        scheduler=scheduler,
        **vars(reading),
    )
    output.emit(result, remarks=keeping.saved(lambda: result.model))
