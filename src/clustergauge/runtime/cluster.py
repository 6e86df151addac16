"""Runs the tasks of a pass on the workers of a Dask cluster.

A scheduler handles few tasks a second, so each worker gets its whole share of the chunks as one
task, which it runs on its own threads. Shares are consecutive, so their results merge in order.
The client only slices a `Mapped` of items, so its time too follows the workers, not the chunks.
Every value on a worker comes from a task, so the scheduler can make it again if that worker dies.
"""

import contextlib
import heapq
import itertools
import math
import operator
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, NamedTuple

from clustergauge.errors import InputError, warn
from clustergauge.runtime.extras import from_extra
from clustergauge.runtime.lazy import Later, Mapped, leaves, perform, unchanged
from clustergauge.runtime.merging import merged
from clustergauge.runtime.progress import Progress
from clustergauge.runtime.shipping import (
    Graph,
    Parcel,
    every_result,
    first_results,
    merged_results,
)
from clustergauge.runtime.threads import Item, Part, Runner, runner_for

_TASKS_AHEAD_PER_THREAD = 4
_MERGED_AT_ONCE = 16
# Of what the client may send anew with each batch of a stream.
_MOST_RESENT_BYTES = 1 << 14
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


class _Held(NamedTuple):
    """The list of results that a task left on the worker `home`."""

    future: Any
    home: str | None


class _Kept(Later):
    def __init__(self, held: _Held, place: int) -> None:
        super().__init__(operator.getitem, held.future, place)
        self.held, self.place = held, place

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
    threads: Runner = field(default_factory=Runner)

    remote: ClassVar[bool] = True
    grain: ClassVar[int] = 4

    @property
    def local(self) -> Runner:
        return self.threads

    def map(
        self, task: Callable[[Item], Part], items: Iterable[Item], label: str
    ) -> Iterator[Part]:
        total = len(items) if isinstance(items, Sized) else None
        with Progress(label, total) as progress:
            if shares := self._shares_of_chunks(items):
                task = self._for_many(task, len(shares))
                futures = self._start(partial(first_results, task, False), shares)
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
        graph = Graph()
        levels = [_added(graph, partial(merged_results, task, merge), shares)]
        while len(last := levels[-1]) > 1:
            starts = range(0, len(last), _MERGED_AT_ONCE)
            groups = [last[at : at + _MERGED_AT_ONCE] for at in starts]
            levels.append(graph.add(partial(merged, merge), groups))
        steps = next(level for level in levels if len(level) <= _MERGED_AT_ONCE)
        futures = graph.submit(self.client, steps + last)
        with _releasing(lambda: futures):
            self._finish(futures[:-1], label)
            result: Part = _awaited(self.client, futures[-1])
        return result

    def keep(self, task: Callable[[Item], Any], items: Sequence[Item], label: str) -> Sequence[Any]:
        if len(items) == 1:  # it has no home, as tasks on every worker may want it
            return self._submit(partial(perform, task), items)
        shares = self._shares(items, _UNREAD_CHUNK_BYTES)
        futures = self._start(partial(every_result, task), shares)
        holders: list[_Held] = []
        places: list[int] = []
        for future, (home, own) in zip(futures, shares, strict=True):
            holders += [_Held(future, home)] * len(own)
            places += range(len(own))
        return Mapped(_Kept, holders, places)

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
        futures = self._submit(partial(perform, task), items, homes)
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
        one, two = (len(Parcel.of(items[:count]).content) for count in (1, 2))
        is_light = one + (two - one) * (len(items) - 1) <= _MOST_BYTES_IN_PASS
        return self._shares(items) if is_light else []

    def _shares(self, items: Sequence[Any], result_bytes: int = 0) -> list[_Share]:
        """Items that each use a kept result of their own go where it lies."""
        if holders := _holders(items):
            edges = [0, *itertools.accumulate(len([*run]) for _, run in itertools.groupby(holders))]
            return [_Share(holders[a].home, items[a:b]) for a, b in itertools.pairwise(edges)]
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

        if not any(isinstance(one, Future) for item in items[:1] for one in leaves(item)):
            return 0
        found = {one.key: one for i in items for one in leaves(i) if isinstance(one, Future)}
        self._finish(list(found.values()), "Reading")
        sizes = self.client.nbytes(list(found), summary=False)
        return float(sum(sizes.values()) / len(items))

    def _streamed(self, task: Any, items: Iterator[Any], length: int) -> Iterator[Any]:
        """In batches of up to `length`, on whichever thread of the cluster is free."""

        def batches() -> Iterator[tuple[Any, Sequence[Any]]]:
            for first in items:
                room = _MOST_BYTES_IN_TASK // len(Parcel.of(first).content) if length > 1 else 1
                batch = [first, *itertools.islice(items, max(min(length, room) - 1, 0))]
                yield self._submit(partial(first_results, task, True), [batch])[0], batch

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
        """The value, or a future of it, for tasks that are submitted one by one."""
        if n_tasks == 1 or len(Parcel.of(value).content) <= _MOST_RESENT_BYTES:
            return value
        return self._submit(unchanged, [value])[0]

    def _start(self, function: Callable[[Any], Any], shares: Sequence[_Share]) -> list[Any]:
        graph = Graph()
        return graph.submit(self.client, _added(graph, function, shares))

    def _submit(
        self,
        function: Callable[[Any], Any],
        arguments: Sequence[Any],
        homes: Sequence[str | None] = (),
    ) -> list[Any]:
        graph = Graph()
        return graph.submit(self.client, graph.add(function, arguments, homes))

    def _finish(self, futures: Sequence[Any], label: str) -> None:
        with Progress(label, len(futures)) as progress:
            for future in futures:
                _wait(self.client, future)
                if future.status == "error":
                    future.result()
                progress.advance()


def _added(graph: Graph, function: Callable[[Any], Any], shares: Sequence[_Share]) -> list[Any]:
    homes = [share.home for share in shares]
    return graph.add(function, [share.items for share in shares], homes, in_turn=True)


def _holders(items: Any) -> Sequence[_Held]:
    """For each item, what holds the kept result that it alone uses. Empty unless all have one."""
    if isinstance(items, Mapped):
        if items.make is _Kept:
            return list(items.columns[0])
        return next(filter(None, map(_holders, items.columns)), [])
    kept: dict[tuple[Any, int], _Held] = {}
    for item in items:
        own = next((one for one in leaves(item) if isinstance(one, _Kept)), None)
        if own is None or (own.held.future.key, own.place) in kept:
            return []
        kept[own.held.future.key, own.place] = own.held
    return list(kept.values())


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
    cores = max(sum(worker.threads for worker in members), 1)
    return ClusterRunner(cores, client, members, threads)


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
