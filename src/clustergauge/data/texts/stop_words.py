"""The words to leave out of some texts: those that a user names, or those of their languages."""

import os
from collections.abc import Sequence

from clustergauge.data.options import StopWords, check_name
from clustergauge.data.texts.languages import Languages, in_words
from clustergauge.data.texts.word_lists import ENGLISH, languages_by_code, words_of
from clustergauge.errors import Notes, counted
from clustergauge.formats.files import exists
from clustergauge.formats.text import read_text

_AUTO, _NONE = "auto", "none"


def stop_words_of(
    given: StopWords | os.PathLike[str],
    encoding: str | None,
    notes: Notes,
    languages: Languages | None = None,
) -> tuple[frozenset[str], str]:
    """The words of named languages, a file or a collection, and what to call them in a note.
    By default they are those of the texts' `languages`, or else English."""
    given, languages = _AUTO if given is None else given, languages or Languages()
    if isinstance(given, os.PathLike) or (isinstance(given, str) and _is_file(given)):
        given = read_text(given, encoding=encoding, notes=notes).replace(",", " ").split()
    if not isinstance(given, str):
        words = frozenset(str(word).lower() for word in given)
        return words, counted(len(words), "stop word")
    by_code = languages_by_code()
    known = [_AUTO, _NONE, *by_code.values()]
    names = [check_name("list of stop words", name, known, by_code) for name in given.split(",")]
    if _AUTO in names:
        names += languages.names or [ENGLISH]
        _note_languages(languages.names, notes)
    used = [name for name in dict.fromkeys(names) if name in by_code.values()]
    return frozenset().union(*map(words_of, used)), f"{in_words(used)} stop words" if used else ""


def _is_file(given: str) -> bool:
    is_name = given.lower() in (_AUTO, _NONE, ENGLISH) or os.path.isdir(given)  # noqa: PTH112
    return not is_name and exists(given)


def _note_languages(names: Sequence[str], notes: Notes) -> None:
    if set(names) - {ENGLISH}:
        notes.add(
            f"The texts seem to be in {in_words(names)}, and the stop words were chosen to suit."
        )
