"""`clustergauge graph`"""

import math
from pathlib import Path
from typing import Annotated

import typer

from clustergauge.cli.data import Base, NoiseLabel, noise_label_of
from clustergauge.cli.flags import Encoding, Jobs, Output, with_groups
from clustergauge.cli.specs import input_files


@with_groups
def command(
    graph: Annotated[
        Path,
        typer.Argument(help="A table or a text file of edges, or a matrix (.npz, .npy or .mtx)."),
    ],
    *,
    labels: Annotated[
        str,
        typer.Option(
            "--labels",
            "--communities",
            metavar="FILE[:COLUMN]",
            help="Each node's community, or a text or JSON file of sets of nodes.",
        ),
    ],
    truth: Annotated[
        str | None, typer.Option(metavar="FILE[:COLUMN]", help="The true classes, if known.")
    ] = None,
    measures: Annotated[
        str | None,
        typer.Option(metavar="A,B|all", help="Which measures.", show_default="a short panel"),
    ] = None,
    weight: Annotated[
        str, typer.Option(metavar="COLUMN|none", help="The edges' weights, if they have any.")
    ] = "weight",
    directed: Annotated[
        bool | None,
        typer.Option(
            "--directed/--undirected",
            help="Whether an edge runs only from its first node to its second.",
            show_default="only in a matrix that is not symmetric",
        ),
    ] = None,
    resolution: Annotated[
        float, typer.Option(help="Of the modularity. Above 1 favours smaller communities.")
    ] = 1.0,
    noise: Annotated[
        str | None,
        typer.Option(
            metavar="drop|cluster|singletons",
            help="What to do with nodes labelled as noise.",
            show_default="drop; cluster against the truth",
        ),
    ] = None,
    noise_label: NoiseLabel = "-1",
    base: Base = math.e,
    encoding: Encoding = None,
    n_jobs: Jobs = None,
    output: Output,
) -> None:
    """Score the communities of a graph: modularity, conductance and connectedness."""
    from clustergauge.scoring.graphs import evaluate_graph

    output.check(input_files(graph, labels, truth))
    result = evaluate_graph(
        graph,
        labels,
        truth=truth,
        measures=measures,
        weight=None if weight.lower() == "none" else weight,
        directed=directed,
        resolution=resolution,
        noise=noise,  # type: ignore[arg-type]
        noise_label=noise_label_of(noise_label),
        base=base,
        encoding=encoding,
        n_jobs=n_jobs,
    )
    output.emit(result)
