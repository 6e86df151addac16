"""Maps of a sample of the rows: laid flat, coloured by cluster, with how far to trust them."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.row_sample import METRICS_FOR_PCA, RowSample
from clustergauge.data.rows import Rows
from clustergauge.errors import counted
from clustergauge.reports.views.charts import Group, Scatter, largest
from clustergauge.reports.views.palette import N_STYLES
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.distances import SQUARED
from clustergauge.tallies.distances.metric import Distance, block_of
from clustergauge.tallies.neighbour_map import neighbour_map
from clustergauge.tallies.pca import classical_scaling, principal_scores

# Straight axes that keep less than this, as on most text, show one heap whatever the clusters.
_LEAST_SPREAD_KEPT = 0.15
_FEWEST_FOR_NEIGHBOURS = 100
_MOST_KEYED = 20


@dataclass(frozen=True)
class Plane:
    xy: Floats
    x_label: str
    y_label: str
    method: str


# t-SNE takes a moment, so a sample is laid flat once for all its charts, plots and pages.
_planes: WeakKeyDictionary[RowSample, Plane] = WeakKeyDictionary()


def map_caption(sample: RowSample) -> str:
    """How the rows were laid flat, and which of them."""
    method = _plane(sample).method
    if len(sample.rows) == sample.n:
        return method
    added = len(sample.rows) - sample.n_drawn
    extra = f", and {added:,} more from rare clusters" if added else ""
    return f"{method} Sample: {sample.n_drawn:,} of {sample.n:,} rows{extra}."


def map_chart(
    sample: RowSample, partition: Partition, title: str, caption: str, small: bool = False
) -> Scatter:
    """The sample, coloured by a partition of its own rows such as `sample.part_of` gives."""
    plane, codes = _plane(sample), partition.codes
    x, y = plane.xy.T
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
    if unseen := partition.k - len(np.unique(codes[codes != LEFT_OUT])):
        caption += f" {counted(unseen, 'cluster has', 'clusters have')} no row in this sample."
    return Scatter(
        title=title,
        caption=caption,
        x_label=plane.x_label,
        y_label=plane.y_label,
        groups=groups,
        is_map=True,
        small=small,
    )


def keyed_map(
    sample: RowSample, codes: Ints, labels: list[str], titles: list[str], sizes: Ints, title: str
) -> Scatter:
    """The largest clusters have colours, their `labels` where they lie, and `titles` in a key.
    `codes` are places among those, or `LEFT_OUT`."""
    plane, groups, key = _plane(sample), list[Group](), list[tuple[str, int | None]]()
    x, y = plane.xy.T
    shown = largest(sizes, _MOST_KEYED).tolist()
    for code in shown:
        groups.append(Group(labels[code], x[codes == code], y[codes == code], code))
        key.append((titles[code], code))
    if (is_grey := ~np.isin(codes, shown)).any():
        others = [f"the {len(sizes) - len(shown):,} smaller clusters"] * (len(shown) < len(sizes))
        groups.insert(0, Group("", x[is_grey], y[is_grey], None))
        key.append((", and ".join(others + ["rows in no cluster"] * int((codes < 0).any())), None))
    return Scatter(
        title=title,
        caption=map_caption(sample),
        x_label=plane.x_label,
        y_label=plane.y_label,
        groups=[group for group in groups if len(group.x)],
        is_map=True,
        key=key,
    )


def colour_of(partition: Partition, codes: Ints) -> Ints:
    """Places in the palette, the same in every chart. Noise uses none up."""
    return codes if partition.noise is None else codes - (codes > partition.noise)


def _plane(sample: RowSample) -> Plane:
    if sample not in _planes:
        _planes[sample] = _plane_of(sample.points, sample.columns)
    return _planes[sample]


def _plane_of(points: Rows, columns: tuple[str, ...] | None) -> Plane:
    if points.has_coordinates and points.d <= 2 and points.metric.name != "cosine":
        return _own_plane(points, columns)
    distance = Distance.of(points)
    if points.metric.name in METRICS_FOR_PCA:
        xy, shares = principal_scores(distance.coordinates(points.values), 2)
        scaled = " of the rows scaled to length one" * distance.on_unit_rows
        method = f"The axes are the first two principal components{scaled}"
    else:
        xy, shares = classical_scaling(-0.5 * np.square(_distances(points)), 2)
        method = "The axes come from classical scaling of the distances"
    kept = shares.sum()
    if 0 < kept < _LEAST_SPREAD_KEPT and points.n >= _FEWEST_FOR_NEIGHBOURS:
        method = (
            f"Two straight axes would keep only {kept:.0%} of the spread, so t-SNE places each row "
            "near its neighbours. The sizes of groups and the gaps between them mean little."
        )
        return Plane(_by_neighbours(points, xy), "", "", method)
    method += f", and keep {kept:.0%} of the spread." if kept else "; all rows coincide."
    if 0 < kept < 0.9:
        method += " Clusters that overlap here may lie apart in other directions."
    return Plane(xy, f"axis 1 ({shares[0]:.0%})", f"axis 2 ({shares[1]:.0%})", method)


def _own_plane(points: Rows, columns: tuple[str, ...] | None) -> Plane:
    values = points.values if isinstance(points.values, np.ndarray) else points.values.toarray()
    xy = np.asarray(values, np.float64) * points.scale
    names = columns if len(columns or ()) == points.d else None
    first, *second = names or [f"column {n}" for n in range(points.d)]
    if second:
        return Plane(xy, first, second[0], "Both columns are drawn on one scale.")
    heights = np.random.default_rng(0).random(len(xy)) * 0.4 * (np.ptp(xy) or 1)
    method = "The data has one column. Heights are random, to spread the points."
    return Plane(np.column_stack([xy, heights]), first, "", method)


def _distances(points: Rows) -> Floats:
    """Between all rows, as shares of the largest."""
    every = block_of(points, np.arange(points.n))
    distances = Distance.of(points).matrix(every, every)
    return distances / (distances.max() or 1)


def _by_neighbours(points: Rows, start: Floats) -> Floats:
    is_squared = Distance.of(points).form == SQUARED
    return neighbour_map(_distances(points) ** (1 if is_squared else 2), start)
