"""The chart of how clusters split from one labelling to the next, as k or the resolution rises."""

import itertools

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.reports.views.charts import Node, Splits
from clustergauge.runtime.arrays import Ints
from clustergauge.scoring.agreement import Agreement

_MOST_LEVELS, _MOST_CLUSTERS = 12, 40
_LEAST_SHARE = 0.1


def splits_chart(result: Agreement) -> Splits:
    levels = dict(itertools.islice(result._by_k.items(), _MOST_LEVELS))
    top, *rest = levels.values()
    nodes: list[Node] = []
    edges: list[tuple[int, int, float, float]] = []
    above = _add_row(nodes, 0, top, _largest(top), np.zeros(top.k, int))
    for level, (one, (*_, table)) in enumerate(zip(rest, result._steps(), strict=False), 1):
        upper, lower = above[table.cluster_codes[table.rows]], table.class_codes[table.columns]
        shares = table.counts / table.class_sizes[table.columns]
        is_link = shares >= _LEAST_SHARE
        # Each cluster lies under those that its rows come from, so that few lines cross.
        x = np.array([*(node.x for node in nodes), 1.0])[upper]
        pull = np.maximum(np.bincount(lower, shares**2, one.k), 1e-300)
        sources = (np.bincount(lower, shares**2 * x, one.k) / pull).round(3)
        row = _largest(one)
        row = row[np.argsort(sources[row], kind="stable")]
        above = _add_row(nodes, level, one, row, np.bincount(lower[is_link], minlength=one.k))
        drawn = is_link & (upper >= 0) & (above[lower] >= 0)
        columns = upper, above[lower], table.counts, shares
        edges += zip(*(column[drawn].tolist() for column in columns), strict=True)
    caption = (
        "A dot is a cluster, larger if it has more rows. A line carries rows on to the next "
        f"labelling, and is drawn if they are {_LEAST_SHARE:.0%} of the lower cluster or more. An "
        "orange cluster has several such lines, a sign that its borders are arbitrary."
    )
    if len(levels) < len(result.names):
        caption += f" Shown: the {len(levels)} of {len(result.names):,} labellings with least k."
    if max(one.k for one in rest) > _MOST_CLUSTERS:
        caption += f" Each shows its {_MOST_CLUSTERS} largest clusters."
    if any(node.colour is None for node in nodes):
        caption += " Noise is grey."
    names = list(map(str, levels))
    return Splits(
        title="How the clusters split", caption=caption, levels=names, nodes=nodes, edges=edges
    )


def _largest(one: Partition) -> Ints:
    return np.argsort(-one.sizes, kind="stable")[:_MOST_CLUSTERS]


def _add_row(nodes: list[Node], level: int, one: Partition, row: Ints, n_parents: Ints) -> Ints:
    """Add the clusters in `row`, from left to right. Gives each code's place in `nodes`, or -1."""
    places = np.full(one.k, -1)
    places[row] = len(nodes) + np.arange(len(row))
    for at, code in enumerate(row):
        colour = None if code == one.noise else int(n_parents[code] > 1)
        x = (at + 0.5) / len(row)
        nodes.append(Node(level, x, str(one.names[code]), float(one.sizes[code]), colour))
    return places
