"""The Hopkins statistic: how far the data is from uniform."""

from typing import Any

import numpy as np

from clustergauge.data.options import ColumnNames, DataOptions, Missing, check_count, check_seed
from clustergauge.data.prepare import prepare
from clustergauge.errors import InputError, Notes, UndefinedMeasureWarning, warn
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.threads import Runner, runner_for
from clustergauge.tallies.neighbours import NeighbourSearch

_MOST_PROBES = 500
_TILE_VALUES = 1 << 20


def hopkins(
    X: Any,
    *,
    n_probes: int | None = None,
    missing: Missing | None = None,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> float:
    """The Hopkins statistic: about 0.5 for uniform data, near 1 for lumpy, near 0 for a grid.

    It compares how far some rows lie from their nearest other row with how far as many uniform
    points in the data's box lie from theirs, each to the power of the number of columns that vary.
    One Gaussian also scores high, so it does not show that there are several clusters; `choose_k`
    tests that.

    Parameters
    ----------
    X : array, frame or path
        Dense data that fits in memory, a row for each item.
    n_probes : int, optional
        The number of rows to probe. By default a tenth of them, and at most 500.
    missing : {"error", "drop", "impute"}, optional
        What to do with missing values. By default their rows are dropped from a table, with a
        warning, and are an error in an array.
    columns : list of str, optional
        The columns of a table to use. By default, all numbers but ids, dates and labels.
    ignore : list of str, optional
        Columns of a table to leave out.
    random_state : int, default 0
        The seed of the probes.
    n_jobs : int, optional
        The number of threads; every core by default.

    Returns
    -------
    float
        From 0 to 1. It is NaN, with a warning, if all rows are equal.

    Examples
    --------
    >>> import clustergauge as cg
    >>> import numpy as np
    >>> uniform = np.random.default_rng(0).random((5000, 2))
    >>> round(cg.hopkins(uniform), 1)
    0.5
    """
    runner, notes = runner_for(n_jobs), Notes()
    options = DataOptions(missing=missing, columns=columns, ignore=ignore)
    points = prepare(X, options, runner=runner, notes=notes).points
    if points is None or points.is_sparse or points.is_chunked:
        raise InputError("The Hopkins statistic needs X as a dense array or a table, in memory.")
    if n_probes is not None:
        check_count("n_probes", n_probes, 1, points.n)
    notes.warn_of_changes()
    value = hopkins_statistic(points.values, n_probes, check_seed(random_state), runner)
    if np.isnan(value):
        warn("hopkins is undefined: all rows are equal.", UndefinedMeasureWarning)
    return value


def hopkins_statistic(
    values: Floats, n_probes: int | None, random_state: int, runner: Runner
) -> float:
    from scipy.special import expit, logsumexp

    low = values.min(axis=0).astype(float)
    extents = values.max(axis=0) - low
    if not extents.any():
        return np.nan
    # A stream of its own, or uniform data made with the same seed would be its own probes.
    rng = np.random.default_rng(random_state).spawn(1)[0]
    n, unit = len(values), extents.max()
    count = n_probes or min(max(1, n // 10), _MOST_PROBES)
    own = rng.choice(n, count, replace=False)
    uniform = rng.random((count, len(low))) * (extents / unit)
    probes = np.ascontiguousarray(np.concatenate([(values[own] - low) / unit, uniform]))
    skip = np.append(own, np.full(count, -1))  # a probed row is not its own neighbour
    step = max(1, _TILE_VALUES // max(len(probes), len(low)))

    def nearest(start: int) -> Floats:
        rows = np.ascontiguousarray((values[start : start + step] - low) / unit)
        return NeighbourSearch.of_coordinates(rows).query(probes, skip=skip - start).distances[:, 0]

    squares = np.full(len(probes), np.inf)
    for found in runner.map(nearest, range(0, n, step), "Hopkins statistic"):
        np.minimum(squares, found, out=squares)
    with np.errstate(divide="ignore"):  # a row with a twin is at distance 0
        from_rows, from_uniform = np.split(np.log(squares) * np.count_nonzero(extents) / 2, 2)
        return float(expit(logsumexp(from_uniform) - logsumexp(from_rows)))
