"""A user's own estimator or function, run for each k."""

from collections.abc import Callable, Sequence
from typing import Any

from clustergauge.errors import InputError
from clustergauge.models.sweep import Fit, fit_each
from clustergauge.runtime.progress import Progress
from clustergauge.runtime.threads import Runner

_NAMES_FOR_K = ("n_clusters", "n_components")


def name_of(algorithm: Any) -> str:
    named = getattr(algorithm, "func", algorithm)  # a functools.partial has no name of its own
    return str(getattr(named, "__name__", type(named).__name__))


def as_function(algorithm: Any, random_state: int) -> Callable[[Any, int], Any]:
    """A function (rows, k) -> labels that leaves the user's estimator unfitted and unchanged."""
    if hasattr(algorithm, "get_params"):
        return _refitter(algorithm() if isinstance(algorithm, type) else algorithm, random_state)
    if not callable(algorithm):
        raise InputError(
            f"algorithm is of type {name_of(algorithm)}. Give a name, a scikit-learn estimator "
            "or a function (X, k) -> labels. Ready labellings go in labelings=."
        )
    return algorithm  # type: ignore[no-any-return]


def call_each(
    function: Callable[[Any, int], Any], runner: Runner, rows: Any, ks: Sequence[int]
) -> dict[int, Fit]:
    """Each call gets a copy, and on this machine they take turns: users' code may share state or
    change its input."""
    if runner.remote:
        return fit_each(
            lambda held, k: Fit(function(held.copy(), k)), rows, ks, runner, "Clustering"
        )
    fits = {}
    with Progress("Clustering", len(ks)) as progress:
        for k in ks:
            fits[k] = Fit(function(rows.copy(), k))
            progress.advance()
    return fits


def _refitter(estimator: Any, random_state: int) -> Callable[[Any, int], Any]:
    from sklearn.base import clone

    prefix, last = "", estimator
    while hasattr(last, "steps"):  # in a pipeline, an earlier n_components belongs to PCA
        step, last = last.steps[-1]
        prefix += f"{step}__"
    name_for_k = next((name for name in _NAMES_FOR_K if name in last.get_params()), None)
    if name_for_k is None:
        raise InputError(
            f"{name_of(last)} has no n_clusters or n_components to vary. Run it with the settings "
            "that you want to compare, and pass the results as labelings=[...]."
        )
    if not hasattr(last, "fit_predict") and not hasattr(last, "predict"):
        raise InputError(
            f"{name_of(last)} gives no cluster labels: it has neither fit_predict nor predict. "
            "Pass a function (X, k) -> labels that uses it."
        )
    unseeded = {
        name: random_state
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }

    def fit(rows: Any, k: int) -> Any:
        model = clone(estimator).set_params(**unseeded, **{prefix + name_for_k: k})
        if hasattr(model, "fit_predict"):
            return model.fit_predict(rows)
        return model.fit(rows).predict(rows)

    return fit
