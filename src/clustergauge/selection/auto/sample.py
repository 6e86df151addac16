"""The bounded copy of the data that the automatic choice works on."""

from dataclasses import dataclass

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.distances.metric import unit_rows

MOST_ROWS = 5000
MOST_COLUMNS = 50
# With fewer different rows, neither a gap nor a reference can be told from chance.
FEWEST_ROWS = 20
_FURTHEST = 1000
_UNEVEN_STEPS = 5


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in random order, centred, of spread about 1, and turned onto their principal axes.

    `places` says which of `values` they are, and `given` holds them as they are there.
    `columns` holds them before turning, unless there are too many columns to keep.
    Both `rows` and `columns` have their rounding undone.
    """

    values: Floats
    places: Ints
    given: Floats
    rows: Floats
    columns: Floats
    view: "View"

    @classmethod
    def of(cls, values: Floats, random_state: int, *, by_angle: bool = False) -> "Sample":
        rng = np.random.default_rng(random_state)
        places = rng.choice(len(values), min(len(values), MOST_ROWS), replace=False)
        given = values[places]
        originals = _without_copies(given)
        places, given = places[originals], given[originals]
        frame = _Frame.around(_as_float(given, by_angle))
        columns = _unrounded(frame.place(_as_float(given, by_angle)), rng)
        mean = columns.mean(axis=0)
        columns -= mean
        axes = _principal_axes(columns, random_state)
        rows = columns @ axes
        kept = columns if columns.shape[1] <= MOST_COLUMNS else rows
        return cls(values, places, given, rows, kept, View(by_angle, frame, mean, axes))


@dataclass(frozen=True, eq=False)
class View:
    """The way from the data's coordinates to the sample's."""

    by_angle: bool
    frame: "_Frame"
    mean: Floats
    axes: Floats

    def locate(self, rows: Floats) -> Floats:
        placed = self.frame.place(_as_float(rows, self.by_angle))
        return np.asarray((placed - self.mean) @ self.axes)


@dataclass(frozen=True, eq=False)
class _Frame:
    """Coordinates in which most rows lie within 1 of the origin."""

    centre: Floats
    unit: float

    @classmethod
    def around(cls, rows: Floats) -> "_Frame":
        centre = np.median(rows, axis=0)
        sizes = np.abs(rows - centre).max(axis=1)
        return cls(centre, float(np.quantile(sizes, 0.9) or sizes.max() or 1.0))

    def place(self, rows: Floats) -> Floats:
        """A stray value such as 999999999 is drawn in, or it would round all detail away."""
        offsets = rows - self.centre
        sizes = np.maximum(offsets.max(axis=1), -offsets.min(axis=1))[:, None]
        offsets /= np.maximum(sizes / _FURTHEST, self.unit)
        return offsets


def _as_float(rows: Floats, by_angle: bool) -> Floats:
    rows = np.asarray(rows, np.float64)
    return unit_rows(rows) if by_angle else rows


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


def _unrounded(columns: Floats, rng: np.random.Generator) -> Floats:
    """Spread rounded values evenly over their step, or the lattice would pass for clusters."""
    for column in columns.T:
        levels, level_of = np.unique(column, return_inverse=True)
        if 1 < len(levels) <= len(column) / 2:
            steps = np.diff(levels)
            # Steps may be uneven, as between the logarithms of counts, but a real gap must stay.
            own = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
            own = np.minimum(own, _UNEVEN_STEPS * np.quantile(steps, 0.5, method="lower"))
            column += own[level_of] * rng.uniform(-0.5, 0.5, len(column))
    return columns


def _principal_axes(columns: Floats, random_state: int) -> Floats:
    """The widest axes, as columns, without those along which the rows do not vary."""
    if columns.shape[1] <= 10 * MOST_COLUMNS:
        variances, axes = np.linalg.eigh(columns.T @ columns)
        variances, axes = variances[::-1], axes[:, ::-1]
    else:
        from sklearn.utils.extmath import randomized_svd

        _, lengths, turned = randomized_svd(
            columns, MOST_COLUMNS, random_state=random_state % 2**32
        )
        variances, axes = lengths**2, turned.T
    count = max(1, int((variances[:MOST_COLUMNS] > 1e-14 * variances[0]).sum()))
    return np.ascontiguousarray(axes[:, :count])
