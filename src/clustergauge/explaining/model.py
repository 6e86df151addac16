"""The model that keeps a clustering, and its file."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from clustergauge.data.documents.vectoriser import Vectoriser
from clustergauge.data.documents.weighting import Weighting
from clustergauge.data.embedded import SentenceModel
from clustergauge.data.globe import Globe
from clustergauge.data.metrics import Metric
from clustergauge.data.new_rows import Reader
from clustergauge.data.options import DataOptions, check_metric
from clustergauge.data.schema import Schema
from clustergauge.data.transform import Encoding, Gower, Indicators, Scaling, Transform
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.explaining.assigner import Assigner, Exceptions, Fills, Fingerprint
from clustergauge.explaining.drift import Census, Events
from clustergauge.explaining.landmarks import Landmarks, Reach
from clustergauge.formats.files import (
    StrPath,
    check_output,
    display_name,
    read_bytes,
    write_atomically,
)
from clustergauge.formats.plain import MisfitError, from_plain, parts_of, to_plain
from clustergauge.formats.tables.numbers import NumberStyle
from clustergauge.models import dissimilarity, gmm, latent_class, model
from clustergauge.runtime.arrays import AnyArray, Ints
from clustergauge.runtime.cluster import choose_runner
from clustergauge.tallies.distances.metric import Block, Distance
from clustergauge.tallies.neighbours import NeighbourSearch
from clustergauge.tallies.pca import PCA

FORMAT_VERSION, KIND = 1, "model"


@dataclass(frozen=True, eq=False)
class Contents:
    """What a file's checksum covers. `labels` has each cluster's, and then any noise's."""

    labels: list[Any]
    method: str
    n_rows: int
    accuracy: float | None
    n_tested: int
    schema: Schema | None
    assigner: Assigner
    baseline: Census


# These names and the classes' fields are the format. A change to either needs a new version.
STORED: dict[str, type] = {
    "contents": Contents,
    "schema": Schema,
    "assigner": Assigner,
    "reader": Reader,
    "transform": Transform,
    "encoding": Encoding,
    "number style": NumberStyle,
    "scaling": Scaling,
    "indicators": Indicators,
    "gower": Gower,
    "globe": Globe,
    "vectoriser": Vectoriser,
    "weighting": Weighting,
    "sentence model": SentenceModel,
    "fills": Fills,
    "exceptions": Exceptions,
    "fingerprint": Fingerprint,
    "reach": Reach,
    "landmarks": Landmarks,
    "distance": Distance,
    "metric": Metric,
    "events": Events,
    "census": Census,
    "projected": model.Projected,
    "projection": model.Projection,
    "logarithms": model.Logarithms,
    "pca": PCA,
    "centroids": model.Centroids,
    "discriminants": model.Discriminants,
    "exemplars": model.Exemplars,
    "neighbours": NeighbourSearch,
    "rows": Block,
    "given exemplars": dissimilarity.GivenExemplars,
    "mixture": gmm.Mixture,
    "latent classes": latent_class.LatentClasses,
    "terms": latent_class.Terms,
}


class ClusterModel:
    """Keeps a clustering, and places new rows in it. `choose_k` and `explain` each give one.

    It holds the table's schema, the fitted transform, a way to assign a row, and what `assign`
    needs to flag unusual rows and drift.

    Attributes
    ----------
    k : int
        The number of clusters.
    names : dict
        Each cluster's name, by its label. They may be changed, here or in the saved file.
    columns : list of str or None
        The columns that new rows need. None where rows have no column names.
    sentence_model : str or None
        For clusters made with `embed`, the name or folder of the model that embeds new texts.
    method : str
        How a row is assigned.
    accuracy : float or None
        For labels that came without a model: the share of rows that it gave their own label when
        they were left out of its making.
    contains_rows : bool
        Whether it holds any rows of the data, in any form, beyond summaries of several.
    """

    def __init__(self, contents: Contents, names: Iterable[str]) -> None:
        self._contents = contents
        self.names: dict[Any, str] = dict(zip(contents.labels, names, strict=False))

    @property
    def k(self) -> int:
        return self._contents.assigner.k

    @property
    def columns(self) -> list[str] | None:
        reader = self._contents.assigner.reader
        if reader.encoding is not None:
            return list(reader.encoding.columns)
        return None if reader.text_column is None else [reader.text_column]

    @property
    def sentence_model(self) -> str | None:
        found = self._contents.assigner.reader.sentence_model
        return found.name if found else None

    @property
    def method(self) -> str:
        return self._contents.method

    @property
    def accuracy(self) -> float | None:
        return self._contents.accuracy

    @property
    def contains_rows(self) -> bool:
        assigner = self._contents.assigner
        landmarks = assigner.reach.landmarks
        return (landmarks.points is not None and bool((landmarks.counts == 1).any())) or any(
            isinstance(part, NeighbourSearch | Exceptions) for part in parts_of(assigner, STORED)
        )

    def predict(self, rows: Any) -> AnyArray:
        """The cluster of each row. `assign` also flags unusual rows and drift.

        Parameters
        ----------
        rows : array, frame, sparse matrix, list of texts, Dask collection or path
            Of the kind that the model was made from.

        Returns
        -------
        ndarray
            A label for each row, with -1 for one that is empty or no data, such as totals.
        """
        assigner, notes = self._contents.assigner, Notes()
        opened = assigner.reader.open(rows, DataOptions(), choose_runner(None, None, [rows]), notes)
        placed = assigner.place_all(opened, notes)
        notes.warn_of_changes()
        return self._labels_of(placed.codes)

    def to_dict(self) -> dict[str, Any]:
        """The model as strict JSON data, as `save` writes it."""
        try:
            contents = to_plain(self._contents, STORED)
        except MisfitError as error:
            raise InputError(
                f"The model holds {error}, which JSON cannot. To save a model, give the metric by "
                "name, and labels that are numbers or text."
            ) from error
        return {
            "format_version": FORMAT_VERSION,
            "kind": KIND,
            "contains_rows": self.contains_rows,
            "columns": self.columns,
            "sentence_model": self.sentence_model,
            "names": {str(label): str(name) for label, name in self.names.items()},
            "checksum": _checksum(contents),
            "contents": contents,
        }

    def save(self, path: StrPath) -> None:
        """Write the model as JSON, which `load_model` reads in this and any later release.

        Parameters
        ----------
        path : str or path
            A file that exists is replaced only if its name ends in .json.
        """
        check_model_path(path)
        stored = self.to_dict()
        contents = json.dumps(stored.pop("contents"), separators=(",", ":"), allow_nan=False)
        # The head is for people to read and edit, and the rest would take a line a number.
        head = json.dumps(stored, indent=2).removesuffix("\n}")
        write_atomically(path, f'{head},\n  "contents": {contents}\n}}\n')

    def __repr__(self) -> str:
        columns = f" from {listed(self.columns, 6)}" if self.columns else ""
        tested = "" if self.accuracy is None else f", {self.accuracy:.1%} right on rows left out"
        held = "some" if self.contains_rows else "no"
        text = f"{counted(self.k, 'cluster')}{columns}, by {self.method}{tested}"
        return f"<ClusterModel of {repr(text)[1:-1]}. It holds {held} rows of the data.>"

    def _labels_of(self, codes: Ints) -> AnyArray:
        labels = self._contents.labels
        is_whole = all(type(label) is int and abs(label) < 2**63 for label in labels)
        return np.fromiter([*labels, -1], np.int64 if is_whole else object)[codes]


def check_model_path(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """A model replaces only what may be a model, which spares the data that it was made from."""
    check_output(path, inputs)
    target = Path(path)
    if target.suffix.lower() != ".json" and target.is_file() and target.stat().st_size:
        raise InputError(
            f"{target} exists, and the model would replace it. Give a name that ends in .json."
        )


def load_model(path: StrPath) -> ClusterModel:
    """Read a model that `ClusterModel.save` or `--save-model` wrote. No code in it is ever run.

    Nothing is fetched either: a sentence model that it names is loaded when texts are assigned.

    Parameters
    ----------
    path : str or path
        The model's JSON file.

    Returns
    -------
    ClusterModel

    Examples
    --------
    >>> import clustergauge as cg, pathlib, tempfile
    >>> X = [[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder) / "model.json"
    ...     cg.explain(X, ["near"] * 3 + ["far"] * 3).model.save(path)
    ...     model = cg.load_model(path)
    >>> model.predict([[8, 8]]).tolist()
    ['far']
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"The model is of type {type(path).__name__}. Give its file's name.")
    name, remedy = display_name(path), "Make it again with --save-model, or model.save(path)."
    try:
        stored = json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"{name} is no model: it is not JSON, or it was cut short. {remedy}"
        ) from error
    kind = stored.get("kind") if isinstance(stored, dict) else None
    if kind != KIND:
        held = f"the report of {kind!r:.40}" if isinstance(kind, str) else "other JSON"
        raise InputError(f"{name} is no model: it holds {held}. {remedy}")
    version = stored.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(
            f"{name} is a model of format version {version}, from a newer clustergauge. This one "
            f"reads up to version {FORMAT_VERSION}, so upgrade it."
        )
    try:
        return _restored(stored)
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise InputError(f"{name} is damaged, or was edited outside its names. {remedy}") from error


def _checksum(contents: Any) -> str:
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()


def _restored(stored: dict[str, Any]) -> ClusterModel:
    """Anyone can work out a checksum, so the contents are checked as well."""
    version = stored["format_version"]
    is_whole = stored["checksum"] == _checksum(stored["contents"])
    if type(version) is not int or version != FORMAT_VERSION or not is_whole:
        raise MisfitError("the version or the checksum")
    contents: Contents = from_plain(stored["contents"], Contents, STORED)
    names = from_plain(stored["names"], dict[str, str], {})
    for metric in (part for part in parts_of(contents, STORED) if isinstance(part, Metric)):
        if metric.function != check_metric(metric.name, metric.params or None).function:  # type: ignore[arg-type]
            raise MisfitError("a metric")
    assigner, labels = contents.assigner, contents.labels
    assigner.check(contents.baseline, len(labels))
    if len(set(labels)) < len(labels):
        raise MisfitError("the labels")
    return ClusterModel(contents, [names[str(label)] for label in labels[: assigner.k]])
