"""`--level`, by which `choose-k` and `choose-topics` save another answer than the recommended."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from clustergauge.errors import InputError, listed

if TYPE_CHECKING:
    from clustergauge.selection.result import Candidate
    from clustergauge.topics.choosing.result import TopicLevel

Level = TypeVar("Level", "Candidate", "TopicLevel")


def check_level(number: int | None, saved: Path | None, saving_flags: str) -> None:
    """Call this before the work."""
    if number is not None and saved is None:
        raise InputError(f"--level says which labels to save. Add {saving_flags}.")
    if number is not None and number < 1:
        raise InputError(f"--level is {number}. Levels count from 1, the recommended one.")


def numbered_level(levels: Sequence[Level], number: int, way_to_another: str) -> Level:
    if number <= len(levels):
        return levels[number - 1]
    found = listed(f"level {n} (k = {level.k})" for n, level in enumerate(levels, 1))
    raise InputError(
        f"There is no level {number}: the search offers only {found}. Nothing was saved. Leave out "
        f"--level, and for another answer run again with {way_to_another}."
    )
