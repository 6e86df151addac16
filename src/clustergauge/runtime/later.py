"""Values that are read or made only where their task runs, and dropped after it."""

from collections.abc import Callable
from typing import Any


class Later:
    """Stands for `function(*arguments)` in a task's item."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.function = function
        self.arguments = arguments


def resolve(value: Any) -> Any:
    """`value` with every `Later` in it, or in its tuples, replaced by what it stands for."""
    if isinstance(value, Later):
        return value.function(*map(resolve, value.arguments))
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(resolve, value))
    return value


def perform(task: Callable[[Any], Any], item: Any) -> Any:
    return task(resolve(item))


def unchanged(value: Any) -> Any:
    return value
