"""The values of k to try, as users give them."""

import itertools
import numbers
import re
from collections.abc import Iterable, Iterator, Sequence

from clustergauge.errors import InputError

MAX_VALUES = 1_000
_SPAN = re.compile(r"(\d{1,18})(?:-(\d{1,18}))?")
_DASH = re.compile(r"\s*(?:-|\u2013|\u2014|\.\.+|:|to)\s*")
_HOW = "Give a range such as 1-20 (in Python, range(1, 21)) or a list such as 2,4,8."


def as_k_values(k: int | str | Iterable[int]) -> list[int]:
    """Sorted values without repeats. A single number means every k from 1 up to it."""
    if isinstance(k, str):
        k = int(k) if re.fullmatch(r"\s*\d{1,18}\s*", k) else _parse(k)
    if isinstance(k, numbers.Integral):
        k = range(min(1, int(k)), int(k) + 1)
    if not isinstance(k, Iterable):
        raise InputError(f"k is {k!r}. {_HOW}")
    values = [whole_k(value) for value in itertools.islice(k, MAX_VALUES + 1)]
    if len(values) > MAX_VALUES:
        raise InputError(
            f"k holds more than {MAX_VALUES:,} values, which is the limit for one search. "
            "Try a coarse list such as 10,20,50,100 first, and then a range around the best."
        )
    if not values:
        raise InputError(f"The range of k is empty. {_HOW}")
    return sorted(set(values))


def whole_k(value: object) -> int:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
        if number >= 1 and number.is_integer():
            return int(number)
        value = int(number) if number.is_integer() else number
    raise InputError(f"k must be a whole number of 1 or more, but one is {value!r}.")


def describe_k_values(ks: Sequence[int]) -> str:
    if len(ks) > 2 and ks[-1] - ks[0] == len(ks) - 1:
        return f"{ks[0]} to {ks[-1]}"
    return ", ".join(map(str, ks if len(ks) <= 8 else [*ks[:6], "...", ks[-1]]))


def _parse(text: str) -> Iterator[int]:
    for part in re.split(r"[,;\s]+", _DASH.sub("-", text.lower()).strip(",; ")):
        span = _SPAN.fullmatch(part)
        if span is None:
            raise InputError(f"Cannot read {text!r} as values of k. {_HOW}")
        first, last = int(span[1]), int(span[2] or span[1])
        if last < first:
            raise InputError(f"The range of k {part} runs backwards. Write {last}-{first}.")
        yield from range(first, last + 1)
