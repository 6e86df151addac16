"""The checked data, and everything that describes the same rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.data.embedded import SentenceModel, TextsToEmbed
from clustergauge.data.memberships import Memberships
from clustergauge.data.metrics import COSINE, Metric
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.data.schema import Schema
from clustergauge.data.survey import Survey
from clustergauge.data.transform import Transform
from clustergauge.errors import Notes
from clustergauge.runtime.arrays import AnyArray, Floats, Ints, Sparse
from clustergauge.runtime.lazy import lazy

_MOST_ADDED_ROWS = 1_000_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """The parts have an entry for each row in use. `rows` gives the places of these among the
    user's `n_rows`, or is None when none was dropped.

    A table has `points`, text has `documents`, and either may be given the other too.

    `category_of` has an entry for each coordinate of `points`: -1 for a number or a rank, and for
    an indicator of a category, its feature's place among `feature_names`. An indicator takes two
    values, the higher where it is set. A flag has one indicator, and so may a column of two
    categories. Any other column has adjacent ones, of which just one is set in each row. Without
    any indicators, it is None.

    `features` are dense rows as they were read: in their own units, with their empty cells, and
    with the rows that were dropped for those. They lack only a table's stray rows.
    """

    n_rows: int
    rows: Ints | None = None
    _: KW_ONLY
    points: Rows | None = None
    documents: Documents | None = None
    labelings: Mapping[Any, Partition] = field(default_factory=dict)
    truth: Partition | None = None
    whole_truth: Partition | None = None  # with the rows of empty documents
    graph: Sparse | None = None
    schema: Schema | None = None
    feature_names: tuple[str, ...] | None = None
    category_of: Ints | None = None
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by code in `unscaled`
    make_transform: Callable[[], Transform] | None = None
    unscaled: Floats | None = None  # a table's features in their own units, if in memory
    ids: Mapping[str, Any] = field(default_factory=dict)  # a file's, for all of `n_rows`
    index: Any = None  # a pandas frame's, likewise
    features: Rows | None = None
    survey: Survey | None = None
    label_columns: tuple[str, ...] = ()  # of the table, in use as labels, truth or weights
    embedded: TextsToEmbed | None = None  # for all of `n_rows`, where `points` are their vectors
    sentence_model: SentenceModel | None = None
    memberships: Memberships | None = None  # for all of `n_rows`, behind the only labelling

    @property
    def n(self) -> int:
        return self.n_rows if self.rows is None else len(self.rows)

    @property
    def is_graph(self) -> bool:
        return self.documents is not None and self.documents.is_graph

    @property
    def has_coordinates(self) -> bool:
        """False where rows are known only by their distances or similarities."""
        return not self.is_graph and self.vectors.has_coordinates

    @property
    def n_features(self) -> int | None:
        if self.documents is None:
            return self.vectors.d
        return None if self.is_graph else self.documents.n_columns

    @property
    def text_settings(self) -> dict[str, Any]:
        """How texts or counts became vectors, for a result's settings."""
        if self.sentence_model is not None:
            return {"embed": self.sentence_model.shown_name}
        return self.documents.settings if self.documents else {}

    @property
    def feature_of(self) -> Ints:
        """For each coordinate of `points`, the place of the feature that it comes from."""
        if (shared := self.category_of) is None:
            return np.arange(self.vectors.d)
        starts_feature = (shared < 0) | (np.diff(shared, prepend=-1) != 0)
        return np.asarray(np.cumsum(starts_feature) - 1)

    @lazy
    def vectors(self) -> Rows:
        """`points`, or else the documents' unit vectors. A graph has neither."""
        if self.points is not None:
            return self.points
        assert self.documents is not None
        # Passes walk two sparse rows side by side, and so need their columns in order.
        return Rows(self.documents.vectors().sorted_indices(), COSINE)

    @lazy
    def transform(self) -> Transform | None:
        """From a table or an array like X to `points`; None for other data. It is finished on
        first use, as the medians that stand in for empty cells cost a pass."""
        return None if self.make_transform is None else self.make_transform()

    def user_rows(self, rows: Ints) -> Ints:
        """The places among the user's rows of some rows in use."""
        return rows if self.rows is None else self.rows[rows]

    def read_rows(self, rows: Ints) -> Ints:
        """Their places in `features` and in the survey's table."""
        rows = self.user_rows(rows)
        return rows if self.survey is None else rows - np.searchsorted(self.survey.strays, rows)

    def with_coordinates(self) -> "Dataset":
        """A table that gave only distances, for its empty cells, with those filled in instead."""
        if self.has_coordinates or self.transform is None or self.features is None:
            return self
        values = self.transform.coordinates(self.features.rows(self.read_rows(np.arange(self.n))))
        return replace(self, points=Rows(values, Metric("gower")))

    def with_documents(self, documents: Documents) -> "Dataset":
        """The rows in use as documents, of which the empty ones are dropped."""
        kept = np.flatnonzero(documents.kept)
        dataset = self if documents.kept.all() else self._using(kept)
        return replace(dataset, documents=documents, whole_truth=self.truth)

    def _using(self, rows: Ints) -> "Dataset":
        """With only these of the rows still in use. What describes all of `n_rows` stays."""
        return replace(
            self,
            rows=self.user_rows(rows),
            points=self.points and self.points.take(rows),
            documents=self.documents and self.documents.take(rows),
            labelings={name: partition.take(rows) for name, partition in self.labelings.items()},
            truth=self.truth and self.truth.take(rows),
            graph=None if self.graph is None else self.graph[rows][:, rows],
            unscaled=None,
        )

    def take(self, rows: Ints) -> "Dataset":
        """Some of the rows in use, in memory, as a dataset of their own."""
        return replace(
            self._using(rows),
            n_rows=len(rows),
            rows=None,
            whole_truth=None,
            ids={},
            index=None,
            features=None,
            survey=None,
            embedded=None,
            memberships=None,
        )

    def in_memory(self) -> "Dataset":
        return replace(self.with_local_labels(), points=self.points and self.points.in_memory())

    def with_local_labels(self) -> "Dataset":
        """With any labels that a cluster's workers hold brought here."""
        local = {name: partition.in_memory() for name, partition in self.labelings.items()}
        return replace(self, labelings=local)

    def labels_of(self, codes: Ints, names: AnyArray) -> AnyArray:
        """A label for each of the user's rows, with -1 for those that were left out."""
        spelled = names.astype(np.int64 if names.dtype.kind == "i" else object)
        labels: AnyArray = np.append(spelled, -1)[codes]  # LEFT_OUT reads the last
        if self.rows is None:
            return labels
        every = np.full(self.n_rows, -1, labels.dtype)
        every[self.rows] = labels
        return every

    def rows_without_label(self, partition: Partition | None = None) -> Ints:
        """The user's rows that are not in use, or that `partition` leaves out."""
        has_label = np.zeros(self.n_rows, bool)
        in_use = slice(None) if self.rows is None else self.rows
        has_label[in_use] = True if partition is None else partition.codes != LEFT_OUT
        return np.flatnonzero(~has_label)

    def count_distinct(self, enough: int) -> int:
        """The number of different rows in memory, counted only as far as `enough`."""
        if self.documents is None and not self.vectors.has_coordinates:
            return min(self.n, enough)
        values = self.vectors.values if self.documents is None else self.documents.right
        seen: set[bytes] = set()
        for row in range(self.n):
            if isinstance(values, np.ndarray):
                seen.add((values[row] + 0.0).tobytes())  # adding zero turns -0.0 into 0.0
            else:
                entries = slice(values.indptr[row], values.indptr[row + 1])
                seen.add(
                    values.indices[entries].tobytes() + values.data[entries].round(14).tobytes()
                )
            if len(seen) == enough:
                break
        return len(seen)


def with_noise_unfolded(dataset: Dataset, notes: Notes) -> Dataset:
    """Repeat each row that any labelling calls noise, in copies that weigh 1 at most."""
    noisy = [p for p in dataset.labelings.values() if p.noise is not None]
    if not noisy or (weights := noisy[0].weights) is None:
        return dataset
    is_noise = np.any([partition.codes == partition.noise for partition in noisy], axis=0)
    copies = np.where(is_noise, np.ceil(weights), 1)
    added, points = copies.sum() - len(copies), dataset.points
    if not added:
        return dataset
    copyable = points is None or (points.has_coordinates and not points.is_chunked)
    beside_rows = dataset.documents is not None or dataset.graph is not None
    if added > _MOST_ADDED_ROWS or beside_rows or not copyable:
        notes.warn(
            "A noise row with a weight above 1 counts here as one cluster of equal rows, not as "
            "that many singletons. To have them apart, repeat those rows."
        )
        return dataset
    rows = np.repeat(np.arange(len(copies)), copies.astype(np.intp))
    shared = (weights / copies)[rows]

    def unfolded(p: Partition) -> Partition:
        return Partition.from_codes(p.codes[rows], p.names, shared, p.noise)

    return replace(
        dataset,
        rows=rows if dataset.rows is None else dataset.rows[rows],
        points=points and points.take(rows),
        labelings={name: unfolded(p) for name, p in dataset.labelings.items()},
        truth=dataset.truth and unfolded(dataset.truth),
    )
