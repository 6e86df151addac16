"""What every way of clustering offers: a partition for each k."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from clustergauge.runtime.arrays import AnyArray
from clustergauge.runtime.threads import Runner


@dataclass(frozen=True)
class Fit:
    """One label a row, and for a mixture its Bayesian information criterion."""

    labels: AnyArray
    bic: float | None = None


# Takes the rows, so that it can be run again on references or resamples.
Sweep: TypeAlias = Callable[[Any, Sequence[int]], dict[int, Fit]]


def fit_each(
    fit: Callable[[int], Fit], ks: Sequence[int], runner: Runner, label: str
) -> dict[int, Fit]:
    """Spread the values of k over threads. Each fit is serial, so results ignore their number."""
    fits = list(runner.map(functools.partial(_serially, fit), ks, label))
    return dict(zip(ks, fits, strict=True))


def _serially(fit: Callable[[int], Fit], k: int) -> Fit:
    with _openmp().limit(limits=1):  # unlike the limit on BLAS, this one is per thread
        return fit(k)


@functools.cache
def _openmp() -> Any:
    import sklearn.cluster  # noqa: F401  (loads the OpenMP library that is to be limited)
    import threadpoolctl

    return threadpoolctl.ThreadpoolController().select(user_api="openmp")
