"""How sure memberships are of each row."""

from dataclasses import dataclass

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.runtime.arrays import AnyArray, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.scoring.breakdown import Columns, scattered
from clustergauge.scoring.panel import Scored
from clustergauge.tallies.soft import Ranks

# A row is uncertain if its second membership is at least this share of its largest.
UNCERTAIN_RATIO = 0.5


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """`ranks` and `partition` are of the rows in use, at `places` among the user's `n_rows`.
    `names` are those of the memberships' columns."""

    ranks: Ranks
    names: AnyArray
    partition: Partition
    places: Ints
    n_rows: int

    @classmethod
    def of(cls, scored: Scored) -> "Uncertainty | None":
        dataset = scored.dataset
        if scored.soft is None or dataset.memberships is None:
            return None
        places = dataset.user_rows(np.arange(dataset.n))
        names = dataset.memberships.names
        return cls(scored.soft.ranks, names, scored.partition, places, dataset.n_rows)

    @lazy
    def labelled(self) -> Ints:
        return np.flatnonzero(self.partition.codes != LEFT_OUT)

    @lazy
    def rows(self) -> Ints:
        """The uncertain ones, the closest first."""
        ratios = self.ranks.second[self.labelled] / self.ranks.largest[self.labelled]
        close = np.flatnonzero(ratios >= UNCERTAIN_RATIO)
        return self.labelled[close[np.argsort(-ratios[close], kind="stable")]]

    def table(self) -> Columns:
        clusters = self.partition.names[self.partition.codes[self.rows]]
        return {"row": self.places[self.rows], "cluster": clusters} | self._columns(self.rows)

    def points(self) -> Columns:
        places = self.places[self.labelled]
        columns = self._columns(self.labelled).items()
        is_uncertain = np.zeros(self.n_rows, bool)
        is_uncertain[self.places[self.rows]] = True
        spread = {name: scattered(values, places, self.n_rows) for name, values in columns}
        return spread | {"uncertain": is_uncertain}

    def per_cluster(self, listed: AnyArray) -> Columns:
        """For the clusters `listed`, which may lack noise."""
        given, rows = self.partition, self.labelled
        weighted = self.ranks.largest[rows] * given.weights_of(rows)
        columns = {
            "mean_membership": np.bincount(given.codes[rows], weighted, given.k) / given.sizes,
            "uncertain": np.bincount(given.codes[self.rows], minlength=given.k),
        }
        dropped = [] if len(listed) == given.k or given.noise is None else [given.noise]
        return {name: np.delete(column, dropped) for name, column in columns.items()}

    def _columns(self, rows: Ints) -> Columns:
        seconds = self.names[self.ranks.second_column[rows]]
        return {
            "membership": self.ranks.largest[rows],
            "second_cluster": seconds if len(self.names) > 1 else np.full(len(rows), None),
            "second_membership": self.ranks.second[rows],
        }
