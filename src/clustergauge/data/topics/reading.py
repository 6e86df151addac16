"""From one model as the user gave it, in whatever form and however many parts, to `Topics`."""

import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from clustergauge.data.roles import is_id_name
from clustergauge.data.specs import file_and_part, path_or_sheet
from clustergauge.data.tables import number_column
from clustergauge.data.texts.reading import (
    TextOptions,
    eager_frame,
    is_collection,
    is_table,
    text_column_of,
)
from clustergauge.data.topics.fitted import Fitted, read_model
from clustergauge.data.topics.mistaken import check_not_documents
from clustergauge.data.topics.model import Topics, check_topics, checked_matrix
from clustergauge.data.topics.vectorizing import Vectorizing
from clustergauge.errors import InputError, Notes, listed
from clustergauge.formats.files import display_name, exists
from clustergauge.formats.tables.numbers import looks_like_number
from clustergauge.formats.topics import files
from clustergauge.formats.topics.lists import not_topics, topics_of
from clustergauge.formats.topics.parts import TopicId, TopicParts, topic_number
from clustergauge.runtime.arrays import Floats

_CELLS_TO_TELL_NUMBERS = 100


@dataclass(frozen=True)
class ModelInput:
    """One model as the user gave it. See `evaluate_topics` for the fields."""

    topics: Any = None
    labels: Any = None
    vocabulary: Any = None
    topic_word: Any = None
    doc_topic: Any = None
    vectorizer: Any = None


def as_topics(model: ModelInput, options: TextOptions, notes: Notes, n_words: int) -> Topics:
    topics, topic_word, encoding = model.topics, model.topic_word, options.encoding
    if isinstance(topics, Topics):
        return topics
    if topics is None:
        topics, topic_word = topic_word, None
    if (fitted := read_model(topics, model.vectorizer, notes)) is None:
        parts = _parts_of(topics, "topics", options.sheet, encoding, notes)
        check_not_documents(parts.words or [], _file_name(topics), notes)
        fitted = Fitted(parts, Vectorizing.of(vectorizer=model.vectorizer))
    parts, vectorizing = fitted.parts, fitted.vectorizing
    if topic_word is not None:
        weighted = _parts_of(topic_word, "topic_word", None, encoding, notes)
        if weighted.topic_word is None:
            raise InputError("topic_word holds lists of words. Give a weight for every word.")
        parts = parts.filled_from(_in_order_of(parts, weighted))
    lacks_words = parts.vocabulary is None and parts.topic_word is not None
    if model.vocabulary is not None:
        words = _words_of(model.vocabulary, parts.topic_word, encoding, notes)
        parts = replace(parts, vocabulary=words)
    elif lacks_words and vectorizing.vectorizer is not None:
        parts = replace(parts, vocabulary=vectorizing.words())
    if model.doc_topic is not None:
        parts = replace(parts, doc_topic=_doc_topic_of(model.doc_topic, parts, encoding, notes))
    checked = check_topics(parts, notes, n_words)
    return replace(checked, analyzer=vectorizing.tokenizer, infer=fitted.infer)


def _file_name(topics: Any) -> str | None:
    if isinstance(topics, str | os.PathLike):
        return display_name(Path(topics))
    return "The table" if is_table(topics) else None


def _parts_of(
    value: Any, name: str, sheet: str | None, encoding: str | None, notes: Notes
) -> TopicParts:
    """Any weights are an array, since the other parts are matched to its shape."""
    parts = _unchecked_parts(value, name, sheet, encoding, notes)
    if parts.topic_word is None:
        return parts
    return replace(parts, topic_word=checked_matrix(parts.topic_word))


def _unchecked_parts(
    value: Any, name: str, sheet: str | None, encoding: str | None, notes: Notes
) -> TopicParts:
    if isinstance(value, str | os.PathLike):
        spec = os.fspath(value)
        file, named_sheet = file_and_part(spec)
        if file:
            return files.read_topics(file, encoding, notes, named_sheet or sheet)
        if not exists(spec):
            raise InputError(f"There is no file {spec[:200]}. Check its name and folder.")
        return files.read_folder(Path(spec), encoding, notes)
    if is_table(value):
        return files.topics_in_frame(eager_frame(value), "the table", notes)
    if hasattr(value, "toarray") or _holds_numbers(value):
        return TopicParts(topic_word=value)
    return topics_of(_word_lists(value, name), name)


def _word_lists(value: Any, name: str) -> Any:
    """A list or a mapping, once it and each of its topics are known to be safe to go through."""
    if not is_collection(value):
        raise not_topics(value, name)
    if hasattr(value, "to_dict") and hasattr(value, "index"):
        value = value.to_dict()
    topics = value if isinstance(value, Mapping) else list(value)
    for topic in topics.values() if isinstance(topics, Mapping) else topics:
        if isinstance(topic, Iterable) and not (isinstance(topic, str) or is_collection(topic)):
            raise not_topics(topic, f"an entry of {name}")
    return topics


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
    names = weighted.ids or list(range(len(weighted.topic_word)))
    if names == ranked.ids or sorted(map(str, names)) != sorted(map(str, ranked.ids)):
        return weighted
    matrix = weighted.topic_word[[names.index(name) for name in ranked.ids]]
    return TopicParts(vocabulary=weighted.vocabulary, topic_word=matrix, beta=weighted.beta)


def _words_of(vocabulary: Any, matrix: Any, encoding: str | None, notes: Notes) -> list[str]:
    if isinstance(vocabulary, str | os.PathLike):
        vocabulary = path_or_sheet(os.fspath(vocabulary), notes)
    if isinstance(vocabulary, str):
        size = matrix.shape[-1] if getattr(matrix, "shape", ()) else None
        vocabulary = files.read_vocabulary(vocabulary, size, encoding, notes)
    elif is_table(vocabulary):
        vocabulary = text_column_of(vocabulary, None, Notes())
    if isinstance(vocabulary, Mapping):
        pairs = [(a, b) if isinstance(b, str) else (b, a) for a, b in vocabulary.items()]
        by_column = {str(column): str(word) for column, word in pairs}  # JSON's keys are text
        columns = [str(column) for column in range(len(pairs))]
        if by_column.keys() == set(columns):
            return [by_column[column] for column in columns]
    elif is_collection(vocabulary) and not isinstance(vocabulary, set | frozenset):
        return [str(word) for word in vocabulary]
    raise InputError(
        "Give the vocabulary as the words in the order of the matrix's columns, or as a mapping "
        "between words and column numbers from 0."
    )


def _doc_topic_of(value: Any, parts: TopicParts, encoding: str | None, notes: Notes) -> Any:
    k = len(parts.words) if parts.words is not None else np.shape(parts.topic_word)[0]
    if isinstance(value, str | os.PathLike):
        value = path_or_sheet(os.fspath(value), notes)
    if isinstance(value, str):
        value = files.read_doc_topic(Path(value), k, encoding, notes)
    return _topic_columns(value, parts.ids or range(k), notes) if is_table(value) else value


def _topic_columns(table: Any, ids: Sequence[TopicId], notes: Notes) -> Floats:
    """Those named after the topics, or else the columns of numbers that are no ids or counts."""
    frame, k = eager_frame(table), len(ids)
    has_spare = len(frame.columns) > k
    candidates = [c for c in frame.iter_columns() if not (has_spare and is_id_name(str(c.name)))]
    columns = [column for column in candidates if column.dtype.is_numeric()]
    fractional = [column for column in columns if not column.dtype.is_integer()]
    if len(fractional) < k:
        for column in candidates:
            if not column.dtype.is_numeric() and _is_mostly_numbers(column):
                number_column(table, column.name)  # a topic with a slip, which the error names
    numbered = {topic_number(str(column.name)): column for column in columns}
    if all(name in numbered for name in ids):
        columns = [numbered[name] for name in ids if isinstance(name, int)]
    elif len(columns) > k:
        columns = fractional
    chosen = {column.name for column in columns}
    if ignored := [str(name) for name in frame.columns if name not in chosen]:
        notes.add(f"Ignored these columns of the documents' topics: {listed(ignored)}.")
    return np.array([column.to_numpy() for column in columns], float).T


def _is_mostly_numbers(column: Any) -> bool:
    cells = [str(cell) for cell in column.head(_CELLS_TO_TELL_NUMBERS)]
    return 2 * sum(map(looks_like_number, cells)) > len(cells)
