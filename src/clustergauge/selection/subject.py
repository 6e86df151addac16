"""The data of a search, checked, scaled and ready to be clustered."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.data.metrics import check_metric
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.errors import InputError
from clustergauge.runtime.arrays import AnyArray, Ints
from clustergauge.runtime.lazy import lazy

_MAX_DENSE_CELLS = 50_000_000
# Of data that comes in chunks, no more rows than this are fetched to be searched.
MOST_FETCHED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Subject:
    """`rows` gives the places of the rows in use among the user's `n_rows`; None means all.

    A table has `table`, text has `documents`, and a table judged by CLUTO's criteria has both.
    A table that stays in chunks has a random `sample` of its rows in memory.
    """

    n_rows: int
    rows: Ints | None
    table: Rows | None = None
    documents: Documents | None = None
    labelings: Mapping[Any, Partition] = field(default_factory=dict)
    sample: "Subject | None" = None
    feature_names: tuple[str, ...] | None = None

    @property
    def n(self) -> int:
        return self.n_rows if self.rows is None else len(self.rows)

    @property
    def is_graph(self) -> bool:
        return self.documents is not None and self.documents.is_graph

    @property
    def n_features(self) -> int | None:
        if self.documents is None:
            return self.points.d
        return None if self.is_graph else self.documents.n_columns

    @lazy
    def points(self) -> Rows:
        """What the measures see. A graph has none."""
        if self.table is not None:
            return self.table
        assert self.documents is not None
        return Rows(self.documents.vectors(), check_metric("cosine"))

    def take(self, rows: Ints) -> "Subject":
        """Some of the rows in use, as a subject of their own. Documents keep their weights."""
        documents = self.documents
        if documents is not None:
            right = documents.right[rows]
            documents = replace(
                documents,
                left=right if documents.left is documents.right else documents.left[rows],
                right=right,
                kept=np.ones(len(rows), bool),
                raw=documents.counts[rows],
            )
        return Subject(len(rows), None, self.table and self.table.take(rows), documents)

    def labels_of(self, codes: Ints, names: AnyArray) -> AnyArray:
        """A label for each of the user's rows, with -1 for those that were left out."""
        spelled = names.astype(np.int64 if names.dtype.kind == "i" else object)
        labels: AnyArray = np.append(spelled, -1)[codes]  # LEFT_OUT reads the last
        if self.rows is None:
            return labels
        spread = np.full(self.n_rows, -1, labels.dtype)
        spread[self.rows] = labels
        return spread

    def rows_without_label(self, labeling: str) -> Ints:
        """The user's rows that are not in use, or that the ready labelling so named skips."""
        in_use = np.zeros(self.n_rows, bool)
        given = self.labelings.get(labeling)
        labelled = True if given is None else given.codes != LEFT_OUT
        in_use[slice(None) if self.rows is None else self.rows] = labelled
        return np.flatnonzero(~in_use)

    def count_distinct(self, enough: int) -> int:
        """The number of different rows, counted only as far as `enough`."""
        if self.sample is not None:
            return self.sample.count_distinct(enough)
        values = self.points.values if self.documents is None else self.documents.right
        if self.documents is None and not self.points.has_coordinates:
            return min(self.n, enough)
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


def dense_rows(rows: Any, purpose: str) -> AnyArray:
    if isinstance(rows, np.ndarray):
        return rows
    if (cells := rows.shape[0] * rows.shape[1]) > _MAX_DENSE_CELLS:
        raise InputError(
            f"{purpose} needs a full matrix, which would have {cells:,} cells; the limit is "
            f"{_MAX_DENSE_CELLS:,}. Use rbr, which works on sparse rows."
        )
    return np.asarray(rows.toarray())
