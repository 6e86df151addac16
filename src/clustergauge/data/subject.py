"""What a result is about, for a reader who did not make it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clustergauge.data.specs import file_and_part


@dataclass(frozen=True)
class Subject:
    """The names of the data's file, the labels and the truth, as far as they have any.

    Folders are left out, since a page may be mailed.
    """

    data: str | None = None
    labels: str | None = None
    truth: str | None = None

    @classmethod
    def of(cls, X: Any, labels: Any, truth: Any) -> "Subject":
        is_named = isinstance(X, str | os.PathLike) and os.fspath(X) != "-"
        return cls(_name_of(X) if is_named else None, _name_of(labels), _name_of(truth))


def _name_of(given: Any) -> str | None:
    """Of a column, FILE or FILE:PART, or of a series."""
    if not isinstance(given, str | os.PathLike):
        name = getattr(given, "name", None) if hasattr(given, "to_frame") else None
        return name if isinstance(name, str) and name else None
    spec = os.fspath(given)
    file, part = (spec, "") if os.path.isdir(spec) else file_and_part(spec)  # noqa: PTH112
    return ":".join(filter(None, (Path(file).name, part))) or None
