"""Fits the standardising of features, and judges from their spreads whether it is needed."""

from typing import NamedTuple

import numpy as np

from clustergauge.data.chunks import ChunkedRows
from clustergauge.data.features import Features, extremes_of, over_pieces
from clustergauge.data.rows import Rows
from clustergauge.data.transform import Indicators, Scaling
from clustergauge.errors import Notes
from clustergauge.runtime.arrays import Bools, Floats

_DECIDING_SHARE = 0.95
_VERY_DIFFERENT = 10
_ROUNDING = 8 * np.finfo(float).eps
_MOST_SORTED_VALUES = 1 << 20
_LARGEST_FLAG = 10_000


class Spread(NamedTuple):
    """Of each feature. `means` and `deviations` are in units of `sizes`."""

    lows: Floats
    highs: Floats
    sizes: Floats
    means: Floats
    deviations: Floats

    @property
    def flags(self) -> Bools:
        """The features that take just two whole numbers in a row, such as 0 and 1. Any value
        between the two would lower the variance."""
        at = np.flatnonzero((self.highs == self.lows + 1) & (self.lows % 1 == 0))
        at = at[self.sizes[at] < _LARGEST_FLAG]
        shares = self.means[at] * self.sizes[at] - self.lows[at]
        is_flag = np.zeros(len(self.lows), bool)
        is_flag[at] = shares * (1 - shares) - (self.deviations[at] * self.sizes[at]) ** 2 < 1e-10
        return is_flag

    def without(self, features: Bools) -> "Spread":
        """As if those features were standard already, so that scaling leaves them as they are."""
        standard = (-1.0, 1.0, 1.0, 0.0, 1.0)
        return Spread(*(np.where(features, *pair) for pair in zip(standard, self, strict=True)))


def _moments(values: Floats) -> Floats:
    """By column: its extremes, and its mean and variance in units of the larger of those."""
    low, high = extremes_of(values)
    small = values / _sizes(low, high)
    mean = small.mean(axis=0)
    small -= mean
    return np.array([low, high, mean, np.einsum("ij,ij->j", small, small) / len(values)])


def _sizes(lows: Floats, highs: Floats) -> Floats:
    sizes = np.maximum(np.abs(lows), np.abs(highs))
    return np.where(sizes == 0, 1.0, sizes)


def spread_of(features: Features) -> Spread:
    rows = features.rows
    edges, _ = rows.cut()
    shares = np.diff(edges) / rows.n
    lows, highs, means, variances = np.swapaxes(over_pieces(_moments, rows, features.runner), 0, 1)
    low, high = lows.min(axis=0), highs.max(axis=0)
    sizes = _sizes(low, high)
    units = np.maximum(np.abs(lows), np.abs(highs)) / sizes
    mean = shares @ (means * units)
    deviations = np.sqrt(shares @ (variances * units**2 + (means * units - mean) ** 2))
    deviations[high / sizes - low / sizes <= _ROUNDING] = 0
    return Spread(low, high, sizes, mean, deviations)


def fitted_scaling(
    features: Features, spread: Spread, are_numbers: Bools, notes: Notes, only_if_needed: bool
) -> Scaling | None:
    if not (deviations := spread.deviations * are_numbers).any():
        return None
    each = "Each column" if are_numbers.all() else "Each column of numbers"
    if not only_if_needed:
        notes.add(f"{each} was standardised to mean 0 and standard deviation 1.")
    elif unlike := _unlike_units(features.rows, spread.sizes, deviations * spread.sizes):
        *pair, ratio = unlike
        called = [("" if features.encoding else "column ") + features.name(at) for at in pair]
        notes.add(
            f"{each} was standardised, because {called[0]} spreads "
            f"{ratio:,.0f} times as widely as {called[1]} and would "
            'decide the distances. To keep the units, pass scale="none" (--scale none).'
        )
    else:
        return None
    kept = spread.without(~are_numbers)
    return Scaling(kept.sizes.tolist(), kept.means.tolist(), kept.deviations.tolist())


def _unlike_units(rows: Rows, sizes: Floats, spreads: Floats) -> tuple[int, int, float] | None:
    """A column that spreads far more widely than another, that other, and their ratio.

    The widest column is compared with the lower quartile and not with the narrowest, so that a
    few nearly empty columns, such as the corners of images, do not set the scaling off. Nor
    does a column that is wide only because of gaps: that is clusters, and not another unit.
    """
    order = [at for at in np.argsort(spreads, kind="stable").tolist() if spreads[at]]
    narrow = order[(len(order) - 1) // 4]
    bound = _VERY_DIFFERENT * spreads[narrow]
    suspects = [at for at in order[::-1] if spreads[at] > bound]
    step = -(-rows.n // _MOST_SORTED_VALUES)
    for wide, column in zip(suspects, rows.columns(suspects), strict=False):
        if _share_without_gaps(column[::step] / sizes[wide]) * spreads[wide] > bound:
            return wide, narrow, spreads[wide] / spreads[narrow]
    return None


def _share_without_gaps(column: Floats) -> float:
    """The share of a column's deviation that is left within its unbroken runs of values."""
    ordered, deviation = np.sort(column - column.mean()), column.std() or 1.0
    # Few rows leave wide gaps by chance.
    is_gap = np.diff(ordered, prepend=ordered[0]) > max(0.1, 20 / len(column)) * deviation
    runs = np.cumsum(is_gap)
    means = np.bincount(runs, ordered) / np.bincount(runs)
    share = float((ordered - means[runs]).std() / deviation)
    return share if share > 1e-9 else 1.0  # a column of a few levels is nothing but gaps


def warn_of_deciding_column(
    rows: Rows, features: Features, indicators: Indicators | None, notes: Notes
) -> None:
    values = rows.values.sample if isinstance(rows.values, ChunkedRows) else rows.values
    size = min(max(64, 32_768 // rows.d), len(values))
    sample = values[np.linspace(0, len(values) - 1, size).astype(np.intp)].astype(np.float64)
    sample *= rows.scale
    variances = (sample - sample[0]).var(axis=0)
    if indicators is not None:
        variances = np.bincount(np.repeat(np.arange(features.rows.d), indicators.widths), variances)
    if np.count_nonzero(variances) < 2:
        return
    column = int(variances.argmax())
    share = variances[column] / variances.sum()
    if share > _DECIDING_SHARE:
        notes.warn(
            f"Column {features.name(column)} holds {share:.1%} of the "
            "variance, so it all but decides the distances. If the columns have different "
            'units, standardise them with --scale standard (scale="standard").'
        )
