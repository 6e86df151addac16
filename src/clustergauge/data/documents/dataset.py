"""Lines labellings up with documents, of which the empty ones take no part."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data import frames
from clustergauge.data.dataset import Dataset
from clustergauge.data.documents.reading import as_documents, holds_documents
from clustergauge.data.documents.vectors import Documents
from clustergauge.data.large.tables import LargeTable
from clustergauge.data.metrics import Metric
from clustergauge.data.point_checks import check_points
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats import cluto
from clustergauge.runtime.threads import Runner


def documents_in(X: Any, notes: Notes, **weighting: Any) -> Documents | None:
    """X as documents if it can be nothing else, or if any option for documents was given."""
    options = [name for name, value in weighting.items() if value is not None]
    if X is None or not (options or holds_documents(X)):
        return None
    if frames.is_frame(X) or isinstance(X, LargeTable):
        raise InputError(
            f"{options[0]} applies to documents, and X is a whole table. "
            "Pass its column of text (--text), or its numbers as an array."
        )
    documents = as_documents(X, **weighting)
    notes.extend(documents.notes)
    return documents


def labels_for(documents: Documents, labels: Any) -> Any:
    """Beside documents, labels may be the path of a CLUTO solution or class file."""
    if isinstance(labels, str | os.PathLike):
        return cluto.read_row_labels(labels, documents.n_input)
    return labels


def truth_for(documents: Documents, truth: Any, notes: Notes) -> Any:
    """As CLUTO does, fall back on the class file beside a matrix."""
    from_file = truth is None and documents.origin == "cluto" and documents.path
    if from_file and (truth := cluto.file_beside(from_file, ".rclass")):
        notes.add(f"Took the true classes from {truth}, as CLUTO does.")
    return labels_for(documents, truth)


def with_documents(dataset: Dataset, documents: Documents) -> Dataset:
    """Keep the rows of `dataset`, which has no points yet, that have content."""
    if dataset.n_rows != documents.n_input:
        raise InputError(
            f"There are {counted(documents.n_input, 'document')}, but "
            f"{counted(dataset.n_rows, 'label')}. Give one label for each document, in order."
        )
    graph, kept = dataset.graph, documents.kept
    graph = None if graph is None else graph[kept][:, kept]
    if graph is None and documents.is_graph and documents.right.data.min() >= 0:
        graph = documents.right
    dataset = replace(dataset, documents=documents, graph=graph, whole_truth=dataset.truth)
    if kept.all():
        return dataset
    return replace(
        dataset,
        rows=np.flatnonzero(kept),
        labelings={name: partition.take(kept) for name, partition in dataset.labelings.items()},
        truth=dataset.truth and dataset.truth.take(kept),
    )


def with_vectors(dataset: Dataset, metric: Metric, notes: Notes, runner: Runner) -> Dataset:
    """Offer the documents' unit vectors to the measures that are built on distances."""
    assert dataset.documents is not None
    if metric.name in ("precomputed", "gower"):
        raise InputError(f"Documents are vectors, so the metric {metric.name!r} does not apply.")
    return replace(dataset, points=check_points(dataset.documents.vectors(), metric, notes, runner))
