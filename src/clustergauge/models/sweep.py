"""What every way of clustering offers: a partition for each k."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from clustergauge.runtime.arrays import AnyArray
from clustergauge.runtime.lazy import unchanged
from clustergauge.runtime.threads import Runner


@dataclass(frozen=True)
class Fit:
    """One label a row, and for a mixture its Bayesian information criterion."""

    labels: AnyArray
    bic: float | None = None


# Takes the rows, so that it can be run again on references or resamples.
Sweep: TypeAlias = Callable[[Any, Sequence[int]], dict[int, Fit]]


def fit_each(
    fit: Callable[[Any, int], Fit], rows: Any, ks: Sequence[int], runner: Runner, label: str
) -> dict[int, Fit]:
    """Spread the values of k over threads or workers, to which `rows` is sent only once.

    Each fit is serial, so results ignore their number.
    """
    (held,) = runner.keep(unchanged, [rows], label) if runner.remote else [rows]
    fits = list(runner.map(functools.partial(_serially, fit), [(held, k) for k in ks], label))
    return dict(zip(ks, fits, strict=True))


def _serially(fit: Callable[[Any, int], Fit], rows_and_k: tuple[Any, int]) -> Fit:
    with _openmp().limit(limits=1):  # unlike the limit on BLAS, this one is per thread
        return fit(*rows_and_k)


@functools.cache
def _openmp() -> Any:
    import sklearn.cluster  # noqa: F401  (loads the OpenMP library that is to be limited)
    import threadpoolctl

    return threadpoolctl.ThreadpoolController().select(user_api="openmp")
