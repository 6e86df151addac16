"""Puts columns in different units on one footing before they are clustered."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from clustergauge.data.large.chunks import ChunkedRows
from clustergauge.errors import InputError, Notes
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.lazy import Later

_VERY_DIFFERENT = 10
_DECIDING_ROWS = 20_000
_ROUNDING = 8 * np.finfo(float).eps
_WORDS = {"auto": None, "standard": True, "true": True, "yes": True}
_WORDS |= dict.fromkeys(("none", "false", "no"), False)


def scale_choice(scale: str | bool | None) -> bool | None:
    """Whether to standardise, or None to let the data decide."""
    word = str(scale).strip().lower()
    if word not in _WORDS:
        raise InputError(f"scale is {scale!r}. Choose from: auto, standard, none.")
    return _WORDS[word]


def scaled(
    values: Floats, wanted: bool | None, names: Sequence[str] | None, notes: Notes
) -> Floats:
    """The columns with mean 0 and deviation 1, or `values` itself if they are to stay as given.

    The widest column is compared with the lower quartile and not with the narrowest, so that a
    few nearly empty columns, such as the corners of images, do not set the scaling off. Nor
    does a column that is wide only because of gaps: that is clusters, and not another unit.
    """
    if wanted is False:
        return values
    sizes = _magnitudes(values)
    standard: Floats = values / sizes  # squares of the raw values could overflow
    standard -= standard.mean(axis=0)
    deviations = np.sqrt(np.einsum("ij,ij->j", standard, standard) / len(values))
    varies = np.ptp(standard, axis=0) > _ROUNDING
    if not varies.any():
        return values
    if wanted:
        notes.add("Each column was standardised to mean 0 and standard deviation 1.")
    else:
        spreads = deviations * sizes
        order = np.flatnonzero(varies)[np.argsort(spreads[varies], kind="stable")]
        narrow = order[(len(order) - 1) // 4]
        bound = _VERY_DIFFERENT * spreads[narrow]
        suspects = (at for at in order[::-1] if spreads[at] > bound)
        wide = next(
            (at for at in suspects if _share_without_gaps(standard[:, at]) * spreads[at] > bound),
            None,
        )
        if wide is None:
            return values
        called = [repr(names[at]) if names else f"column {at}" for at in (wide, narrow)]
        notes.add(
            f"Each column was standardised, because {called[0]} spreads "
            f"{spreads[wide] / spreads[narrow]:,.0f} times as widely as {called[1]} and would "
            'decide the distances. To keep the units, pass scale="none" (--scale none).'
        )
    standard /= np.where(varies, deviations, np.inf)
    return standard


def scaled_chunks(
    rows: ChunkedRows, wanted: bool | None, names: Sequence[str] | None, notes: Notes
) -> ChunkedRows:
    """As `scaled`. Evenly spaced rows decide whether to; the means and deviations are of all."""
    some = rows[np.linspace(0, len(rows) - 1, min(len(rows), _DECIDING_ROWS)).astype(np.intp)]
    if scaled(some, wanted, names, notes) is some:
        return rows
    sizes, shares = _magnitudes(some), np.diff(rows.edges) / len(rows)
    found = np.array(list(rows.runner.map(partial(_moments, sizes), rows.parts, "Scaling")))
    means, variances, lows, highs = found.swapaxes(0, 1)
    mean = shares @ means
    deviations = np.sqrt(shares @ (variances + (means - mean) ** 2))
    deviations[highs.max(axis=0) - lows.min(axis=0) <= _ROUNDING] = np.inf
    standardise = partial(_standardised, sizes, mean, deviations)
    parts = [Later(standardise, part) for part in rows.parts]
    return replace(rows, parts=parts, sample=standardise(rows.sample))


def _magnitudes(values: Floats) -> Floats:
    sizes = np.maximum(np.abs(values.max(axis=0)), np.abs(values.min(axis=0))).astype(float)
    return np.where(sizes == 0, 1.0, sizes)


def _moments(sizes: Floats, values: Floats) -> Floats:
    small = values / sizes
    return np.array([small.mean(axis=0), small.var(axis=0), small.min(axis=0), small.max(axis=0)])


def _standardised(sizes: Floats, means: Floats, deviations: Floats, values: Floats) -> Floats:
    standard = values / sizes
    standard -= means
    standard /= deviations
    return standard


def _share_without_gaps(column: Floats) -> float:
    """The share of a column's deviation that is left within its unbroken runs of values."""
    ordered, deviation = np.sort(column), column.std()
    # Few rows leave wide gaps by chance.
    is_gap = np.diff(ordered, prepend=ordered[0]) > max(0.1, 20 / len(column)) * deviation
    runs = np.cumsum(is_gap)
    means = np.bincount(runs, ordered) / np.bincount(runs)
    share = float((ordered - means[runs]).std() / deviation)
    return share if share > 1e-9 else 1.0  # a column of a few levels is nothing but gaps
