"""The rows that a search works on, with the views of them that the families cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.models.dissimilarity import sampled_rows
from clustergauge.models.family import View
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.selection.views import MOST_COLUMNS, coordinates, is_number, views_of

# Of data that comes in chunks, no more rows than this are fetched to be searched.
MOST_FETCHED_ROWS = 20_000
# The size of a bounded sample, in which every two rows may be compared.
MOST_ROWS = 5000
# With fewer different rows, neither a valley nor a reference can be told from chance.
FEWEST_ROWS = 20


@dataclass(frozen=True, eq=False)
class Sample:
    """`data` holds rows as they were given, and each of `views` the same rows transformed.

    Where rows were drawn at random, `positions` gives their places in what they were drawn from,
    and `n_copies` counts the drawn rows that were left out as copies.
    """

    data: Dataset
    views: Sequence[View]
    positions: Ints | None = None
    n_copies: int = 0

    @classmethod
    def as_given(cls, data: Dataset) -> "Sample":
        return cls(data, [View(data)])

    @classmethod
    def bounded(cls, data: Dataset, random_state: int, *, transforms: bool) -> "Sample":
        """Up to `MOST_ROWS` rows in random order, without copies."""
        rng = np.random.default_rng(random_state)
        positions = rng.choice(data.n, min(data.n, MOST_ROWS), replace=False)
        drawn = data.take(positions)
        originals = _without_copies(coordinates(drawn), int(is_number(drawn).sum()))
        kept = drawn.take(originals)
        views = views_of(kept, rng, random_state, transforms=transforms)
        return cls(kept, views, positions[originals], drawn.n - kept.n)

    @property
    def continuous(self) -> View | None:
        return next((view for view in self.views if view.is_continuous), None)


def fetch(dataset: Dataset, random_state: int) -> Dataset:
    """The dataset in memory or, if it comes in chunks and is too large, a random sample of it."""
    if dataset.points is None or not dataset.points.is_chunked or dataset.n <= MOST_FETCHED_ROWS:
        return dataset.in_memory()
    rows = sampled_rows(dataset.n, MOST_FETCHED_ROWS, random_state)
    return replace(dataset, labelings={}).take(rows)


def has_enough_rows(data: Dataset) -> bool:
    """A few rows that are copied many times are not enough, but a few flags that combine are, and
    so is one count or rating."""
    distinct = data.count_distinct(FEWEST_ROWS)
    if distinct == FEWEST_ROWS:
        return True
    if data.n < 2 * FEWEST_ROWS or data.documents is not None or not data.has_coordinates:
        return False
    levels = [np.unique(column) for column in coordinates(data).T]
    varying = [own for own in levels if len(own) > 1]
    if len(varying) == 1 and distinct > 3:
        steps = np.diff(varying[0])
        return bool(np.median(steps) < 1.01 * steps.min())
    return distinct > 1.5 * max(map(len, levels))


def _without_copies(rows: Floats, n_numbers: int) -> Ints:
    """Rows that repeat in a continuous column are copies, and would pass for tight clusters.

    Among whole numbers or rounded values, repeats are to be expected, and are what density is.
    In wide data, which is not jittered, they are copies too.
    """
    firsts = np.array(sorted({row.tobytes(): at for at, row in enumerate(rows)}.values()))
    if FEWEST_ROWS <= len(firsts) < len(rows):
        if n_numbers > MOST_COLUMNS:
            return firsts
        for column in rows[firsts].T:
            steps = np.diff(np.unique(column))
            if len(steps) > 0.9 * len(firsts) and np.quantile(steps, 0.25) > 1.01 * steps.min():
                return firsts
    return np.arange(len(rows))
