"""`clustergauge tree`"""

from pathlib import Path
from typing import Annotated

import typer

from clustergauge.cli.data import DataPath, Metric, Reading, Scale, Truth
from clustergauge.cli.flags import Jobs, Output, Seed, with_groups
from clustergauge.cli.specs import input_files, label_cells, save_rows


@with_groups
def command(
    data: DataPath,
    *,
    linkage: Annotated[
        str,
        typer.Option(
            metavar="NAME|FILE",
            help="average, complete, single, ward, weighted, centroid or median; or a file that "
            "holds SciPy's linkage matrix.",
        ),
    ] = "average",
    truth: Truth = None,
    k: Annotated[
        str | None,
        typer.Option(
            metavar="RANGE",
            help="The cuts to try, such as 2-10 or 3,5. For one cut, 4-4.",
            show_default="2-30",
        ),
    ] = None,
    save_labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the labels of the best cut.")
    ] = None,
    reading: Reading,
    scale: Scale = "none",
    metric: Metric = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Never estimate the cuts' silhouettes.")
    ] = False,
    random_state: Seed = 0,
    n_jobs: Jobs = None,
    output: Output,
) -> None:
    """Score a hierarchical clustering, and find where to cut it."""
    from clustergauge.scoring.trees import evaluate_tree

    inputs = input_files(data, linkage, truth, reading.stop_words)
    output.check_with_table(inputs, save_labels)
    result = evaluate_tree(
        data,
        linkage,
        truth,
        k=k,
        scale=scale,  # type: ignore[arg-type]
        metric=metric,  # type: ignore[arg-type]
        exact=exact,
        random_state=random_state,
        n_jobs=n_jobs,
        **vars(reading),
    )
    remarks = []
    if save_labels:
        labels = {"cluster": label_cells(result.labels, result._left_out)}
        save_rows(save_labels, result.evaluation.row_ids, labels, inputs)
        remarks.append(f"Wrote the labels of the best cut to {save_labels}.")
    output.emit(result, remarks=remarks)
