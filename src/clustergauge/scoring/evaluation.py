"""The result of scoring one clustering."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from clustergauge.data.row_sample import RowSample
from clustergauge.data.subject import Subject
from clustergauge.measures.catalog import catalog
from clustergauge.measures.declaration import Score
from clustergauge.results import Result, Tables
from clustergauge.runtime.arrays import Column
from clustergauge.runtime.lazy import lazy
from clustergauge.scoring import breakdown, remarks
from clustergauge.scoring.breakdown import Columns, RowDetails
from clustergauge.scoring.noise_hints import NoiseHints
from clustergauge.scoring.options import COUNT_CARRIERS
from clustergauge.scoring.panel import Scored
from clustergauge.scoring.record_linkage import LinkageErrors
from clustergauge.scoring.uncertainty import Uncertainty


class _Count:
    """An entry of `Evaluation.counts`, as an attribute."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: "Evaluation | None", owner: type | None = None) -> float:
        if result is None:
            return self  # type: ignore[return-value]
        name = self._name
        if name not in result.counts:
            hint = f": name {name!r} in measures= to have it counted" * (name in COUNT_CARRIERS)
            raise AttributeError(f"This result has no {name!r}{hint}.")
        return result.counts[name]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(
    Result[
        Literal[
            "measures",
            "clusters",
            "points",
            "contingency",
            "features",
            "uncertain",
            "merges",
            "splits",
        ]
    ]
):
    """The scores of one clustering. `result["silhouette"]` is a score's value.

    Each table is a dictionary of columns; `to_pandas` and `to_polars` give it as a frame.

    Attributes
    ----------
    measures : dict of Score
        Each score by name, with `.value`; with `.reason` where it is undefined; and with `.low`
        and `.high`, a 95% interval, where it is an estimate. If it is `.certain`, those are the
        ends of a range that is sure to hold it.
    n : float
        The rows with a label, or their total weight.
    k : int
        The clusters besides noise.
    coverage : float
        The share of the rows that are not noise.
    clusters : dict of arrays
        A line per cluster: `size` and `silhouette`; with a truth, the commonest `class`,
        `precision`, `recall` and `f_measure` for it, the `entropy` of the classes, and the
        `matched_class` of the best one-to-one pairing. Documents have CLUTO's columns: `isim`,
        `isdev`, `esim`, `esdev`, and with a truth `cluto_entropy` and `purity`.
    points : dict of arrays
        A line per row of the input: `cluster`, `silhouette`, `nearest_cluster`; with a truth, its
        `class` and whether it is `wrong`, that is, not of its cluster's commonest class; for
        documents, CLUTO's z-scores, `internal_z` and `external_z`.
    contingency : dict of arrays
        A line per `cluster` and `class` that share rows: `count`, `matched`.
    features : dict of arrays
        For documents, a line per leading `feature` of a `cluster`: its `kind` (descriptive or
        discriminating), its `share`, and whether the cluster is `lacking` it.
    uncertain : dict of arrays
        For memberships, a line per `row` whose second membership is at least half its largest,
        the closest first: `cluster`, `membership`, `second_cluster`, `second_membership`.
        `points` has these for every row, and `clusters` has `mean_membership` and `uncertain`.
    merges : dict of arrays
        For a deduplication, the 100 worst clusters that hold several classes: `cluster`, `size`,
        `classes`, `wrong_pairs`, and `ids`, a list of some records' ids for each class.
    splits : dict of arrays
        Likewise the classes that lie in several clusters: `class`, `size`, `clusters`,
        `missed_pairs` and `ids`.
    row_ids : dict of arrays
        For a table read from a file, the columns that identify its rows, or else their numbers
        in the file.
    counts : dict of float
        The raw counts behind the measures that were computed. Each is an attribute too.
    pair_tp, pair_fp, pair_fn, pair_tn : float
        The pairs of rows that share a cluster and a class, a cluster only, a class only, or
        neither.
    w_in, w_out : float
        The sums of the distances inside clusters, and between them.
    n_in, n_out : float
        The numbers of pairs in those sums.
    wss, bss : float
        The sums of squares within clusters, and between them.
    notes : list of str
        What was done to the input, and what to bear in mind when reading the scores.
    settings : dict
        The options that were used.
    """

    _kind = "score"

    measures: dict[str, Score]
    n: float
    k: int
    coverage: float
    clusters: Columns
    contingency: Columns
    features: Columns
    row_ids: Mapping[str, Column]
    counts: dict[str, float]
    notes: list[str]
    settings: dict[str, Any]
    _rows: RowDetails
    _hints: NoiseHints
    _subject: Subject
    _uncertainty: Uncertainty | None = None
    _linkage: LinkageErrors | None = None

    pair_tp = _Count()
    pair_fp = _Count()
    pair_fn = _Count()
    pair_tn = _Count()
    w_in = _Count()
    w_out = _Count()
    n_in = _Count()
    n_out = _Count()
    wss = _Count()
    bss = _Count()

    @lazy
    def points(self) -> Columns:
        """The table with a line per row, which is made when it is first asked for."""
        return self._rows.table() | (self._uncertainty.points() if self._uncertainty else {})

    @property
    def uncertain(self) -> Columns:
        return self._uncertainty.table() if self._uncertainty else {}

    @property
    def merges(self) -> Columns:
        return self._linkage.merges if self._linkage else {}

    @property
    def splits(self) -> Columns:
        return self._linkage.splits if self._linkage else {}

    def __getitem__(self, name: str) -> float:
        if name in self.measures:
            return self.measures[name].value
        if name in self.counts:
            return self.counts[name]
        raise KeyError(f"{name!r} was not computed. Name it in measures=, or pass measures='all'.")

    def __contains__(self, name: object) -> bool:
        return name in self.measures or name in self.counts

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
            **({"n_uncertain": len(self._uncertainty.rows)} if self._uncertainty else {}),
            **(self._linkage.content() if self._linkage else {}),
        }

    def _tables(self) -> Tables:
        return {
            "measures": measures_table(self.measures),
            "clusters": self.clusters,
            "points": lambda: self.points,
            "contingency": self.contingency,
            "features": self.features,
            "uncertain": lambda: self.uncertain,
            "merges": self.merges,
            "splits": self.splits,
        }


def measures_table(by_name: Mapping[str, Score]) -> dict[str, Column]:
    scores = by_name.values()
    measures: dict[str, Column] = {
        "measure": list(by_name),
        "value": np.array([score.value for score in scores]),
        "better": [catalog()[name].better for name in by_name],
        "reason": [score.reason for score in scores],
    }
    if any(score.low is not None for score in scores):
        measures["low"] = np.array([score.low for score in scores], dtype=float)
        measures["high"] = np.array([score.high for score in scores], dtype=float)
    if any(score.certain for score in scores):
        measures["certain"] = np.array([score.certain for score in scores])
    return measures


def evaluation_of(
    scored: Scored,
    notes: Sequence[str],
    settings: dict[str, Any],
    top_features: int,
    sample: RowSample | None,
    subject: Subject,
) -> Evaluation:
    """What is kept of a scored labelling. It holds neither the tallies nor a table's rows."""
    given = scored.partition
    report = breakdown.document_report(scored, top_features)
    sigma, hints = remarks.median_sigma(scored), NoiseHints.of(scored)
    uncertainty, clusters = Uncertainty.of(scored), breakdown.cluster_table(scored, report)
    return Evaluation(
        measures=scored.scores,
        n=given.n,
        k=given.n_clusters,
        coverage=given.coverage,
        clusters=clusters | (uncertainty.per_cluster(clusters["cluster"]) if uncertainty else {}),
        contingency=breakdown.contingency_cells(scored),
        features=report.features if report else {},
        row_ids=scored.dataset.ids,
        counts=breakdown.raw_counts(scored),
        notes=[*map(str, notes), *hints.notes(), *remarks.remarks(scored)],
        settings=settings | ({} if sigma is None else {"sigma": sigma}),
        _rows=RowDetails.of(scored, sample, report),
        _hints=hints,
        _subject=subject,
        _uncertainty=uncertainty,
    )
