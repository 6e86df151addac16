"""Checks of the options that are a name or a count."""

import numbers
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from clustergauge.errors import InputError, unknown_name

Name = TypeVar("Name", bound=str)


def check_name(
    kind: str, name: object, known: Iterable[Name], aliases: Mapping[str, Name] | None = None
) -> Name:
    """The known spelling of a name, whatever its case, spaces, hyphens and underscores."""
    names = list(known)
    for spelling, meant in [*zip(names, names, strict=True), *(aliases or {}).items()]:
        if _folded(spelling) == _folded(name):
            return meant
    raise unknown_name(kind, name, names)


def check_count(name: str, value: Any, least: int, most: int | None = None) -> int:
    if isinstance(value, numbers.Integral) and least <= int(value) <= (most or int(value)):
        return int(value)
    span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{name} is {value!r}. Give a whole number {span}.")


def check_seed(random_state: Any) -> int:
    """None is the default seed, so that results repeat."""
    return 0 if random_state is None else check_count("random_state", random_state, 0)


def _folded(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name).casefold())
