"""What `explain` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from clustergauge.data.row_sample import RowSample
from clustergauge.data.subject import Subject
from clustergauge.explaining.model import ClusterModel
from clustergauge.explaining.phrases import Phrase
from clustergauge.explaining.profile import Profile
from clustergauge.explaining.recipe import Recipe
from clustergauge.explaining.rules import Rule
from clustergauge.results import Result, as_records
from clustergauge.runtime.arrays import Column, Ints
from clustergauge.runtime.lazy import lazy


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Explanation(Result[Literal["clusters", "profile", "rules", "rows", "phrases"]]):
    """Who the clusters are. Every mapping is by a cluster's label.

    `to_pandas` and `to_polars` give the tables "clusters", "profile", "rules", "rows" and
    "phrases".

    Attributes
    ----------
    names : dict
        A short name for each cluster, and no two alike. It says so where nothing stands out.
    sizes : dict
        The number of rows in each.
    profile : mapping of str to array-like
        A table with a line for each "cluster" and "column", or "category" of one, the largest
        "effect" first: the "median", "q1", "q3" and "mean" of numbers, or a category's "share" and
        "lift", beside the "overall" median or share. "clustered" is false for a column that was no
        feature.
    rules : dict
        A `Rule` for each cluster of a table, or None where it has too few rows or no rule helps.
    examples : dict
        The ids of up to five typical rows, the most typical first.
    border : dict
        Likewise of the rows that lie nearest to another cluster.
    outliers : dict
        Likewise of the rows that lie far from their own, the furthest first.
    id_name : str
        What those ids are: a column, "index", "row_in_file", or "row" for positions from 0.
    nearest : dict
        The label of each cluster's nearest neighbour.
    mergeable : list of tuple
        The pairs of clusters with no gap between them.
    phrases : dict
        If there are texts, the words and pairs of words that set each cluster apart.
    model : ClusterModel
        Places new rows in these clusters.
    notes : list of str
        What was done to the input, and any doubts.
    settings : dict
        The options in force.
    """

    _kind = "explain"

    names: dict[Any, str]
    sizes: dict[Any, int]
    rules: dict[Any, Rule | None]
    id_name: str
    nearest: dict[Any, Any]
    mergeable: list[tuple[Any, Any]]
    notes: list[str]
    settings: dict[str, Any]
    _subject: Subject
    _n_rows: int  # in use and labelled, with noise
    _n_features: int | None
    _is_named: list[bool]
    _profile: Profile
    _phrases: list[list[Phrase]]
    _rows: Mapping[str, Column]
    _n_outliers: Ints
    _recipe: Recipe
    _row_sample: RowSample | None
    _map_codes: Ints

    @property
    def k(self) -> int:
        return len(self.names)

    @lazy
    def profile(self) -> Mapping[str, Column]:
        return self._profile.table(list(self.names))

    @property
    def examples(self) -> dict[Any, list[Any]]:
        return self._ids("typical")

    @property
    def border(self) -> dict[Any, list[Any]]:
        return self._ids("border")

    @property
    def outliers(self) -> dict[Any, list[Any]]:
        return self._ids("outlier")

    @property
    def phrases(self) -> dict[Any, list[str]]:
        pairs = zip(self.names, self._phrases, strict=False)
        return {label: [phrase.text for phrase in own] for label, own in pairs}

    @property
    def model(self) -> ClusterModel:
        return self._recipe.model

    def _ids(self, kind: str) -> dict[Any, list[Any]]:
        found: dict[Any, list[Any]] = {label: [] for label in self.names}
        for line in as_records(self._rows):
            found[line["cluster"]] += [line["id"]] * (line["kind"] == kind)
        return found

    def _content(self) -> dict[str, Any]:
        right, n_tested = self._recipe.tested
        return {
            "k": self.k,
            "n": self._n_rows,
            "names": self.names,
            "clusters": self._clusters_table(),
            "profile": self.profile,
            "rules": {label: rule and rule.to_dict() for label, rule in self.rules.items()},
            "id_name": self.id_name,
            "examples": self.examples,
            "border": self.border,
            "outliers": self.outliers,
            "mergeable": self.mergeable,
            "phrases": self.phrases,
            "model": {
                "method": self._recipe.method,
                "accuracy": right / n_tested if n_tested else None,
                "n_tested": n_tested,
            },
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        rules = {label: rule for label, rule in self.rules.items() if rule is not None}
        pairs = zip(self.names, self._phrases, strict=False)
        phrases = [(label, *phrase) for label, own in pairs for phrase in own]
        return {
            "clusters": self._clusters_table(),
            "profile": self.profile,
            "rules": {
                "cluster": list(rules),
                "rule": list(map(str, rules.values())),
                **{
                    name: [getattr(rule, name) for rule in rules.values()]
                    for name in ("precision", "recall", "n_tested")
                },
            },
            "rows": self._rows,
            "phrases": {
                name: [line[place] for line in phrases]
                for place, name in enumerate(("cluster", "phrase", "share", "overall"))
            },
        }

    def _clusters_table(self) -> dict[str, Column]:
        return {
            "cluster": list(self.names),
            "name": list(self.names.values()),
            "size": list(self.sizes.values()),
            "share": [size / self._n_rows for size in self.sizes.values()],
            "nearest": list(self.nearest.values()),
            "outliers": self._n_outliers,
        }
