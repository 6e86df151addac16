"""Reads a corpus a block at a time: a file with a document a line, or a folder of documents."""

import contextlib
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.files import StrPath
from clustergauge.formats.text import (
    SAMPLE_BYTES,
    decode,
    detect_encoding,
    display_name,
    unreadable,
)

BLOCK_CHARACTERS = 2**21


def stream_lines(path: StrPath, encoding: str | None, notes: Notes) -> Iterator[tuple[str, int]]:
    """Blocks of whole lines, each with the bytes of the file that it took. Gzip is undone."""
    name = display_name(path)
    try:
        with contextlib.ExitStack() as stack:
            piped = os.fspath(path) == "-"
            stored: Any = sys.stdin.buffer if piped else stack.enter_context(Path(path).open("rb"))
            packed = stored.peek(2).startswith(b"\x1f\x8b")
            source: Any = stack.enter_context(gzip.open(stored)) if packed else stored
            head = source.read(SAMPLE_BYTES)
            encoding = _encoding_of(head, name, encoding, notes)
            text = io.TextIOWrapper(io.BufferedReader(_Rejoined(head, source)), encoding, "replace")
            taken = 0
            for block in _whole_lines(text, name, notes):
                if "\ufffd" in block:
                    notes.add(f"Some bytes of {name} are not {encoding}. Check its --encoding.")
                position = stored.tell() if stored.seekable() else taken + len(block)
                yield block, position - taken
                taken = position
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Save it again.") from error
    except UnicodeError as error:
        raise InputError(f"{name} is not in {encoding}. Give another --encoding.") from error
    except OSError as error:
        raise unreadable(path, error) from error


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


def _encoding_of(head: bytes, name: str, encoding: str | None, notes: Notes) -> str:
    if encoding is not None:
        decode(b"\n\0\0\0", name, encoding=encoding, notes=None)  # refuses an unknown name
        return encoding
    return detect_encoding(head, name, notes)


def _whole_lines(text: io.TextIOBase, name: str, notes: Notes) -> Iterator[str]:
    rest = text.read(1).removeprefix("\ufeff")
    while block := text.read(BLOCK_CHARACTERS):
        rest += block
        end = rest.rfind("\n") + 1
        if end:
            yield rest[:end]
        elif len(rest) >= 2 * BLOCK_CHARACTERS:
            notes.add(
                f"{name} has a line of more than {2 * BLOCK_CHARACTERS:,} characters. It was read "
                "as several documents, to keep memory bounded."
            )
            end = rest.rfind(" ") + 1 or len(rest)
            yield rest[:end] + "\n"
        rest = rest[end:]
    if rest:
        yield rest if rest.endswith("\n") else rest + "\n"


class _Rejoined(io.RawIOBase):
    """A stream with its sampled head put back, since a pipe cannot be rewound."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return int(self._head.readinto(buffer) or self._rest.readinto(buffer))
