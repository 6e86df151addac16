"""The scores of one method over its runs, within a comparison."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from clustergauge.measures.declaration import Score
from clustergauge.results import Tables
from clustergauge.runtime.arrays import Column
from clustergauge.scoring.evaluation import Evaluation, measures_table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RunsEvaluation(Evaluation):
    """The scores of a method over its runs. `result["silhouette"]` is their mean.

    `measures` and `coverage` are means over the runs. A mean is undefined if any run's score is.
    The other fields of an `Evaluation`, such as `k` and `clusters`, are the typical run's.

    Attributes
    ----------
    runs : dict of Evaluation
        Each run's scores, by its name or its place in the list.
    spread : dict of float
        Each measure's standard deviation over the runs; NaN for one run.
    typical
        The name of the run that has the median score on the comparison's measure.
    measures, n, k, coverage, clusters, contingency, features, row_ids, counts, notes, settings
        As in `Evaluation`.
    """

    _kind = "runs"

    runs: dict[Any, Evaluation]
    spread: dict[str, float]
    typical: Any

    def _content(self) -> dict[str, Any]:
        content = super()._content()
        for name, score in content["measures"].items():
            score |= {"spread": self.spread[name], "per_run": self._per_run(name)}
        return content | {"runs": list(map(str, self.runs)), "typical": str(self.typical)}

    def _tables(self) -> Tables:
        measures = measures_table(self.measures) | {"spread": np.array(list(self.spread.values()))}
        return {**super()._tables(), "measures": measures, "runs": self._runs_table}

    def _runs_table(self) -> dict[str, Column]:
        columns: dict[str, Column] = {
            "run": list(self.runs),
            "k": np.array([one.k for one in self.runs.values()]),
            "coverage": np.array([one.coverage for one in self.runs.values()]),
        }
        return columns | {name: np.array(self._per_run(name)) for name in self.measures}

    def _per_run(self, measure: str) -> list[float]:
        return [one[measure] for one in self.runs.values()]


def over_runs(
    method: Any, runs: dict[Any, Evaluation], ranked_by: Sequence[float]
) -> RunsEvaluation:
    """`ranked_by` has each run's value on the measure that picks the typical one."""
    typical = list(runs)[np.argsort(ranked_by, kind="stable")[(len(runs) - 1) // 2]]
    one = runs[typical]
    scores = {name: {run: e.measures[name] for run, e in runs.items()} for name in one.measures}
    own: dict[str, Any] = {
        "measures": {name: _mean_score(by_run) for name, by_run in scores.items()},
        "coverage": mean_of([e.coverage for e in runs.values()]),
        "_subject": replace(one._subject, labels=str(method)),
    }
    return RunsEvaluation(
        **{field.name: getattr(one, field.name) for field in fields(one)} | own,
        runs=runs,
        spread={name: spread_of([e[name] for e in runs.values()]) for name in scores},
        typical=typical,
    )


def mean_of(values: Sequence[float]) -> float:
    """Rounded once, so that the mean of equal values is that value."""
    return values[0] if len(values) == 1 else statistics.mean(map(float, values))


def spread_of(values: Sequence[float]) -> float:
    is_known = len(values) > 1 and all(map(math.isfinite, values))
    return statistics.stdev(map(float, values)) if is_known else math.nan


def _mean_score(by_run: Mapping[Any, Score]) -> Score:
    for run, score in by_run.items():
        if not score.defined:
            is_shared = all(other.reason == score.reason for other in by_run.values())
            return score if is_shared else Score(math.nan, f"in run {run}, {score.reason}")
    scores = by_run.values()
    mean = Score(mean_of([score.value for score in scores]))
    if not any(score.interval for score in scores):
        return mean
    # Estimates share their seed, so their errors are not taken to cancel.
    low, high = zip(*(score.interval or (score.value,) * 2 for score in scores), strict=True)
    return replace(mean, low=mean_of(low), high=mean_of(high))
