"""The Hopkins statistic: how far the data is from uniform."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clustergauge.data.dataset import check_dataset
from clustergauge.data.large.tables import opened
from clustergauge.data.options import check_count, check_seed
from clustergauge.errors import InputError, Notes, UndefinedMeasureWarning, warn
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.threads import Runner, runner_for
from clustergauge.tallies.distances.forms import SQUARED
from clustergauge.tallies.distances.metric import coordinate_matrix

_MOST_PROBES = 500
_TILE_VALUES = 1 << 20


def hopkins(
    X: Any,
    *,
    n_probes: int | None = None,
    missing: str | None = None,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> float:
    """The Hopkins statistic: about 0.5 for uniform data, near 1 for lumpy, near 0 for a grid.

    It compares how far `n_probes` rows lie from their nearest other row with how far as many
    uniform points in the data's box lie from theirs, each to the power of the number of columns
    that vary. By default a tenth of the rows are probed, and at most 500. One Gaussian also scores
    high, so it does not show that there are several clusters; `choose_k` tests that.
    """
    runner = runner_for(n_jobs)
    X = opened(X, Notes(), runner)
    points = check_dataset(
        X, {}, Notes(), runner, missing=missing, columns=columns, ignore=ignore
    ).points
    if points is None or points.is_sparse or points.is_chunked:
        raise InputError("The Hopkins statistic needs X as a dense array or a table, in memory.")
    if n_probes is not None:
        check_count("n_probes", n_probes, 1, points.n)
    value = hopkins_of(points.values, n_probes, check_seed(random_state), runner)
    if np.isnan(value):
        warn("hopkins is undefined: all rows are equal.", UndefinedMeasureWarning)
    return value


def hopkins_of(values: Floats, n_probes: int | None, random_state: int, runner: Runner) -> float:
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
    step = max(1, _TILE_VALUES // max(len(probes), len(low)))

    def nearest(start: int) -> Floats:
        rows = np.ascontiguousarray((values[start : start + step] - low) / unit)
        squares = coordinate_matrix(probes, rows, SQUARED)
        here = np.flatnonzero((start <= own) & (own < start + step))
        squares[here, own[here] - start] = np.inf
        return np.asarray(squares.min(axis=1))

    squares = np.full(len(probes), np.inf)
    for found in runner.map(nearest, range(0, n, step), "Hopkins statistic"):
        np.minimum(squares, found, out=squares)
    with np.errstate(divide="ignore"):  # a row with a twin is at distance 0
        from_rows, from_uniform = np.split(np.log(squares) * np.count_nonzero(extents) / 2, 2)
        return float(expit(logsumexp(from_uniform) - logsumexp(from_rows)))
