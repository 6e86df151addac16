"""How a method's runs are shown: alone, and within a comparison."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from clustergauge.errors import counted, listed
from clustergauge.reports.differences import MOST_RIVALS
from clustergauge.reports.evaluation_verdict import titled
from clustergauge.reports.views.cells import format_number
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import Block, Document, OnPage, Table
from clustergauge.runtime.arrays import Column
from clustergauge.scoring.runs import RunsEvaluation, spread_of
from clustergauge.scoring.standings import Standings

_FEW_RUNS = 10
_MOST_NAMED = 3


def describe(result: RunsEvaluation) -> Document:
    measure = next((m for m, score in result.measures.items() if score.defined), None)
    runs, table = counted(len(result.runs), "run"), result._runs_table()
    verdict = "No measure has a value in every run."
    if measure:
        verdict = f"Over {runs}, the mean {measure} is {format_number(result[measure])}"
        spread = f", with a standard deviation of {format_number(result.spread[measure])}"
        verdict += f"{spread * bool(np.isfinite(result.spread[measure]))}."
    names = list(map(str, result.runs))
    means: dict[str, Column] = {
        "measure": list(result.measures),
        "mean": [score.value for score in result.measures.values()],
        "standard deviation": list(result.spread.values()),
    }
    blocks: list[Block] = [
        OnPage(lambda: [_runs_chart(result, measure)] if measure else []),
        Table("Over the runs", means, max_rows=None),
        Table("Each run", table | {"run": names}),
    ]
    notes = [f"No mean of {m}: {s.reason}." for m, s in result.measures.items() if not s.defined]
    notes += [
        f"The tables of clusters and rows, and any further notes, are run {result.typical}'s."
    ]
    title = titled("Scores over runs", result._subject)
    return Document(title, verdict, blocks, [*notes, *result.notes], result.settings)


def _runs_chart(result: RunsEvaluation, measure: str) -> Intervals:
    n_runs = len(result.runs)
    return Intervals(
        title=f"Each run's {measure}",
        caption=f"Shown: the first {MOST_RIVALS} of {n_runs:,} runs." * (n_runs > MOST_RIVALS),
        x_label=measure,
        labels=[f"run {name}" for name in result.runs][:MOST_RIVALS],
        values=result._runs_table()[measure][:MOST_RIVALS],
        levels={f"mean of {counted(n_runs, 'run')}": result[measure]},
    )


def spread_table(standings: Standings, title: str) -> Table:
    runs = [standings.per_run[name] for name in standings.order]
    columns: dict[str, Column] = {
        "method": list(map(str, standings.order)),
        "runs": [len(values) for values in runs],
        "mean": [standings.values[name] for name in standings.order],
        "standard deviation": [spread_of(values) if values[1:] else None for values in runs],
        "lowest": [np.min(values) for values in runs],
        "highest": [np.max(values) for values in runs],
    }
    return Table(f"Spread of {title} over the runs", columns)


def spread_chart(standings: Standings, title: str, caption: str) -> Intervals:
    names = standings.valued[: MOST_RIVALS + 1]
    return Intervals(
        title=f"Methods by {title}",
        caption=f"A dot is the mean. Its line goes from the lowest run to the highest. {caption}",
        x_label=title,
        labels=list(map(str, names)),
        values=[standings.values[name] for name in names],
        low=[min(standings.per_run[name]) for name in names],
        high=[max(standings.per_run[name]) for name in names],
    )


def rests_on(a: Any, b: Any, n_runs: Mapping[Any, int]) -> str:
    """How many runs stand behind the difference between two methods."""
    if n_runs[a] == n_runs[b] == 1:
        return "That rests on one run of each, and another seed could change it."
    if n_runs[a] == n_runs[b]:
        return f"That counts the spread over {n_runs[a]:,} runs of each."
    return f"That counts {counted(n_runs[a], 'run')} of {a} and {n_runs[b]:,} of {b}."


def cautions(n_runs: Mapping[Any, int]) -> Iterator[str]:
    """For a comparison in which some method has several runs."""
    if single := _with_runs(n_runs, [1]):
        yield f"One run stands for {single}, so no spread is counted there."
    if few := _with_runs(n_runs, range(2, _FEW_RUNS)):
        yield (
            f"There are fewer than {_FEW_RUNS} runs of {few}. So few can miss a rare poor run, and "
            "the intervals are then too narrow."
        )


def _with_runs(n_runs: Mapping[Any, int], counts: Sequence[int]) -> str:
    return listed([name for name, count in n_runs.items() if count in counts], _MOST_NAMED)
