"""Reads a file, or standard input, as bytes or as text."""

import codecs
import os
import re
from collections.abc import Iterator
from pathlib import Path

from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import MAX_UNPACKED_BYTES as MAX_UNPACKED_BYTES  # SHIM
from clustergauge.formats.files import StrPath
from clustergauge.formats.files import display_name as display_name  # SHIM
from clustergauge.formats.files import plain_suffix as plain_suffix  # SHIM
from clustergauge.formats.files import read_bytes as read_bytes  # SHIM
from clustergauge.formats.files import unreadable as unreadable  # SHIM

# Unicode and Windows' code pages. A table has too few words to tell rarer encodings from these.
_ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp949", "cp950"),
]
# The default suits prose, and rejects tables full of symbols and codes.
_MOST_CHAOS = 1.0
SAMPLE_BYTES = 2**20
# Valid UTF-8 is no accident, and names and prices fit several code pages about equally well.
_LIKELY = {"ascii": "utf_8", "utf_8": "utf_8", "cp1252": "cp1252"}


def read_text(path: StrPath, *, encoding: str | None = None, notes: Notes | None = None) -> str:
    """The text of a file, without a byte-order mark, and with "\\n" for every line end."""
    return decode(read_bytes(path), display_name(path), encoding=encoding, notes=notes)


def decode(content: bytes, name: str, *, encoding: str | None, notes: Notes | None) -> str:
    return as_utf8(content, name, encoding=encoding, notes=notes).decode()


def as_utf8(content: bytes, name: str, *, encoding: str | None, notes: Notes | None) -> bytes:
    """UTF-8 with plain line ends and no byte-order mark. Plain ASCII is not copied."""
    encoding = encoding or detect_encoding(content, name, notes)
    if encoding != "utf_8" or not content.isascii():
        content = _recoded(content, name, encoding)
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content.removeprefix(codecs.BOM_UTF8)


def detect_encoding(content: bytes, name: str, notes: Notes | None) -> str:
    from charset_normalizer import from_bytes

    matches = from_bytes(
        _sample(content), cp_isolation=_ENCODINGS, threshold=_MOST_CHAOS, preemptive_behaviour=False
    )
    if not matches:
        raise InputError(f"{name} does not look like text. If it is, give its --encoding.")
    fitting = {name for match in matches for name in match.could_be_from_charset}
    encoding = next((_LIKELY[name] for name in _LIKELY if name in fitting), matches[0].encoding)
    if notes is not None and not encoding.startswith("utf"):
        notes.add(f"Read {name} as {encoding}. If letters look wrong, give --encoding.")
    return encoding


def _sample(content: bytes) -> bytes:
    """A stretch from the first letter that is not ASCII: judging all would take far too long."""
    if len(content) < SAMPLE_BYTES:
        return content
    wide = b"\0" in content[:SAMPLE_BYTES]  # UTF-16
    first = None if wide or content.isascii() else re.search(rb"[\x80-\xff]", content)
    start = min(max(first.start() - 256, 0), len(content) - SAMPLE_BYTES) if first else 0
    sample = content[start : start + SAMPLE_BYTES]
    # It ends between words, and so not inside a character.
    pad = b"\0" * wide
    end = max(sample.rfind(pad + space + pad) for space in (b" ", b"\n"))
    return sample[: end + end % 2 * wide] if end > 0 else sample


def _recoded(content: bytes, name: str, encoding: str) -> bytes:
    try:
        return content.decode(encoding).encode()
    except LookupError as error:
        raise InputError(
            f"There is no encoding {encoding!r}. Common ones are utf-8, utf-16 and cp1252."
        ) from error
    except UnicodeError as error:
        raise InputError(f"{name} is not in {encoding} ({error}). Give its --encoding.") from error


def stream_text(path: StrPath, *, encoding: str | None, notes: Notes) -> Iterator[tuple[str, int]]:
    """The text in blocks, each with the number of the file's own bytes that it took."""
    text = read_text(path, encoding=encoding, notes=notes)
    yield text, len(text) if os.fspath(path) == "-" else Path(path).stat().st_size
