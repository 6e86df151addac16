"""CLUTO's report on clustered documents: similarities per cluster, and leading features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.measures.catalog import catalog
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.scoring.panel import Scored
from clustergauge.tallies.documents.features import leading_features
from clustergauge.tallies.documents.profile import similarity_profiles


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
