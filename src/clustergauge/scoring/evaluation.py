"""The result of scoring one clustering."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from clustergauge.measures.catalog import catalog
from clustergauge.measures.declaration import Score
from clustergauge.results import Result
from clustergauge.runtime.arrays import Column, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.scoring import breakdown, remarks
from clustergauge.scoring.breakdown import Columns
from clustergauge.scoring.choice_of_measures import COUNT_CARRIERS
from clustergauge.scoring.cluto_report import document_report
from clustergauge.scoring.documents_pictured import ClusteredDocuments
from clustergauge.scoring.request import Outcome
from clustergauge.scoring.row_sample import RowSample


class Evaluation(Result):
    """The scores of one clustering. `result["silhouette"]` is a score's value.

    Attributes
    ----------
    measures
        Each score by name, with `.value` and, where it is undefined, `.reason`.
    clusters
        Columns with a line per cluster: `size` and `silhouette`; with a truth, the commonest
        `class`, `precision`, `recall` and `f_measure` for it, the `entropy` of the classes, and
        the `matched_class` of the best one-to-one pairing. Documents have CLUTO's columns:
        `isim`, `isdev`, `esim`, `esdev`, and with a truth `cluto_entropy` and `purity`.
    points
        Columns with a line per row of the input: `cluster`, `silhouette`, `nearest_cluster`;
        for documents, CLUTO's z-scores, `internal_z` and `external_z`.
    features
        For documents, columns with a line per leading `feature` of a `cluster`: its `kind`
        (descriptive or discriminating), its `share`, and whether the cluster is `lacking` it.
    contingency
        Columns with a line per cluster and class that share rows: `count`, `matched`.
    counts
        The raw counts behind the measures, which are attributes too: `pair_tp`, `pair_fp`,
        `pair_fn`, `pair_tn`, `w_in`, `w_out`, `n_in`, `n_out`, `bss`, `wss`.
    n, k, coverage
        The rows with a label, the clusters besides noise, and the share of rows not in noise.
    notes, settings
        What was done to the input, and the options used.
    """

    _kind = "score"

    def __init__(self, outcome: Outcome, name: Any, sample: RowSample | None = None) -> None:
        scored, dataset = outcome.scored[name], outcome.dataset
        given = scored.partition
        self.measures: dict[str, Score] = scored.scores
        self.n: float = given.n
        self.k: int = given.n_clusters
        self.coverage: float = given.coverage
        self.counts: dict[str, float] = breakdown.raw_counts(scored)
        self._report = document_report(scored, outcome.top_features)
        self.clusters: Columns = breakdown.cluster_table(scored, dataset.truth, self._report)
        self.features: Columns = self._report.features if self._report else {}
        self.contingency: Columns = breakdown.contingency_cells(scored, dataset.truth)
        self.notes = [*outcome.notes, *remarks.remarks(scored, outcome.measures)]
        sigma = remarks.median_sigma(scored, outcome.measures)
        self.settings = outcome.settings | ({} if sigma is None else {"sigma": sigma})
        self._point_facts = breakdown.PointFacts.of(scored, dataset)
        self._truth = dataset.truth
        self._sample = sample or sample_of(outcome)
        self._clustered_documents = None
        if self._report and dataset.documents:
            self._clustered_documents = ClusteredDocuments(
                dataset.documents, scored.internal.partition
            )
        self._ids: Mapping[str, Any] = {}  # a file's own columns of ids, where it has them

    @lazy
    def points(self) -> Columns:
        return self._point_facts.table(self._report)

    @lazy
    def _pictured_facts(self) -> breakdown.PointFacts:
        documents = self._clustered_documents
        return documents.with_silhouettes(self._point_facts) if documents else self._point_facts

    @lazy
    def _pictured_sample(self) -> RowSample | None:
        documents = self._clustered_documents
        return self._sample or (
            documents.sample(self._point_facts.partition) if documents else None
        )

    def __getitem__(self, name: str) -> float:
        if name in self.measures:
            return self.measures[name].value
        if name in self.counts:
            return self.counts[name]
        raise KeyError(f"{name!r} was not computed. Name it in measures=, or pass measures='all'.")

    def __contains__(self, name: object) -> bool:
        return name in self.measures or name in self.counts

    def __getattr__(self, name: str) -> float:
        if name in self.__dict__.get("counts", ()):
            return self.counts[name]
        hint = f": name {name!r} in measures= to have it counted" if name in COUNT_CARRIERS else ""
        raise AttributeError(f"This result has no {name!r}{hint}.")

    def _identify(self, places: Ints) -> dict[str, Column]:
        """The columns by which a reader finds these rows of the input."""
        ids = self._ids
        if not ids and self._report and self._report.row_names is not None:
            ids = {"name": self._report.row_names}
        ids = ids or {"row": range(self._point_facts.n_rows)}
        return {name: [str(column[n]) for n in places.tolist()] for name, column in ids.items()}

    def _content(self) -> dict[str, Any]:
        return {
            "n": self.n,
            "k": self.k,
            "coverage": self.coverage,
            "measures": {name: score.to_dict() for name, score in self.measures.items()},
            "counts": self.counts,
            "clusters": self.clusters,
            "contingency": self.contingency,
            **({"features": self.features} if self.features else {}),
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        scores = self.measures.values()
        measures: dict[str, Column] = {
            "measure": list(self.measures),
            "value": np.array([score.value for score in scores]),
            "better": [catalog()[name].better for name in self.measures],
            "reason": [score.reason for score in scores],
        }
        if any(score.low is not None for score in scores):
            measures["low"] = np.array([score.low for score in scores], dtype=float)
            measures["high"] = np.array([score.high for score in scores], dtype=float)
        return {
            "measures": measures,
            "clusters": self.clusters,
            "points": self.points,
            "contingency": self.contingency,
            "features": self.features,
        }


def sample_of(outcome: Outcome) -> RowSample | None:
    """The rows for the map. Several labellings can share them."""
    dataset = outcome.dataset
    if dataset.points is None:
        return None
    return RowSample.of(dataset.points, dataset.labelings.values(), dataset.feature_names)
