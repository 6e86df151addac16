"""How work travels to a Dask worker, and what happens to it there.

It travels as a pickle, in which any future stands for its value on the workers.
"""

import functools
import io
import itertools
import pickle
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

from clustergauge.runtime.lazy import perform, unchanged
from clustergauge.runtime.merging import merged
from clustergauge.runtime.threads import Item, Part, Runner, one_blas_thread

_MOST_RESULT_BYTES = 1 << 25
# A larger function goes to one worker, and the others fetch it from there. That costs the
# scheduler more messages than to copy a small one to each.
_MOST_REPEATED_BYTES = 1 << 18

_arrived: ContextVar[Sequence[Any]] = ContextVar("arrived")


class Parcel(NamedTuple):
    """A pickle, and the futures or other tasks that it mentions."""

    content: bytes
    needs: list[Any]

    @classmethod
    def of(cls, value: object) -> "Parcel":
        packed = io.BytesIO()
        packer = _packer()(packed)
        packer.dump(value)
        return cls(packed.getvalue(), packer.needs)


@functools.cache
def _packer() -> Any:
    import cloudpickle
    from dask.task_spec import TaskRef
    from distributed import Future

    references = Future, TaskRef

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def __init__(self, file: io.BytesIO) -> None:
            super().__init__(file)
            self.needs: list[Any] = []

        def reducer_override(self, value: object) -> Any:
            if not isinstance(value, references):
                return super().reducer_override(value)
            self.needs.append(value)
            return _needed_value, (len(self.needs) - 1,)

    return Packer


def _needed_value(place: int) -> Any:
    return _arrived.get()[place]


def _unpacked(content: bytes, values: Sequence[Any]) -> Any:
    token = _arrived.set(values)
    try:
        return pickle.loads(content)
    finally:
        _arrived.reset(token)


def clustergauge_task(function: bytes, n_needed: int, argument: bytes, *values: Any) -> Any:
    """Runs on a worker. The function needs the first of the `values`, and its argument the rest."""
    call, given = _unpacked(function, values[:n_needed]), _unpacked(argument, values[n_needed:])
    with one_blas_thread():
        return call(given)


class Graph:
    """Tasks that reach the scheduler in one message."""

    def __init__(self) -> None:
        self._name = f"clustergauge-{uuid.uuid4().hex}"
        self._tasks: dict[Any, Any] = {}
        self._homes: dict[Any, list[str]] = {}
        self._needs: list[Any] = []  # a future that nothing refers to would be released

    def add(
        self,
        function: Callable[[Any], Any],
        arguments: Sequence[Any],
        homes: Sequence[str | None] = (),
        *,
        in_turn: bool = False,
    ) -> list[Any]:
        """A task for each argument, and what stands for its result in later ones. `in_turn`, a
        task waits for the one before it with the same home."""
        from dask.task_spec import Task, TaskRef

        shared = Parcel.of(function)
        if len(arguments) > 1 and len(shared.content) > _MOST_REPEATED_BYTES:
            shared = Parcel.of(*self.add(unchanged, [function]))
        added: list[Any] = []
        for number, (argument, home) in enumerate(itertools.zip_longest(arguments, homes)):
            key, own = (self._name, len(self._tasks)), Parcel.of(argument)
            needs = shared.needs + own.needs
            if in_turn and home and number and home == homes[number - 1]:
                needs.append(added[-1])
            parcels = shared.content, len(shared.needs), own.content
            self._tasks[key] = Task(
                key, clustergauge_task, *parcels, *(TaskRef(n.key) for n in needs)
            )
            self._needs += needs
            if home:
                self._homes[key] = [home]
            added.append(TaskRef(key))
        return added

    def submit(self, client: Any, wanted: Sequence[Any]) -> list[Any]:
        """Futures of these tasks alone: each costs the scheduler and the client some messages."""
        from dask.highlevelgraph import HighLevelGraph, MaterializedLayer

        wishes = {"workers": self._homes.get, "allow_other_workers": True} if self._homes else None
        layer = MaterializedLayer(self._tasks, wishes)
        layers = HighLevelGraph({self._name: layer}, {self._name: set()})
        with warnings.catch_warnings():
            # Dask suggests scattering large items, but what is scattered dies with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return list(client.get(layers, [task.key for task in wanted], sync=False))


@dataclass(frozen=True)
class WorkerThreads(Runner):
    """The threads of the Dask worker on which a task finds itself."""

    @classmethod
    def here(cls) -> "WorkerThreads":
        from distributed import get_worker

        return cls(get_worker().state.nthreads)

    def map(
        self, task: Callable[[Item], Part], items: Iterable[Item], label: str = ""
    ) -> Iterator[Part]:
        """Shows no progress. Dask cannot stop a running task, so this looks if it should."""
        from distributed import Reschedule, get_worker

        worker = get_worker()
        own = worker.state.tasks[worker.get_current_task()]
        for part in self._performed(task, items):
            if own.state == "cancelled":
                raise Reschedule
            yield part


def every_result(task: Callable[[Item], Part], items: Sequence[Item]) -> list[Part]:
    return list(WorkerThreads.here().map(task, items))


def merged_results(
    task: Callable[[Item], Part], merge: Callable[[Part, Part], Part], items: Sequence[Item]
) -> Part:
    return merged(merge, WorkerThreads.here().map(task, items))


def first_results(task: Callable[[Item], Part], alone: bool, items: Sequence[Item]) -> list[Part]:
    """As many as make one message of a modest size. `alone`, it leaves other threads to others."""
    if len(items) == 1:
        return [perform(task, items[0])]
    threads = WorkerThreads() if alone else WorkerThreads.here()
    parts: list[Part] = []
    size = 0
    while len(parts) < len(items) and size < _MOST_RESULT_BYTES:
        more = list(threads.map(task, items[len(parts) : len(parts) + threads.workers]))
        parts += more
        size += bytes_in(more)
    return parts


def bytes_in(value: object) -> int:
    """Of its pickle, found without copying arrays."""
    import cloudpickle

    buffers: list[pickle.PickleBuffer] = []
    size = len(cloudpickle.dumps(value, 5, buffers.append))
    return size + sum(memoryview(buffer).nbytes for buffer in buffers)
