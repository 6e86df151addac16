"""The result of scoring several clusterings."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from clustergauge.analyses.result import Result
from clustergauge.analyses.scoring.evaluation import Evaluation
from clustergauge.analyses.scoring.request import Outcome
from clustergauge.errors import InputError, Notes, unknown_name, warn
from clustergauge.measures.catalog import catalog
from clustergauge.views.document import Column, Document, Table


class Comparison(Result):
    """The scores of several clusterings. `result["kmeans"]` is one's `Evaluation`."""

    _kind = "compare"

    def __init__(self, outcome: Outcome) -> None:
        self.labelings = {name: Evaluation(outcome, name) for name in outcome.scored}
        self.settings = outcome.settings
        self.notes = Notes(outcome.notes)
        for name, evaluation in self.labelings.items():
            self.notes += [f"{name}: {note}" for note in evaluation.notes[len(outcome.notes) :]]
        self._ranked_values = {
            measure.name: {
                name: s.ranking_score(measure.name) for name, s in outcome.scored.items()
            }
            for measure in outcome.measures
        }

    def __getitem__(self, name: Any) -> Evaluation:
        return self.labelings[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.labelings)

    def ranking(self, measure: str = "silhouette") -> list[Any]:
        """The labellings' names, best first; those with no value come last.

        Noise earns nothing: unless `noise=` was given, a noise row's silhouette counts as 0,
        and no other internal measure ranks labellings whose coverage differs.
        """
        if measure not in self._ranked_values:
            raise unknown_name("computed measure", measure, self._ranked_values)
        declared, values = catalog()[measure], self._ranked_values[measure]
        if declared.better == "neither":
            raise InputError(f"{measure} describes a clustering; no value of it is better.")
        valued = [self.labelings[name] for name in values if not math.isnan(values[name])]
        unequal = len({one.coverage for one in valued}) > 1 and self.settings["noise"] is None
        if declared.kind == "internal" and measure != "silhouette" and unequal:
            raise InputError(
                f"The labellings leave different shares of the rows as noise, and {measure} would "
                "reward that. Rank by silhouette, or set noise= to say how it counts."
            )
        if not declared.compares_k and len({one.k for one in valued}) > 1:
            warn(f"{measure} changes with the number of clusters, which differs here.")
        sign = -1 if declared.better == "higher" else 1
        return sorted(values, key=lambda name: (math.isnan(values[name]), sign * values[name]))

    def _content(self) -> dict[str, Any]:
        return {"labelings": {name: one._content() for name, one in self.labelings.items()}}

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        every = self.labelings.values()
        columns: dict[str, Column] = {
            "labeling": list(self.labelings),
            "k": np.array([one.k for one in every]),
            "coverage": np.array([one.coverage for one in every]),
        }
        columns |= {name: np.array([one[name] for one in every]) for name in self._ranked_values}
        return {"scores": columns}

    def _document(self) -> Document:
        columns = dict(self._tables()["scores"], labeling=list(map(str, self.labelings)))
        return Document("Clusterings compared", "", [Table("Scores", columns)], self.notes)
