"""Paths as users give them."""

import os

StrPath = str | os.PathLike[str]


def exists(path: StrPath) -> bool:
    """Unlike `Path.exists`, false for a string too long to be a file's name."""
    return os.path.exists(path)  # noqa: PTH110
