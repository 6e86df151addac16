"""Merges the results of a pass's tasks into one."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

Part = TypeVar("Part")


def merged(merge: Callable[[Part, Part], Part], parts: Iterable[Part]) -> Part:
    """Neighbours merge as in a binary tree, so a result that grows is copied only a few times."""
    waiting: list[Part] = []
    for count, part in enumerate(parts, 1):
        waiting.append(part)
        for _ in range((count & -count).bit_length() - 1):
            waiting[-2:] = [merge(*waiting[-2:])]
    while len(waiting) > 1:
        waiting[-2:] = [merge(*waiting[-2:])]
    return waiting[0]


def added(earlier: Any, later: Any) -> Any:
    """Of two arrays, or entry by entry of two tuples of them."""
    return tuple(map(added, earlier, later)) if isinstance(earlier, tuple) else earlier + later


def stacked(earlier: Any, later: Any) -> Any:
    """The rows of two arrays, dense or sparse, or entry by entry of two tuples of them."""
    if isinstance(earlier, tuple):
        return tuple(map(stacked, earlier, later))
    if isinstance(earlier, np.ndarray):
        return np.concatenate([earlier, later])
    from scipy import sparse

    return sparse.vstack([earlier, later], format="csr")
