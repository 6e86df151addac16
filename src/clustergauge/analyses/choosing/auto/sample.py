"""The bounded copy of the data that the automatic choice works on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.distances.metric import unit_rows

MOST_ROWS = 5000
MOST_COLUMNS = 50
_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in random order, centred, of spread 1, and turned onto their principal axes.

    `places` says which of `values` they are. `columns` holds them before turning, unless there
    are too many columns to keep. Both `rows` and `columns` have their rounding undone.
    """

    values: Floats
    by_angle: bool
    places: Ints
    rows: Floats
    columns: Floats
    _centre: Floats
    _unit: float
    _axes: Floats

    @classmethod
    def of(cls, values: Floats, random_state: int, *, by_angle: bool = False) -> "Sample":
        rng = np.random.default_rng(random_state)
        places = rng.choice(len(values), min(len(values), MOST_ROWS), replace=False)
        columns = _as_float(values[places], by_angle)
        centre = np.median(columns, axis=0)
        columns -= centre
        unit = float(np.abs(columns).max()) or 1.0  # squares of the raw values could overflow
        columns = _unrounded(columns / unit, rng)
        centre, columns = centre + unit * columns.mean(axis=0), columns - columns.mean(axis=0)
        spread = float(np.sqrt(columns.var(axis=0).sum())) or 1.0
        columns /= spread
        axes = _principal_axes(columns, random_state)
        rows = columns @ axes
        kept = columns if columns.shape[1] <= MOST_COLUMNS else rows
        return cls(values, by_angle, places, rows, kept, centre, unit * spread, axes)

    def locate(self, places: Ints | slice) -> Floats:
        """Any of the data's rows, in the sample's coordinates."""
        rows = _as_float(self.values[places], self.by_angle)
        return np.asarray((rows - self._centre) / self._unit @ self._axes)

    def blocks(self) -> Iterator[slice]:
        return (slice(at, at + _BLOCK_ROWS) for at in range(0, len(self.values), _BLOCK_ROWS))


def _as_float(rows: Floats, by_angle: bool) -> Floats:
    rows = np.asarray(rows, np.float64)
    return unit_rows(rows) if by_angle else rows


def _unrounded(columns: Floats, rng: np.random.Generator) -> Floats:
    """Spread rounded values evenly over their step, or the lattice would pass for clusters."""
    for column in columns.T:
        steps = np.diff(np.unique(column))
        if 0 < len(steps) < len(column) / 2:
            step = np.quantile(steps, 0.25, method="lower")
            column += rng.uniform(-step / 2, step / 2, len(column))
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
