"""What to score and how: the choice of measures, their options, and where the tasks run."""

import math
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from clustergauge.data.dataset import Dataset
from clustergauge.data.options import check_name, check_seed
from clustergauge.data.partition import NoisePolicy, check_noise_policy
from clustergauge.data.rows import Rows
from clustergauge.errors import InputError
from clustergauge.measures import requirements
from clustergauge.measures.catalog import MeasureNames, catalog, find_measure, measure_names
from clustergauge.measures.declaration import Kind, Measure
from clustergauge.runtime.cluster import choose_runner
from clustergauge.runtime.threads import GpuRunner, Runner, runner_for
from clustergauge.tallies import gpu

Device = Literal["cpu", "cuda"]

CLUSTERING_KINDS: tuple[Kind, ...] = ("internal", "external")

_DEFAULT_INTERNAL = (
    *("silhouette", "calinski_harabasz", "davies_bouldin"),
    *("beta_cv", "normalized_cut_distance", "dunn"),
)
_DEFAULT_ON_DOCUMENTS = tuple(
    f"cluto_{name}" for name in ("i1", "i2", "e1", "g1", "g1p", "h1", "h2")
)
_DEFAULT_EXTERNAL_ON_DOCUMENTS = (
    *("cluto_entropy", "purity", "senseclusters_precision", "senseclusters_recall"),
    *("senseclusters_f", "nmi_arithmetic", "adjusted_rand"),
)
_DEFAULT_ON_GRAPH = ("normalized_cut_affinity", "modularity_affinity")
_DEFAULT_EXTERNAL = (
    *("purity", "maximum_matching", "f_measure", "conditional_entropy"),
    *("nmi_arithmetic", "adjusted_rand", "jaccard", "fowlkes_mallows"),
)
# Raw counts are fields of a result. Asking for one asks for a measure that is made of it.
COUNT_CARRIERS = {
    **dict.fromkeys(("pair_tp", "pair_fp", "pair_fn", "pair_tn"), "rand"),
    **dict.fromkeys(("w_in", "w_out", "n_in", "n_out"), "beta_cv"),
}
_COUNT_NOISE_AS_ZERO = ("silhouette", "dbcv")


@dataclass(frozen=True)
class ScoringOptions:
    """How measures are computed, and on which `runner`; `evaluate` says what each option means.

    With neither `exact` nor a `tolerance`, the amount of work decides whether to estimate.
    """

    runner: Runner
    noise: NoisePolicy | None = None
    base: float = math.e
    sigma: float | None = None
    exact: bool = False
    tolerance: float | None = None
    random_state: int = 0

    @classmethod
    def checked(
        cls,
        *,
        n_jobs: int | None = None,
        scheduler: Any = None,
        device: str = "cpu",
        data: Iterable[object] = (),
        noise: str | None = None,
        base: float = math.e,
        sigma: float | None = None,
        exact: bool = False,
        tolerance: float | None = None,
        random_state: int | None = 0,
    ) -> "ScoringOptions":
        """From a user's keywords. Dask `data` runs on the active Dask client, if there is one
        and no `scheduler` is given."""
        if not _is_above(1, base):
            raise InputError(f"base is {base!r}. Give a number above 1, such as 2 for bits.")
        if sigma is not None and not _is_above(0, sigma):
            raise InputError(f"sigma is {sigma!r}. Give a positive distance, or leave it out.")
        if tolerance is not None and not _is_above(0, tolerance):
            raise InputError(f"tolerance is {tolerance!r}. Give a positive number, such as 0.002.")
        if exact and tolerance is not None:
            raise InputError(
                "exact forbids estimates, and tolerance asks for them. Pass one of them."
            )
        seed = check_seed(random_state)
        runner = _runner(n_jobs, scheduler, device, data)
        return cls(runner, check_noise_policy(noise), base, sigma, exact, tolerance, seed)

    @property
    def internal_noise(self) -> NoisePolicy:
        return self.noise or "drop"

    @property
    def external_noise(self) -> NoisePolicy:
        """Kept as one group, so that discarding hard rows earns nothing."""
        return self.noise or "cluster"

    def lets_noise_flatter(self, measure: Measure) -> bool:
        """Whether a labelling could gain by calling hard rows noise, without the user's say."""
        unguarded = measure.kind == "internal" and measure.name not in _COUNT_NOISE_AS_ZERO
        return unguarded and self.noise is None


def named_measures(names: MeasureNames) -> list[Measure]:
    """The measures of these names, each once. "all" is every measure of a clustering."""
    listed = measure_names(names)
    if listed == ["all"]:
        return [measure for measure in catalog().values() if measure.kind in CLUSTERING_KINDS]
    return list(dict.fromkeys(map(_named, listed)))


def default_panel(dataset: Dataset) -> list[str]:
    """The names of the measures that `evaluate` gives unasked."""
    if dataset.documents is not None:
        return [
            *_DEFAULT_ON_DOCUMENTS,
            *(_DEFAULT_EXTERNAL_ON_DOCUMENTS if dataset.truth is not None else ()),
        ]
    return [
        *(_DEFAULT_INTERNAL if dataset.points is not None else ()),
        *(_DEFAULT_ON_GRAPH if dataset.graph is not None else ()),
        *(_DEFAULT_EXTERNAL if dataset.truth is not None else ()),
    ]


def missing_input(measure: Measure, dataset: Dataset) -> str | None:
    """What the user would have to pass for this measure, if anything."""
    if measure.kind == "external":
        return "the true classes. Pass truth (--truth)" if dataset.truth is None else None
    if dataset.points is not None or (dataset.documents is not None and not dataset.is_graph):
        return None
    if (dataset.graph is not None or dataset.is_graph) and "graph" in measure.accepts:
        return None
    return "vectors, and X is a graph" if dataset.is_graph else "the data. Pass X"


def check_measures(
    measures: Sequence[Measure], dataset: Dataset, noise: NoisePolicy, exact: bool = False
) -> None:
    """Refuse, before any work, a measure that lacks its input or has too many rows to be exact."""
    for measure in measures:
        if missing := missing_input(measure, dataset):
            raise InputError(f"{measure.name} needs {missing}.")
        for partition in dataset.labelings.values() if exact and "ordered" in measure.needs else ():
            if reason := requirements.past_limit(measure.needs, partition.with_noise(noise)):
                raise InputError(
                    f"{measure.name} cannot be computed: {reason}. Leave out exact=True (--exact) "
                    "for an estimate, or use point_biserial, which has no limit."
                )


def check_gpu(points: Rows | None) -> None:
    if points is not None and not gpu.can_measure(points):
        raise InputError(
            'device="cuda" takes dense data under the euclidean, sqeuclidean, cosine or manhattan '
            "metric. Leave it out for this input."
        )
    if (reason := gpu.unavailable()) is not None:
        raise InputError(
            f'device="cuda" needs an NVIDIA GPU and CuPy ({reason}). Install the CuPy build for '
            "your CUDA version, such as cupy-cuda13x, or leave device out."
        )


def _named(spelled: str) -> Measure:
    name = spelled.replace("-", "_")
    if name in ("normalized_cut", "modularity"):
        raise InputError(
            f"{name} changes direction with its weights, so say which you mean: "
            f"{name}_distance or {name}_affinity. For a graph's communities, use evaluate_graph."
        )
    if name in catalog() and (kind := catalog()[name].kind) in ("tree", "graph"):
        raise InputError(f"{name} judges a {kind}. Use evaluate_{kind} (clustergauge {kind}).")
    found = find_measure(COUNT_CARRIERS.get(name, name), (*CLUSTERING_KINDS, "membership", "cover"))
    if found.kind == "cover":
        raise InputError(f"{found.name} judges overlapping sets. Pass them to evaluate_cover.")
    return found


def _is_above(least: float, value: object) -> bool:
    return isinstance(value, numbers.Real) and least < float(value) < math.inf


def _runner(n_jobs: int | None, scheduler: Any, device: str, data: Iterable[object]) -> Runner:
    if check_name("device", device, get_args(Device)) == "cpu":
        return choose_runner(n_jobs, scheduler, data)
    if scheduler is not None:
        raise InputError(
            'device="cuda" uses this machine\'s GPU, so it cannot go with a scheduler.'
        )
    return GpuRunner(min(runner_for(n_jobs).workers, 4))
