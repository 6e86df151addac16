"""How work travels to a Dask worker, and what happens to it there.

It travels as a pickle, in which any future stands for its value on the workers.
"""

import io
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

from clustergauge.runtime.lazy import perform
from clustergauge.runtime.merging import merged
from clustergauge.runtime.threads import Item, Part, Runner, one_blas_thread

_MOST_RESULT_BYTES = 1 << 25

_arrived: ContextVar[Sequence[Any]] = ContextVar("arrived")


class Parcel(NamedTuple):
    """A pickle, and the futures that it mentions."""

    content: bytes
    futures: list[Any]

    @classmethod
    def of(cls, value: object) -> "Parcel":
        import cloudpickle
        from distributed import Future

        futures: list[Any] = []

        class Packer(cloudpickle.Pickler):  # type: ignore[misc]
            def reducer_override(self, value: object) -> Any:
                if not isinstance(value, Future):
                    return super().reducer_override(value)
                futures.append(value)
                return _value_of_future, (len(futures) - 1,)

        packed = io.BytesIO()
        Packer(packed).dump(value)
        return cls(packed.getvalue(), futures)


def _value_of_future(place: int) -> Any:
    return _arrived.get()[place]


def clustergauge_task(content: bytes, *values: Any) -> Any:
    """Runs on a worker: the parcel holds a function and its arguments."""
    token = _arrived.set(values)
    try:
        function, *arguments = pickle.loads(content)
    finally:
        _arrived.reset(token)
    with one_blas_thread():
        return function(*arguments)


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
    task: Callable[[Item], Part], items: Sequence[Item], merge: Callable[[Part, Part], Part]
) -> Part:
    return merged(merge, WorkerThreads.here().map(task, items))


def first_results(task: Callable[[Item], Part], items: Sequence[Item], alone: bool) -> list[Part]:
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
