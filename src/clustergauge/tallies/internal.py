"""The tallies of one labelling of some data, each made when first read."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field

import numpy as np

from clustergauge.data.documents.vectors import Documents, unweighted
from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Floats, Sparse
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner
from clustergauge.tallies import pairs, pruned_sums
from clustergauge.tallies.concordance import (
    BinnedDistances,
    OrderedDistances,
    PairMeans,
    ordered_distances,
    pair_means,
)
from clustergauge.tallies.distances import SQUARED
from clustergauge.tallies.distances.metric import Distance
from clustergauge.tallies.documents import RowSimilarities, row_similarities
from clustergauge.tallies.extremes.norm import Norm
from clustergauge.tallies.extremes.search import LEAST_BUDGET, Extremes, bounded_extremes
from clustergauge.tallies.moments import (
    CentroidSeparation,
    Moments,
    Radii,
    between_squares,
    centroid_separation,
    cluster_moments,
    cluster_radii,
    squared_point_distances,
)
from clustergauge.tallies.pairs import (
    ClusterSums,
    PointDistances,
    pass_over_pairs,
    point_silhouettes,
)
from clustergauge.tallies.scatter import Scatter, scatter_of
from clustergauge.tallies.small_clusters import has_small_clusters, pass_over_small_clusters
from clustergauge.tallies.spanning import longest_tree_edge

# The needs that `PointDistances` serves, from the cheapest to the dearest.
POINT_NEEDS = frozenset({"neighbours", "sums", "extremes", "closest_per_row"})

# More labellings than this are quicker in one shared pass than pruned one by one.
_MOST_PRUNED_LABELINGS = 2


@dataclass(frozen=True, eq=False)
class InternalTallies:
    """What internal measures read, all of it exact. `sigma`, if given, is in the user's units."""

    data: Rows | None
    partition: Partition
    runner: Runner
    graph: Sparse | None = None
    sigma: float | None = None
    documents: Documents | None = None
    n_noise: float = 0  # the rows that `partition` leaves out as noise
    _by_need: dict[str, PointDistances] = field(default_factory=dict, init=False, repr=False)
    _bounded: list[Extremes] = field(default_factory=list, init=False, repr=False)

    @property
    def points(self) -> Rows:
        assert self.data is not None
        return self.data

    @property
    def n(self) -> float:
        return self.partition.n

    @property
    def k(self) -> int:
        return self.partition.k

    @lazy
    def distance(self) -> Distance:
        return Distance.of(self.points)

    @lazy
    def euclidean(self) -> Distance:
        """Centroids have a meaning under this distance only, whatever the user's metric."""
        return Distance.of(self.points.euclidean())

    def per_point(self, need: str) -> PointDistances:
        gather_point_distances([self], {need})
        return self._by_need[need]

    def has(self, need: str) -> bool:
        """Whether `per_point(need)` would cost no pass."""
        return need in self._by_need

    @property
    def extremes(self) -> Extremes:
        gather_point_distances([self], {"extremes"})
        return self._bounded[0] if self._bounded else Extremes.of(self._by_need["extremes"])

    @lazy
    def moments_under_distance(self) -> Moments:
        """Of the coordinates that the user's distance compares, as for cosine the unit rows."""
        if not self.distance.on_unit_rows:
            return self.moments
        return cluster_moments(self.points, self.partition, self.distance, self.runner)

    @lazy
    def mean_silhouettes(self) -> Floats:
        found, sizes = self.per_point("neighbours"), self.partition.sizes
        return found.per_cluster(point_silhouettes(found, sizes), self.k) / sizes

    @lazy
    def distance_sums(self) -> ClusterSums:
        return self.per_point("sums").cluster_sums(self.k)

    @lazy
    def gaussian_width(self) -> float:
        """In the units of `distance`."""
        if self.sigma is not None:
            return self.sigma / self.distance.unit
        return pairs.median_distance(self.points, self._remoteness(), self.distance)

    def _remoteness(self) -> PointDistances:
        """Sums that rank rows from central to remote. Where there are coordinates they take a
        linear pass, so that an estimate and the exact value rest on the same sigma."""
        if not self.points.has_coordinates:
            return self.per_point("sums")
        merged = self.partition.merged()
        distance = self.distance if self.distance.on_unit_rows else self.euclidean
        moments = cluster_moments(self.points, merged, distance, self.runner)
        return squared_point_distances(self.points, merged, moments, self.runner, to_members=False)

    @lazy
    def affinity_sums(self) -> ClusterSums:
        if self.graph is not None:
            return pairs.graph_sums(self.graph, self.partition)
        return pairs.gaussian_sums(
            self.points, self.partition, self.distance, self.gaussian_width, self.runner
        )

    @lazy
    def ordered(self) -> OrderedDistances | BinnedDistances:
        return ordered_distances(self.points, self.partition, self.distance, self.runner)

    @lazy
    def longest_tree_edge(self) -> float:
        return longest_tree_edge(self.points, self.partition, self.distance, self.runner)

    @lazy
    def means_with_separation(self) -> PairMeans:
        return pair_means(self.points, self.partition, self.distance, self.runner)

    @lazy
    def means_with_centroid_distance(self) -> PairMeans:
        centroids = self.moments.centroids
        return pair_means(self.points, self.partition, self.euclidean, self.runner, centroids)

    @lazy
    def moments(self) -> Moments:
        return cluster_moments(self.points, self.partition, self.euclidean, self.runner)

    @lazy
    def radii(self) -> Radii:
        return cluster_radii(self.points, self.partition, self.moments, self.runner)

    @lazy
    def overall_radii(self) -> Radii:
        """Those of all clustered rows as one group."""
        return InternalTallies(self.data, self.partition.merged(), self.runner).radii

    @lazy
    def scatter(self) -> Scatter:
        return scatter_of(self.points, self.partition, self.moments, self.runner)

    @lazy
    def between_squares(self) -> float:
        return between_squares(self.moments)

    @lazy
    def centroid_separation(self) -> CentroidSeparation:
        return centroid_separation(self.moments, self.radii, self.runner)

    @lazy
    def squares_to_centroids(self) -> PointDistances:
        return squared_point_distances(
            self.points, self.partition, self.moments, self.runner, to_members=False
        )

    @lazy
    def row_similarities(self) -> RowSimilarities:
        """Of the documents; without any, of the graph, or else the cosines between points."""
        documents, codes, weights = self.documents, self.partition.codes, self.partition.weights
        if documents is None:
            source = self.points.values if self.graph is None else self.graph
            documents = unweighted(source, graph=self.graph is not None)
            codes = codes[documents.kept]
            weights = None if weights is None else weights[documents.kept]
        return row_similarities(documents, codes, weights)

    @lazy
    def first_empty_row(self) -> int | None:
        """Of the clustered rows, the first with no direction, or no edge in the graph."""
        if self.documents is not None:
            return None
        source = self.points.values if self.graph is None else self.graph
        empty = np.flatnonzero(((source != 0).sum(axis=1) == 0) & (self.partition.codes >= 0))
        return int(empty[0]) if len(empty) else None

    def _keep(self, found: PointDistances, served: Set[str]) -> None:
        if self.distance.resolution:
            found.zero_below(self.distance.resolution, self.n)
        self._by_need.update(dict.fromkeys(served, found))

    def _lacks(self, needs: Set[str]) -> set[str]:
        served = {*self._by_need, *(["extremes"] if self._bounded else [])}
        return set(needs - served)

    def _try_shortcut(self, needs: Set[str], n_labelings: int) -> None:
        """Bounds on the extremes pay only where nothing else calls for the pass over pairs."""
        rest = needs - {"extremes"}
        if not rest:
            self._bound_extremes(n_labelings)
            return
        shortcut = self._shortcut_for(rest, n_labelings)
        if shortcut and (rest == needs or self._bound_extremes(n_labelings)):
            shortcut()

    def _shortcut_for(self, needs: Set[str], n_labelings: int) -> Callable[[], None] | None:
        if self.distance.form == SQUARED and needs <= {"neighbours", "sums"}:
            return self._keep_closed_form
        may_prune = (
            needs == {"neighbours"}
            and self.runner.is_local_cpu
            and n_labelings <= _MOST_PRUNED_LABELINGS
            and pruned_sums.worth_trying(self.points, self.partition)
        )
        return self._keep_pruned if may_prune else None

    def _keep_closed_form(self) -> None:
        found = squared_point_distances(
            self.points, self.partition, self.moments_under_distance, self.runner, to_members=True
        )
        self._keep(found, {"neighbours", "sums"})

    def _keep_pruned(self) -> None:
        found = pruned_sums.pruned_point_distances(
            self.points, self.partition, self.moments, self.radii, self.runner
        )
        if found is not None:
            self._keep(found, {"neighbours"})

    def _bound_extremes(self, n_labelings: int) -> bool:
        """Whether bounds found them for less than this labelling's share of a pass over pairs."""
        points, rows = self.points, int(self.partition.group_starts[-1])
        if (norm := Norm.of(points)) is None or points.is_chunked or not self.runner.is_local_cpu:
            return False
        budget = rows * rows / 2 * (norm.cost(points.d) - 1) / n_labelings
        if budget < LEAST_BUDGET:
            return False
        moments = self.moments_under_distance
        found = bounded_extremes(
            points, self.partition, norm, moments, budget, self.runner, whole=True
        )
        if found.is_exact:
            self._bounded.append(found)
        return found.is_exact


def gather_point_distances(labelings: Sequence[InternalTallies], needs: Set[str]) -> None:
    """Serve `needs` for several labellings of the same data, by the cheapest exact way."""
    needs = needs & POINT_NEEDS
    for tallies in labelings:
        if lacking := tallies._lacks(needs):
            tallies._try_shortcut(lacking, len(labelings))
    waiting = [tallies for tallies in labelings if tallies._lacks(needs)]
    if not waiting:
        return
    extremes = bool(needs & {"extremes", "closest_per_row"})
    first, once = waiting[0], "closest_per_row" not in needs
    points, distance, runner = first.points, first.distance, first.runner
    if len(waiting) == 1 and once and runner.is_local_cpu and has_small_clusters(first.partition):
        results = [
            pass_over_small_clusters(points, first.partition, distance, runner, extremes=extremes)
        ]
    else:
        partitions = [tallies.partition for tallies in waiting]
        results = pass_over_pairs(
            points, partitions, distance, runner, extremes=extremes, each_pair_once=once
        )
    served = {"neighbours", "sums", *needs, *(["extremes"] if extremes else [])}
    for tallies, found in zip(waiting, results, strict=True):
        tallies._keep(found, served)
