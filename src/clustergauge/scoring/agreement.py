"""The result of setting several labellings of the same rows side by side."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.row_sample import RowSample
from clustergauge.data.subject import Subject
from clustergauge.results import Result, Tables
from clustergauge.runtime.arrays import AnyArray, Column, Floats, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner
from clustergauge.scoring.breakdown import Columns
from clustergauge.scoring.standings import Standings
from clustergauge.tallies.contingency import Contingency, contingency_of


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Result[Literal["labelings", "matrix", "clusters", "points", "splits"]]):
    """How far several labellings agree, their consensus, and how their clusters split.

    Each table is a dictionary of columns; `to_pandas` and `to_polars` give it as a frame.

    Attributes
    ----------
    names : list
        The labellings, in the order given.
    matrix : array
        The adjusted Rand index of each two, on the rows that both label; NaN if they share none.
    mean : float
        Its mean over all pairs.
    consensus : array
        A label for each row, from 0 for the largest cluster. It is -1 for a row that no
        labelling labels, and for a group that the labellings mostly call noise.
    k : int
        The clusters of the consensus, besides noise.
    row_stability : array
        For each row, the share of its consensus cluster's other rows that a labelling keeps with
        it, averaged over the labellings. A row that is alone has the share that leave it so.
    cluster_stability : array
        For each cluster of the consensus, its Jaccard overlap with a labelling's most similar
        cluster, averaged over the labellings.
    labelings : dict of arrays
        A line per `labeling`: `k`, `coverage`, its mean adjusted Rand `with_others`, that
        `with_consensus`, that `with_next` in order of k, and with X its scores.
    clusters : dict of arrays
        A line per `cluster` of the consensus: `size` and `stability`.
    points : dict of arrays
        A line per row: its `cluster` in the consensus, and its `stability`.
    splits : dict of arrays
        With the labellings in order of k, a line for each two clusters of neighbouring ones that
        share rows: `labeling`, `cluster`, `next_labeling`, `next_cluster`, `count`, and the
        `share` of the next cluster that those rows are.
    scores : dict of float
        With X, the scores of the consensus.
    row_ids : dict of arrays
        For a table read from a file, the columns that identify its rows, or else their numbers
        in the file.
    notes : list of str
        What was done to the input, and what to bear in mind when reading the numbers.
    settings : dict
        The options that were used.
    """

    _kind = "agree"

    names: list[Any]
    matrix: Floats
    mean: float
    consensus: Ints
    row_stability: Floats
    labelings: Columns
    clusters: Columns
    scores: dict[str, float]
    row_ids: Mapping[str, Column]
    notes: list[str]
    settings: dict[str, Any]
    _by_k: Mapping[Any, Partition]
    _standings: Standings | None  # on the first measure that can rank the labellings
    _map: tuple[RowSample, Partition] | None
    _subject: Subject

    @property
    def k(self) -> int:
        """The clusters of the consensus, besides noise."""
        return len(self.clusters["cluster"])

    @property
    def cluster_stability(self) -> Floats:
        """The stability of each cluster of the consensus, by its label."""
        return self.clusters["stability"]

    @property
    def points(self) -> Columns:
        """The table with a line per row."""
        return {"cluster": self.consensus, "stability": self.row_stability}

    @lazy
    def splits(self) -> Columns:
        """The table of splits, which is made when it is first asked for."""
        steps = [
            {
                "labeling": np.fromiter([name], object).repeat(len(table.counts)),
                "cluster": self._by_k[name].names[table.cluster_codes[table.rows]],
                "next_labeling": np.fromiter([after], object).repeat(len(table.counts)),
                "next_cluster": self._by_k[after].names[table.class_codes[table.columns]],
                "count": table.counts.astype(np.int64),
                "share": table.counts / table.class_sizes[table.columns],
            }
            for name, after, table in self._steps()
        ]
        return {column: _joined([step[column] for step in steps]) for column in steps[0]}

    def _steps(self) -> Iterator[tuple[Any, Any, Contingency]]:
        """Each labelling, the next in order of k, and their table."""
        for name, after in itertools.pairwise(self._by_k):
            yield name, after, contingency_of(self._by_k[name], self._by_k[after], Runner())

    def _content(self) -> dict[str, Any]:
        return {
            "n": len(self.consensus),
            "names": list(map(str, self.names)),
            "matrix": self.matrix,
            "mean": self.mean,
            "labelings": self.labelings,
            "k": self.k,
            "clusters": self.clusters,
            "scores": self.scores,
            "splits": self.splits,
        }

    def _tables(self) -> Tables:
        columns = dict(zip(map(str, self.names), self.matrix, strict=True))
        side = "labeling"
        while side in columns:
            side += "_"
        return {
            "labelings": self.labelings,
            "matrix": {side: self.names, **columns},
            "clusters": self.clusters,
            "points": self.points,
            "splits": lambda: self.splits,
        }


def _joined(parts: Sequence[AnyArray]) -> AnyArray:
    """Labels keep their own types, where labellings differ in those."""
    is_mixed = len({part.dtype for part in parts}) > 1
    return np.concatenate(parts, dtype=object if is_mixed else None)
