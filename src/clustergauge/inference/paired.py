"""Intervals for the difference between two labellings of the same rows, on any measure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import NoisePolicy, Partition
from clustergauge.inference.influence import Influence, NoInterval, error_interval, row_counts
from clustergauge.inference.jackknife import CellJackknife, Statistic, group_influences
from clustergauge.inference.over_runs import MeanOfRuns, error_over_runs
from clustergauge.inference.silhouette_influence import silhouette_influences
from clustergauge.measures.declaration import Measure
from clustergauge.measures.interval import Interval
from clustergauge.runtime.arrays import AnyArray, Floats
from clustergauge.runtime.threads import Runner

CONCERNS = (
    "Intervals concern these labels, held fixed: how far the difference could move on other rows "
    "from the same source, labelled by the same rules. They do not cover refitting the algorithms."
)
CONCERNS_RUNS = (
    "Intervals concern each method's mean over its runs: how far the difference could move with "
    "other runs, and on other rows from the same source. Runs count as independent of each other."
)

# Measures on these tallies drift as rows are added, so there is no fixed value to cover.
_DECIDED_BY_EXTREMES = frozenset({"extremes", "closest_per_row", "trees", "densities"})
_FEWEST_ROWS = 5


class PairedIntervals:
    """Picks the way to an interval for each measure, and keeps what has been computed.

    It holds the data without copying it, and does no work until asked. `noise` is the user's
    policy, if any, which `statistic` follows too.
    """

    def __init__(
        self,
        dataset: Dataset,
        measures: Sequence[Measure],
        statistic: Statistic,
        noise: NoisePolicy | None,
        runner: Runner,
        seed: int,
    ) -> None:
        self._dataset, self._measures, self._statistic = dataset, measures, statistic
        self._noise, self._runner, self._seed = noise, runner, seed
        self._fingerprint = _fingerprint(dataset)
        self._influences: dict[tuple[Any, str], Influence] = {}
        self._cells: dict[Any, CellJackknife | None] = {}

    @property
    def data_changed(self) -> bool:
        return not np.array_equal(self._fingerprint, _fingerprint(self._dataset))

    def error(self, a: Any, b: Any, measure: Measure, along: Sequence[Any]) -> Interval:
        """The interval for a - b, with their observed difference as the origin.

        The labellings in `along` will be asked about next, so they share the passes.
        """
        if self._are_tied([a, b], measure):
            return Interval(0.0, 0.0)
        counts = self._row_counts()
        if measure.kind == "external" and not self._has_singleton_noise:
            first, second = self._cell_jackknife(a), self._cell_jackknife(b)
            if first and second:
                return error_interval(*first.paired_with(second, measure.name, counts))
        return error_interval(*self._influences_of([a, b], measure, along))

    def error_of_means(
        self, a: Mapping[Any, float], b: Mapping[Any, float], measure: Measure, along: Sequence[Any]
    ) -> Interval:
        """As `error`, for two methods, each given as its runs' scores by their names."""
        if len(a) == len(b) == 1:
            return self.error(next(iter(a)), next(iter(b)), measure, along)
        if self._are_tied([*a, *b], measure):
            return Interval(0.0, 0.0)
        counts = self._row_counts()
        by_cells = measure.kind == "external" and not self._has_singleton_noise
        by_cells = by_cells and all(map(self._cell_jackknife, [*a, *b]))

        def mean(runs: Mapping[Any, float]) -> MeanOfRuns:
            scores = list(runs.values())
            if by_cells:
                tables = filter(None, map(self._cell_jackknife, runs))
                return MeanOfRuns.of(scores, (one.of_rows(measure.name, counts) for one in tables))
            return MeanOfRuns.of(scores, self._influences_of([*runs], measure, [*a, *b, *along]))

        return error_over_runs(mean(a), mean(b))

    def _are_tied(self, names: Sequence[Any], measure: Measure) -> bool:
        if measure.needs & _DECIDED_BY_EXTREMES:
            raise NoInterval("a few extreme rows decide it, so it drifts with the number of rows")
        first, *others = (self._dataset.labelings[name] for name in names)
        return all(_same_groups(first, other) for other in others)

    def _row_counts(self) -> Floats:
        counts = row_counts(self._dataset)
        if counts.sum() < _FEWEST_ROWS:
            raise NoInterval(f"there are fewer than {_FEWEST_ROWS} rows")
        return counts

    def _influences_of(
        self, names: Sequence[Any], measure: Measure, along: Sequence[Any]
    ) -> list[Influence]:
        if any((name, measure.name) not in self._influences for name in names):
            wanted = dict.fromkeys([*names, *along])
            self._find_influences(
                [name for name in wanted if (name, measure.name) not in self._influences], measure
            )
        return [self._influences[name, measure.name] for name in names]

    @property
    def _has_singleton_noise(self) -> bool:
        """Such rows come and go with their clusters, which only scoring afresh can follow."""
        noisy = any(one.noise is not None for one in self._dataset.labelings.values())
        return noisy and self._noise == "singletons"

    def _cell_jackknife(self, name: Any) -> CellJackknife | None:
        if name not in self._cells:
            external = [measure for measure in self._measures if measure.kind == "external"]
            self._cells[name] = CellJackknife.of(self._dataset, name, external, self._statistic)
        return self._cells[name]

    def _find_influences(self, names: Sequence[Any], measure: Measure) -> None:
        if measure.kind == "internal" and self.data_changed:
            raise NoInterval("X has been changed in place since it was compared")
        if measure.needs == {"neighbours"} and not self._has_singleton_noise:
            macro = measure.name == "silhouette_macro"
            found = silhouette_influences(
                self._dataset, names, self._noise, self._runner, self._seed, macro=macro
            )
            self._influences |= {(name, measure.name): one for name, one in found.items()}
        else:
            alike = [
                m for m in self._measures if (m.kind, m.needs) == (measure.kind, measure.needs)
            ]
            self._influences |= group_influences(
                self._dataset, names, alike, self._statistic, self._seed
            )


def _same_groups(first: Partition, second: Partition) -> bool:
    """Whether two partitions are one under different names."""
    if first.k != second.k or (first.noise is None) != (second.noise is None):
        return False
    renamed = np.full(first.k + 1, -1)
    renamed[first.codes] = second.codes
    same_noise = first.noise is None or renamed[first.noise] == second.noise
    return bool(same_noise and renamed[-1] == -1 and (renamed[first.codes] == second.codes).all())


def _fingerprint(dataset: Dataset) -> AnyArray:
    """A few of the values, enough to notice that the user's array was rescaled or refilled."""
    if dataset.points is None or dataset.points.is_chunked:
        return np.empty(0)
    values = dataset.points.values
    stored = values if isinstance(values, np.ndarray) else values.data
    return stored[:: max(1, len(stored) // 16)].copy()
