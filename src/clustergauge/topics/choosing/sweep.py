"""Which numbers of topics are tried, and the fitting of them."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from clustergauge.models.topics.fit import TopicModel
from clustergauge.runtime.progress import Progress
from clustergauge.runtime.threads import Runner
from clustergauge.topics.choosing.decision import (
    has_topics,
    is_worth_pinning_down,
    levelled_off,
    simplest_of_best,
)
from clustergauge.topics.choosing.trials import Run, Split, Trial

GRID = (*range(2, 11), 12, 14, 16, 18, 20, 23, 26, 30, 35, 40, 46, 53, 60, 70, 80, 100, 120, 150)
# A few topics of many gain so little that they may seem to be none.
_LEAST_REACH, _REACH_WITHOUT_TOPICS = 10, 20
_AT_ONCE = 2
_REFINEMENTS = 2


@dataclass
class Sweep:
    """The `trials` so far, from the fewest topics up."""

    model: TopicModel
    splits: list[Split]
    runner: Runner
    trials: list[Trial] = field(default_factory=list)

    def try_all(self, ks: Sequence[int]) -> None:
        with Progress("Fitting topic models", len(ks) * len(self.splits)) as progress:
            self._try(ks, progress)

    def follow_the_fit(self, most: int) -> None:
        """Go up the grid until more topics add little, then fill it in around the best."""
        grid = [k for k in GRID if k <= most]
        with Progress("Topic models fitted:", None) as progress:
            for start in range(0, len(grid), _AT_ONCE):
                self._try(grid[start : start + _AT_ONCE], progress)
                if self._has_gone_far_enough():
                    break
            for _ in range(_REFINEMENTS):
                if is_worth_pinning_down(self.trials):
                    best, tried = simplest_of_best(self.trials).k, [one.k for one in self.trials]
                    between = {(a + b) // 2 for a, b in itertools.pairwise(tried) if best in (a, b)}
                    self._try(sorted(between - set(tried)), progress)

    def _has_gone_far_enough(self) -> bool:
        reach = self.trials[-1].k
        if not has_topics(self.trials):
            return reach >= _REACH_WITHOUT_TOPICS
        return reach >= _LEAST_REACH and levelled_off(self.trials)

    def _try(self, ks: Iterable[int], progress: Progress) -> None:
        runner = Runner() if self.model.take_turns else self.runner
        runs = []
        for run in runner.map(self._run, list(itertools.product(ks, self.splits)), "Fitting"):
            progress.advance()
            runs.append(run)
            if len(runs) == len(self.splits):
                self.trials.append(Trial.of(runs))
                runs = []
        self.trials.sort(key=lambda trial: trial.k)

    def _run(self, task: tuple[int, Split]) -> Run:
        k, split = task
        return Run.of(self.model.fit(split.fitted, k, split.seed), split)
