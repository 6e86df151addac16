"""The flags of the commands that score labellings, and the files that they name."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from clustergauge.cli import loading
from clustergauge.errors import Notes
from clustergauge.formats import cluto
from clustergauge.formats.tables.writing import write_table
from clustergauge.formats.writing import StrPath
from clustergauge.inputs.frames import is_frame
from clustergauge.inputs.frames.ids import own_ids

Truth = Annotated[
    str | None, typer.Option("--truth", metavar="COLUMN|FILE", help="The true classes, if known.")
]
Measures = Annotated[
    str | None,
    typer.Option(
        "--measures",
        metavar="A,B|all",
        help="Which measures; `clustergauge measures` lists them.",
        show_default="a short panel",
    ),
]
MetricName = Annotated[
    str | None,
    typer.Option(
        "--metric",
        metavar="NAME",
        help="euclidean, sqeuclidean, cosine, manhattan, gower (numbers and categories), "
        "precomputed (the file holds distances), or another of SciPy's.",
        show_default="euclidean",
    ),
]
Scale = Annotated[
    str,
    typer.Option(
        "--scale",
        metavar="none|standard|auto",
        help="Standardise the columns: never, always, or where choose-k would.",
    ),
]
Noise = Annotated[
    str | None,
    typer.Option(
        "--noise",
        metavar="drop|cluster|singletons",
        help="What to do with rows labelled as noise.",
        show_default="drop for internal measures, cluster for external ones",
    ),
]
NoiseLabel = Annotated[
    str, typer.Option("--noise-label", metavar="LABEL", help="The label of noise, or 'none'.")
]
Base = Annotated[
    float,
    typer.Option("--base", help="Of the logarithm in entropies; 2 for bits.", show_default="e"),
]
Sigma = Annotated[
    float | None,
    typer.Option(
        "--sigma", help="Width of the Gaussian affinity.", show_default="the median distance"
    ),
]
Graph = Annotated[
    Path | None,
    typer.Option("--graph", metavar="FILE", help="A square matrix of affinities between rows."),
]
SampleWeight = Annotated[
    str | None,
    typer.Option("--sample-weight", metavar="COLUMN|FILE", help="How many times each row counts."),
]
Exact = Annotated[bool, typer.Option("--exact", help="Never estimate, however large the data.")]
Tolerance = Annotated[
    float | None,
    typer.Option(
        "--tolerance",
        help="Estimate the silhouette and its kin to within this.",
        show_default="0.002, on large data only",
    ),
]
Device = Annotated[
    str, typer.Option("--device", metavar="cpu|cuda", help="Where to visit all pairs of rows.")
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
]


def parse_noise_label(text: str) -> object:
    if text.strip().lower() == "none":
        return None
    try:
        return int(text)
    except ValueError:
        return text.strip()


def input_files(*specs: StrPath | None) -> list[str]:
    """Whatever these arguments could name as files, FILE:COLUMN included."""
    names = [str(spec) for spec in specs if spec is not None]
    return names + [name.rpartition(":")[0] for name in names if ":" in name]


def load_columns(table: Any, encoding: str | None, notes: Notes, *specs: str | None) -> list[Any]:
    return [
        None if spec is None else loading.load_labels(spec, table, encoding=encoding, notes=notes)
        for spec in specs
    ]


def load_graph(path: Path | None, encoding: str | None, notes: Notes) -> Any:
    if path is not None and cluto.is_cluto_file(path):
        return cluto.read_matrix(path, notes, graph=True).entries
    return None if path is None else loading.load_data(path, encoding=encoding, notes=notes)


def save_points(
    path: StrPath, table: Any, points: Mapping[str, Any], inputs: Iterable[StrPath]
) -> None:
    """Write the table per row beside the data's own ids."""
    values = {name: column for name, column in points.items() if name != "row"}
    ids = own_ids(table).to_dict() if is_frame(table) else {"row": points["row"]}
    write_table(path, {**ids, **values}, inputs)
