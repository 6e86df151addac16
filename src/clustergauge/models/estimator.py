"""The user's own clusterings: an estimator or function run for each k, or ready labels."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clustergauge.data.labels import as_label_column, encode_labels
from clustergauge.errors import InputError, Notes, counted
from clustergauge.models.family import Clustering, Family, View
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.progress import Progress

_NAMES_FOR_K = ("n_clusters", "n_components")


@dataclass(frozen=True, kw_only=True)
class ReadyLabels(Family):
    """The dataset's labelling of this name, whatever k is asked for."""

    takes = "anything"

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        given = Clustering(self, view, view.data.labelings[self.name])
        return {given.k: given}


@dataclass(frozen=True, kw_only=True)
class Estimator(Family):
    """Calls `function(rows, k)`. Each call gets a copy, and on this machine they take turns:
    users' code may share state or change its input."""

    function: Callable[[Any, int], Any]
    noise_label: object = -1

    takes = "anything"

    @classmethod
    def of(cls, algorithm: Any, random_state: int) -> "Estimator":
        """From a scikit-learn estimator, which is left unfitted and unchanged, or a function."""
        function = algorithm
        if hasattr(algorithm, "get_params"):
            instance = algorithm() if isinstance(algorithm, type) else algorithm
            function = _refitter(instance, random_state)
        elif not callable(algorithm):
            raise InputError(
                f"algorithm is of type {_name_of(algorithm)}. Give a name, a scikit-learn "
                "estimator or a function (X, k) -> labels. Ready labellings go in labelings=."
            )
        return cls(name=_name_of(algorithm), function=function)

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        # One cluster needs no algorithm, and many estimators refuse to make it.
        found = {1: np.zeros(view.data.n, np.int32)} if 1 in ks else {}
        several, rows = [k for k in ks if k > 1], view.data.vectors.values
        if self.runner.remote:
            call = functools.partial(_call_on_one_thread, self.function)
            found |= zip(several, self._fit_each(call, rows, several, "Clustering"), strict=True)
        else:
            with Progress("Clustering", len(several)) as progress:
                for k in several:
                    found[k] = self.function(rows.copy(), k)
                    progress.advance()
        return {k: self._checked(view, k, labels) for k, labels in found.items()}

    def _checked(self, view: View, k: int, returned: Any) -> Clustering:
        role, n, notes = f"The result of {self.name} for k = {k}", view.data.n, Notes()
        labels = as_label_column(returned, role)
        if len(labels) != n:
            raise InputError(
                f"{role} has {counted(len(labels), 'label')}, but it was given "
                f"{counted(n, 'row')}. Return one label a row."
            )
        partition = encode_labels(labels, role, notes)
        if partition.n != n:
            raise InputError(f"{role} has missing labels. Mark unclustered rows with -1.")
        marked = partition.with_noise_label(self.noise_label, notes)
        return Clustering(self, view, marked, notes=notes)


def _name_of(algorithm: Any) -> str:
    named = getattr(algorithm, "func", algorithm)  # a functools.partial has no name of its own
    return str(getattr(named, "__name__", type(named).__name__))


def _call_on_one_thread(function: Callable[[Any, int], Any], rows: Any, k: int) -> Any:
    with _openmp().limit(limits=1):  # unlike the limit on BLAS, this one is per thread
        return function(rows.copy(), k)


@functools.cache
def _openmp() -> Any:
    import sklearn.cluster  # noqa: F401  (loads the OpenMP library that is to be limited)
    import threadpoolctl

    return threadpoolctl.ThreadpoolController().select(user_api="openmp")


def _refitter(estimator: Any, random_state: int) -> Callable[[Any, int], Any]:
    from sklearn.base import clone

    prefix, last = "", estimator
    while hasattr(last, "steps"):  # in a pipeline, an earlier n_components belongs to PCA
        step, last = last.steps[-1]
        prefix += f"{step}__"
    name_for_k = next((name for name in _NAMES_FOR_K if name in last.get_params()), None)
    if name_for_k is None:
        raise InputError(
            f"{_name_of(last)} has no n_clusters or n_components to vary. Run it with the settings "
            "that you want to compare, and pass the results as labelings=[...]."
        )
    if not hasattr(last, "fit_predict") and not hasattr(last, "predict"):
        raise InputError(
            f"{_name_of(last)} gives no cluster labels: it has neither fit_predict nor predict. "
            "Pass a function (X, k) -> labels that uses it."
        )
    unseeded = {
        name: random_state
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }

    def fit(rows: Any, k: int) -> Any:
        rows = _square(rows, last) if rows.ndim == 1 else rows
        model = clone(estimator).set_params(**unseeded, **{prefix + name_for_k: k})
        if hasattr(model, "fit_predict"):
            return model.fit_predict(rows)
        return model.fit(rows).predict(rows)

    return fit


def _square(condensed: Floats, estimator: Any) -> Floats:
    from scipy.spatial.distance import squareform

    if estimator.get_params().get("metric") != "precomputed":
        raise InputError(
            f"{_name_of(estimator)} would get the distances between the rows, and no coordinates. "
            'Give an estimator with metric="precomputed", or use kmedoids or average.'
        )
    return np.asarray(squareform(condensed, checks=False))
