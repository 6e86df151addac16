"""Corpora on disk: a file with a document a line, or a folder with a document a file."""

import contextlib
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.files import StrPath, display_name, plain_suffix
from clustergauge.formats.text import read_text, stream_text

LONGEST_LINE = 2**22  # characters
_PROSE_SUFFIXES = (".txt", ".text")
_LINES_TO_TELL_PROSE = 20
_FILES_NOTED = 3
_KEPT_BYTES = 2**26


def stream_lines(
    path: StrPath, encoding: str | None, notes: Notes, *, as_rows: bool = False
) -> Iterator[tuple[str, int]]:
    """Blocks of whole lines, each with the number of the file's bytes that it took.

    `as_rows` is for lines that labels are paired with: none is cut, however long, and blank ones at
    the end of the file do not count.
    """
    rest, taken = "", 0
    for block, size in stream_text(path, encoding=encoding, notes=notes):
        rest, taken = rest + block, taken + size
        end = rest.rfind("\n", 0, len(rest.rstrip() if as_rows else rest)) + 1
        if end:
            yield rest[:end], taken
        elif len(rest) >= LONGEST_LINE and not as_rows:
            notes.add(
                f"{display_name(path)} has a line of more than {LONGEST_LINE:,} characters. It was "
                "read as several documents, to keep memory bounded."
            )
            end = rest.rfind(" ") + 1 or len(rest)
            yield rest[:end] + "\n", taken
        if end:
            rest, taken = rest[end:], 0
    if rest or as_rows:
        yield (rest.rstrip() if as_rows else rest) + "\n", taken


def is_prose(path: Path, encoding: str | None) -> bool:
    """Whether a file's first lines are mostly words, and not ruled into columns by a separator.

    A .txt file gets the benefit of the doubt. Under another name, most lines must also look like
    sentences, which a column of names or the declarations of some other format do not.
    """
    lines = _first_lines(path, encoding) if path.is_file() else []
    fields = re.split(r"[\s,;]+", " ".join(lines))
    if 2 * sum(field[:1].isalpha() for field in fields) <= len(fields):
        return False
    if plain_suffix(path) in _PROSE_SUFFIXES:
        return len(lines) < 3 or _count_ruled(lines, "\t;,") < len(lines)
    sentences = sum(line[0].isalnum() and " " in line for line in lines)
    return 2 * sentences > len(lines) >= 2 * _count_ruled(lines, "\t;,|")


def _count_ruled(lines: list[str], separators: str) -> int:
    """The most lines that hold one of the separators equally often."""
    alike = Counter(
        (mark, line.count(mark)) for line in lines for mark in separators if mark in line
    )
    return max(alike.values(), default=0)


def _first_lines(path: Path, encoding: str | None) -> list[str]:
    """Empty for a file that is no text: its reader says what is wrong with it."""
    opening = ""
    with contextlib.suppress(InputError):
        for block, _ in stream_text(path, encoding=encoding, notes=Notes()):
            opening = (opening + block).lstrip()
            if opening.count("\n") >= _LINES_TO_TELL_PROSE:
                break
    lines = opening.split("\n", _LINES_TO_TELL_PROSE)[:_LINES_TO_TELL_PROSE]
    return [line for line in lines if line.strip()]


def document_files(folder: Path, notes: Notes) -> list[Path]:
    """The visible files under a folder, by name. If some are named .txt, only those."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    files = [
        folder / name for name in names if "/." not in f"/{name}" and (folder / name).is_file()
    ]
    texts = [file for file in files if file.name.lower().endswith((".txt", ".txt.gz"))] or files
    if len(texts) < len(files):
        notes.add(f"Passed over {counted(len(files) - len(texts), 'file')} not named .txt.")
    return texts


class FileTexts:
    """The text of each file, as often as needed. As many as fit in a bounded memory are kept,
    since opening a small file and finding its encoding take longer than counting its words."""

    def __init__(self, files: Sequence[Path], encoding: str | None, notes: Notes) -> None:
        self._files, self._encoding, self._notes = files, encoding, notes
        self._kept: dict[int, tuple[str, tuple[str, ...]]] = {}
        self._room = _KEPT_BYTES

    def __iter__(self) -> Iterator[str]:
        """Only the first few files that are not in UTF-8 get a note of their own."""
        n_noted = 0
        for number in range(len(self._files)):
            text, remarks = self._kept.get(number) or self._read(number)
            n_noted += bool(remarks)
            if n_noted <= _FILES_NOTED:
                self._notes.add(*remarks)
            elif remarks:
                self._notes.add("Further files were not in UTF-8 either, and were read likewise.")
            yield text

    def _read(self, number: int) -> tuple[str, tuple[str, ...]]:
        remarks = Notes()
        text = read_text(self._files[number], encoding=self._encoding, notes=remarks)
        read = text, tuple(remarks)
        self._room -= sys.getsizeof(text)
        if self._room >= 0:
            self._kept[number] = read
        return read
