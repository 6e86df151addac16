"""Reads the bytes of a file, and writes one whole or not at all, never over an input."""

import gzip
import io
import os
import secrets
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path

from clustergauge.errors import InputError

StrPath = str | os.PathLike[str]

MAX_UNPACKED_BYTES = 4 * 2**30
_GZIP_MARK = b"\x1f\x8b"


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


def check_output(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Call this before long work too, so that the refusal comes at once. Among `inputs` may be
    names that are no files."""
    target = Path(path)
    try:
        if target.is_dir():
            raise InputError(f"Cannot write {target}: it is a folder. Name a file in it.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {target}: there is no folder {target.parent}.")
        if target.exists() and any(exists(one) and target.samefile(one) for one in inputs):
            raise InputError(f"{target} is an input of this run. Give another name for the output.")
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error


def write_atomically(path: StrPath, content: str | bytes, inputs: Iterable[StrPath] = ()) -> None:
    check_output(path, inputs)
    target = Path(path).resolve()
    draft = target.parent / f".{secrets.token_hex(6)}.part"
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def exists(path: StrPath) -> bool:
    """Unlike `Path.exists`, false for a string too long to be a file's name."""
    return os.path.exists(path)  # noqa: PTH110
