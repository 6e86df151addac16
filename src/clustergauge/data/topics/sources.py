"""Turns whatever users call their topics into `Topics`."""

import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from clustergauge.data.texts.columns import is_table, text_column_of
from clustergauge.data.topics import fitted as topic_models
from clustergauge.data.topics.checks import check_topics
from clustergauge.data.topics.model import WORDS_KEPT, Topics
from clustergauge.errors import InputError, Notes, listed
from clustergauge.formats.files import exists
from clustergauge.formats.topics import files
from clustergauge.formats.topics.lists import topics_of
from clustergauge.formats.topics.parts import TopicParts, topic_number
from clustergauge.formats.topics.vocabularies import read_vocabulary


def as_topics(
    topics: Any,
    *,
    vocabulary: Any = None,
    topic_word: Any = None,
    doc_topic: Any = None,
    vectorizer: Any = None,
    n_words: int = WORDS_KEPT,
    encoding: str | None = None,
    notes: Notes,
) -> Topics:
    if isinstance(topics, Topics):
        return topics
    if topics is None:
        topics, topic_word = topic_word, None
    fitted = topic_models.read_model(topics, vectorizer, notes)
    if fitted is None:
        fitted = topic_models.Fitted(_parts_of(topics, "topics", encoding, notes), vectorizer)
    parts = fitted.parts
    if topic_word is not None:
        weighted = _parts_of(topic_word, "topic_word", encoding, notes)
        if weighted.topic_word is None:
            raise InputError("topic_word holds lists of words. Give a weight for every word.")
        parts = parts.filled_from(_in_order_of(parts, weighted))
    if vocabulary is not None:
        parts = replace(parts, vocabulary=_words_of(vocabulary, parts.topic_word, encoding, notes))
    elif (
        parts.vocabulary is None and parts.topic_word is not None and fitted.vectorizer is not None
    ):
        parts = replace(parts, vocabulary=topic_models.vocabulary_of(fitted.vectorizer))
    if doc_topic is not None:
        parts = replace(parts, doc_topic=_doc_topic_of(doc_topic, parts, encoding, notes))
    checked = check_topics(parts, notes, n_words)
    return replace(
        checked, analyzer=topic_models.analyzer_of(fitted.vectorizer), infer=fitted.infer
    )


def labels_in(topics: Any) -> Any:
    """The clusters of the documents, if that is what was passed for topics."""
    if hasattr(topics, "labels_"):
        return topics.labels_
    if isinstance(topics, str | bytes) or not (
        isinstance(topics, Sequence)
        or getattr(topics, "ndim", None) == 1
        or hasattr(topics, "to_list")
    ):
        return None
    values = list(topics)
    if values and all(isinstance(value, numbers.Real) for value in values):
        return topics
    names = [value for value in values if isinstance(value, str)]
    brief = all(len(name.split()) < 3 and "," not in name for name in set(names))
    return topics if names and brief and 2 * len(set(names)) <= len(names) else None


def _parts_of(value: Any, name: str, encoding: str | None, notes: Notes) -> TopicParts:
    if isinstance(value, TopicParts):
        return value
    if isinstance(value, str | os.PathLike):
        if not (os.fspath(value) == "-" or exists(value)):
            raise InputError(f"There is no file {str(value)[:200]}. Check its name and folder.")
        return files.read_topics(value, encoding, notes)
    if is_table(value):
        return files.topics_in_frame(value, "the table", notes)
    if hasattr(value, "toarray") or _holds_numbers(value):
        return TopicParts(topic_word=value)
    if hasattr(value, "to_dict") and hasattr(value, "index"):
        value = value.to_dict()
    return topics_of(value, name)


def _holds_numbers(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biuf"
    first = value[0] if isinstance(value, Sequence) and value else None
    return (
        isinstance(first, list | tuple | np.ndarray)
        and len(first) > 0
        and all(isinstance(cell, numbers.Real) for cell in first)
    )


def _in_order_of(ranked: TopicParts, weighted: TopicParts) -> TopicParts:
    """Where both sides name the same topics, rows follow the names and not the order."""
    if ranked.ids is None or ranked.words is None:
        return weighted
    names = weighted.ids or list(range(np.shape(weighted.topic_word[:])[0]))
    if names == ranked.ids or sorted(map(str, names)) != sorted(map(str, ranked.ids)):
        return weighted
    rows = [names.index(name) for name in ranked.ids]
    matrix = weighted.topic_word
    matrix = matrix[rows] if hasattr(matrix, "shape") else [matrix[row] for row in rows]
    return TopicParts(vocabulary=weighted.vocabulary, topic_word=matrix, beta=weighted.beta)


def _words_of(vocabulary: Any, matrix: Any, encoding: str | None, notes: Notes) -> list[str]:
    if isinstance(vocabulary, str | os.PathLike):
        size = matrix.shape[-1] if getattr(matrix, "shape", ()) else None
        vocabulary = read_vocabulary(vocabulary, size, encoding, notes)
    elif is_table(vocabulary):
        vocabulary = text_column_of(vocabulary, None, Notes())
    if isinstance(vocabulary, Mapping):
        pairs = [(a, b) if isinstance(b, str) else (b, a) for a, b in vocabulary.items()]
        by_column = {str(column): str(word) for column, word in pairs}  # JSON's keys are text
        columns = [str(column) for column in range(len(pairs))]
        if by_column.keys() == set(columns):
            return [by_column[column] for column in columns]
    elif isinstance(vocabulary, Iterable) and not isinstance(vocabulary, set | frozenset):
        return [str(word) for word in vocabulary]
    raise InputError(
        "Give the vocabulary as the words in the order of the matrix's columns, or as a mapping "
        "between words and column numbers from 0."
    )


def _doc_topic_of(value: Any, parts: TopicParts, encoding: str | None, notes: Notes) -> Any:
    k = len(parts.words) if parts.words is not None else np.shape(parts.topic_word)[0]
    if isinstance(value, str | os.PathLike):
        value = files.read_doc_topic(Path(value), k, encoding, notes)
    if not is_table(value):
        return value
    import narwhals as nw

    from clustergauge.data.frames.roles import is_id_name

    table = nw.from_native(value, eager_only=True)
    keys = (
        [name for name in table.columns if is_id_name(str(name))] if len(table.columns) > k else []
    )
    columns = [c for c in table.iter_columns() if c.dtype.is_numeric() and c.name not in keys]
    if sum(not column.dtype.is_integer() for column in columns) < k:
        for column in table.iter_columns():
            if not (column.name in keys or column.dtype.is_numeric()):
                _refuse_mistyped(value, column)
    numbered = {topic_number(str(column.name)): column for column in columns}
    ids = parts.ids or range(k)
    if all(name in numbered for name in ids):
        columns = [numbered[name] for name in ids if isinstance(name, int)]
    elif len(columns) > k:
        columns = [column for column in columns if not column.dtype.is_integer()]
    if ignored := [str(n) for n in table.columns if n not in {column.name for column in columns}]:
        notes.add(f"Ignored these columns of the documents' topics: {listed(ignored)}.")
    return np.array([column.to_numpy() for column in columns], float).T


def _refuse_mistyped(frame: Any, text: Any) -> None:
    """Text that is mostly numbers is a topic with a slip in it, which the error names."""
    from clustergauge.data.frames import number_column
    from clustergauge.formats.tables.numbers import looks_like_number

    sample = [str(cell) for cell in text.head(100)]
    if 2 * sum(map(looks_like_number, sample)) > len(sample):
        number_column(frame, text.name)
