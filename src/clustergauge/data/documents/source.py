"""Which files hold documents, and the texts in a folder or in a file of lines."""

import re
from pathlib import Path

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.cluto import is_cluto_file
from clustergauge.formats.corpora import document_files
from clustergauge.formats.text import plain_suffix, read_text

_PROSE_SUFFIXES = {".txt", ".text"}
_SAMPLE_LINES = 20


def is_documents_path(path: Path) -> bool:
    """Whether this is a folder, a CLUTO file or lines of prose, and not a table."""
    return path.is_dir() or is_cluto_file(path) or _is_prose(path)


def _is_prose(path: Path) -> bool:
    """A .txt file may hold a table too: mostly numbers, or as many separators on every line."""
    if plain_suffix(path) not in _PROSE_SUFFIXES or not path.is_file():
        return False
    lines = read_text(path).lstrip().split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    lines = [line for line in lines if line.strip()]
    fields = re.split(r"[\s,;]+", " ".join(lines))
    wordy = sum(field[:1].isalpha() for field in fields) > len(fields) / 2
    separators = [{line.count(mark) for line in lines} for mark in "\t;,"]
    ruled = len(lines) > 2 and any(len(counts) == 1 and 0 not in counts for counts in separators)
    return wordy and not ruled


def read_lines(path: Path, encoding: str | None, notes: Notes) -> list[str]:
    text = read_text(path, encoding=encoding, notes=notes)
    notes.add(f"Each line of {path.name} is one document.")
    return text.rstrip().split("\n")


def read_folder(folder: Path, encoding: str | None, notes: Notes) -> tuple[list[str], list[str]]:
    """The names and texts of the files in and below a folder, in the order of their names."""
    if not (files := document_files(folder, notes)):
        raise InputError(f"The folder {folder} holds no files. Each document needs its own file.")
    notes.add(f"Read {counted(len(files), 'file')} as documents, in the order of their names.")
    names = [file.relative_to(folder).as_posix() for file in files]
    return names, [read_text(file, encoding=encoding) for file in files]
