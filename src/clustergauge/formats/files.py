"""Reads the bytes of a file, and writes one whole or not at all, never over an input."""

import contextlib
import gzip
import io
import os
import secrets
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from clustergauge.errors import InputError

StrPath = str | os.PathLike[str]

MAX_UNPACKED_BYTES = 4 * 2**30
_GZIP_MARK = b"\x1f\x8b"


@dataclass(frozen=True)
class Source:
    """A file of data, with what the user said about it. It is read at most once."""

    path: StrPath
    sheet: str | int | None = None
    encoding: str | None = None
    given_content: bytes | None = None

    @property
    def name(self) -> str:
        return display_name(self.path)

    @cached_property
    def content(self) -> bytes:
        return read_bytes(self.path) if self.given_content is None else self.given_content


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


@contextlib.contextmanager
def opened(path: StrPath) -> Iterator[tuple[io.BufferedIOBase, io.BufferedIOBase]]:
    """A file's content, unpacked if it is gzipped, and the file itself. `-` is standard input."""
    try:
        with contextlib.ExitStack() as stack:
            stored: Any
            if os.fspath(path) == "-":
                stored = io.BufferedReader(sys.stdin.buffer)
                stack.callback(stored.detach)
            else:
                stored = stack.enter_context(Path(path).open("rb"))
            is_packed = stored.peek(2).startswith(_GZIP_MARK)
            yield stack.enter_context(gzip.open(stored)) if is_packed else stored, stored
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        name = display_name(path)
        raise InputError(f"{name} is a damaged gzip file ({error}). Save it again.") from error
    except OSError as error:
        raise unreadable(path, error) from error


def read_bytes(path: StrPath) -> bytes:
    """The whole content of a file, as `opened` gives it."""
    with opened(path) as (content, stored):
        if content is stored:
            if os.fspath(path) != "-" and stored.seekable():
                # With bytes left in its buffer, read() would copy the whole file once more.
                return content.read(os.fstat(stored.fileno()).st_size) + content.read()
            return content.read()
        unpacked = io.BytesIO()
        while block := content.read(2**24):
            unpacked.write(block)
            if unpacked.tell() > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{display_name(path)} unpacks to more than {MAX_UNPACKED_BYTES / 2**30:g} GB, "
                    "the limit for gzipped files. Unpack it first."
                )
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
        if not target.is_file():
            return
        if any(exists(one) and target.samefile(one) for one in _with_contents(inputs)):
            raise InputError(f"{target} is an input of this run. Give another name for the output.")
        if not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {target}: it is read-only. Give another name.")
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error


def _with_contents(inputs: Iterable[StrPath]) -> Iterator[StrPath]:
    """Where a folder is an input, so is every file in it."""
    for one in inputs:
        yield one
        if exists(one) and os.fspath(one) and Path(one).is_dir():
            yield from Path(one).rglob("*")


def write_atomically(path: StrPath, content: str | bytes, inputs: Iterable[StrPath] = ()) -> None:
    """A file that is replaced keeps its permissions. A pipe or a device is written to as it is."""
    check_output(path, inputs)
    target, content = Path(path), content.encode() if isinstance(content, str) else content
    try:
        old = target.stat() if target.exists() else None
        if old is None or stat.S_ISREG(old.st_mode):
            _replace(target.resolve(), content, old)
        else:
            target.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _replace(target: Path, content: bytes, old: os.stat_result | None) -> None:
    draft = target.parent / f".{secrets.token_hex(6)}.part"
    try:
        # Not even the draft may be open to more people than the file was.
        draft.touch(0o666 if old is None else 0o600, exist_ok=False)
        draft.write_bytes(content)
        if old is not None:
            with contextlib.suppress(OSError, AttributeError):  # not allowed, or on Windows
                os.chown(draft, -1, old.st_gid)
                os.chown(draft, old.st_uid, -1)
            with contextlib.suppress(PermissionError):  # some file systems have no modes
                draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(target)
    finally:
        if draft.exists():
            draft.unlink()


def exists(path: StrPath) -> bool:
    """Unlike `Path.exists`, false for a string too long to be a file's name."""
    return os.path.exists(path)  # noqa: PTH110
