"""The chart of how clusters split from one labelling to the next, as k or the resolution rises."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from clustergauge.reports.views.charts import Node, Splits
from clustergauge.scoring.agreement import Agreement

_MOST_LEVELS, _MOST_CLUSTERS = 12, 40
_LEAST_SHARE = 0.1

_Cluster = tuple[int, Any]  # its level and its label
_Flow = tuple[_Cluster, _Cluster, int, float]


def splits_chart(result: Agreement) -> Iterator[Splits]:
    """Nothing, if no two neighbouring labellings share a row."""
    order = np.argsort(result.labelings["k"], kind="stable")[:_MOST_LEVELS]
    names = [result.names[place] for place in order]
    flows = list(_flows(result, names))
    sizes = _sizes(flows)
    if not sizes:
        return
    noise = str(result.settings["noise_label"])
    placed: dict[_Cluster, Node] = {}
    parents = {lower: upper for upper, lower, _, _ in sorted(flows, key=lambda flow: flow[2])}
    for level in range(len(names)):
        own = [cluster for cluster, _ in sizes.most_common() if cluster[0] == level]
        above = {cluster: placed.get(parents.get(cluster, cluster)) for cluster in own}
        sources = _mean_sources(flows, placed, level)
        # Each cluster lies under the one that gives it most rows, which keeps lines from crossing.
        row = sorted(
            own[:_MOST_CLUSTERS], key=lambda c: (getattr(above[c], "x", 2), round(sources[c], 2))
        )
        for place, cluster in enumerate(row):
            label, x = str(cluster[1]), (place + 0.5) / len(row)
            is_mixed = any(
                f[1] == cluster and f[0] != parents[cluster] and f[3] >= _LEAST_SHARE for f in flows
            )
            colour = None if label == noise else int(is_mixed)
            placed[cluster] = Node(level, x, label, sizes[cluster], colour)
    places = {cluster: place for place, cluster in enumerate(placed)}
    caption = (
        "A dot is a cluster, larger if it has more rows. A line carries rows on to the next "
        f"labelling, and is drawn if they are {_LEAST_SHARE:.0%} of the lower cluster or more. An "
        "orange cluster draws on several above it, a sign that the split is arbitrary."
    )
    if len(names) < len(result.names):
        caption += f" Shown: the {len(names)} of {len(result.names):,} labellings with the least k."
    if result.labelings["k"][order].max() > _MOST_CLUSTERS:
        caption += f" Each shows its {_MOST_CLUSTERS} largest clusters."
    yield Splits(
        title="How the clusters split",
        caption=caption,
        levels=list(map(str, names)),
        nodes=list(placed.values()),
        edges=[
            (places[upper], places[lower], count, share)
            for upper, lower, count, share in flows
            if share >= _LEAST_SHARE and upper in places and lower in places
        ],
    )


def _flows(result: Agreement, names: list[Any]) -> Iterator[_Flow]:
    """Between neighbouring levels, as far as they touch a cluster large enough to be drawn."""
    import pandas as pd

    splits = result.splits
    levels = pd.Series(splits["labeling"]).map({name: at for at, name in enumerate(names)}.get)
    for level in range(len(names) - 1):
        step = pd.DataFrame({n: c[(levels == level).to_numpy()] for n, c in splits.items()})
        is_drawn = np.zeros(len(step), bool)
        for side in ("cluster", "next_cluster"):
            totals = step.groupby(side, sort=False)["count"].sum()
            is_drawn |= step[side].isin(totals.nlargest(_MOST_CLUSTERS).index).to_numpy()
        columns = (step[name][is_drawn] for name in ("cluster", "next_cluster", "count", "share"))
        for upper, lower, count, share in zip(*columns, strict=True):
            yield (level, upper), (level + 1, lower), count, share


def _sizes(flows: list[_Flow]) -> Counter[_Cluster]:
    leaving, arriving = Counter[_Cluster](), Counter[_Cluster]()
    for upper, lower, count, _ in flows:
        leaving[upper] += count
        arriving[lower] += count
    return leaving | arriving


def _mean_sources(
    flows: list[_Flow], placed: dict[_Cluster, Node], level: int
) -> dict[_Cluster, float]:
    """Where along the level above each cluster's rows come from, on average."""
    sources: dict[_Cluster, float] = defaultdict(float)
    for upper, lower, _, share in flows:
        if lower[0] == level and upper in placed:
            sources[lower] += share * placed[upper].x
    return sources
