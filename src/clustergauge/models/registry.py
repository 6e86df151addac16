"""The families that can be asked for by name, and those that "auto" tries."""

import functools
from typing import TYPE_CHECKING, Literal, get_args

if TYPE_CHECKING:
    from clustergauge.models.family import Family

AlgorithmName = Literal[
    "auto",
    "kmeans",
    "ward",
    "gmm",
    "hdbscan",
    "single",
    "graph",
    "rb",
    "rbr",
    "direct",
    "latent_class",
    "kmedoids",
    "average",
    "complete",
    "tied_gmm",
    "diagonal_gmm",
    "leiden",
]
ALGORITHMS: tuple[AlgorithmName, ...] = get_args(AlgorithmName)
# Of two that make the same partition, the earlier and simpler one is reported.
AUTOMATIC: tuple[AlgorithmName, ...] = (
    *("kmeans", "gmm", "tied_gmm", "diagonal_gmm", "latent_class"),
    *("hdbscan", "single", "graph", "leiden"),
)


@functools.cache
def families() -> dict[str, "Family"]:
    """Each family by name, with its default settings. They load late, to keep --help quick."""
    from clustergauge.models.cluto import METHODS, Cluto
    from clustergauge.models.gmm import MIXTURES, GaussianMixture
    from clustergauge.models.graph_linkage import GraphLinkage
    from clustergauge.models.hdbscan import Hdbscan, SingleLinkage
    from clustergauge.models.kmeans import KMeans
    from clustergauge.models.kmedoids import KMedoids
    from clustergauge.models.latent_class import LatentClass
    from clustergauge.models.leiden import Leiden
    from clustergauge.models.linkage import LINKAGES, Linkage
    from clustergauge.models.ward import Ward

    declared = [KMeans(), Ward(), Hdbscan(), SingleLinkage(), GraphLinkage(), Leiden()]
    declared += [GaussianMixture(name=name) for name in MIXTURES]
    declared += [Cluto(name=method) for method in METHODS]
    declared += [LatentClass(), KMedoids(), *(Linkage(name=method) for method in LINKAGES)]
    by_name = {family.name: family for family in declared}
    return {name: by_name[name] for name in ALGORITHMS if name != "auto"}
