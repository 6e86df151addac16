"""Runs the independent tasks of a pass on a short-lived pool of threads."""

import contextlib
import functools
import itertools
import numbers
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from clustergauge.errors import InputError
from clustergauge.runtime.lazy import Later, perform
from clustergauge.runtime.merging import merged
from clustergauge.runtime.progress import Progress

Item = TypeVar("Item")
Part = TypeVar("Part")

_TASKS_AHEAD_PER_WORKER = 6

# On a pool's thread, `ends` has an event for its pass and for each pass around that.
_pool_thread = threading.local()


@dataclass(frozen=True)
class Counted(Generic[Item]):
    """Items that are made only when drawn, yet have a length for the progress bar."""

    make: Callable[[], Iterator[Item]]
    length: int

    def __iter__(self) -> Iterator[Item]:
        return self.make()

    def __len__(self) -> int:
        return self.length


@dataclass(frozen=True)
class Runner:
    """Where tasks run. So that Ctrl-C is answered, a task either takes well under a second or
    calls `stop_if_abandoned` that often."""

    workers: int = 1

    remote: ClassVar[bool] = False
    device: ClassVar[str] = "cpu"
    # How many times longer than usual a block of rows must be, to be worth a task here.
    grain: ClassVar[int] = 1

    @property
    def is_local_cpu(self) -> bool:
        """A cluster and a GPU each have a pass over pairs of their own, and no shortcut for it."""
        return not self.remote and self.device == "cpu"

    @property
    def local(self) -> "Runner":
        """For work on what this process holds."""
        return self

    def map(
        self, task: Callable[[Item], Part], items: Iterable[Item], label: str
    ) -> Iterator[Part]:
        """Yield `task(item)` in the order of `items`, so that merged sums repeat exactly.

        Items are drawn only a few ahead of the results, so a stream stays in bounded memory.
        `task` should be a module's function, or a `partial` of one, so that it can be pickled.
        Any `Later` in an item is resolved just before its task runs.
        """
        total = len(items) if isinstance(items, Sized) else None
        with Progress(label, total) as progress, one_blas_thread():
            for part in self._performed(task, items):
                stop_if_abandoned()
                progress.advance()
                yield part

    def fold(
        self,
        task: Callable[[Item], Part],
        items: Iterable[Item],
        merge: Callable[[Part, Part], Part],
        label: str,
    ) -> Part:
        """The results of at least one item, merged where they were made.

        `merge(earlier, later)` must be associative, up to rounding, and change neither.
        """
        return merged(merge, self.map(task, items, label))

    def run(self, task: Callable[[Item], object], items: Iterable[Item], label: str) -> None:
        """As `map`, for tasks that write into their own part of a shared array."""
        deque(self.map(task, items, label), maxlen=0)

    def keep(self, task: Callable[[Item], Any], items: Sequence[Item], label: str) -> Sequence[Any]:
        """As `map`, but the results stay where they were made, for use in later items."""
        return list(self.map(task, items, label))

    def adopt(self, delayed: Sequence[Any]) -> list[Any]:
        """Make Dask's delayed values usable in items."""
        return [Later(functools.partial(value.compute, scheduler="sync")) for value in delayed]

    def _performed(self, task: Callable[[Item], Part], items: Iterable[Item]) -> Iterator[Part]:
        task = functools.partial(perform, task)
        alone = self.workers == 1 or (isinstance(items, Sized) and len(items) == 1)
        return map(task, items) if alone else self._on_threads(task, iter(items))

    def _on_threads(self, task: Callable[[Item], Part], items: Iterator[Item]) -> Iterator[Part]:
        ended = threading.Event()
        ends = (*getattr(_pool_thread, "ends", ()), ended)
        pool = ThreadPoolExecutor(
            self.workers, "clustergauge", lambda: setattr(_pool_thread, "ends", ends)
        )
        try:
            first = itertools.islice(items, self.workers * _TASKS_AHEAD_PER_WORKER)
            pending: deque[Future[Part]] = deque(pool.submit(task, item) for item in first)
            while pending:
                part = pending.popleft().result()
                pending.extend(pool.submit(task, item) for item in itertools.islice(items, 1))
                yield part
        finally:
            ended.set()
            pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class GpuRunner(Runner):
    """The pass over all pairs of rows runs on the GPU; every other pass, on threads."""

    device: ClassVar[str] = "cuda"
    grain: ClassVar[int] = 16


def stop_if_abandoned() -> None:
    """End this task if nobody waits for it any more. Ctrl-C itself reaches only the main thread."""
    for ended in getattr(_pool_thread, "ends", ()):
        if ended.is_set():
            raise CancelledError


def runner_for(n_jobs: int | None) -> Runner:
    """Read `n_jobs` as scikit-learn does (-1 is every core), except that None is every core."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if n_jobs is None:
        return Runner(cores)
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise InputError(f"n_jobs is {n_jobs!r}. Give a number of threads, or -1 for every core.")
    return Runner(int(n_jobs) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs)))


class _BlasLimit:
    """The limit is process-wide, and overlapping ones leave it stuck, so holders are counted."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._lowered: list[tuple[Any, int]] = []

    @contextlib.contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            if self._holders == 0:
                self._lower()
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._restore()

    def forget_holders(self) -> None:
        """In a forked child, the threads that held the limit no longer exist."""
        if self._holders:
            self._restore()
        self._lock = threading.Lock()
        self._holders = 0

    def _lower(self) -> None:
        """A limit that another thread has set may refuse ours, and is then not ours to restore."""
        with _setting_blas_threads() as libraries:
            before = [(library, library.num_threads) for library in libraries]
            for library in libraries:
                library.set_num_threads(1)
            self._lowered = [(one, count) for one, count in before if one.num_threads != count]

    def _restore(self) -> None:
        with _setting_blas_threads():
            for library, count in self._lowered:
                library.set_num_threads(count)


@contextlib.contextmanager
def _setting_blas_threads() -> Iterator[list[Any]]:
    """From threadpoolctl 3.8, a thread that sets OpenBLAS's limit shuts all others out until it
    leaves a `with` block of limits. So leave an empty one at once."""
    controller = _blas_libraries("scipy.linalg" in sys.modules)
    yield controller.lib_controllers
    with controller.limit(limits=None):
        pass


@functools.cache
def _blas_libraries(scipy_loaded: bool) -> Any:
    """Searching takes milliseconds, so it is repeated only once SciPy has brought its own BLAS."""
    import threadpoolctl

    return threadpoolctl.ThreadpoolController().select(user_api="blas")


_blas_limit = _BlasLimit()
one_blas_thread = _blas_limit.hold
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_blas_limit.forget_holders)
