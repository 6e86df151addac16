"""Influence found by leaving rows out and scoring again, which serves any smooth measure."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.inference.influence import Influence, Subsample
from clustergauge.measures.declaration import Measure
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.threads import one_blas_thread

# Scores a dataset afresh: a row for each of its labellings, and a column for each measure.
Statistic = Callable[[Dataset, Sequence[Measure]], Floats]

GROUPS = 20
MOST_CELLS = 400
MOST_ROWS_FOR_SUMS = 100_000
MOST_ROWS_FOR_PAIRS = 2_000
MOST_ROWS_FOR_SORTED_PAIRS = 1_000

# These tallies take time in step with the rows, and some of their measures are totals.
_SUMMED_OVER_ROWS = frozenset({"moments", "centroids", "similarities"})


def group_influences(
    dataset: Dataset,
    names: Sequence[Any],
    measures: Sequence[Measure],
    statistic: Statistic,
    seed: int,
) -> dict[tuple[Any, str], Influence]:
    """Leave out each of some random groups in turn. The measures have the same needs."""
    kind, needs = measures[0].kind, measures[0].needs
    summed = kind == "internal" and needs <= _SUMMED_OVER_ROWS
    on_graph = "affinities" in needs and dataset.graph is not None
    most: float = MOST_ROWS_FOR_SORTED_PAIRS if "ordered" in needs else MOST_ROWS_FOR_PAIRS
    most = math.inf if kind == "external" or on_graph else MOST_ROWS_FOR_SUMS if summed else most
    rng = np.random.default_rng(seed)
    sample = Subsample.of(dataset, most, rng)
    counts = sample.counts

    def values(kept: Floats) -> Floats:
        kept = kept * (sample.observed / kept.sum()) if summed else kept
        labelings = {name: sample.partition(name, kept) for name in names}
        return statistic(replace(sample.dataset, labelings=labelings), measures)

    with one_blas_thread():  # or each of the many small passes would set the limit anew
        without = np.array([values(counts - group) for group in _groups(counts, rng)])
    groups, share = len(without), sample.share
    with np.errstate(invalid="ignore"):
        mean = without.mean(axis=0)
        moves = (mean - without) * (groups - 1) / groups
        biases = (groups - 1) * (mean - values(counts)) if kind == "external" else 0 * mean
    return {
        (name, measure.name): Influence(moves[:, i, j], np.ones(groups), share, biases[i, j])
        for i, name in enumerate(names)
        for j, measure in enumerate(measures)
    }


def _groups(counts: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """Each group's counts. Rows are dealt out in turn, so that the groups are of one size."""
    groups = int(min(GROUPS, counts.sum()))
    if counts.max() <= 1:
        dealt = np.zeros(len(counts), dtype=np.int64)
        dealt[counts > 0] = rng.permutation(int(counts.sum()))
        yield from (counts * (dealt % groups == group) for group in range(groups))
        return
    left = counts.astype(np.int64)  # a row's copies must scatter by chance, not evenly
    for group in range(groups):
        taken = rng.binomial(left, 1 / (groups - group))
        left = left - taken
        if (taken < counts).any():
            yield taken.astype(np.float64)


@dataclass(frozen=True, eq=False)
class CellJackknife:
    """Rows in one cell of the contingency table are alike, so leaving out one from each cell
    gives the exact jackknife of an external measure, at any number of rows."""

    cell_of_row: Ints
    moves: dict[str, Floats]
    biases: dict[str, float]

    @classmethod
    def of(
        cls, dataset: Dataset, name: Any, measures: Sequence[Measure], statistic: Statistic
    ) -> "CellJackknife | None":
        """None if the table has too many cells."""
        given, truth = dataset.labelings[name], dataset.truth
        assert truth is not None
        rows = np.flatnonzero((given.codes != LEFT_OUT) & (truth.codes != LEFT_OUT))
        keys = given.codes[rows].astype(np.int64) * truth.k + truth.codes[rows]
        cells = np.unique(keys)
        if len(cells) > MOST_CELLS:
            return None
        cell_of_row = np.full(len(given.codes), len(cells), dtype=np.int16)  # which moves nothing
        cell_of_row[rows] = np.searchsorted(cells, keys)
        counts = np.bincount(cell_of_row[rows], given.weights_of(rows)).astype(np.float64)
        tables = [counts, *(counts - np.eye(len(cells)))]
        labelings = {
            place: Partition.from_codes(cells // truth.k, given.names, table, given.noise)
            for place, table in enumerate(tables)
        }
        classes = Partition.from_codes(cells % truth.k, truth.names)
        small = Dataset(len(cells), labelings=labelings, truth=classes)
        with one_blas_thread():
            whole, *without = statistic(small, measures)
        n, mean = counts.sum(), np.average(without, axis=0, weights=counts)
        moves = np.vstack([(mean - without) * (n - 1) / n, np.zeros(len(measures))])
        measured = [measure.name for measure in measures]
        biases = dict(zip(measured, (n - 1) * (mean - whole), strict=True))
        return cls(cell_of_row, dict(zip(measured, moves.T, strict=True)), biases)

    def of_rows(self, measure: str, counts: Floats) -> Influence:
        """With the rows as units, which any number of labellings share."""
        return Influence(self.moves[measure][self.cell_of_row], counts, bias=self.biases[measure])

    def paired_with(self, other: "CellJackknife", measure: str, counts: Floats) -> list[Influence]:
        """The units are the rows that share a cell in both tables."""
        width = len(other.moves[measure])
        totals = np.bincount(self.cell_of_row * np.int32(width) + other.cell_of_row, counts)
        units = np.flatnonzero(totals)
        counts = totals[units].astype(np.float64)
        return [
            Influence(one.moves[measure][cells], counts, bias=one.biases[measure])
            for one, cells in zip((self, other), np.divmod(units, width), strict=True)
        ]
