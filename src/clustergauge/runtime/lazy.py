"""Values that are read or made only where their task runs, and dropped after it."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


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


def leaves(item: Any) -> Iterator[Any]:
    """What `resolve` would meet in `item`, other than tuples, outermost first. A subclass of
    `Later` is not looked into."""
    if not isinstance(item, tuple):
        yield item
    inner = item.arguments if type(item) is Later else item if isinstance(item, tuple) else ()
    for one in inner:
        yield from leaves(one)


def perform(task: Callable[[Any], Any], item: Any) -> Any:
    return task(resolve(item))


def unchanged(value: Any) -> Any:
    return value


class lazy(Generic[Value]):
    """As `functools.cached_property`, which on Python 3.11 holds one lock for all instances:
    threads would queue behind each other's passes, and a forked child could wait for ever."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
