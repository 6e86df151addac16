"""A bounded sample of the rows, kept by a result and laid flat only if a picture is wanted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from clustergauge.inputs.metrics import EUCLIDEAN
from clustergauge.inputs.partition import LEFT_OUT, Partition
from clustergauge.inputs.points import Points
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.views.charts import Group, Scatter
from clustergauge.views.palette import N_STYLES

_MOST_ROWS, _MOST_SPARSE_ROWS, _MOST_DISTANCE_ROWS, _FEWEST_ROWS = 2000, 1000, 500, 100
_MOST_VALUES = 1 << 19
_LEAST_OF_A_CLUSTER = 8
_RARE_AMONG_MANY = 10
_SEARCH_STEP = 1 << 16
_BY_COMPONENTS = ("euclidean", "sqeuclidean", "cosine")


@dataclass(frozen=True)
class _Plane:
    xy: Floats
    x_label: str
    y_label: str
    method: str


@dataclass(frozen=True, eq=False)
class RowSample:
    """A copy of some `rows` of the `n` that were measured, and the `columns`' names."""

    n: int
    n_drawn: int
    rows: Ints
    points: Points
    columns: tuple[str, ...] | None

    @classmethod
    def of(
        cls, points: Points, partitions: Iterable[Partition], columns: Iterable[str] | None = None
    ) -> "RowSample":
        """Rows drawn evenly, and a few more of each cluster that such a draw could miss."""
        if callable(points.metric.function):  # a user's function may not survive pickling
            points = replace(points, metric=EUCLIDEAN)
        size = _sample_size(points)
        if points.n <= size:
            rows = np.arange(points.n)
        else:
            drawn = np.random.default_rng(0).choice(points.n, size, replace=False, shuffle=False)
            rare = np.concatenate([drawn[:0], *(_rare_rows(one, drawn) for one in partitions)])
            rows = np.unique(np.concatenate([drawn, rare[:size]]))
        names = None if columns is None else tuple(columns)
        return cls(points.n, min(size, points.n), rows, points.take(rows), names)

    @property
    def caption(self) -> str:
        if len(self.rows) == self.n:
            return self._plane.method
        added = len(self.rows) - self.n_drawn
        extra = f", and {added:,} more from rare clusters" if added else ""
        return f"{self._plane.method} Shown: a random {self.n_drawn:,} of {self.n:,} rows{extra}."

    def chart(self, partition: Partition, title: str, caption: str, small: bool = False) -> Scatter:
        """The sample coloured by `partition`, whose codes are those of the sampled rows."""
        codes, (x, y) = partition.codes, self._plane.xy.T
        is_noise = codes == partition.noise
        groups = [Group("noise", x[is_noise], y[is_noise], None)] if is_noise.any() else []
        clustered = ~is_noise & (codes != LEFT_OUT)
        styles = colour_of(partition, codes) % N_STYLES
        for style in np.unique(styles[clustered]):
            own = clustered & (styles == style)
            name = str(partition.names[codes[own][0]]) if partition.k <= N_STYLES else ""
            groups.append(Group(name, x[own], y[own], int(style)))
        if partition.k > N_STYLES:
            caption += " There are more clusters than colours, so colours repeat."
        return Scatter(
            title=title,
            caption=caption,
            x_label="" if small else self._plane.x_label,
            y_label="" if small else self._plane.y_label,
            groups=groups,
            is_map=True,
            small=small,
        )

    @lazy
    def _plane(self) -> _Plane:
        from clustergauge.tallies.distances.metric import Distance, block_of

        points, distance = self.points, Distance.of(self.points)
        if points.has_coordinates and points.d <= 2 and points.metric.name != "cosine":
            return self._own_plane()
        if points.metric.name in _BY_COMPONENTS:
            xy, shares = _principal_components(distance.coordinates(points.values))
            scaled = " of the rows scaled to length one" * distance.on_unit_rows
            method = f"The axes are the first two principal components{scaled}"
        else:
            every = block_of(points, np.arange(points.n))
            distances = distance.matrix(every, every)
            xy, shares = _classical_scaling(-0.5 * np.square(distances / (distances.max() or 1)))
            method = "The rows are placed by classical scaling of their distances"
        kept = shares.sum()
        method += f", and keep {kept:.0%} of the spread." if kept else "; all rows coincide."
        if 0 < kept < 0.9:
            method += " Clusters that overlap here may lie apart in other directions."
        return _Plane(xy, f"axis 1 ({shares[0]:.0%})", f"axis 2 ({shares[1]:.0%})", method)

    def _own_plane(self) -> _Plane:
        values = self.points.values
        values = values if isinstance(values, np.ndarray) else values.toarray()
        xy = np.asarray(values, np.float64) * self.points.scale
        names = self.columns if len(self.columns or ()) == self.points.d else None
        first, *second = names or [f"column {n}" for n in range(self.points.d)]
        if second:
            return _Plane(xy, first, second[0], "Both columns are drawn on one scale.")
        heights = np.random.default_rng(0).random(len(xy)) * 0.4 * (np.ptp(xy) or 1)
        method = "The data has one column. Heights are random, to spread the points."
        return _Plane(np.column_stack([xy, heights]), first, "", method)


def colour_of(partition: Partition, codes: Ints) -> Ints:
    """Places in the palette, the same in every chart. Noise uses none up."""
    return codes if partition.noise is None else codes - (codes > partition.noise)


def _sample_size(points: Points) -> int:
    if points.metric.name not in _BY_COMPONENTS and (points.d > 2 or not points.has_coordinates):
        most = _MOST_DISTANCE_ROWS
    else:
        most = _MOST_SPARSE_ROWS if points.is_sparse else _MOST_ROWS
    width = points.values_per_row if points.has_coordinates else 1
    return max(_FEWEST_ROWS, min(most, _MOST_VALUES // width))


def _rare_rows(partition: Partition, drawn: Ints) -> Ints:
    """The first rows of the clusters that `drawn` has too few of."""
    seen = np.bincount(partition.codes[drawn] + 1, minlength=partition.k + 1)[1:]
    wanted = np.where(seen < _LEAST_OF_A_CLUSTER // 2, _LEAST_OF_A_CLUSTER, 0)
    if partition.k > N_STYLES:  # each costs a search, and colours no longer tell them apart
        wanted[np.argpartition(partition.sizes, _RARE_AMONG_MANY)[_RARE_AMONG_MANY:]] = 0
    if partition.weights is None:
        wanted = np.minimum(wanted, partition.sizes)
    found, sought = [drawn[:0]], np.flatnonzero(wanted).tolist()
    for start in range(0, len(partition.codes), _SEARCH_STEP):
        if not (sought := [code for code in sought if wanted[code]]):
            break
        piece = partition.codes[start : start + _SEARCH_STEP]
        for code in sought:
            found.append(start + np.flatnonzero(piece == code)[: wanted[code]])
            wanted[code] -= len(found[-1])
    return np.concatenate(found)


def _principal_components(values: Floats) -> tuple[Floats, Floats]:
    if not isinstance(values, np.ndarray):
        return _classical_scaling((values @ values.T).toarray())
    centred = values - values[0]  # exactly zero where rows coincide
    centred -= centred.mean(axis=0)
    if centred.shape[1] > len(centred):
        return _classical_scaling(centred @ centred.T)
    _, axes, shares = _leading_pair(centred.T @ centred)
    return centred @ axes, shares


def _classical_scaling(products: Floats) -> tuple[Floats, Floats]:
    """Coordinates whose inner products come nearest to `products`, once those are centred."""
    means = products.mean(axis=0)
    centred = products - means - means[:, None] + means.mean()
    if np.abs(centred).max() <= 1e-13 * np.abs(products).max():
        return np.zeros((len(products), 2)), np.zeros(2)
    variances, axes, shares = _leading_pair(centred)
    return axes * np.sqrt(variances), shares


def _leading_pair(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The two largest eigenvalues, their vectors, and their shares of all in absolute value."""
    values, vectors = np.linalg.eigh(matrix)
    leading = np.append(np.maximum(values[::-1], 0), 0)[:2]
    axes = np.column_stack([vectors[:, ::-1][:, :2], np.zeros(len(matrix))])[:, :2]
    # An eigenvector's sign is arbitrary; fixing it gives the same picture everywhere.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    return leading, axes, leading / (np.abs(values).sum() or 1)
