"""The files and columns that a result about topics was made from, so that its page can say."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

from clustergauge.data.specs import file_and_part
from clustergauge.data.topics.prepare import ModelInput
from clustergauge.formats.files import display_name

# Its "role", and as far as known its "file", "column" and "model". A study's key stores these.
Source: TypeAlias = dict[str, str]

_PARTS_OF_A_MODEL = ("topics", "labels", "topic_word", "doc_topic", "vocabulary")


def sources_of(
    models: Mapping[Any, ModelInput],
    texts: Any,
    text_column: str | None,
    reference: Any = None,
    truth: Any = None,
    held_out: Any = None,
) -> list[Source]:
    """What has no name, such as a list or a fitted model, is left out."""
    sources = [
        source | ({"model": str(name)} if len(models) > 1 else {})
        for name, model in models.items()
        for role in _PARTS_OF_A_MODEL
        for source in named(role, getattr(model, role))
    ]
    sources += named("texts", texts, text_column)
    sources += named("reference", reference, text_column if texts is None else None)
    return sources + named("truth", truth) + named("held_out", held_out)


def named(role: str, given: Any, column: str | None = None) -> list[Source]:
    """`given` as a source, if it has a name."""
    if given is None:
        return []
    file = ""
    if isinstance(given, str | os.PathLike):
        file = display_name(given)
        if role in ("labels", "truth"):
            file, column = file_and_part(file)
    elif hasattr(given, "dtype") and isinstance(name := getattr(given, "name", None), str):
        column = name
    known = {key: name for key, name in {"file": file, "column": column}.items() if name}
    return [{"role": role} | known] if known else []
