"""Runs the tasks of a pass on the workers of a Dask cluster.

Tasks and items travel as pickles, in which any future stands for its value on the workers. Every
value there comes from a task, so the scheduler can make it again if a worker dies.
"""

import contextlib
import io
import itertools
import math
import pickle
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from typing import Any, ClassVar

from clustergauge.errors import InputError, warn
from clustergauge.runtime.extras import from_extra
from clustergauge.runtime.lazy import perform
from clustergauge.runtime.progress import Progress
from clustergauge.runtime.threads import Item, Part, Runner, one_blas_thread, runner_for

_TASKS_AHEAD_PER_THREAD = 4
_CONNECTION_SECONDS = 10
_LOOK_FOR_WORKERS_SECONDS, _FIRST_WORKER_SECONDS = 2.0, 20.0

_clients: dict[str, Any] = {}


@dataclass(frozen=True)
class ClusterRunner(Runner):
    client: Any = None

    remote: ClassVar[bool] = True
    grain: ClassVar[int] = 4

    def map(
        self, task: Callable[[Item], Part], items: Iterable[Item], label: str
    ) -> Iterator[Part]:
        with Progress(label, len(items) if isinstance(items, Sized) else None) as progress:
            futures = (self._submit(task, item) for item in items)
            pending = deque(itertools.islice(futures, self.workers * _TASKS_AHEAD_PER_THREAD))
            while pending:
                part = _awaited(self.client, pending.popleft())
                pending.extend(itertools.islice(futures, 1))
                progress.advance()
                yield part

    def keep(self, task: Callable[[Item], Any], items: Iterable[Item], label: str) -> list[Any]:
        return [self._submit(task, item) for item in items]

    def adopt(self, delayed: Sequence[Any]) -> list[Any]:
        return list(self.client.compute(list(delayed)))

    def _submit(self, task: Callable[[Item], Any], item: Item) -> Any:
        import cloudpickle
        from distributed import Future

        futures: list[Any] = []

        class Packer(cloudpickle.Pickler):  # type: ignore[misc]
            def persistent_id(self, value: object) -> int | None:
                if not isinstance(value, Future):
                    return None
                futures.append(value)
                return len(futures) - 1

        packed = io.BytesIO()
        Packer(packed).dump((task, item))
        with warnings.catch_warnings():
            # Dask suggests scattering large items, but what is scattered dies with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(clustergauge_task, packed.getvalue(), *futures, pure=False)


def clustergauge_task(packed: bytes, *values: Any) -> Any:
    """Runs on a worker, and gives its name to the tasks on Dask's dashboard."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return values[place]

    with one_blas_thread():
        return perform(*Unpacker(io.BytesIO(packed)).load())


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
    if not (workers := client.nthreads()):
        # A cluster that adapts starts workers only once it has a task.
        _awaited(client, client.submit(int, pure=False), _FIRST_WORKER_SECONDS)
        workers = client.nthreads()
    return ClusterRunner(max(sum(workers.values()), 1), client)


def _awaited(client: Any, future: Any, patience: float = math.inf) -> Any:
    """The result. If no worker is there to make it, say so, and give up after `patience` seconds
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
    return future.result()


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
