"""From what was passed as `algorithm` to something that clusters a subject for each k."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.data.rows import Rows
from clustergauge.errors import InputError
from clustergauge.models import cluto, estimator, references
from clustergauge.models.gmm import gmm
from clustergauge.models.kmeans import kmeans
from clustergauge.models.sweep import Fit, Sweep
from clustergauge.models.ward import ward
from clustergauge.runtime.threads import Runner
from clustergauge.selection.subject import Subject, dense_rows

NAMES = ("auto", "kmeans", "ward", "gmm", *cluto.METHODS)


@dataclass(frozen=True)
class Search:
    """The settings that every algorithm may draw on.

    `workers` make the candidates, and may be a cluster. `runner` is always this machine's threads.
    """

    criterion: str
    n_trials: int
    n_iter: int
    split: str
    random_state: int
    runner: Runner
    workers: Runner


@dataclass(frozen=True)
class Algorithm:
    """`takes` says what `sweep` is given: documents, any rows, or only a dense array."""

    name: str
    sweep: Sweep
    takes: Literal["documents", "rows", "dense", "anything"]

    def fit(self, subject: Subject, ks: Sequence[int]) -> dict[int, Fit]:
        if self.takes == "documents":
            return self.sweep(subject.documents, ks)
        points = subject.points
        if self.takes == "anything":
            # One cluster needs no algorithm, and many estimators refuse to make it.
            whole = {1: Fit(np.zeros(subject.n, np.int32))} if 1 in ks else {}
            return whole | self.sweep(points.values, [k for k in ks if k > 1])
        if not points.has_coordinates:
            raise InputError(
                f"{self.name} needs coordinates, not precomputed distances. Pass an estimator or "
                "a function that takes distances, or ready labellings."
            )
        rows = points.values if points.scale == 1 else points.values * points.scale
        return self.sweep(dense_rows(rows, self.name) if self.takes == "dense" else rows, ks)


def find_algorithm(algorithm: Any, search: Search) -> Algorithm:
    if not isinstance(algorithm, str):
        function = estimator.as_function(algorithm, search.random_state)
        sweep = partial(estimator.call_each, function, search.workers)
        return Algorithm(estimator.name_of(algorithm), sweep, "anything")
    if algorithm in cluto.METHODS:
        return Algorithm(algorithm, partial(_optimise, algorithm, search), "documents")
    if algorithm == "ward":
        return Algorithm(algorithm, partial(_ward, search.workers), "dense")
    seeded: Callable[..., dict[int, Fit]] = partial(
        kmeans if algorithm == "kmeans" else gmm,
        n_trials=search.n_trials,
        random_state=search.random_state % 2**32,
        runner=search.workers,
    )
    return Algorithm(algorithm, seeded, "rows" if algorithm == "kmeans" else "dense")


def unclustered_like(subject: Subject, count: int, random_state: int) -> Iterator[Subject]:
    """References for the gap statistic: shuffled words for documents, else uniform boxes."""
    rng = np.random.default_rng(random_state)
    if subject.is_graph or (subject.table is not None and not subject.table.has_coordinates):
        raise InputError("Gap needs vectors to draw its references from. Leave gap out.")
    if (documents := subject.documents) is not None:
        for _ in range(count):
            shuffled = documents.like(references.shuffled_entries(documents.counts, rng))
            table = subject.table and Rows(dense_rows(shuffled.counts, "Gap"))
            yield Subject(shuffled.n, None, table, shuffled)
    else:
        points = subject.points
        boxes = references.uniform_boxes(dense_rows(points.values, "Gap"), rng)
        for rows in itertools.islice(boxes, count):
            yield Subject(subject.n, None, Rows(rows, scale=points.scale))


def _ward(workers: Runner, rows: Any, ks: Sequence[int]) -> dict[int, Fit]:
    """One tree serves every k, so it is one task."""
    if not workers.remote:
        return ward(rows, ks)
    (fits,) = workers.map(partial(ward, ks=ks), [rows], "Ward's linkage")
    return fits


def _optimise(
    method: str, search: Search, documents: Documents, ks: Sequence[int]
) -> dict[int, Fit]:
    labelings = cluto.optimise(
        documents,
        ks,
        method=method,
        criterion=search.criterion,
        n_trials=search.n_trials,
        n_iter=search.n_iter,
        split=search.split,
        random_state=search.random_state,
        runner=search.runner,
    )
    return {k: Fit(labels) for k, labels in labelings.items()}
