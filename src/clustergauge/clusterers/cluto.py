"""CLUTO's partitional methods: repeated bisection (rb), rb refined (rbr), and direct."""

import itertools
import numbers
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from clustergauge.clusterers import cluto_kernel
from clustergauge.clusterers.cluto_kernel import INTERNAL, OVERALL, SIZE, STATES, WITHIN
from clustergauge.errors import InputError, counted, unknown_name
from clustergauge.inputs.documents import Documents
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.progress import Progress
from clustergauge.runtime.threads import Runner

METHODS = ("rb", "rbr", "direct")
CRITERIA = tuple(cluto_kernel.TERMS)
SPLITS = ("best", "large")

MAX_CENTROID_CELLS = 250_000_000

# Below this many non-zeros a task costs less than handing it to a thread.
_ENTRIES_PER_TASK = 100_000
_NO_SEEDS = np.empty(0, dtype=np.int64)


def optimise(
    documents: Documents,
    ks: Iterable[int],
    *,
    method: str = "rb",
    criterion: str = "i2",
    n_trials: int = 10,
    n_iter: int = 10,
    split: str = "best",
    random_state: int = 0,
    runner: Runner | None = None,
) -> dict[int, Ints]:
    """Labels for each k, numbered as CLUTO does, from the tightest cluster down.

    The labels for one k depend neither on the other values of k nor on the number of threads.
    """
    wanted = sorted({int(k) for k in ks})
    _check_options(method, criterion, split, n_trials, n_iter, random_state)
    _check_work(documents, wanted, method, criterion)
    terms = cluto_kernel.TERMS[criterion]
    search = _Search(documents, *terms, n_trials, n_iter, random_state, runner or Runner())
    solutions = []
    if method == "direct":
        with Progress("Clustering", len(wanted)) as progress:
            for k in wanted:
                solutions.append(search.direct(k))
                progress.advance()
    else:
        last = max(wanted, default=0)
        with Progress("Bisecting", last) as progress:
            for groups in itertools.islice(search.bisections(split), last):
                if len(groups) == wanted[len(solutions)]:
                    solutions.append(_join(groups, documents.n))
                progress.advance()
    if method == "rbr":
        solutions = list(search.runner.map(search.refine, solutions, "Refining"))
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


@dataclass(frozen=True)
class _Trial:
    """It starts from `seeds`, which are places in `members`, or without any from `labels`."""

    members: Ints
    k: int
    seeds: Ints
    labels: Ints
    state: int
    other_terms: Sequence[float] = (0.0, 0.0)


@dataclass(frozen=True)
class _Search:
    documents: Documents
    internal: int
    external: bool
    n_trials: int
    n_iter: int
    random_state: int
    runner: Runner

    def direct(self, k: int) -> _Solution:
        if k == 1:
            return self._whole()
        trials = self._trials(np.arange(self.documents.n), k, np.zeros(2), self._generator(k))
        return self._best_of_each([trials])[0]

    def refine(self, solution: _Solution) -> _Solution:
        return self._climb_from(solution.labels.copy(), solution.sums.shape[1])

    def bisections(self, split: str) -> Iterator[list[_Group]]:
        """The clusters for k = 1, 2, ... Each is halved once, and remembers the result."""
        generator = self._generator(0)
        groups = [_Group(np.arange(self.documents.n), self._whole().sums[:, 0])]
        while True:
            yield groups
            terms = np.sum([group.sums[INTERNAL:] for group in groups], axis=0)
            candidates = [group for group in groups if len(group.members) > 1]
            if split == "large":
                candidates = [max(candidates, key=lambda group: len(group.members))]
            fresh = [group for group in candidates if not group.halves]
            trials = [
                self._trials(group.members, 2, terms - group.sums[INTERNAL:], generator)
                for group in fresh
            ]
            for group, halves in zip(fresh, self._best_of_each(trials), strict=True):
                group.plan(halves)
            merits = [
                cluto_kernel.merit(self.internal, self.external, *(terms + group.gain))
                for group in candidates
            ]
            parent = candidates[int(np.argmax(merits))]
            groups = [group for group in groups if group is not parent] + parent.halves

    def _generator(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.random_state, stream])

    def _trials(
        self, members: Ints, k: int, other_terms: Floats, generator: np.random.Generator
    ) -> list[_Trial]:
        n, trials = len(members), []
        for number, state in enumerate(generator.integers(1, STATES, self.n_trials).tolist()):
            # Seed rows find a small, tight cluster. Random halves find the main divide more often.
            if k == 2 and number % 2:
                seeds, labels = _NO_SEEDS, generator.permutation(n).astype(np.int32) % 2
            else:
                seeds, labels = generator.choice(n, k, replace=False), np.empty(n, np.int32)
            trials.append(_Trial(members, k, seeds, labels, state, other_terms.tolist()))
        return trials

    def _best_of_each(self, problems: Sequence[Sequence[_Trial]]) -> list[_Solution]:
        width = self.documents.right.nnz / self.documents.n
        tasks = []
        for problem, trials in enumerate(problems):
            step = max(1, int(_ENTRIES_PER_TASK / (len(trials[0].members) * width)))
            tasks += [(problem, trials[at : at + step]) for at in range(0, len(trials), step)]
        results = zip(tasks, self.runner.map(self._best_trial, tasks, "Clustering"), strict=True)
        return [
            max((solution for _, solution in found), key=lambda solution: solution.merit)
            for _, found in itertools.groupby(results, key=lambda result: result[0][0])
        ]

    def _best_trial(self, task: tuple[int, Sequence[_Trial]]) -> _Solution:
        return max(map(self._climb, task[1]), key=lambda solution: solution.merit)

    def _whole(self) -> _Solution:
        return self._climb_from(np.zeros(self.documents.n, dtype=np.int32), 1)

    def _climb_from(self, labels: Ints, k: int) -> _Solution:
        state = int(self._generator(k).integers(1, STATES))
        return self._climb(_Trial(np.arange(len(labels)), k, _NO_SEEDS, labels, state))

    def _climb(self, trial: _Trial) -> _Solution:
        documents, k, labels = self.documents, trial.k, trial.labels
        sums = np.zeros((cluto_kernel.N_SUMS, k))
        merit = cluto_kernel.climb(
            documents.kernel_arrays,
            documents.self_similarity,
            documents.similarity_to_all,
            self.internal,
            self.external,
            trial.other_terms[0],
            trial.other_terms[1],
            trial.members,
            trial.seeds,
            labels,
            np.arange(len(labels)),
            self.n_iter if k > 1 else 0,
            trial.state,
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


def _check_options(
    method: str, criterion: str, split: str, n_trials: int, n_iter: int, random_state: int
) -> None:
    names = [
        ("method", method, METHODS),
        ("criterion to optimise called", criterion, CRITERIA),
        ("split", split, SPLITS),
    ]
    for kind, name, known in names:
        if name not in known:
            raise unknown_name(kind, name, known)
    counts = [("n_trials", n_trials, 1), ("n_iter", n_iter, 1), ("random_state", random_state, 0)]
    for name, count, least in counts:
        if not isinstance(count, numbers.Integral) or not least <= count < 2**63:
            raise InputError(f"{name} is {count!r}. Give a whole number of {least} or more.")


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
