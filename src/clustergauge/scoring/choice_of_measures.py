"""Which measures to compute: a default panel, all, or those named."""

from collections.abc import Sequence
from dataclasses import dataclass

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import NoisePolicy
from clustergauge.errors import InputError
from clustergauge.measures import requirements
from clustergauge.measures.catalog import (
    MeasureNames,
    catalog,
    find_measure,
    measure_names,
)
from clustergauge.measures.declaration import Measure

_DEFAULT_INTERNAL = (
    *("silhouette", "calinski_harabasz", "davies_bouldin"),
    *("beta_cv", "normalized_cut_distance", "dunn"),
)
_CRITERIA = tuple(f"cluto_{name}" for name in ("i1", "i2", "e1", "g1", "g1p", "h1", "h2"))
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


@dataclass(frozen=True)
class Available:
    """What the user passed besides the labels."""

    data: bool
    truth: bool
    graph: bool
    documents: bool = False

    def lack(self, measure: Measure) -> str | None:
        if measure.kind == "external":
            return None if self.truth else "the true classes. Pass truth (--truth)"
        if self.data or (self.graph and "graph" in measure.options):
            return None
        return "vectors, and X is a graph" if self.documents else "the data. Pass X"


@dataclass(frozen=True)
class Selection:
    measures: Sequence[Measure]
    by_name: bool

    @property
    def has_internal(self) -> bool:
        return any(measure.kind == "internal" for measure in self.measures)

    @property
    def has_distances(self) -> bool:
        """Whether any measure needs more of documents than their similarities."""
        return any(m.kind == "internal" and m.needs != {"similarities"} for m in self.measures)

    def refuse_past_limits(self, dataset: Dataset, noise: NoisePolicy) -> None:
        """A measure asked for by name is refused before any work; in "all" it is undefined."""
        for measure in self.measures if self.by_name else ():
            for partition in dataset.labelings.values() if "ordered" in measure.needs else ():
                if reason := requirements.past_limit(measure.needs, partition.with_noise(noise)):
                    raise InputError(
                        f"{measure.name} cannot be computed: {reason}. Score a sample of the "
                        "rows, or use point_biserial, which has no limit."
                    )


def select_measures(names: MeasureNames, available: Available) -> Selection:
    if not (available.data or available.truth or available.graph):
        raise InputError("There is nothing to score the labels against. Pass X, truth, or both.")
    if names is not None:
        listed = measure_names(names)
    elif available.documents:
        listed = [*_CRITERIA] + [*_DEFAULT_EXTERNAL_ON_DOCUMENTS] * available.truth
    else:
        listed = [*_DEFAULT_INTERNAL] * available.data + [*_DEFAULT_ON_GRAPH] * available.graph
        listed += [*_DEFAULT_EXTERNAL] * available.truth
    if listed == ["all"]:
        clustering = [m for m in catalog().values() if m.kind in ("internal", "external")]
        return Selection([m for m in clustering if not available.lack(m)], by_name=False)
    measures = [_named(name) for name in listed]
    for measure in measures:
        if lack := available.lack(measure):
            raise InputError(f"{measure.name} needs {lack}.")
    return Selection(list(dict.fromkeys(measures)), by_name=names is not None)


def _named(name: str) -> Measure:
    if name in ("normalized_cut", "modularity"):
        raise InputError(
            f"{name} changes direction with its weights, so say which you mean: "
            f"{name}_distance or {name}_affinity."
        )
    return find_measure(COUNT_CARRIERS.get(name, name), kinds=("internal", "external"))
