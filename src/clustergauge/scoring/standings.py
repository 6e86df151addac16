"""The order of the labellings on one measure, and whether that order is fair."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from clustergauge.measures.declaration import Measure
from clustergauge.scoring.options import Options
from clustergauge.scoring.panel import Scored

_COUNT_NOISE_AS_ZERO = ("silhouette", "dbcv")


def flattered_by_noise(measure: Measure, options: Options) -> bool:
    """Whether a labelling could gain by calling hard rows noise, without the user's say."""
    unguarded = measure.kind == "internal" and measure.name not in _COUNT_NOISE_AS_ZERO
    return unguarded and options.noise is None


@dataclass(frozen=True)
class Standings:
    """`values` are those to rank by. `coverages` is empty where noise cannot flatter."""

    measure: Measure
    values: dict[Any, float]
    coverages: dict[Any, float]
    swayed_by_k: bool

    @classmethod
    def of(cls, measure: Measure, scored: Mapping[Any, Scored]) -> "Standings":
        values = {name: one.ranking_score(measure.name) for name, one in scored.items()}
        valued = {name: one for name, one in scored.items() if not math.isnan(values[name])}
        coverages = {
            name: one.partition.coverage
            for name, one in valued.items()
            if flattered_by_noise(measure, one.options)
        }
        ks = {one.partition.n_clusters for one in valued.values()}
        return cls(measure, values, coverages, len(ks) > 1 and not measure.compares_k)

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
