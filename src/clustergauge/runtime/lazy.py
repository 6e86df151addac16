"""Values that are read or made only where their task runs, and dropped after it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Generic, TypeVar, overload

Value = TypeVar("Value")


class Later:
    """Stands for `function(*arguments)` in a task's item."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.function = function
        self.arguments = arguments


class Mapped(Sequence[Value]):
    """As `map(make, *columns)`, but it has a length and slices, and pickles as its columns.

    So a client can send a worker its share of a pass without making an item for any chunk.
    """

    def __init__(self, make: Callable[..., Value], *columns: Any) -> None:
        self.make = make
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def __iter__(self) -> Iterator[Value]:
        return map(self.make, *self.columns)

    @overload
    def __getitem__(self, index: int) -> Value: ...
    @overload
    def __getitem__(self, index: slice) -> "Mapped[Value]": ...
    def __getitem__(self, index: int | slice) -> "Value | Mapped[Value]":
        cells = (column[index] for column in self.columns)
        return Mapped(self.make, *cells) if isinstance(index, slice) else self.make(*cells)


def each_later(function: Callable[..., Any], *columns: Any) -> Sequence[Any]:
    """A `Later` of the function for each row of the columns."""
    return Mapped(partial(Later, function), *columns)


def zipped(*columns: Any) -> Sequence[Any]:
    return Mapped(_as_tuple, *columns)


def _as_tuple(*cells: Any) -> tuple[Any, ...]:
    return cells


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
