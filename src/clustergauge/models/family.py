"""What every family of clusterers takes and gives: `family.sweep(view, ks)` gives clusterings."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, ClassVar, Literal, Self, TypeVar

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.errors import InputError
from clustergauge.models.dissimilarity import distances_between, exemplar_model
from clustergauge.models.model import Exemplars, Model, Projected, Projection
from clustergauge.models.neighbour_graph import NeighbourGraph
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.lazy import lazy, unchanged
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.neighbours import NeighbourSearch

Item = TypeVar("Item")
Fitted = TypeVar("Fitted")

_MAX_DENSE_CELLS = 50_000_000
_MANY_COLUMNS = 12


@dataclass(frozen=True, eq=False)
class View:
    """Rows in memory as the families cluster them, with the work that families share.

    Where the rows were transformed, `projection` takes the user's rows to the same coordinates.
    The transform may also have jittered them: `exemplars` are the rows without that jitter, and
    `columns` are the jittered rows before they were rotated, where the test for k = 1 needs them.
    If all their axes were kept, `to_columns` rotates them back. `name` says which transform it was.
    Only in a view that `is_continuous` does a gap mean something, as any category or rating parts
    the rows by one.
    """

    data: Dataset
    projection: Projection | None = None
    exemplars: Floats | None = None
    columns: Floats | None = None
    to_columns: Floats | None = None
    name: str = "given"
    is_continuous: bool = False
    fits: dict[Any, Any] = field(default_factory=dict, repr=False)  # that others start from

    @classmethod
    def of(cls, rows: Floats, **more: Any) -> "View":
        return cls(Dataset(len(rows), points=Rows(rows)), **more)

    @lazy
    def rows(self) -> Floats | Sparse:
        """The coordinates, scaled so that their squares stay within the range of floats."""
        points = self.data.vectors
        return points.values if points.scale == 1 else points.values * points.scale

    @lazy
    def graph(self) -> NeighbourGraph:
        if not self.data.has_coordinates:
            every = np.arange(self.data.n)
            return NeighbourGraph.of_distances(distances_between(self.data, every, every))
        return NeighbourGraph.of(dense_rows(self.rows, "The graph of neighbours"))

    @lazy
    def rough_inliers(self) -> Floats:
        """For quick fits: without far-off rows and, if they are wide, in single precision."""
        inliers = self.rows[self.graph.inliers]
        return np.asarray(inliers, np.float32 if inliers.shape[1] > _MANY_COLUMNS else float)

    @lazy
    def neighbour_search(self) -> NeighbourSearch:
        if self.exemplars is None:
            return NeighbourSearch.of(self.data.vectors)
        return NeighbourSearch.of_coordinates(self.exemplars, indexed=True)


@dataclass(frozen=True, kw_only=True)
class Family(ABC):
    """A way to cluster, with its settings. Its tasks go to `runner`, which may be a cluster."""

    name: str
    random_state: int = 0
    runner: Runner = field(default_factory=Runner)

    takes: ClassVar[Literal["coordinates", "distances", "documents", "anything"]] = "coordinates"
    # Its clusters may have any shape, so sums of squares and the silhouette misjudge them.
    follows_density: ClassVar[bool] = False
    # If it has no clustering for some k, it has none for a larger k either.
    can_run_out: ClassVar[bool] = False

    @abstractmethod
    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, "Clustering"]:
        """A clustering for each k that it can reach. It may have fewer clusters than asked."""

    def variants(self) -> list["Family"]:
        """The family under each setting that a search should try."""
        return [self]

    def configured(self, **settings: Any) -> Self:
        """With those of the settings that it has."""
        own = {each.name for each in fields(self)}
        return replace(self, **{name: value for name, value in settings.items() if name in own})

    def model_of(self, view: View, codes: Ints) -> Model:
        """The model for a partition that came without one."""
        if not view.data.has_coordinates:
            return exemplar_model(view.data, np.arange(view.data.n), codes)
        return Exemplars(view.neighbour_search, codes)

    def _clustering(
        self, view: View, codes: Ints, fitted: Model | None = None, bic: float | None = None
    ) -> "Clustering":
        partition = Partition.from_codes(codes, np.arange(codes.max() + 1))
        return Clustering(self, view, partition, fitted, bic)

    def _fit_each(
        self, fit: Callable[[Any, Item], Fitted], rows: Any, items: Iterable[Item], label: str
    ) -> list[Fitted]:
        """`fit(rows, item)` on threads or workers, to which `rows` is sent only once.

        Each fit is serial, so results ignore their number.
        """
        (held,) = self.runner.keep(unchanged, [rows], label) if self.runner.remote else [rows]
        return list(self.runner.map(partial(_call, fit), [(held, item) for item in items], label))


@dataclass(frozen=True, eq=False)
class Clustering:
    """A partition of a view's rows by a family.

    `fitted` holds the family's own parameters, if it has any, in the view's coordinates. `bic` is
    a mixture's Bayesian information criterion. `notes` say what was done to the labels.
    """

    family: Family
    view: View
    partition: Partition
    fitted: Model | None = None
    bic: float | None = None
    notes: Sequence[str] = ()

    @property
    def algorithm(self) -> str:
        return self.family.name

    @property
    def k(self) -> int:
        return self.partition.n_clusters

    @lazy
    def model(self) -> Model:
        """Assigns rows that are in the user's coordinates, as the dataset holds them."""
        own = self.fitted or self.family.model_of(self.view, self.partition.codes)
        return own if self.view.projection is None else Projected(self.view.projection, own)


def dense_rows(rows: Floats | Sparse, purpose: str) -> Floats:
    if isinstance(rows, np.ndarray):
        return rows
    if (cells := rows.shape[0] * rows.shape[1]) > _MAX_DENSE_CELLS:
        raise InputError(
            f"{purpose} needs a full matrix, which would have {cells:,} cells; the limit is "
            f"{_MAX_DENSE_CELLS:,}. Use rbr, which works on sparse rows."
        )
    return np.asarray(rows.toarray())


def _call(fit: Callable[[Any, Item], Fitted], arguments: tuple[Any, Item]) -> Fitted:
    return fit(*arguments)
