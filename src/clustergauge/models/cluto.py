"""CLUTO's partitional methods: repeated bisection (rb), rb refined (rbr), and direct."""

import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.errors import InputError, counted
from clustergauge.models import cluto_kernel
from clustergauge.models.cluto_kernel import INTERNAL, OVERALL, SIZE, WITHIN
from clustergauge.models.family import Clustering, Family, View
from clustergauge.models.model import Model, centroid_model
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.progress import Progress
from clustergauge.runtime.threads import Runner

Split = Literal["best", "large"]

METHODS = ("rb", "rbr", "direct")
MAX_CENTROID_CELLS = 250_000_000

# Non-zeros times clusters. Less than this costs less than handing it to a thread.
_WORK_PER_TASK = 400_000

_merit_of = operator.attrgetter("merit")


@dataclass(frozen=True, kw_only=True)
class Cluto(Family):
    """The method `name`, which optimises `criterion` on this machine's `threads`.

    Clusters are numbered as CLUTO does, from the tightest down. The labels for one k depend
    neither on the other values of k nor on the number of threads.
    """

    name: str = "rb"
    criterion: str = "i2"
    n_trials: int = 10
    n_iter: int = 10
    split: Split = "best"
    threads: Runner = field(default_factory=Runner)

    takes = "documents"

    def sweep(self, view: View, ks: Sequence[int]) -> dict[int, Clustering]:
        assert view.data.documents is not None
        found = self.optimise(view.data.documents, ks)
        return {k: self._clustering(view, codes) for k, codes in found.items()}

    def model_of(self, view: View, codes: Ints) -> Model:
        if view.data.is_graph:
            return super().model_of(view, codes)
        return centroid_model(view.data.vectors, codes, by_angle=True)

    def optimise(self, documents: Documents, ks: Iterable[int]) -> dict[int, Ints]:
        wanted = sorted({int(k) for k in ks})
        _check_work(documents, wanted, self.name, self.criterion)
        terms = cluto_kernel.TERMS[self.criterion]
        optimiser = _Optimiser(
            documents, *terms, self.n_trials, self.n_iter, self.random_state, self.threads
        )
        solutions = []
        if self.name == "direct":
            with Progress("Clustering", len(wanted)) as progress:
                for k in wanted:
                    solutions.append(optimiser.direct(k))
                    progress.advance()
        else:
            last = max(wanted, default=0)
            with Progress("Bisecting", last) as progress:
                for groups in itertools.islice(optimiser.bisections(self.split), last):
                    if len(groups) == wanted[len(solutions)]:
                        solutions.append(_join(groups, documents.n))
                    progress.advance()
        if self.name == "rbr":
            solutions = list(self.threads.map(optimiser.refine, solutions, "Refining"))
        return {k: _in_cluto_order(solution) for k, solution in zip(wanted, solutions, strict=True)}


@dataclass(frozen=True)
class _Solution:
    labels: Ints
    sums: Floats  # a column for each cluster; `cluto_kernel` names the rows
    merit: float = 0.0


@dataclass(eq=False)
class _Group:
    """A cluster during bisection, with the best way found to halve it."""

    members: Ints
    sums: Floats
    halves: "list[_Group]" = field(default_factory=list)
    gain: Floats = field(init=False)  # what halving adds to the totals of the two terms

    def plan(self, solution: _Solution) -> None:
        self.halves = [
            _Group(self.members[solution.labels == half], solution.sums[:, half]) for half in (0, 1)
        ]
        self.gain = solution.sums[INTERNAL:].sum(axis=1) - self.sums[INTERNAL:]


@dataclass(frozen=True, eq=False)
class _Problem:
    """Rows to put into k clusters, the other clusters' terms, and each trial's random state."""

    members: Ints
    k: int
    other_terms: Sequence[float]
    states: Sequence[int]


@dataclass(frozen=True)
class _Optimiser:
    documents: Documents
    internal: int
    external: bool
    n_trials: int
    n_iter: int
    random_state: int
    runner: Runner

    def direct(self, k: int) -> _Solution:
        return self._best_of_each([self._whole_problem(k)])[0]

    def refine(self, solution: _Solution) -> _Solution:
        problem = self._whole_problem(solution.sums.shape[1])
        return self._climb(problem, 0, solution.labels.copy())

    def bisections(self, split: str) -> Iterator[list[_Group]]:
        """The clusters for k = 1, 2, ... Each is halved once, and remembers the result."""
        generator = self._generator(0)
        groups = [_Group(np.arange(self.documents.n), self.direct(1).sums[:, 0])]
        while True:
            yield groups
            terms = np.sum([group.sums[INTERNAL:] for group in groups], axis=0)
            candidates = [group for group in groups if len(group.members) > 1]
            if split == "large":
                candidates = [max(candidates, key=lambda group: len(group.members))]
            fresh = [group for group in candidates if not group.halves]
            problems = [
                self._problem(group.members, 2, terms - group.sums[INTERNAL:], generator)
                for group in fresh
            ]
            for group, halves in zip(fresh, self._best_of_each(problems), strict=True):
                group.plan(halves)
            merits = [
                cluto_kernel.merit(self.internal, self.external, *(terms + group.gain))
                for group in candidates
            ]
            parent = candidates[int(np.argmax(merits))]
            groups = [group for group in groups if group is not parent] + parent.halves

    def _generator(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.random_state, stream])

    def _whole_problem(self, k: int) -> _Problem:
        return self._problem(np.arange(self.documents.n), k, np.zeros(2), self._generator(k))

    def _problem(
        self, members: Ints, k: int, other_terms: Floats, generator: np.random.Generator
    ) -> _Problem:
        states = generator.integers(1, cluto_kernel.STATES, self.n_trials if k > 1 else 1)
        return _Problem(members, k, other_terms.tolist(), states.tolist())

    def _best_of_each(self, problems: Sequence[_Problem]) -> list[_Solution]:
        width = self.documents.right.nnz / self.documents.n
        tasks, work = [], 0.0
        for problem in problems:
            trials, cost = range(len(problem.states)), len(problem.members) * width * problem.k
            step = math.ceil(_WORK_PER_TASK / cost)
            tasks += [(problem, trials[first : first + step]) for first in trials[::step]]
            work += cost * len(trials)
        runner = self.runner if work > _WORK_PER_TASK else Runner()
        best: dict[_Problem, _Solution] = {}
        for solution, (problem, _) in zip(
            runner.map(self._best_of, tasks, "Clustering"), tasks, strict=True
        ):
            best[problem] = max(best.get(problem, solution), solution, key=_merit_of)
        return list(best.values())

    def _best_of(self, task: tuple[_Problem, range]) -> _Solution:
        return max((self._climb(task[0], trial) for trial in task[1]), key=_merit_of)

    def _climb(self, problem: _Problem, trial: int, labels: Ints | None = None) -> _Solution:
        documents, k, start = self.documents, problem.k, cluto_kernel.FROM_LABELS
        if labels is None:
            labels = np.empty(len(problem.members), dtype=np.int32)
            # Seed rows find a small, tight cluster. Random labels find the main divides more often.
            start = cluto_kernel.FROM_CHANCE if trial % 2 else cluto_kernel.FROM_SEEDS
        sums = np.zeros((cluto_kernel.N_SUMS, k))
        merit = cluto_kernel.climb(
            documents.kernel_arrays,
            documents.self_similarity,
            documents.similarity_to_all,
            self.internal,
            self.external,
            problem.other_terms[0],
            problem.other_terms[1],
            problem.members,
            start,
            labels,
            np.arange(len(labels)),
            self.n_iter if k > 1 else 0,
            problem.states[trial],
            np.zeros((documents.right.shape[1], k)),
            np.zeros(k),
            sums,
        )
        return _Solution(labels, sums, merit)


def _join(groups: Sequence[_Group], n: int) -> _Solution:
    labels = np.empty(n, dtype=np.int32)
    for label, group in enumerate(groups):
        labels[group.members] = label
    return _Solution(labels, np.stack([group.sums for group in groups], axis=1))


def _in_cluto_order(solution: _Solution) -> Ints:
    """Number the clusters by falling ISim - ESim."""
    sizes, within, overall = solution.sums[[SIZE, WITHIN, OVERALL]]
    outside = np.maximum(len(solution.labels) - sizes, 1)
    order = np.argsort((overall - within) / (sizes * outside) - within / sizes**2, kind="stable")
    return np.argsort(order).astype(np.int32)[solution.labels]


def _check_work(documents: Documents, ks: Sequence[int], method: str, criterion: str) -> None:
    for k in ks:
        if not 1 <= k <= documents.n:
            raise InputError(
                f"Cannot make {counted(k, 'cluster')} from {counted(documents.n, 'document')} "
                f"with content. Give k from 1 to {documents.n:,}."
            )
        if method != "rb" and (cells := k * documents.right.shape[1]) > MAX_CENTROID_CELLS:
            raise InputError(
                f"{method} holds {cells:,} numbers (clusters times columns) at k = {k:,}, and "
                f"the limit is {MAX_CENTROID_CELLS:,}. Use rb, which has no such limit."
            )
    centred = documents.similarity_to_all.sum() <= 1e-13 * documents.n**2
    if centred and not documents.is_graph and cluto_kernel.TERMS[criterion][1]:
        raise InputError(
            f"The rows add up to zero, so {criterion} cannot tell one clustering from another. "
            "Optimise i1 or i2."
        )
