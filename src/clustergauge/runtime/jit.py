"""The decorator for compiled kernels.

Kernels are serial and release the GIL; `threads.Runner` spreads them over cores. Numba's own
`parallel=True` can kill the process after a fork or under concurrent callers.
"""

import contextlib
import functools
import os
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from clustergauge.runtime import progress

P = ParamSpec("P")
R = TypeVar("R")

# These let loops with sums be vectorised. Unlike full fastmath they keep NaN and infinity.
_REORDER_SUMS = {"reassoc", "contract", "nsz"}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on first use, keeping the order of its arithmetic."""
    return cast("Callable[P, R]", _LazyKernel(function, fastmath=False))


def vector_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """As `kernel`, but the compiler may reorder sums to use vector instructions."""
    return cast("Callable[P, R]", _LazyKernel(function, fastmath=_REORDER_SUMS))


class _LazyKernel:
    """Stands in for a Numba function, so that importing a module does not import Numba."""

    _lock = threading.RLock()

    def __init__(self, function: Callable[..., Any], fastmath: bool | set[str]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._fastmath = fastmath
        self._compiled: Any = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return (self._compiled or self._dispatcher())(*args, **kwargs)

    @property
    def compile_options(self) -> dict[str, Any]:
        return {"nogil": True, "fastmath": self._fastmath, "error_model": "numpy"}

    def __reduce__(self) -> str:
        return self._function.__qualname__

    @property
    def _numba_type_(self) -> Any:
        """Numba reads this when one kernel calls another."""
        return self._dispatcher()._numba_type_

    def _dispatcher(self) -> Any:
        with self._lock:
            if self._compiled is None:
                import numba

                from clustergauge.runtime.kernel_cache import cache_for

                _announce_compilation()
                compiled = numba.njit(self._function, **self.compile_options)
                with contextlib.suppress(RuntimeError):  # a read-only install has no cache
                    compiled._cache = cache_for(self)
                self._compiled = compiled
            return self._compiled


@functools.cache
def _announce_compilation() -> None:
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"].py_func.__module__.startswith("clustergauge."):
                progress.announce_once("Compiling for this machine. Later runs start at once.")

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Announcer())


def _unlock_in_child() -> None:
    _LazyKernel._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_in_child)
