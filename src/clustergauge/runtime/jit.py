"""The decorator for compiled kernels.

Kernels are serial and release the GIL; `threads.Runner` spreads them over cores. Numba's own
`parallel=True` can kill the process after a fork or under concurrent callers.

Compiling takes a user's first run 0.1 to 0.7 s for each kernel, and 0.15 s more for each of
NumPy's functions that it calls. So arrays, even those for scratch, are best made by the caller.
"""

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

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


def kernel_beyond(values: int) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """As `kernel`, but Python runs it until it has been given arrays of so many values in all.

    Choose what Python does in about a tenth of a second. The kernel's time must follow the size
    of its arrays, and it must give the same bits either way, which a `vector_kernel` would not.
    Python gets its flat arrays as memoryviews, whose items are quicker, so it may not call their
    methods or divide by zero.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        return cast("Callable[P, R]", _DeferredKernel(function, values))

    return decorate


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
        return {
            "nogil": True,
            "fastmath": self._fastmath,
            "error_model": "numpy",
            "no_cfunc_wrapper": True,  # only callers in C need one
        }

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


class _DeferredKernel(_LazyKernel):
    """Small work is done sooner by the function itself than by compiling it, or importing Numba."""

    def __init__(self, function: Callable[..., Any], values: int) -> None:
        super().__init__(function, fastmath=False)
        self._values_left = values
        self._has_sought_cache = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._values_left > 0 and self._suits_python([*args, *kwargs.values()]):
            with np.errstate(all="ignore"):
                return self._function(*map(_quick_to_index, args), **kwargs)
        return (self._compiled or self._dispatcher())(*args, **kwargs)

    def _suits_python(self, arguments: list[Any]) -> bool:
        """Threads may race over the count, which only moves the moment of compiling."""
        arrays = [one for one in arguments if isinstance(one, np.ndarray)]
        self._values_left -= sum(array.size for array in arrays)
        if not self._has_sought_cache and "numba" in sys.modules:
            self._has_sought_cache = True
            if getattr(self._dispatcher()._cache, "has_files", False):
                self._values_left = 0
        # Beside one of Python's floats, Numba widens a float32 and NumPy does not.
        return self._values_left > 0 and all(array.dtype != np.float32 for array in arrays)


def _quick_to_index(argument: Any) -> Any:
    is_flat = isinstance(argument, np.ndarray) and argument.ndim == 1
    # An array that came over a network may be unaligned, which gives a format that views refuse.
    return argument.data if is_flat and len(argument.data.format) == 1 else argument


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
