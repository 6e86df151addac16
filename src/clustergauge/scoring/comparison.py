"""The result of scoring several clusterings: their standings, and the differences between them."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from clustergauge.data.options import check_name
from clustergauge.data.row_sample import RowSample
from clustergauge.data.runs import Run, by_method
from clustergauge.data.subject import Subject
from clustergauge.errors import InputError, counted, unknown_name, warn
from clustergauge.inference.difference import Difference, differences_table
from clustergauge.inference.influence import NoInterval
from clustergauge.inference.paired import CONCERNS, CONCERNS_RUNS, PairedIntervals
from clustergauge.measures.declaration import Measure, Score
from clustergauge.measures.interval import CONFIDENCE
from clustergauge.results import Result, Tables, as_columns, as_records
from clustergauge.runtime.arrays import Column
from clustergauge.runtime.lazy import lazy
from clustergauge.scoring.evaluation import Evaluation, evaluation_of
from clustergauge.scoring.panel import Scored, ranking_scores, score_labelings
from clustergauge.scoring.runs import RunsEvaluation, over_runs
from clustergauge.scoring.standings import Standings

_MOST_FOR_ALL_PAIRS = 4


class Comparison(Result[Literal["scores", "differences", "runs"]]):
    """The scores of several clusterings. `result["kmeans"]` is one's `Evaluation`.

    Intervals and the scores on shared rows are computed when first asked for, printed or turned
    into JSON, so the result keeps a reference to the data.

    Attributes
    ----------
    labelings : dict of Evaluation
        Each labelling's scores, by name. If any method was given as runs, each is a
        `RunsEvaluation`, and rankings and differences are of the means over runs.
    measure : str
        The measure that the verdict follows: the first that can rank the labellings.
    differences : list of Difference
        For each measure that can rank: every pair of up to four labellings, or else the best
        against each of the others. The one that ranks higher is `a`.
    shared : Comparison or None
        The comparison on the rows that every labelling with two clusters or more puts in a
        cluster. None if they all cluster the same rows, or share none.
    notes : list of str
        What was done to the input, and what to bear in mind when reading the scores.
    settings : dict
        The options that were used.
    """

    _kind = "compare"

    def __init__(
        self,
        scored: Mapping[Any, Scored],
        measures: Sequence[Measure],
        notes: Sequence[str],
        settings: dict[str, Any],
        top_features: int,
        subject: Subject,
    ) -> None:
        first = next(iter(scored.values()))
        self._dataset, self._options = first.dataset, first.options
        self._measures, self._top_features, self._subject = measures, top_features, subject
        sample = RowSample.of_dataset(self._dataset)
        evaluations = {
            name: evaluation_of(
                one, notes, settings, top_features, sample, replace(subject, labels=str(name))
            )
            for name, one in scored.items()
        }
        self.settings = settings
        self._standings = {measure.name: Standings.of(measure, scored) for measure in measures}
        deciding = [one for one in self._standings.values() if one.decides]
        deciding.sort(key=lambda one: one.swayed_by_k)
        self.measure: str = deciding[0].measure.name if deciding else measures[0].name
        self._runs = by_method([*scored])
        self._has_runs = any(isinstance(name, Run) for name in scored)
        self.labelings: dict[Any, Evaluation] = (
            {name: self._over_runs(name, evaluations) for name in self._runs}
            if self._has_runs
            else evaluations
        )
        common, self._own_notes = _common_and_own(self.labelings, len(notes))
        own = itertools.chain(*self._own_notes.values())
        self.notes = [*map(str, notes), *self._remarks(), *common, *own]
        self._intervals = _paired_intervals(first, measures)
        self._on_rows_of: dict[frozenset[Any], Comparison | None] = {}

    def __getitem__(self, name: Any) -> Evaluation:
        return self.labelings[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.labelings)

    def ranking(self, measure: str | None = None) -> list[Any]:
        """The labellings' names, best first; those with no value come last.

        Noise earns nothing: unless `noise=` was given, a noise row's silhouette counts as 0, as
        it always does in dbcv, and no other internal measure ranks labellings whose coverage
        differs.

        Parameters
        ----------
        measure : str, optional
            One of the measures that were computed. By default, that of the verdict.

        Returns
        -------
        list
            The names.
        """
        standings = self._standings_on(measure)
        if standings.obstacle:
            raise InputError(f"{standings.measure.name} cannot rank these: {standings.obstacle}.")
        if standings.swayed_by_k:
            warn(_swayed_by_k([standings.measure.name]))
        return standings.order

    def difference(
        self, a: Any, b: Any, measure: str | None = None, *, shared: bool = False
    ) -> Difference:
        """The score of `a` minus that of `b`, with a paired 95% interval.

        With one run of each, the interval concerns these labels, and not the algorithms that made
        them. With several, it counts their spread too. Noise counts as in `ranking`.

        Parameters
        ----------
        a, b
            The names of two labellings.
        measure : str, optional
            One of the measures that were computed. By default, that of the verdict.
        shared : bool, default False
            Count only the rows that both labellings cluster.

        Returns
        -------
        Difference
            With `.estimate`, `.low`, `.high`, `.winner` and `.too_close_to_call`.
        """
        standings = self._standings_on(measure)
        for name in (a, b):
            if name not in self.labelings:
                raise unknown_name("labelling", name, map(str, self.labelings))
        if shared and (restricted := self._restricted([a, b])):
            return restricted.difference(a, b, standings.measure.name)
        return self._difference(a, b, standings)

    @lazy
    def differences(self) -> list[Difference]:
        """The leading differences on every measure that can rank."""
        return [d for name in self._standings for d in self._differences_on(name)]

    @property
    def shared(self) -> "Comparison | None":
        """The comparison on the rows that all the labellings cluster, if those are not all."""
        if self._intervals.data_changed:
            return None
        try:
            return self._restricted([name for name, one in self.labelings.items() if one.k > 1])
        except InputError:
            return None

    def _over_runs(self, method: Any, evaluations: Mapping[Any, Evaluation]) -> RunsEvaluation:
        runs = {
            run.name if isinstance(run, Run) else 0: evaluations[run] for run in self._runs[method]
        }
        return over_runs(method, runs, self._standings[self.measure].per_run[method])

    def _restricted(self, names: Sequence[Any]) -> "Comparison | None":
        key = frozenset(names)
        if key not in self._on_rows_of:
            self._on_rows_of[key] = self._compare_on_shared_rows(names)
        return self._on_rows_of[key]

    def _compare_on_shared_rows(self, names: Sequence[Any]) -> "Comparison | None":
        """None if the labellings cluster the same rows, so that there is nothing to restrict."""
        given = {run: self._dataset.labelings[run] for name in names for run in self._runs[name]}
        clustered = [one.with_noise("drop").codes >= 0 for one in given.values()]
        if all(np.array_equal(rows, clustered[0]) for rows in clustered):
            return None
        shared = np.logical_and.reduce(clustered)
        if not shared.any():
            raise InputError("The labellings share no clustered row. Compare them on all rows.")
        if self._intervals.data_changed:
            raise InputError("X has been changed in place since it was compared. Compare again.")
        restricted = {name: partition.only(shared) for name, partition in given.items()}
        dataset = replace(self._dataset, labelings=restricted)
        scored = score_labelings(dataset, self._measures, self._options)
        rows = counted(round(next(iter(restricted.values())).n), "row")
        note = f"Only the {rows} that no labelling leaves as noise or unlabelled count."
        return Comparison(
            scored, self._measures, [note], self.settings, self._top_features, self._subject
        )

    def _standings_on(self, measure: str | None) -> Standings:
        name = self.measure if measure is None else measure
        return self._standings[check_name("computed measure", name, self._standings)]

    def _differences_on(self, measure: str) -> list[Difference]:
        standings = self._standings[measure]
        names = standings.valued if standings.decides else []
        pairs = list(itertools.combinations(names, 2))
        if len(names) > _MOST_FOR_ALL_PAIRS:
            pairs = pairs[: len(names) - 1]
        return [self._difference(a, b, standings, names) for a, b in pairs]

    def _difference(
        self, a: Any, b: Any, standings: Standings, along: Sequence[Any] = ()
    ) -> Difference:
        measure, estimate = standings.measure, standings.values[a] - standings.values[b]
        bare = Difference(a, b, measure.name, measure.better, estimate)
        scores = {name: self[name].measures[measure.name] for name in (a, b)}
        for name, score in scores.items():
            if not math.isfinite(score.value):
                why = f"undefined, since {score.reason}" if score.reason else "infinite"
                return replace(bare, reason=f"the score of {name} is {why}")
        if standings.rewards_noise_between(a, b):
            return replace(bare, reason="coverage differs, so compare them on their shared rows")
        first, second = (
            dict(zip(self._runs[name], standings.per_run[name], strict=True)) for name in (a, b)
        )
        later = [run for name in along for run in self._runs[name]]
        try:
            error = self._intervals.error_of_means(first, second, measure, later)
        except NoInterval as absent:
            return replace(bare, reason=str(absent))
        if error.low == error.high and math.isclose(standings.values[a], standings.values[b]):
            return replace(bare, estimate=0.0, low=0.0, high=0.0)
        sampling = math.hypot(*map(_half_width, scores.values()))
        below, above = math.hypot(error.low, sampling), math.hypot(error.high, sampling)
        return replace(bare, low=estimate - below, high=estimate + above)

    def _remarks(self) -> Iterator[str]:
        every = self._standings.values()
        if names := [one.measure.name for one in every if one.rewards_noise]:
            yield (
                f"There is no ranking by {', '.join(names)}: coverage differs, and calling hard "
                "rows noise would win. See the shared rows, or set noise to say how it counts."
            )
        if names := [one.measure.name for one in every if one.decides and one.swayed_by_k]:
            yield _swayed_by_k(names)

    @property
    def _n_runs(self) -> dict[Any, int]:
        return {name: len(runs) for name, runs in self._runs.items()}

    @property
    def _varies(self) -> bool:
        """Whether any method has a spread to count."""
        return max(self._n_runs.values()) > 1

    def _content(self) -> dict[str, Any]:
        shared = self.shared
        concerns, meaning = ("runs", CONCERNS_RUNS) if self._varies else ("labels", CONCERNS)
        return self._ranked_content() | {
            "intervals": {"confidence": CONFIDENCE, "concerns": concerns, "meaning": meaning},
            "shared": shared and shared._ranked_content(),
        }

    def _ranked_content(self) -> dict[str, Any]:
        return {
            "labelings": {name: one._content() for name, one in self.labelings.items()},
            "measure": self.measure,
            "rankings": {
                name: list(map(str, one.order))
                for name, one in self._standings.items()
                if not one.obstacle
            },
            "differences": [difference.to_dict() for difference in self.differences],
        }

    def _tables(self) -> Tables:
        scores = self._scores(list(self.labelings))
        tables: Tables = {
            "scores": scores,
            "differences": lambda: differences_table(self.differences),
        }
        methods = {n: one for n, one in self.labelings.items() if isinstance(one, RunsEvaluation)}
        if not methods:
            return tables
        scores["runs"] = np.array(list(self._n_runs.values()))
        for measure in self._standings:
            scores[f"{measure}_spread"] = np.array([m.spread[measure] for m in methods.values()])
        runs = [
            {"labeling": name} | run
            for name, one in methods.items()
            for run in as_records(one._runs_table())
        ]
        return {**tables, "runs": as_columns(runs)}

    def _scores(self, names: Sequence[Any]) -> dict[str, Column]:
        every = [self[name] for name in names]
        columns: dict[str, Column] = {
            "labeling": list(names),
            "k": np.array([one.k for one in every]),
            "coverage": np.array([one.coverage for one in every]),
        }
        return columns | {name: np.array([one[name] for one in every]) for name in self._standings}


def _common_and_own(
    evaluations: Mapping[Any, Evaluation], n_on_input: int
) -> tuple[list[str], dict[Any, list[str]]]:
    """The remarks that hold for every labelling, and each one's others, saying whose they are."""
    remarks = {name: one.notes[n_on_input:] for name, one in evaluations.items()}
    first, *others = remarks.values()
    common = [note for note in first if others and all(note in notes for notes in others)]
    own = {
        name: [f"{_whose(name, evaluations[name])}: {n}" for n in notes if n not in common]
        for name, notes in remarks.items()
    }
    return [f"Each labelling: {note}" for note in common], own


def _whose(name: Any, one: Evaluation) -> str:
    """A method's remarks quote the scores of its typical run, which are not its means."""
    if isinstance(one, RunsEvaluation) and len(one.runs) > 1:
        return f"{name} (run {one.typical})"
    return str(name)


def _paired_intervals(scored: Scored, measures: Sequence[Measure]) -> PairedIntervals:
    """Their passes are small, so they are exact, and stay on this machine."""
    given = scored.options
    runner = given.runner.local
    statistic = partial(
        ranking_scores, options=replace(given, runner=runner, exact=True, tolerance=None)
    )
    return PairedIntervals(
        scored.dataset, measures, statistic, given.noise, runner, given.random_state
    )


def _half_width(score: Score) -> float:
    """Of a score that is itself estimated from a sample."""
    return (ends.high - ends.low) / 2 if (ends := score.interval) else 0.0


def _swayed_by_k(names: Sequence[str]) -> str:
    verb = "changes" if len(names) == 1 else "change"
    return f"{', '.join(names)} {verb} with the number of clusters, which differs here."
