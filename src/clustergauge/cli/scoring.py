"""The flags of the commands that score labellings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from clustergauge.cli.data import Loaded, Reading
from clustergauge.cli.flags import Jobs, Scheduler, Seed
from clustergauge.cli.specs import file_and_part
from clustergauge.errors import Notes
from clustergauge.formats import cluto
from clustergauge.formats.data_files import read_data

Scale = Annotated[
    str,
    typer.Option(
        metavar="none|standard|auto",
        help="Standardise the columns: never, always, or if their spreads differ widely.",
    ),
]


@dataclass(frozen=True)
class Measuring:
    """How any measure is computed, in `choose-k` too."""

    metric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="euclidean, sqeuclidean, cosine, manhattan, gower (numbers and categories), "
            "precomputed (the file holds distances), or another of SciPy's.",
            show_default="euclidean",
        ),
    ] = None
    noise: Annotated[
        str | None,
        typer.Option(
            metavar="drop|cluster|singletons",
            help="What to do with rows labelled as noise.",
            show_default="drop for internal measures, cluster for external ones",
        ),
    ] = None
    noise_label: Annotated[
        str, typer.Option(metavar="LABEL", help="The label of noise, or 'none'.")
    ] = "-1"
    exact: Annotated[
        bool, typer.Option("--exact", help="Never estimate, however large the data.")
    ] = False
    tolerance: Annotated[
        float | None,
        typer.Option(
            help="Estimate the silhouette and its kin to within this.",
            show_default="0.002, on large data only",
        ),
    ] = None
    random_state: Seed = 0
    n_jobs: Jobs = None
    scheduler: Scheduler = None

    @property
    def keywords(self) -> dict[str, Any]:
        return vars(self) | {"noise_label": _noise_label(self.noise_label.strip())}


@dataclass(frozen=True)
class Scoring:
    """What `score` and `compare` take besides."""

    truth: Annotated[
        str | None, typer.Option(metavar="COLUMN|FILE", help="The true classes, if known.")
    ] = None
    measures: Annotated[
        str | None,
        typer.Option(
            metavar="A,B|all",
            help="Which measures; `clustergauge measures` lists them.",
            show_default="a short panel",
        ),
    ] = None
    scale: Scale = "none"
    base: Annotated[
        float, typer.Option(help="Of the logarithm in entropies; 2 for bits.", show_default="e")
    ] = math.e
    sigma: Annotated[
        float | None,
        typer.Option(help="Width of the Gaussian affinity.", show_default="the median distance"),
    ] = None
    graph: Annotated[
        str | None, typer.Option(metavar="FILE", help="A square matrix of affinities between rows.")
    ] = None
    sample_weight: Annotated[
        str | None, typer.Option(metavar="COLUMN|FILE", help="How many times each row counts.")
    ] = None
    device: Annotated[
        str, typer.Option(metavar="cpu|cuda", help="Where to visit all pairs of rows.")
    ] = "cpu"

    @property
    def specs(self) -> list[str | None]:
        return [self.truth, self.sample_weight, self.graph]

    def load(self, path: Path, labels: Sequence[str], reading: Reading, notes: Notes) -> Loaded:
        """`per_row` is then the labellings alone, and `keywords` has these flags too."""
        loaded = reading.load(path, [self.truth, self.sample_weight, *labels], notes)
        truth, weights, *labelings = loaded.per_row
        graph = self.graph and _read_graph(self.graph, reading.encoding, notes)
        read = {"truth": truth, "sample_weight": weights, "graph": graph}
        return replace(loaded, keywords=loaded.keywords | vars(self) | read, per_row=labelings)


def _noise_label(text: str) -> object:
    if text.lower() == "none":
        return None
    try:
        return int(text)
    except ValueError:
        return text


def _read_graph(spec: str, encoding: str | None, notes: Notes) -> Any:
    if cluto.is_cluto_file(spec):
        return cluto.read_matrix(spec, notes, graph=True).entries
    file, sheet = file_and_part(spec)
    return read_data(file or spec, sheet=(file and sheet) or None, encoding=encoding, notes=notes)
