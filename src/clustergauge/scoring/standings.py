"""How several labellings rank on one measure."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from clustergauge.data.runs import by_method
from clustergauge.measures.declaration import Measure
from clustergauge.scoring.panel import Scored
from clustergauge.scoring.runs import mean_of


@dataclass(frozen=True)
class Standings:
    """The order of the labellings on one measure, and whether that order is fair.

    `values` are those to rank by, each the mean of `per_run`. `coverages` is empty where noise
    cannot flatter.
    """

    measure: Measure
    values: dict[Any, float]
    per_run: dict[Any, list[float]]
    coverages: dict[Any, float]
    swayed_by_k: bool

    @classmethod
    def of(cls, measure: Measure, scored: Mapping[Any, Scored]) -> "Standings":
        methods = {name: [scored[run] for run in own] for name, own in by_method([*scored]).items()}
        per_run = {
            name: [one.ranking_score(measure.name) for one in runs]
            for name, runs in methods.items()
        }
        values = {name: mean_of(scores) for name, scores in per_run.items()}
        valued = {name: runs for name, runs in methods.items() if not math.isnan(values[name])}
        coverages = {
            name: mean_of([one.partition.coverage for one in runs])
            for name, runs in valued.items()
            if runs[0].options.lets_noise_flatter(measure)
        }
        ks = {one.partition.n_clusters for runs in valued.values() for one in runs}
        return cls(measure, values, per_run, coverages, len(ks) > 1 and not measure.compares_k)

    @property
    def valued(self) -> list[Any]:
        """The labellings that have a value, best first."""
        names = [name for name, value in self.values.items() if not math.isnan(value)]
        return sorted(names, key=self.values.__getitem__, reverse=self.measure.better == "higher")

    @property
    def order(self) -> list[Any]:
        return self.valued + [name for name, value in self.values.items() if math.isnan(value)]

    @property
    def rewards_noise(self) -> bool:
        return len(set(self.coverages.values())) > 1

    def rewards_noise_between(self, a: Any, b: Any) -> bool:
        return self.coverages.get(a) != self.coverages.get(b)

    @property
    def obstacle(self) -> str | None:
        """Why there is no ranking."""
        if self.measure.better == "neither":
            return "it describes a clustering, and no value of it is better"
        if self.rewards_noise:
            return (
                "the labellings leave different shares of the rows as noise, and it would reward "
                "that. Rank by silhouette or dbcv, or set noise= to say how noise counts"
            )
        return None

    @property
    def decides(self) -> bool:
        return self.obstacle is None and bool(self.valued)
