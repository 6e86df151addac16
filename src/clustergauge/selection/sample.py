"""The rows that a search works on, and the transforms that give the families their views."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.rows import Rows
from clustergauge.models.family import View, dense_rows
from clustergauge.models.model import Projection
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.pca import PCA

# Of data that comes in chunks, no more rows than this are fetched to be searched.
MOST_FETCHED_ROWS = 20_000
# The size of a bounded sample, in which every two rows may be compared.
MOST_ROWS, MOST_COLUMNS = 5000, 50
# With fewer different rows, neither a valley nor a reference can be told from chance.
FEWEST_ROWS = 20

_FURTHEST = 1000
_UNEVEN_STEPS = 5

# From the sampled rows, a generator for any jitter, and the seed of a randomized solver.
Transform = Callable[[Rows, np.random.Generator, int], View]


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
    def bounded(cls, data: Dataset, random_state: int) -> "Sample":
        """Up to `MOST_ROWS` rows in random order, without copies, under every transform."""
        rng = np.random.default_rng(random_state)
        positions = rng.choice(data.n, min(data.n, MOST_ROWS), replace=False)
        drawn = data.take(positions)
        originals = _without_copies(_coordinates(drawn.vectors))
        kept = drawn.take(originals)
        views = [transform(kept.vectors, rng, random_state) for transform in TRANSFORMS]
        return cls(kept, views, positions[originals], drawn.n - kept.n)


def fetch(dataset: Dataset, random_state: int) -> Dataset:
    """The dataset in memory or, if it comes in chunks and is too large, a random sample of it."""
    if dataset.points is None or not dataset.points.is_chunked or dataset.n <= MOST_FETCHED_ROWS:
        return dataset.in_memory()
    rng = np.random.default_rng(random_state)
    rows = np.sort(rng.choice(dataset.n, MOST_FETCHED_ROWS, replace=False))
    return replace(dataset, labelings={}).take(rows)


def has_enough_rows(data: Dataset) -> bool:
    return data.count_distinct(FEWEST_ROWS) == FEWEST_ROWS


def principal_components(points: Rows, rng: np.random.Generator, random_state: int) -> View:
    """Rows of spread about 1, with their rounding undone, along their widest axes.

    A stray value such as 999999999 is drawn in, or it would round all detail away.
    """
    given, to_unit = _coordinates(points), Projection(by_angle=points.metric.name == "cosine")
    rows = to_unit.apply(given)
    centre = np.median(rows, axis=0)
    sizes = np.abs(rows - centre).max(axis=1)
    unit = float(np.quantile(sizes, 0.9) or sizes.max() or 1.0)
    scaling = replace(to_unit, origin=centre, unit=unit, limit=_FURTHEST)
    columns = scaling.apply(given)
    if not points.is_sparse:  # there, zeros are absences and not rounded values
        columns = _jittered(columns, rng)
    pca = PCA.fit(columns, MOST_COLUMNS, random_state=random_state).without_flat_axes()
    projection, scores = replace(scaling, pca=pca), pca.transform(columns)
    return View.of(
        scores,
        projection=projection,
        exemplars=projection.apply(given),
        columns=columns - pca.mean if points.d <= MOST_COLUMNS else scores,
    )


TRANSFORMS: tuple[Transform, ...] = (principal_components,)


def _coordinates(points: Rows) -> Floats:
    return dense_rows(points.values, "The search for gaps")


def _without_copies(rows: Floats) -> Ints:
    """Rows that repeat in a continuous column are copies, and would pass for tight clusters.

    Among whole numbers or rounded values, repeats are to be expected, and are what density is.
    """
    firsts = np.array(sorted({row.tobytes(): at for at, row in enumerate(rows)}.values()))
    if FEWEST_ROWS <= len(firsts) < len(rows):
        for column in rows[firsts].T:
            steps = np.diff(np.unique(column))
            if len(steps) > 0.9 * len(firsts) and np.quantile(steps, 0.25) > 1.01 * steps.min():
                return firsts
    return np.arange(len(rows))


def _jittered(columns: Floats, rng: np.random.Generator) -> Floats:
    """Spread rounded values evenly over their step, or the lattice would pass for clusters."""
    for column in columns.T:
        levels, level_of = np.unique(column, return_inverse=True)
        if 1 < len(levels) <= len(column) / 2:
            steps = np.diff(levels)
            # Steps may be uneven, as between the logarithms of counts, but a valley must stay.
            own = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
            own = np.minimum(own, _UNEVEN_STEPS * np.quantile(steps, 0.5, method="lower"))
            column += own[level_of] * rng.uniform(-0.5, 0.5, len(column))
    return columns
