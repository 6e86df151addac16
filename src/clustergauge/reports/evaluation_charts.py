"""The pictures of one clustering."""

from collections.abc import Iterator

import numpy as np

from clustergauge.errors import counted
from clustergauge.reports.maps import colour_of, map_caption, map_chart
from clustergauge.reports.views.cells import percent
from clustergauge.reports.views.charts import Blade, HeatMap, Intervals, Profile, largest
from clustergauge.reports.views.document import Chart
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.scoring.breakdown import RowSilhouettes
from clustergauge.scoring.evaluation import Evaluation
from clustergauge.tallies.matching import best_matching

_BLADES = 25
# The whole profile is some 300 pixels high, and each step takes time to draw.
_STEPS, _FEWEST_STEPS_OF_A_BLADE, _MOST_STEPS_OF_A_BLADE = 600, 20, 200
_HEAT_MAP_SIDE = 25
_BARS = 20


def separation(result: Evaluation) -> Iterator[Chart]:
    """The silhouette profile and the map, as far as there is data for them."""
    if silhouettes := silhouettes_of(result):
        yield _profile(result, silhouettes)
    if sample := result._rows.sample_to_draw:
        partition = sample.part_of(result._rows.partition)
        yield map_chart(sample, partition, "Map of the rows", map_caption(sample))


def sizes(result: Evaluation) -> Chart:
    names, counts = result.clusters["cluster"], result.clusters["size"]
    shown = largest(counts, _BARS)
    some = f" The {_BARS} largest of {len(names):,} are shown." if len(names) > _BARS else ""
    return Intervals(
        title="Cluster sizes",
        caption=f"The rows in each cluster. A very small one is often a few outliers.{some}",
        x_label="rows",
        y_label="cluster",
        labels=cluster_names(result, names[shown]),
        values=counts[shown],
        bars=True,
    )


def heat_map(result: Evaluation) -> HeatMap:
    """Classes are ordered by their partners, so that agreement shows as a diagonal."""
    cells = result.contingency
    (clusters, rows), (classes, columns) = _numbered(cells["cluster"]), _numbered(cells["class"])
    names = cluster_names(result, cells["cluster"][np.unique(rows, return_index=True)[1]])
    # Noise rows scored as singletons have a cell each, under one name.
    keys, merged = np.unique(rows * len(classes) + columns, return_inverse=True)
    rows, columns = np.array(np.divmod(keys, len(classes)), np.int64)
    counts = np.bincount(merged, cells["count"]).astype(np.float64)
    if "matched" in cells:
        matched: Ints = merged[cells["matched"]]
        held_by_matching = cells["count"][cells["matched"]].sum()
    else:
        matched = best_matching(rows, columns, counts, (len(clusters), len(classes)))
        held_by_matching = counts[matched].sum()
    totals = np.bincount(rows, counts)
    shown_rows = largest(totals, _HEAT_MAP_SIDE)
    in_view = np.isin(rows, shown_rows)
    pairs = matched[in_view[matched]]
    partners = dict.fromkeys(columns[pairs].tolist())
    held = np.bincount(columns[in_view], counts[in_view])
    others = np.argsort(-held, kind="stable")[: min(_HEAT_MAP_SIDE, np.count_nonzero(held))]
    shown_columns = list(partners | dict.fromkeys(others.tolist()))[:_HEAT_MAP_SIDE]
    across = np.full(len(classes), -1)
    across[shown_columns] = np.arange(len(shown_columns))
    down = np.searchsorted(shown_rows, rows)
    in_view &= across[columns] >= 0
    values = np.zeros((len(shown_rows), len(shown_columns)))
    values[down[in_view], across[columns[in_view]]] = counts[in_view]
    caption = (
        "Each cell counts the rows of one cluster in one class, and is darker the more of the "
        "cluster it holds. Frames mark the best one-to-one matching, which holds "
        f"{percent(held_by_matching / counts.sum()).text} of the rows."
    )
    if values.shape != (len(clusters), len(classes)):
        caption += (
            f" Shown: the largest {len(shown_rows)} of {counted(len(clusters), 'cluster')}, and "
            f"{len(shown_columns)} of {counted(len(classes), 'class', 'classes')}."
        )
    return HeatMap(
        title="Clusters against true classes",
        caption=caption,
        x_label="class",
        y_label="cluster",
        rows=[names[row] for row in shown_rows],
        columns=[str(classes[column]) for column in shown_columns],
        values=values,
        shades=values / totals[shown_rows, None],
        marked=[(down[cell], across[columns[cell]]) for cell in pairs if in_view[cell]],
    )


def cluster_names(result: Evaluation, labels: AnyArray) -> list[str]:
    """As a reader knows them: noise is called noise, whatever its label."""
    given = result._rows.partition
    noise = [] if given.noise is None else given.names[[given.noise]].tolist()
    return ["noise" if label in noise else str(label) for label in labels.tolist()]


def _numbered(labels: AnyArray) -> tuple[list[object], Ints]:
    numbers: dict[object, int] = {}
    codes = [numbers.setdefault(label, len(numbers)) for label in labels.tolist()]
    return list(numbers), np.array(codes, np.int64)


def silhouettes_of(result: Evaluation) -> RowSilhouettes | None:
    found = result._rows.silhouettes_to_draw
    return found if found and np.isfinite(found.values).any() else None


def is_sampled(result: Evaluation) -> bool:
    score = result.measures.get("silhouette")
    return "silhouette_low" in result.clusters or bool(score and score.low is not None)


def _profile(result: Evaluation, silhouettes: RowSilhouettes) -> Profile:
    given = result._rows.partition
    order = np.argsort(-silhouettes.values, kind="stable")
    values, rows = silhouettes.values[order], silhouettes.rows[order]
    codes, weights = given.codes[rows], silhouettes.weights[order]
    present = np.unique(codes)
    shown = present[largest(given.sizes[present], _BLADES - (len(present) > _BLADES))]

    def blade(name: str, own: AnyArray, size: float, colour: int | None) -> Blade:
        share = size / given.sizes[shown].sum()
        steps = int(np.clip(_STEPS * share, _FEWEST_STEPS_OF_A_BLADE, _MOST_STEPS_OF_A_BLADE))
        return Blade(name, evenly_ranked(values[own], weights[own], steps), size, colour)

    blades = [
        blade("noise", codes == code, given.sizes[code], None)
        if code == given.noise
        else blade(str(given.names[code]), codes == code, given.sizes[code], colour)
        for code, colour in zip(shown, colour_of(given, shown).tolist(), strict=True)
    ]
    caption = (
        "Each row is a thin bar, sorted within its cluster. Near 1 a row sits deep inside its "
        "cluster, near 0 on a border, and below 0 nearer to another cluster."
    )
    if len(present) > len(shown):
        rest = np.setdiff1d(present, shown)
        size = min(given.sizes[rest].sum(), given.sizes[shown].sum() / 3)
        blades.append(blade(f"{len(rest):,} others", ~np.isin(codes, shown), size, None))
        caption += f" The {len(shown)} largest clusters are drawn; the rest are pooled in grey."
    if is_sampled(result):
        caption += f" Sample: {len(values):,} rows."
    score = result.measures.get("silhouette")
    mean = score.value if score else float(np.average(values, weights=weights))
    return Profile(
        title="Silhouette profile",
        caption=caption,
        x_label="silhouette",
        y_label="cluster",
        blades=blades,
        levels={f"mean {mean:.2f}": mean},
    )


def evenly_ranked(values: Floats, weights: Floats, steps: int) -> Floats:
    """Sorted values at even steps of their summed weights. The two ends are always among them."""
    if len(values) <= steps and np.ptp(weights) == 0:
        return values
    ends = np.cumsum(weights)
    return values[np.searchsorted(ends, np.linspace(0, ends[-1], steps))]
