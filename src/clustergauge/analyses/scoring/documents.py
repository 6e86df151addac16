"""CLUTO's report on clustered documents: similarities per cluster, and leading features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.analyses.scoring.panel import Scored
from clustergauge.measures.catalog import catalog
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.tallies.documents.features import leading_features
from clustergauge.tallies.documents.profile import similarity_profiles
from clustergauge.views.document import Column, Table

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


@dataclass(frozen=True)
class DocumentReport:
    """Columns for the clusters that internal measures see, for their `rows`, and the features."""

    clusters: dict[str, Floats]
    rows: Ints
    points: dict[str, Floats]
    features: dict[str, AnyArray]
    row_names: Sequence[str] | None


def document_report(scored: Scored, n_features: int) -> DocumentReport | None:
    """The report, if documents were scored by one of CLUTO's criteria."""
    tallies = scored.internal
    documents = tallies.given_documents
    criteria = (name for name in scored.scores if "similarities" in catalog()[name].needs)
    if documents is None or not tallies.k or not any(criteria):
        return None
    rows = tallies.row_similarities
    inside, outside = similarity_profiles(rows, counts_self=not documents.is_graph)
    clusters = {
        "isim": inside.means,
        "isdev": inside.deviations,
        "esim": outside.means,
        "esdev": outside.deviations,
    }
    points = {"internal_z": inside.z_scores, "external_z": outside.z_scores}
    wanted = n_features and not documents.is_graph
    found = list(leading_features(documents, rows, n_features)) if wanted else []
    features = {
        "cluster": tallies.partition.names[[feature.cluster for feature in found]],
        "kind": np.array([feature.kind for feature in found], dtype=object),
        "feature": np.array([feature.name for feature in found], dtype=object),
        "share": np.array([feature.share for feature in found]),
        "lacking": np.array([feature.lacking for feature in found], dtype=bool),
    }
    return DocumentReport(
        clusters, rows.rows, points, features if found else {}, documents.row_names
    )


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
