"""How much each row moves a score, and the interval that follows for a difference of scores."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import Partition
from clustergauge.measures.interval import Interval
from clustergauge.runtime.arrays import Floats


class NoInterval(Exception):
    """The message is the reason."""


@dataclass(frozen=True, eq=False)
class Influence:
    """How far each unit (a row, or a group of rows) moves a score, and how often it occurs.

    Labellings share their units, which is what pairs them. `share` is the part of the data that
    the units make up. `bias` is how far the score is expected to lie above the population's.
    """

    values: Floats
    counts: Floats
    share: float = 1.0
    bias: float = 0.0

    @property
    def variance(self) -> float:
        """Of the score, from one sample of rows to the next."""
        units = self.counts.sum()
        with np.errstate(invalid="ignore"):
            moves = self.values - self.counts @ self.values / units
        return float(self.counts @ np.square(moves) * units / (units - 1) * self.share)


def error_interval(first: Influence, second: Influence) -> Interval:
    """The interval for first minus second, with their observed difference as the origin."""
    counts, units = first.counts, first.counts.sum()
    if not (np.isfinite(first.values).all() and np.isfinite(second.values).all()):
        raise NoInterval("the measure has no finite value once some rows are left out")
    moves = first.values - second.values
    moves = moves - counts @ moves / units
    largest = float(np.abs(moves[counts > 0]).max())
    if largest <= 1e-11 * np.abs(first.values).max():
        if first.share < 1:
            raise NoInterval("the labellings differ in too few rows for a sample to hold any")
        return Interval(0.0, 0.0)
    squares = np.square(moves / largest)
    total = counts @ squares
    error = largest * math.sqrt(replace(first, values=moves / largest).variance)
    # Similar labellings differ in a few rows, and the variance is then known only as well as a
    # few rows tell it. Satterthwaite's degrees of freedom say how few.
    wobble = counts @ np.square(squares - total / units)
    freedom = min(units - 1, 2 * total * total / wobble if wobble else math.inf)
    low, high = Interval.around(second.bias - first.bias, error, freedom)
    return Interval(min(low, 0.0), max(high, 0.0))  # whatever the bias, it holds the estimate


def row_counts(dataset: Dataset) -> Floats:
    """How many times each row was observed."""
    any_labelling = next(iter(dataset.labelings.values()))
    weights = any_labelling.weights
    if weights is not None and (weights != np.rint(weights)).any():
        raise NoInterval("weights that are not whole numbers do not say how many rows were seen")
    labelled = np.zeros(len(any_labelling.codes), dtype=bool)
    for partition in dataset.labelings.values():
        labelled |= partition.codes >= 0
    return labelled * (1.0 if weights is None else weights)


@dataclass(frozen=True, eq=False)
class Subsample:
    """`counts` says how often each row of `dataset` was drawn, out of `observed` in all."""

    dataset: Dataset
    counts: Floats
    observed: float

    @classmethod
    def of(cls, dataset: Dataset, most: float, rng: np.random.Generator) -> "Subsample":
        """Drawn without replacement: a row drawn twice would put a distance of zero inside its
        cluster, and flatter every measure of compactness."""
        counts, points = row_counts(dataset), dataset.points
        observed = int(counts.sum())
        if observed > most:
            drawn = rng.choice(observed, int(most), replace=False)
            rows = np.searchsorted(np.cumsum(counts), drawn, side="right")
            counts = np.bincount(rows, minlength=len(counts)).astype(np.float64)
        # Matrices over all pairs of rows stay whole, with counts of zero for the rows not drawn.
        plain = dataset.graph is None and dataset.documents is None and math.isfinite(most)
        if plain and points and points.has_coordinates and (observed > most or points.is_chunked):
            rows = np.flatnonzero(counts)
            dataset, counts = replace(dataset, truth=None).take(rows), counts[rows]
        return cls(dataset, counts, observed)

    @property
    def share(self) -> float:
        return float(self.counts.sum() / self.observed)

    def partition(self, name: Any, counts: Floats) -> Partition:
        given = self.dataset.labelings[name]
        return Partition.from_codes(given.codes, given.names, counts, given.noise)
