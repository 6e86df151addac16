"""Carries the clusterings of a sample over to every row, and makes candidates of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.row_sample import RowSample
from clustergauge.data.rows import Rows
from clustergauge.explaining.sample import cluster_codes
from clustergauge.models.family import Clustering
from clustergauge.models.model import Centroids, Memo, Model, Projected, blocks_of, predict_each
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.threads import Runner
from clustergauge.selection.evidence import Evidence
from clustergauge.selection.result import Candidate

_NO_CODES = np.empty(0, np.int32)


@dataclass(frozen=True, eq=False)
class LabelsOnDemand:
    """Labels that cost a pass over rows in chunks, and so are made only if someone reads them.

    `names` has the label for each of the model's codes.
    """

    dataset: Dataset
    model: Model
    names: AnyArray

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> AnyArray:
        points, sizes = self.dataset.vectors, [len(self.names)]
        ((codes, _),) = predict_rows(points, [self.model], sizes, [True], Runner())
        return self.dataset.labels_of(codes, self.names)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.asarray(self),)  # the files or workers may not outlast a pickle


def label_every_row(
    dataset: Dataset,
    evidence: Evidence,
    on_sample: Mapping[Clustering, Partition],
    chosen: Clustering,
) -> dict[Clustering, Partition]:
    """Each clustering's partition of the whole dataset, found in one pass.

    For rows that stay in chunks only the `chosen` has its codes; the others have just their sizes.
    """
    sample = evidence.sample
    if sample.data.n == dataset.n:
        if sample.positions is None:
            return dict(on_sample)
        order = sample.positions.argsort()
        return {one: replace(own, codes=own.codes[order]) for one, own in on_sample.items()}
    points, models = dataset.vectors, [one.model for one in on_sample]
    ks = [one.partition.k for one in on_sample]
    kept = [one is chosen or not points.is_chunked for one in on_sample]
    found = predict_rows(points, models, ks, kept, evidence.options.threads)
    return {
        one: _without_empty_groups(one.partition, *own)
        for one, own in zip(on_sample, found, strict=True)
    }


def predict_rows(
    points: Rows, models: Sequence[Model], ks: Sequence[int], kept: Sequence[bool], threads: Runner
) -> list[tuple[Ints, Ints]]:
    """For each model, of so many groups: the rows' codes if they are to be `kept`, and the
    groups' sizes. Chunks are labelled where they lie."""
    if points.runner is not None:
        runner, pieces = points.runner, points.cut()[1]
    else:
        runner, pieces = threads, blocks_of(points.values)
    task = partial(_predict_piece, models, ks, kept)
    by_model = zip(*runner.map(task, pieces, "Labelling every row"), strict=True)
    return [
        (np.concatenate([codes for codes, _ in parts]), np.sum([n for _, n in parts], axis=0))
        for parts in by_model
    ]


def make_candidates(
    dataset: Dataset,
    partitions: Mapping[Clustering, Partition],
    row_sample: RowSample | None,
    scores: Mapping[Clustering, Mapping[str, float]],
    separated: Mapping[Clustering, bool],
) -> dict[Clustering, Candidate]:
    """The clusterings as users see them, from their `partitions` of the whole dataset."""
    memo = Memo()
    return {
        one: _candidate(dataset, one, own, row_sample, scores[one], separated.get(one), memo)
        for one, own in partitions.items()
    }


def _candidate(
    dataset: Dataset,
    clustering: Clustering,
    partition: Partition,
    row_sample: RowSample | None,
    scores: Mapping[str, float],
    separated: bool | None,
    memo: Memo,
) -> Candidate:
    is_users = clustering.family.takes == "anything"
    names = partition.names if is_users else np.arange(partition.k)
    labels: Any
    if len(partition.codes):
        labels = dataset.labels_of(partition.codes, names)
        mapped = partition.codes[row_sample.rows] if row_sample else _NO_CODES
    else:
        assert row_sample is not None
        renumbered = places_in_whole(clustering, partition)
        labels = LabelsOnDemand(dataset, clustering.model, names[renumbered])
        mapped = renumbered[clustering.model.predict(row_sample.points.values, memo)]
    is_cluster = np.arange(partition.k) != partition.noise
    sizes = partition.sizes[is_cluster]
    return Candidate(
        algorithm=clustering.algorithm,
        k=len(sizes),
        sizes=sizes,
        coverage=float(sizes.sum() / dataset.n),
        scores=scores,
        gaps=separated,
        _labels=labels,
        _names=names[is_cluster],
        _map_codes=cluster_codes(partition, mapped),
    )


def places_in_whole(clustering: Clustering, whole: Partition) -> Ints:
    """For each of the model's codes, its group in the whole partition, which lacks empty ones."""
    is_present = np.isin(clustering.partition.names, whole.names)
    return np.where(is_present, np.cumsum(is_present) - 1, LEFT_OUT)


def method_of(clustering: Clustering) -> str:
    """How its model assigns a row, to follow "by"."""
    model = clustering.model
    while isinstance(model, Projected):
        model = model.model
    if isinstance(model, Centroids):
        return "the nearest centroid"
    if clustering.bic is not None:
        return "the mixture"
    return "the nearest medoid" if clustering.algorithm == "kmedoids" else "the nearest sampled row"


def _predict_piece(
    models: Sequence[Model], ks: Sequence[int], kept: Sequence[bool], rows: Floats
) -> list[tuple[Ints, Ints]]:
    codes: list[list[Ints]] = [[np.empty(0, np.min_scalar_type(k))] for k in ks]
    sizes = [np.zeros(k, np.int64) for k in ks]
    for block in blocks_of(rows):
        for at, own in enumerate(predict_each(models, block)):
            sizes[at] += np.bincount(own, minlength=ks[at])
            codes[at] += [own.astype(codes[at][0].dtype)] if kept[at] else []
    return [(np.concatenate(own), counts) for own, counts in zip(codes, sizes, strict=True)]


def _without_empty_groups(fitted: Partition, codes: Ints, sizes: Ints) -> Partition:
    present = sizes > 0
    renumbered = np.cumsum(present, dtype=np.int32) - 1
    has_noise = fitted.noise is not None and present[fitted.noise]
    noise = int(renumbered[fitted.noise]) if has_noise else None
    return Partition(renumbered[codes], fitted.names[present], sizes[present], noise=noise)
