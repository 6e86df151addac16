"""`clustergauge agree`"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from clustergauge.cli.data import (
    DataPath,
    Metric,
    NoiseLabel,
    Representation,
    Scale,
    noise_label_of,
)
from clustergauge.cli.flags import Encoding, Jobs, Output, Seed, Sheet, with_groups
from clustergauge.cli.specs import input_files, label_cells, named_labelings, save_rows


@dataclass(frozen=True)
class _Options:
    """Each is passed on as the keyword of its name."""

    measures: Annotated[
        str | None,
        typer.Option(
            metavar="A,B|none",
            help="What to score the labellings by, if the data has features.",
            show_default="silhouette",
        ),
    ] = None
    columns: Annotated[
        str | None, typer.Option(metavar="A,B", help="Score on just these columns.")
    ] = None
    ignore: Annotated[
        str | None, typer.Option(metavar="A,B", help="Do not score on these columns.")
    ] = None
    missing: Annotated[
        str | None,
        typer.Option(
            metavar="drop|impute|error", help="What to do with empty cells.", show_default="drop"
        ),
    ] = None
    text: Annotated[
        str | None,
        typer.Option("--text", "--text-column", help="The column of raw text to score on."),
    ] = None
    metric: Metric = None
    scale: Scale = "none"
    noise: Annotated[
        str | None,
        typer.Option(
            metavar="drop|cluster|singletons",
            help="What to do with rows labelled as noise.",
            show_default="one group in the agreement, dropped from the scores",
        ),
    ] = None
    noise_label: NoiseLabel = "-1"
    representation: Representation = None
    sheet: Sheet = None
    encoding: Encoding = None
    exact: Annotated[bool, typer.Option("--exact", help="Never estimate a score.")] = False
    tolerance: Annotated[
        float | None, typer.Option(help="Estimate the silhouette to within this.")
    ] = None
    random_state: Seed = 0
    n_jobs: Jobs = None


@with_groups
def command(
    data: DataPath,
    *,
    labels: Annotated[
        list[str],
        typer.Option(
            metavar="A,B,C",
            help="The labellings: columns or files, or a pattern such as 'leiden_*'.",
        ),
    ],
    save_labels: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write each row's consensus cluster and its stability."),
    ] = None,
    options: _Options,
    output: Output,
) -> None:
    """Say how far several labellings agree, find their consensus, and show how clusters split."""
    from clustergauge.scoring.agree import agreement

    specs = named_labelings(labels)
    inputs = input_files(data, *specs.values())
    output.check_with_table(inputs, save_labels)
    keywords: dict[str, Any] = vars(options) | {"noise_label": noise_label_of(options.noise_label)}
    result = agreement(specs, data, **keywords)
    remarks = []
    if save_labels:
        unlabelled = np.isnan(result.row_stability) & (result.consensus < 0)
        cells = {
            "cluster": label_cells(result.consensus, np.flatnonzero(unlabelled)),
            "stability": label_cells(
                result.row_stability, np.flatnonzero(np.isnan(result.row_stability))
            ),
        }
        save_rows(save_labels, result.row_ids, cells, inputs)
        remarks.append(f"Wrote each row's consensus cluster and its stability to {save_labels}.")
    output.emit(result, remarks=remarks)
