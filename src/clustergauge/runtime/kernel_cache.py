"""Compiled kernels on disk. One that is damaged or out of date is compiled again.

A kernel's machine code holds that of all it calls, and the values of the constants that they read.
Numba's own cache watches only the kernel's file, and raises on a file that was cut short.
"""

import contextlib
import hashlib
import inspect
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numba.cpython.hashing  # holds the symbols of machine code that calls `hash`
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_DIGEST_SIZE = hashlib.sha256().digest_size


def cache_for(kernel: Any) -> Any:
    """In the folder that Numba picks. It raises RuntimeError if none can be written."""
    function = kernel.__wrapped__
    cache = _Cache(function)
    parts = [numba.__version__, *_ingredients(kernel, function.__module__.partition(".")[0], set())]
    name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
    cache._cache_file = _Files(Path(cache.cache_path), name, repr(parts).encode())
    return cache


class _Cache(FunctionCache):  # type: ignore[misc]
    @property
    def has_files(self) -> bool:
        return bool(self._cache_file.exist())

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own first loads all that its compiler knows, and SciPy's BLAS, which takes longer
        than a small job. Machine code needs only the runtime."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


class _Files:
    """A file for each signature, headed by a digest of its content and of its `source`.

    With no index beside them, processes that compile at the same time cannot mix them up.
    """

    def __init__(self, folder: Path, name: str, source: bytes) -> None:
        self._folder, self._name, self._source = folder, name, source

    def exist(self) -> bool:
        return any(self._folder.glob(f"{self._name}.{sys.implementation.cache_tag}.*.nbc"))

    def load(self, key: object) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        digest, content = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
        return pickle.loads(content) if digest == self._digest(content) else None

    def save(self, key: object, compiled: Any) -> None:
        content, path = dumps(compiled), self._path(key)
        draft = path.with_suffix(f".{uuid.uuid4().hex[:16]}.tmp")
        with contextlib.suppress(OSError):  # a full disk only costs the next run some time
            try:
                draft.write_bytes(self._digest(content) + content)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, key: object) -> Path:
        variant = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return self._folder / f"{self._name}.{sys.implementation.cache_tag}.{variant}.nbc"

    def _digest(self, content: bytes) -> bytes:
        return hashlib.sha256(self._source + content).digest()


def _ingredients(value: Any, package: str, seen: set[int]) -> Iterator[object]:
    """All that `value` brings into a kernel's machine code."""
    if hasattr(type(value), "compile_options"):
        if id(value) not in seen:
            seen.add(id(value))
            # Sorted, since the order of a set differs from one process to the next.
            options = value.compile_options.items()
            yield [(name, sorted(one) if isinstance(one, set) else one) for name, one in options]
            yield value.__wrapped__.__defaults__
            yield from _of_function(value.__wrapped__, package, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, value.tobytes()
    elif not (callable(value) or isinstance(value, ModuleType)):
        yield value
    elif (module := inspect.getmodule(value)) and _is_in(package, module) and callable(value):
        # An intrinsic or a class may draw on anything in its file.
        yield hashlib.sha256(inspect.getsource(module).encode()).digest()
    else:
        yield getattr(value, "__name__", None)


def _of_function(function: Callable[..., Any], package: str, seen: set[int]) -> Iterator[object]:
    codes = list(_nested(function.__code__))
    for code in codes:
        constants = [one for one in code.co_consts if not isinstance(one, CodeType)]
        yield code.co_code, code.co_names, code.co_varnames, constants
    names = sorted({name for code in codes for name in code.co_names})
    scopes = [function.__globals__]
    for scope in scopes:  # which grows by our own modules, as for `lanes.load`
        for value in (scope[name] for name in names if name in scope):
            yield from _ingredients(value, package, seen)
            is_ours = isinstance(value, ModuleType) and _is_in(package, value)
            if is_ours and all(vars(value) is not known for known in scopes):
                scopes.append(vars(value))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _is_in(package: str, module: ModuleType) -> bool:
    return module.__name__.partition(".")[0] == package
