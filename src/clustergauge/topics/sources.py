"""Brings topics and their texts together, since each may depend on the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from clustergauge.data.texts.columns import is_table
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.reading import as_corpus
from clustergauge.data.texts.remote import dask_corpus
from clustergauge.data.texts.tokens import Splitter, Tokens
from clustergauge.data.topics.fitted import analyzer_of
from clustergauge.data.topics.model import WORDS_KEPT, Topics
from clustergauge.data.topics.sources import as_topics, labels_in
from clustergauge.errors import InputError, Notes
from clustergauge.runtime.cluster import is_dask
from clustergauge.runtime.threads import Runner
from clustergauge.topics.clusters import topics_of_clusters


@dataclass(frozen=True)
class ModelSource:
    """One model as the user gave it. See `evaluate_topics` for the fields."""

    topics: Any = None
    labels: Any = None
    vocabulary: Any = None
    topic_word: Any = None
    doc_topic: Any = None
    vectorizer: Any = None


@dataclass(frozen=True)
class TextSource:
    texts: Any = None
    reference: Any = None
    text_column: str | None = None
    tokenizer: Splitter | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Loaded:
    models: list[Topics]
    corpus: Corpus | None
    reference: Corpus | None


def load(
    sources: Sequence[ModelSource],
    texts: TextSource,
    runner: Runner,
    notes: Notes,
    n_words: int = WORDS_KEPT,
) -> Loaded:
    """Read the models, then the texts with their analyser, then the topics of any clusterings."""
    labels = [_labels_of(source) for source in sources]
    read = {
        number: as_topics(
            source.topics,
            vocabulary=source.vocabulary,
            topic_word=source.topic_word,
            doc_topic=source.doc_topic,
            vectorizer=source.vectorizer,
            n_words=n_words,
            encoding=texts.encoding,
            notes=notes,
        )
        for number, source in enumerate(sources)
        if labels[number] is None
    }
    analyzers = [topics.analyzer for topics in read.values() if topics.analyzer]
    analyzers += filter(None, (analyzer_of(source.vectorizer) for source in sources))
    tokenizer = texts.tokenizer or next(iter(analyzers), None)

    def opened(value: Any, name: str, column: str | None) -> Corpus:
        reader = partial(as_corpus, encoding=texts.encoding)
        if is_dask(value):
            reader = partial(dask_corpus, runner=runner)
        corpus = reader(value, name=name, tokenizer=tokenizer, text_column=column, notes=notes)
        if analyzers and texts.tokenizer is None and corpus.splitter is not None:
            whose = "the model's" if len(sources) == 1 else "the first model's"
            notes.add(f"Split the texts with {whose} own analyser.")
        return corpus

    if texts.texts is None:
        corpus = _own_tokens(list(read.values()), notes)
    else:
        corpus = opened(texts.texts, "the corpus", texts.text_column)
    reference = None
    if texts.reference is not None:
        column = texts.text_column if texts.texts is None else None
        reference = opened(texts.reference, "the reference", column)
    models = [
        read.get(number)
        or topics_of_clusters(_column(given, texts.texts, notes), corpus, runner, notes, n_words)
        for number, given in enumerate(labels)
    ]
    return Loaded(models, corpus, reference)


def _labels_of(source: ModelSource) -> Any:
    given = source.topics is not None or source.topic_word is not None
    if given == (source.labels is not None):
        raise InputError(
            "Give either the topics, or the documents' clusters as labels (--labels), but not both."
        )
    return labels_in(source.topics) if given else getattr(source.labels, "labels_", source.labels)


def _own_tokens(models: list[Topics], notes: Notes) -> Corpus | None:
    for topics in models:
        if topics.assignments is not None and topics.vocabulary is not None:
            notes.add("No corpus was given, so the tokens that the model holds stand in for it.")
            own = Tokens(topics.vocabulary, topics.assignments.words, topics.assignments.starts)
            return as_corpus(own, notes=notes)
    return None


def _column(labels: Any, texts: Any, notes: Notes) -> Any:
    from clustergauge.data.frames import label_column

    if hasattr(labels, "reindex") and hasattr(texts, "reindex"):
        keys, wanted = labels.index, texts.index
        if not keys.equals(wanted) and keys.is_unique and set(keys) == set(wanted):
            notes.add("Matched the labels to the texts by their index.")
            return labels.loc[wanted]
    if not isinstance(labels, str):
        return labels
    if not is_table(texts):
        raise InputError(f"labels names the column {labels!r}, but the texts are not a table.")
    return label_column(texts, labels, notes)
