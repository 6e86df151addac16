"""Names for the array types that the package passes around."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
AnyArray: TypeAlias = NDArray[Any]
Sparse: TypeAlias = Any  # a scipy.sparse.csr_array; SciPy ships no types
Column: TypeAlias = Sequence[Any] | AnyArray


def object_array(items: Iterable[Any]) -> AnyArray:
    """Unlike `np.array`, this keeps tuples whole and 1 apart from "1"."""
    return np.fromiter(items, dtype=object)


def is_absent(value: object) -> bool:
    """None, NaN, NaT or pandas' NA. An array is never absent, whatever it holds."""
    if value is None or type(value).__name__ == "NAType":
        return True
    return not hasattr(value, "__len__") and bool(value != value)
