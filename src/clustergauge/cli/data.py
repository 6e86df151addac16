"""The flags of the commands on clusterings. Each is passed on as the keyword of its name."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from clustergauge.cli.flags import Encoding, Jobs, Scheduler, Seed, Sheet

DataPath = Annotated[
    Path,
    typer.Argument(help="A table, an array, AnnData, a CLUTO file, or a file or folder of texts."),
]
Scale = Annotated[
    str,
    typer.Option(
        metavar="none|standard|auto",
        help="Standardise the columns: never, always, or if their spreads differ widely.",
    ),
]
Transpose = Annotated[
    bool,
    typer.Option("--transpose", help="Take the columns as the rows, as for genes by samples."),
]
Representation = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The matrix of an AnnData file: a key of obsm or layers, or X.",
        show_default="X_pca, or else X",
    ),
]
Metric = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="euclidean, sqeuclidean, cosine, manhattan, gower (numbers and categories), "
        "haversine (latitude and longitude), precomputed (the file holds distances), "
        "or another of SciPy's.",
        show_default="euclidean",
    ),
]
NoiseLabel = Annotated[str, typer.Option(metavar="LABEL", help="The label of noise, or 'none'.")]
Truth = Annotated[
    str | None, typer.Option(metavar="COLUMN|FILE", help="The true classes, if known.")
]
Base = Annotated[
    float, typer.Option(help="Of the logarithm in entropies; 2 for bits.", show_default="e")
]


@dataclass(frozen=True)
class Reading:
    """How the data is read."""

    columns: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Use just these columns as features.",
            show_default="all numbers but ids, dates and labels; to find clusters, categories too",
        ),
    ] = None
    ignore: Annotated[
        str | None, typer.Option(metavar="A,B", help="Do not use these columns as features.")
    ] = None
    missing: Annotated[
        str | None,
        typer.Option(
            metavar="drop|impute|pairwise|error",
            help="Drop rows with empty cells, fill in the column's median, compare two rows on the "
            "columns that both have (with --metric gower), or stop.",
            show_default="drop; error for arrays",
        ),
    ] = None
    transpose: Transpose = False
    representation: Representation = None
    sheet: Sheet = None
    encoding: Encoding = None
    text: Annotated[
        str | None,
        typer.Option("--text", "--text-column", help="The column of raw text, one document a row."),
    ] = None
    row_model: Annotated[
        str | None,
        typer.Option(help="Damp a document's counts: maxtf, sqrt or log.", show_default="none"),
    ] = None
    column_model: Annotated[
        str | None,
        typer.Option(
            help="Weight the words: idf or none.",
            show_default="idf for text and sparse CLUTO files",
        ),
    ] = None
    similarity: Annotated[
        str | None,
        typer.Option(
            help="Between documents: cosine, correlation, or graph if the data holds similarities.",
            show_default="cosine",
        ),
    ] = None
    stop_words: Annotated[
        str | None,
        typer.Option(
            help="Words to leave out of raw text: languages (german, or de,en), none, or a file.",
            show_default="those of the texts' languages",
        ),
    ] = None
    embed: Annotated[
        str | None,
        typer.Option(
            metavar="[MODEL]",
            help="Turn the texts into vectors with a sentence model, in place of counting words: "
            "a small English one, or an ONNX model on the Hugging Face Hub or in a folder.",
        ),
    ] = None


@dataclass(frozen=True)
class Measuring:
    """How any measure is computed, in `choose-k` too."""

    metric: Metric = None
    noise: Annotated[
        str | None,
        typer.Option(
            metavar="drop|cluster|singletons",
            help="What to do with rows labelled as noise.",
            show_default="drop for internal measures, cluster for external ones",
        ),
    ] = None
    noise_label: NoiseLabel = "-1"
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
        return vars(self) | {"noise_label": noise_label_of(self.noise_label)}


@dataclass(frozen=True)
class Scoring:
    """What `score` and `compare` take besides."""

    truth: Truth = None
    measures: Annotated[
        str | None,
        typer.Option(
            metavar="A,B|all",
            help="Which measures; `clustergauge measures` lists them.",
            show_default="a short panel",
        ),
    ] = None
    scale: Scale = "none"
    base: Base = math.e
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
    def files(self) -> list[str | None]:
        return [self.truth, self.sample_weight, self.graph]


def noise_label_of(text: str) -> object:
    text = text.strip()
    if text.lower() == "none":
        return None
    try:
        return int(text)
    except ValueError:
        return text
