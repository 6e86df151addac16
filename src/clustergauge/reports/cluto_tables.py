"""How CLUTO's report is shown."""

import numpy as np

from clustergauge.reports.views.document import Table
from clustergauge.runtime.arrays import AnyArray, Column

_HEADINGS = {
    "isim": "ISim",
    "isdev": "ISdev",
    "esim": "ESim",
    "esdev": "ESdev",
    "cluto_entropy": "Entpy",
    "purity": "Purty",
}
# The general table's columns against classes, for which CLUTO's two stand in.
_NOT_SHOWN = ("precision", "recall", "f_measure", "entropy")


def similarity_verdict(clusters: dict[str, AnyArray]) -> str:
    if (
        "isim" not in clusters
        or not (known := np.isfinite(clusters["isim"] + clusters["esim"])).any()
    ):
        return ""
    inside, outside = (
        np.average(clusters[name][known], weights=clusters["size"][known])
        for name in ("isim", "esim")
    )
    return (
        f" A document's mean similarity is {inside:.3f} to its own cluster "
        f"and {outside:.3f} to the rest."
    )


def cluto_table(given: dict[str, Column], is_graph: bool) -> Table:
    """The table of clusters under the headings that CLUTO's users know."""
    columns = {
        _HEADINGS.get(name, name): column
        for name, column in given.items()
        if name not in _NOT_SHOWN or "purity" not in given
    }
    caption = (
        "ISim and ESim are the mean similarity to the cluster's own documents "
        f"({'without' if is_graph else 'with'} each one's similarity to itself) and to all "
        "others. ISdev and ESdev are their standard deviations."
    )
    if "Purty" in columns:
        caption += " Entpy is 0 for a cluster of one class; Purty is the commonest class's share."
    return Table("Clusters", columns, caption)


def feature_table(features: dict[str, AnyArray]) -> Table:
    lines: dict[tuple[str, str], list[str]] = {}
    for cluster, kind, name, share, lacking in zip(*features.values(), strict=True):
        entry = f"{'(' + name + ')' if lacking else name} {share:.1%}"
        lines.setdefault((str(cluster), kind), []).append(entry)
    columns: dict[str, Column] = {
        "cluster": [cluster for cluster, _ in lines],
        "kind": [kind for _, kind in lines],
        "features": [", ".join(entries) for entries in lines.values()],
    }
    caption = (
        "Descriptive: share of the similarity within the cluster. Discriminating: share of its "
        "difference from the rest. Brackets mark a feature that stands out by being low."
    )
    return Table("Features", columns, caption, max_rows=80)
