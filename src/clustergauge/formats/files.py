"""Writes a file whole or not at all, and never over an input."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from clustergauge.errors import InputError

StrPath = str | os.PathLike[str]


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
