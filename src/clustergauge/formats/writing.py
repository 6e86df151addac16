"""Writes a file whole or not at all, and never over an input."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from clustergauge.errors import InputError

StrPath = str | os.PathLike[str]


def refuse_overwriting(path: StrPath, inputs: Iterable[StrPath]) -> None:
    """Call this before long work too, so that the refusal comes at once."""
    target = Path(path)
    for source in map(Path, inputs):
        if target.exists() and source.exists() and target.samefile(source):
            raise InputError(f"{target} is an input of this run. Give another name for the output.")


def write_atomically(path: StrPath, content: str | bytes, inputs: Iterable[StrPath] = ()) -> None:
    refuse_overwriting(path, inputs)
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
