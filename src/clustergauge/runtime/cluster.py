"""Runs the tasks of a pass on the workers of a Dask cluster.

A scheduler handles few tasks a second, so each worker gets its whole share of the chunks as one
task, which it runs on its own threads. Shares are consecutive, so their results merge in order.
Every value on a worker comes from a task, so the scheduler can make it again if that worker dies.
"""

import contextlib
import heapq
import itertools
import math
import operator
import sys
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from clustergauge.errors import InputError, warn
from clustergauge.runtime.extras import from_extra
from clustergauge.runtime.lazy import Later, leaves, perform, unchanged
from clustergauge.runtime.merging import merged
from clustergauge.runtime.progress import Progress
from clustergauge.runtime.shipping import (
    Parcel,
    clustergauge_task,
    every_result,
    first_results,
    merged_results,
)
from clustergauge.runtime.threads import Item, Part, Runner, runner_for

_TASKS_AHEAD_PER_THREAD = 4
_MERGED_AT_ONCE = 16
# Anything larger that many tasks need goes to one worker, and the others fetch it from there.
_MOST_REPEATED_BYTES = 1 << 14
# Items that carry their own data are sent a few at a time.
_MOST_BYTES_IN_TASK, _MOST_BYTES_IN_PASS = 1 << 24, 1 << 28
# A task's inputs cannot spill to disk, so they get only this share of a worker's memory.
_MEMORY_SHARE = 0.25
_UNREAD_CHUNK_BYTES = 72 << 20
_CONNECTION_SECONDS = 10
_LOOK_FOR_WORKERS_SECONDS, _FIRST_WORKER_SECONDS = 2.0, 20.0

_clients: dict[str, Any] = {}


class Worker(NamedTuple):
    address: str
    threads: int
    memory: float


class _Kept(Later):
    """One of the results that a task left on the worker `home`."""

    def __init__(self, future: Any, place: int, home: str | None) -> None:
        super().__init__(operator.getitem, future, place)
        self.home = home

    def __reduce__(self) -> tuple[Any, ...]:
        return Later, (self.function, *self.arguments)


class _Share(NamedTuple):
    home: str | None
    items: Sequence[Any]


@dataclass(frozen=True)
class ClusterRunner(Runner):
    """`workers` counts the threads of the `members`, which were there when the call began."""

    client: Any = None
    members: tuple[Worker, ...] = ()

    remote: ClassVar[bool] = True
    grain: ClassVar[int] = 4

    def map(
        self, task: Callable[[Item], Part], items: Iterable[Item], label: str
    ) -> Iterator[Part]:
        total = len(items) if isinstance(items, Sized) else None
        with Progress(label, total) as progress:
            if shares := self._shares_of_chunks(items):
                task = self._for_many(task, len(shares))
                futures = self._start(first_results, task, shares, False)
                started = deque(zip(futures, (share.items for share in shares), strict=True))
                del futures  # each result is dropped once it has been read
                parts = self._collected(task, started, iter(()))
            else:
                length = math.ceil((total or 1) / (self.workers * _TASKS_AHEAD_PER_THREAD))
                parts = self._streamed(self._for_many(task, total), iter(items), length)
            for part in parts:
                progress.advance()
                yield part

    def fold(
        self,
        task: Callable[[Item], Part],
        items: Iterable[Item],
        merge: Callable[[Part, Part], Part],
        label: str,
    ) -> Part:
        if not (shares := self._shares_of_chunks(items)):
            return super().fold(task, items, merge, label)
        task = self._for_many(task, len(shares))
        levels = [self._start(merged_results, task, shares, merge)]
        with _releasing(lambda: itertools.chain(*levels)):
            while len(last := levels[-1]) > 1:
                starts = range(0, len(last), _MERGED_AT_ONCE)
                calls = [(merged, merge, last[at : at + _MERGED_AT_ONCE]) for at in starts]
                levels.append(self._submit(calls))
            self._finish(levels[0], label)
            result: Part = _awaited(self.client, levels[-1][0])
        return result

    def keep(self, task: Callable[[Item], Any], items: Iterable[Item], label: str) -> list[Any]:
        items = list(items)
        if len(items) == 1:  # it has no home, as tasks on every worker may want it
            return self._submit([(perform, task, items[0])])
        shares = self._shares(items, _UNREAD_CHUNK_BYTES)
        futures = self._start(every_result, self._for_many(task, len(shares)), shares)
        return [
            _Kept(future, place, share.home)
            for future, share in zip(futures, shares, strict=True)
            for place in range(len(share.items))
        ]

    def adopt(self, delayed: Sequence[Any]) -> list[Any]:
        return list(self.client.compute(list(delayed)))

    def spread(
        self, task: Callable[[Item], Any], items: Sequence[Item], costs: Sequence[float], label: str
    ) -> list[Any]:
        """As `keep`, for a few long tasks that each use all of a worker's threads. Every worker
        gets the same cost for each thread, and each result can travel by itself."""
        homes: list[str | None] = [None] * len(items)
        loads = [(0.0, worker) for worker in sorted(self.members)]
        for place in sorted(range(len(items)), key=lambda at: -costs[at]) if loads else ():
            load, worker = loads[0]
            heapq.heapreplace(loads, (load + costs[place] / worker.threads, worker))
            homes[place] = worker.address
        task = self._for_many(task, len(items))
        futures = self._submit([(perform, task, item) for item in items], homes)
        with _releasing(lambda: futures):
            self._finish(futures, label)
        return futures

    def _shares_of_chunks(self, items: Iterable[Any]) -> list[_Share]:
        """Empty unless the items stand for data that the workers hold or read for themselves."""
        from distributed import Future

        if not (isinstance(items, Sequence) and items):
            return []
        first = items[0]
        if not (isinstance(first, Future) or any(isinstance(one, Later) for one in leaves(first))):
            return []
        is_light = len(Parcel.of(first).content) * len(items) <= _MOST_BYTES_IN_PASS
        return self._shares(items) if is_light else []

    def _shares(self, items: Sequence[Any], result_bytes: int = 0) -> list[_Share]:
        """Items that each use a kept result of their own go where it lies."""
        kept = [next((one for one in leaves(i) if isinstance(one, _Kept)), None) for i in items]
        if all(kept) and len(set(map(id, kept))) == len(items):
            runs = itertools.groupby(
                zip(kept, items, strict=True),
                lambda pair: pair[0] and (pair[0].arguments[0].key, pair[0].home),
            )
            return [_Share(key and key[1], [item for _, item in run]) for key, run in runs]
        if not self.members:
            return [_Share(None, [item]) for item in items]
        item_bytes = self._input_bytes(items) or result_bytes
        shares, start = [], 0
        reached = itertools.accumulate(worker.threads for worker in self.members)
        for worker, threads in zip(self.members, reached, strict=True):
            stop = math.ceil(len(items) * threads / self.workers)
            room = worker.memory * _MEMORY_SHARE / item_bytes if item_bytes else math.inf
            step = int(max(min(room, stop - start), 1))
            shares += [
                _Share(worker.address, items[at : min(at + step, stop)])
                for at in range(start, stop, step)
            ]
            start = stop
        return shares

    def _input_bytes(self, items: Sequence[Any]) -> float:
        """For each item on average, of the chunks of Dask collections that it needs."""
        from distributed import Future

        found = {one.key: one for i in items for one in leaves(i) if isinstance(one, Future)}
        if not found:
            return 0
        self._finish(list(found.values()), "Reading")
        sizes = self.client.nbytes(list(found), summary=False)
        return float(sum(sizes.values()) / len(items))

    def _streamed(self, task: Any, items: Iterator[Any], length: int) -> Iterator[Any]:
        """In batches of up to `length`, on whichever thread of the cluster is free."""

        def batches() -> Iterator[tuple[Any, Sequence[Any]]]:
            for first in items:
                room = _MOST_BYTES_IN_TASK // len(Parcel.of(first).content) if length > 1 else 1
                batch = [first, *itertools.islice(items, max(min(length, room) - 1, 0))]
                yield self._submit([(first_results, task, batch, True)])[0], batch

        waiting = batches()
        started = deque(itertools.islice(waiting, self.workers * _TASKS_AHEAD_PER_THREAD))
        return self._collected(task, started, waiting)

    def _collected(
        self,
        task: Any,
        started: deque[tuple[Any, Sequence[Any]]],
        waiting: Iterator[tuple[Any, Sequence[Any]]],
    ) -> Iterator[Any]:
        """A task whose results grew large has left the rest of its items undone."""
        with _releasing(lambda: [future for future, _ in started]):
            while started:
                parts, (_, items) = _awaited(self.client, started[0][0]), started.popleft()
                started.extend(itertools.islice(waiting, 1))
                yield from parts
                yield from self._streamed(task, iter(items[len(parts) :]), len(parts))

    def _for_many(self, value: Any, n_tasks: int | None) -> Any:
        """The value, or a future of it."""
        if n_tasks == 1 or len(Parcel.of(value).content) <= _MOST_REPEATED_BYTES:
            return value
        return self._submit([(unchanged, value)])[0]

    def _start(
        self, function: Callable[..., Any], task: Any, shares: Sequence[_Share], *more: Any
    ) -> list[Any]:
        calls = [(function, task, share.items, *more) for share in shares]
        return self._submit(calls, [share.home for share in shares], in_turn=True)

    def _submit(
        self,
        calls: Sequence[tuple[Any, ...]],
        homes: Sequence[str | None] = (),
        *,
        in_turn: bool = False,
    ) -> list[Any]:
        """A future for each function with its arguments, from one message to the scheduler.
        `in_turn`, a call waits for the one before it with the same home."""
        from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
        from dask.task_spec import Task, TaskRef

        name = f"clustergauge-{uuid.uuid4().hex}"
        graph, places = {}, {}
        for number, (call, home) in enumerate(itertools.zip_longest(calls, homes)):
            key, (content, futures) = (name, number), Parcel.of(call)
            needs = [future.key for future in futures]
            if in_turn and home and number and home == homes[number - 1]:
                needs.append((name, number - 1))
            graph[key] = Task(key, clustergauge_task, content, *map(TaskRef, needs))
            places[key] = [home] if home else None
        wishes = {"workers": places.get, "allow_other_workers": True} if any(homes) else None
        layers = HighLevelGraph({name: MaterializedLayer(graph, wishes)}, {name: set()})
        with warnings.catch_warnings():
            # Dask suggests scattering large items, but what is scattered dies with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return list(self.client.get(layers, list(graph), sync=False))

    def _finish(self, futures: Sequence[Any], label: str) -> None:
        with Progress(label, len(futures)) as progress:
            for future in futures:
                _wait(self.client, future)
                if future.status == "error":
                    future.result()
                progress.advance()


@contextlib.contextmanager
def _releasing(futures: Callable[[], Iterable[Any]]) -> Iterator[None]:
    """After an error or Ctrl-C, whose traceback would keep them alive, and the workers busy."""
    try:
        yield
    except BaseException:
        for future in futures():
            future.release()
        raise


def is_dask(value: object) -> bool:
    return hasattr(type(value), "__dask_graph__")


def choose_runner(n_jobs: int | None, scheduler: Any, data: Iterable[object] = ()) -> Runner:
    """A cluster for an address or a client, or for Dask `data` while a client is active; and
    otherwise threads."""
    threads = runner_for(n_jobs)
    if scheduler is None:
        if "distributed" not in sys.modules or not any(map(is_dask, data)):
            return threads
        try:
            scheduler = sys.modules["distributed"].default_client()
        except ValueError:
            return threads
    client = scheduler if hasattr(scheduler, "submit") else _connect(scheduler)
    if not (members := _members(client)):
        # A cluster that adapts starts workers only once it has a task.
        _wait(client, client.submit(int, pure=False), _FIRST_WORKER_SECONDS)
        members = _members(client)
    return ClusterRunner(max(sum(worker.threads for worker in members), 1), client, members)


def _members(client: Any) -> tuple[Worker, ...]:
    known = client.scheduler_info(n_workers=-1)["workers"]
    return tuple(
        Worker(address, known[address]["nthreads"], known[address]["memory_limit"] or math.inf)
        for address in sorted(known)
    )


def _awaited(client: Any, future: Any) -> Any:
    _wait(client, future)
    return future.result()


def _wait(client: Any, future: Any, patience: float = math.inf) -> None:
    """If no worker is there to make the result, say so, and give up after `patience` seconds
    unless the client's own cluster has asked for some."""
    deadline, warned = time.monotonic() + patience, False
    while not future.done():
        with contextlib.suppress(TimeoutError):
            future.exception(timeout=_LOOK_FOR_WORKERS_SECONDS)
        if future.done() or client.nthreads():
            continue
        address = client.scheduler.address
        if time.monotonic() > deadline and not getattr(client.cluster, "plan", None):
            raise InputError(
                f"The Dask scheduler at {address} has no workers. Start one with `dask worker "
                f"{address}`, or leave the scheduler out to work on this machine."
            )
        if not warned:
            warned = True
            warn(f"The Dask scheduler at {address} has no workers. Waiting for one.")


def _connect(scheduler: Any) -> Any:
    """The connection stays open, since a result may refer to labels kept on the workers."""
    connect = from_extra("distributed", "dask", "A scheduler").Client
    address = str(getattr(scheduler, "scheduler_address", scheduler))
    if address not in _clients or _clients[address].status != "running":
        try:
            _clients[address] = connect(address, set_as_default=False, timeout=_CONNECTION_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and "
                "give the address that it prints, such as tcp://127.0.0.1:8786."
            ) from error
    return _clients[address]
