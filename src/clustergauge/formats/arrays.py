"""Reads NumPy's .npy and .npz files, and SciPy's sparse .npz, without ever unpickling."""

import math
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from clustergauge.errors import InputError, Notes, listed
from clustergauge.formats.files import Source, StrPath, unreadable

ARRAY_SUFFIXES = (".npy", ".npz")
MAX_SPARSE_SIDE = 2**31 - 1
_DAMAGE = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def is_array_file(path: StrPath) -> bool:
    return Path(path).suffix.lower() in ARRAY_SUFFIXES


def holds_array(content: bytes) -> bool:
    return content.startswith(np.lib.format.MAGIC_PREFIX)


def refuse_misnamed(source: Source, notes: Notes) -> NoReturn:
    """An array is memory-mapped, so it is known by its name, before anything is read."""
    raise InputError(f"{source.name} is a NumPy array. Pass it as a file whose name ends in .npy.")


def read_array(path: StrPath) -> Any:
    """A dense array (memory-mapped from .npy), or a sparse one."""
    try:
        with Path(path).open("rb") as stream:
            mark = stream.read(6)
        if mark == np.lib.format.MAGIC_PREFIX:
            return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
        if mark.startswith(b"PK"):
            return _read_archive(path)
    except InputError:
        raise
    except OSError as error:
        raise unreadable(path, error) from error
    except MemoryError as error:
        raise InputError(f"{path} claims an array that does not fit in memory.") from error
    except _DAMAGE as error:
        if "object" in str(error).lower() and isinstance(error, ValueError):
            raise InputError(
                f"{path} holds Python objects, which could run code when loaded. Save it again "
                "as numbers or text, with array.astype(float) or array.astype(str)."
            ) from error
        raise InputError(f"{path} is damaged or cut short ({error}). Save it again.") from error
    raise InputError(f"{path} is not a NumPy file. Save it with numpy.save or numpy.savez.")


def _read_archive(path: StrPath) -> Any:
    with Path(path).open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
        names = archive.files
        if {"format", "shape", "data"} <= set(names):
            return _read_sparse(path, [int(side) for side in archive["shape"]])
        chosen = names if len(names) == 1 else [name for name in names if name.lower() == "x"]
        if len(chosen) != 1:
            raise InputError(
                f"{path} holds these arrays: {listed(names) or 'none'}. "
                "Save the one to use alone, or name it X."
            )
        array = archive[chosen[0]]
    if not isinstance(array, np.ndarray):
        raise InputError(f"{path} is a zip file without a NumPy array. Save it with numpy.savez.")
    return array


def _read_sparse(path: StrPath, shape: list[int]) -> Any:
    from scipy import sparse

    if max(shape, default=math.inf) > MAX_SPARSE_SIDE:
        raise InputError(
            f"{path} claims the shape {tuple(shape)}. The limit is {MAX_SPARSE_SIDE:,} a side."
        )
    matrix = sparse.load_npz(path)
    if hasattr(matrix, "check_format"):
        # An index out of range would otherwise reach compiled code unchecked.
        matrix.check_format(full_check=True)
    return matrix
