"""What a search for k returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from clustergauge.data.row_sample import RowSample
from clustergauge.data.subject import Subject
from clustergauge.errors import InputError
from clustergauge.explaining.explanation import Explanation
from clustergauge.explaining.model import ClusterModel
from clustergauge.explaining.recipe import MOST_CLUSTERS, Recipe
from clustergauge.results import Result
from clustergauge.rules.choice import Curve, RuleChoice
from clustergauge.rules.criteria import Curves
from clustergauge.rules.panel import rule_content, rule_tables
from clustergauge.rules.recommendation import Confidence
from clustergauge.runtime.arrays import AnyArray, Column, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.selection.means import Means


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate:
    """One clustering that `choose_k` considered.

    Attributes
    ----------
    algorithm : str
        The algorithm that made it, or the name of a ready labelling.
    k : int
        Its number of clusters, without noise.
    labels : ndarray
        A label for every row of X, with -1 for rows that were left out. For data that stays in
        chunks, those of any but the recommended candidate cost a pass over it.
    sizes : ndarray
        The number of rows in each cluster, in the order of the labels.
    coverage : float
        The share of the rows in use that are in a cluster.
    scores : mapping of str to float
        What it was ranked by, so the silhouette counts each noise row as 0.
    gaps : bool or None
        Whether a gap parts every two neighbouring clusters. Only "auto", "hdbscan", "single",
        "graph" and "leiden" look.
    reason : str or None
        Why it is offered, if it is one of the result's `levels`.
    model : ClusterModel
        Places new rows in its clusters. Only the `levels` have one.
    """

    algorithm: str
    k: int
    sizes: AnyArray = field(repr=False)
    coverage: float
    scores: Mapping[str, float]
    gaps: bool | None = None
    reason: str | None = None
    _labels: ArrayLike = field(repr=False)
    _names: AnyArray = field(repr=False)  # of the clusters, in the order of `sizes`
    _map_codes: Ints = field(repr=False)  # for the result's row sample: places in `_names`, or -1
    _recipe: Recipe | None = field(default=None, repr=False)

    @lazy
    def labels(self) -> AnyArray:
        return np.asarray(self._labels)

    @property
    def model(self) -> ClusterModel:
        if self._recipe is None:
            raise InputError(
                f"Only a result's levels have a model, and only up to {MOST_CLUSTERS:,} clusters. "
                "For another candidate, use explain(X, candidate.labels).model."
            )
        return self._recipe.model

    def to_dict(self) -> dict[str, Any]:
        """Its fields, without the labels."""
        names = ("algorithm", "k", "sizes", "coverage", "scores")
        known = [name for name in ("gaps", "reason") if getattr(self, name) is not None]
        return {name: getattr(self, name) for name in (*names, *known)}


@dataclass(frozen=True)
class Tendency:
    """The test for k = 1.

    Attributes
    ----------
    clustered : bool
        Whether gaps part the data, or `p_value` is under 0.01.
    gaps : bool or None
        Whether gaps part the data. None where none were looked for.
    p_value : float
        Of dividing no better than unclustered data with the same correlation and skew.
    hopkins : float
        The Hopkins statistic. It does not decide, as a single Gaussian scores high too. It is NaN
        for documents.
    """

    clustered: bool
    gaps: bool | None
    p_value: float
    hopkins: float

    def to_dict(self) -> dict[str, Any]:
        """Its fields."""
        return asdict(self)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ChoiceOfK(
    Result[Literal["rules", "scores", "candidates", "clusters", "profile", "means", "categories"]]
):
    """The clustering that `choose_k` recommends, and the evidence for it.

    `to_pandas` and `to_polars` give the tables "rules", "scores", "candidates" and "clusters", the
    explanation's "profile", and for a table in memory "means" and "categories".

    Attributes
    ----------
    k : int
        The recommended number of clusters. 1 means that there are none.
    labels : ndarray
        A label for every row of X, with -1 for rows that were left out.
    algorithm : str
        The algorithm that made the labels, or the name of a ready labelling.
    reason : str
        Why this clustering was recommended.
    confidence : {"clear", "likely", "weak"}
        How far the evidence singles it out. A weak answer is one of several that would do.
    levels : list of Candidate
        Up to three clusterings that differ, the recommended first, each with its `reason`. Where
        k = 1, the second is the best split for those who must segment anyway.
    names : dict
        A short name for each cluster, by its label.
    explanation : Explanation or None
        Who the clusters are, as `explain` gives it. None where k = 1, or above 1,000.
    model : ClusterModel
        Places new rows in these clusters, and gives the rows of X their `labels`.
    rules : mapping of str to RuleChoice
        Each rule's answer and scores, by name.
    curve : dict of int to float
        The criterion over k, which the rules read.
    candidates : list of Candidate
        The clusterings that were considered. For "auto" they are the sweep that the rules read,
        the levels and the best of each family.
    runners_up : mapping of str to Candidate
        The first "coarser" and the first "finer" of the other levels, where k is above 1.
    tendency : Tendency or None
        The test for k = 1, if it was made.
    clusters : mapping of str to ndarray
        A table of each "cluster", its "size" and, if asked for, its "stability".
    row_ids : mapping of str to array-like
        Where X is a file, its id columns or its row numbers, with an entry for each label.
    unlabelled_rows : ndarray
        The positions of the rows whose -1 means "left out", and not "noise".
    notes : list of str
        What was done to the input, and any doubts.
    settings : dict
        The options in force.
    """

    _kind = "choose-k"

    reason: str
    confidence: Confidence
    levels: list[Candidate]
    rules: Mapping[str, RuleChoice]
    candidates: list[Candidate]
    tendency: Tendency | None
    clusters: Mapping[str, AnyArray]
    row_ids: Mapping[str, Column]
    unlabelled_rows: Ints
    notes: list[str]
    settings: dict[str, Any]
    _deciding_rule: str | None
    _curves: Curves | None
    _row_sample: RowSample | None
    _means: Means | None
    _subject: Subject
    _explanation: Explanation | None  # where k = 1, of the best split

    @property
    def _chosen(self) -> Candidate:
        return self.levels[0]

    @property
    def runners_up(self) -> Mapping[str, Candidate]:
        found: dict[str, Candidate] = {}
        for level in self.levels:
            if level.k != self.k and min(level.k, self.k) > 1:
                found.setdefault("coarser" if level.k < self.k else "finer", level)
        return found

    @property
    def k(self) -> int:
        return self._chosen.k

    @property
    def labels(self) -> AnyArray:
        return self._chosen.labels

    @property
    def algorithm(self) -> str:
        return self._chosen.algorithm

    @property
    def explanation(self) -> Explanation | None:
        return self._explanation if self.k > 1 else None

    @property
    def names(self) -> dict[Any, str]:
        if self.explanation is not None:
            return self.explanation.names
        return {label: f"cluster {label}" for label in self._chosen._names.tolist()}

    @property
    def model(self) -> ClusterModel:
        return self._chosen.model

    def predict(self, rows: Any) -> AnyArray:
        """The cluster of each new row, as `model.predict` gives it.

        Parameters
        ----------
        rows : array, frame, sparse matrix, list of texts, Dask collection or path
            Of the same kind as X.

        Returns
        -------
        ndarray
        """
        return self.model.predict(rows)

    @property
    def curve(self) -> Curve:
        return self._curves.values if self._curves else {}

    def _content(self) -> dict[str, Any]:
        return {
            "k": self.k,
            "algorithm": self.algorithm,
            "reason": self.reason,
            "confidence": self.confidence,
            "levels": [level.to_dict() for level in self.levels],
            "sizes": self._chosen.sizes,
            "clusters": self.clusters,
            **self._means_tables(),
            "explanation": self.explanation and self.explanation._content(),
            "runners_up": {name: level.to_dict() for name, level in self.runners_up.items()},
            "tendency": self.tendency and self.tendency.to_dict(),
            **rule_content(self._curves, self.rules),
            "candidates": [candidate.to_dict() for candidate in self.candidates],
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        return {
            **rule_tables(self._curves, self.rules),
            "candidates": self._candidates_table(),
            "clusters": self.clusters,
            **({"profile": self.explanation.profile} if self.explanation else {}),
            **self._means_tables(),
        }

    def _means_tables(self) -> dict[str, dict[str, Column]]:
        if self._means is None or self.k == 1:  # then it is that of the best split
            return {}
        tables = {"means": self._means.table(), "categories": self._means.categories_table()}
        return {name: table for name, table in tables.items() if table}

    def _candidates_table(self) -> dict[str, Column]:
        names = dict.fromkeys(name for candidate in self.candidates for name in candidate.scores)
        described = {
            name: [getattr(candidate, name) for candidate in self.candidates]
            for name in ("algorithm", "k", "coverage" if self._chosen.gaps is None else "gaps")
        }
        return {**described, **{n: [c.scores.get(n) for c in self.candidates] for n in names}}
