"""Reads a file, or standard input, as bytes or as text."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from pathlib import Path

from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import StrPath

MAX_UNPACKED_BYTES = 4 * 2**30
_GZIP_MARK = b"\x1f\x8b"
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


def display_name(path: StrPath) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def plain_suffix(path: StrPath) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def unreadable(path: StrPath, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"There is no file {path}. Check its name and folder.")
    if isinstance(error, IsADirectoryError):
        return InputError(f"{path} is a folder. Name a file in it.")
    return InputError(f"Cannot read {display_name(path)}: {error.strerror or error}.")


def read_bytes(path: StrPath) -> bytes:
    """The content of a file, unpacked if it is gzipped. `-` is standard input."""
    try:
        content = sys.stdin.buffer.read() if os.fspath(path) == "-" else Path(path).read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error
    return _unpack(content, display_name(path)) if content.startswith(_GZIP_MARK) else content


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


def _unpack(content: bytes, name: str) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            while block := stream.read(2**24):
                unpacked.write(block)
                if unpacked.tell() > MAX_UNPACKED_BYTES:
                    raise InputError(
                        f"{name} unpacks to more than {MAX_UNPACKED_BYTES / 2**30:g} GB, the limit "
                        "for gzipped files. Unpack it first."
                    )
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Save it again.") from error
    return unpacked.getvalue()
