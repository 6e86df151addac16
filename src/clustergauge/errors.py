"""What we tell users besides numbers: errors, warnings and notes."""

import difflib
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

_PACKAGE_FOLDER = str(Path(__file__).parent)
_LONGEST_NAME = 80
# Without a space this near the end, as in Chinese, the cut goes between characters.
_LONGEST_WORD = 30

# Opens the refusal of a table, which a caller that can do without features looks for.
NO_FEATURES = "No column of the table can be a feature."


class InputError(ValueError):
    """Input that cannot be used. The message says what, where, and how to mend it."""


class ClusterGaugeWarning(UserWarning):
    """A result was computed, but it may not mean what it seems to."""


class UndefinedMeasureWarning(ClusterGaugeWarning):
    """A measure has no value on this input, so NaN was returned."""


class _Change(str):
    """A note on a change to the data. It stays one when it is copied to other `Notes`."""

    __slots__ = ()


class Notes(list[str]):
    """What was done to the input, in sentences, each given once."""

    def add(self, *texts: str) -> None:
        self.extend(text for text in texts if text not in self)

    def changed(self, text: str) -> None:
        """Add a note that the numbers describe other data than the user passed: a row or column
        was left out, a cell filled in, or labels merged."""
        self.add(_Change(text))

    def warn(self, text: str) -> None:
        """Add a note that casts doubt on the result, and raise it as a warning too."""
        if text not in self:
            self.append(text)
            warn(text)

    def warn_of_changes(self) -> None:
        """For a function that returns a bare number, and so has nowhere to keep its notes."""
        for note in self:
            if isinstance(note, _Change):
                warn(str(note))


def warn(text: str, category: type[Warning] = ClusterGaugeWarning) -> None:
    """Warn at the user's own line, however deep inside the package the cause lies."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, category, stacklevel=level)


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one as a suggestion."""
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    choices = listed(by_folded.values())
    return InputError(f"There is no {kind} {name!r}.{hint} Choose from: {choices}.")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`counted(1, "row")` is "1 row", and `counted(1200, "row")` is "1,200 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 12) -> str:
    """`listed("abcd", 2)` is "a, b and 2 more"."""
    every = list(items)
    texts = [str(item) for item in every[:most]]
    shown = ", ".join(t if len(t) <= _LONGEST_NAME else f"{t[:_LONGEST_NAME]}…" for t in texts)
    return f"{shown} and {len(every) - most:,} more" if len(every) > most else shown


def opening(text: str, length: int, mark: str = " …") -> str:
    """At most `length` characters, cut between words, and then `mark` if there was more."""
    if len(text) <= length:
        return text
    end = text.rfind(" ", max(length - _LONGEST_WORD, 0), length)
    return text[: end if end > 0 else length] + mark
