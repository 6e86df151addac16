"""The result of scoring several clusterings."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.options import check_name
from clustergauge.errors import InputError, unknown_name, warn
from clustergauge.inference.difference import Difference, differences_table
from clustergauge.inference.influence import NoInterval
from clustergauge.inference.intervals import CONCERNS, Intervals
from clustergauge.measures.confidence import CONFIDENCE
from clustergauge.measures.declaration import Score
from clustergauge.results import Result
from clustergauge.runtime.arrays import Column
from clustergauge.runtime.lazy import lazy
from clustergauge.scoring.evaluation import Evaluation, sample_of
from clustergauge.scoring.request import Outcome
from clustergauge.scoring.shared_rows import on_shared_rows
from clustergauge.scoring.standings import Standings

_MOST_FOR_ALL_PAIRS = 4


class Comparison(Result):
    """The scores of several clusterings. `result["kmeans"]` is one's `Evaluation`.

    Intervals and the scores on shared rows are computed when first asked for, printed or turned
    into JSON, so the result keeps a reference to the data.

    Attributes
    ----------
    labelings
        Each labelling's `Evaluation`, by name.
    measure
        The measure that the verdict follows: the first that can rank the labellings.
    notes, settings
        What was done to the input, and the options used.
    """

    _kind = "compare"

    def __init__(self, outcome: Outcome) -> None:
        sample = sample_of(outcome)
        self.labelings = {name: Evaluation(outcome, name, sample) for name in outcome.scored}
        self.settings = outcome.settings
        self._standings = {m.name: Standings.of(m, outcome.scored) for m in outcome.measures}
        usable = [one for one in self._standings.values() if one.decides]
        usable.sort(key=lambda one: one.swayed_by_k)
        self.measure: str = usable[0].measure.name if usable else outcome.measures[0].name
        own = {name: one.notes[len(outcome.notes) :] for name, one in self.labelings.items()}
        first, *others = own.values()
        common = [note for note in first if others and all(note in notes for notes in others)]
        self._own_notes = {
            name: [f"{name}: {note}" for note in notes if note not in common]
            for name, notes in own.items()
        }
        self.notes = [*outcome.notes, *self._remarks()]
        self.notes += [f"Each labelling: {note}" for note in common]
        self.notes += itertools.chain(*self._own_notes.values())
        self._intervals = Intervals(outcome.dataset, outcome.measures, outcome.options)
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
        """The score of `a` minus that of `b`: `.estimate`, and a paired 95% interval from `.low`
        to `.high`, with `.winner` and `.too_close_to_call`.

        The interval concerns these labels, not the algorithms refitted on other data. Noise
        counts as in `ranking`. With `shared`, only the rows that both labellings cluster count.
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
        """For each measure that can rank: every pair of up to four labellings, or else the best
        against each of the others. The one that ranks higher is `a`."""
        return [d for name in self._standings for d in self._differences_on(name)]

    @property
    def shared(self) -> "Comparison | None":
        """The comparison on the rows that every labelling with two clusters or more puts in a
        cluster. None if they all cluster the same rows, or share none."""
        if self._intervals.data_changed:
            return None
        try:
            return self._restricted([name for name, one in self.labelings.items() if one.k > 1])
        except InputError:
            return None

    def _restricted(self, names: Sequence[Any]) -> "Comparison | None":
        key = frozenset(names)
        if key not in self._on_rows_of:
            outcome = on_shared_rows(self._intervals, names, self.settings)
            self._on_rows_of[key] = Comparison(outcome) if outcome else None
        return self._on_rows_of[key]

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
        try:
            below, above = self._intervals.reach(a, b, measure, along)
        except NoInterval as absent:
            return replace(bare, reason=str(absent))
        if below == above == 0 and math.isclose(*(standings.values[name] for name in (a, b))):
            return replace(bare, estimate=0.0, low=0.0, high=0.0)
        sampling = math.hypot(*map(_half_width, scores.values()))
        below, above = math.hypot(below, sampling), math.hypot(above, sampling)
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

    def _content(self) -> dict[str, Any]:
        shared = self.shared
        return self._findings() | {
            "intervals": {"confidence": CONFIDENCE, "concerns": "labels", "meaning": CONCERNS},
            "shared": shared and shared._findings(),
        }

    def _findings(self) -> dict[str, Any]:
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

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        return {"scores": self._scores(list(self.labelings)), "differences": {}}

    def _table(self, name: str | None) -> Mapping[str, Column]:
        if name != "differences":  # which is too dear to make unasked
            return super()._table(name)
        return differences_table(self.differences)

    def _scores(self, names: Sequence[Any]) -> dict[str, Column]:
        every = [self[name] for name in names]
        columns: dict[str, Column] = {
            "labeling": list(names),
            "k": np.array([one.k for one in every]),
            "coverage": np.array([one.coverage for one in every]),
        }
        return columns | {name: np.array([one[name] for one in every]) for name in self._standings}


def _half_width(score: Score) -> float:
    """Of a score that is itself estimated from a sample."""
    return 0.0 if score.low is None or score.high is None else (score.high - score.low) / 2


def _swayed_by_k(names: Sequence[str]) -> str:
    verb = "changes" if len(names) == 1 else "change"
    return f"{', '.join(names)} {verb} with the number of clusters, which differs here."
