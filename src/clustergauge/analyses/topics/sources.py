"""Brings topics and their texts together, since each may depend on the other."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.topics.parts import TopicParts, topic_id
from clustergauge.inputs.labels import as_label_column, encode_labels
from clustergauge.inputs.texts.columns import is_table
from clustergauge.inputs.texts.corpus import Corpus, as_corpus
from clustergauge.inputs.texts.remote import dask_corpus
from clustergauge.inputs.texts.tokens import Splitter, Tokens
from clustergauge.inputs.topics.fitted import analyzer_of
from clustergauge.inputs.topics.model import (
    MAX_TOPICS,
    WORDS_KEPT,
    Topics,
    best_columns,
    check_topics,
    row_shares,
)
from clustergauge.inputs.topics.sources import as_topics, labels_in
from clustergauge.measures.topics.words import log_ratio_terms
from clustergauge.runtime.cluster import is_dask
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.vocabulary import count_words_by_group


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
        or _of_clusters(_column(given, texts.texts, notes), corpus, runner, notes, n_words)
        for number, given in enumerate(labels)
    ]
    return Loaded(models, corpus, reference)


def check_count(name: str, value: Any, least: int) -> int:
    if not isinstance(value, numbers.Integral) or value < least:
        raise InputError(f"{name} is {value!r}. Give a whole number of at least {least}.")
    return int(value)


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
    from clustergauge.inputs.frames import label_column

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


def _of_clusters(
    labels: Any, corpus: Corpus | None, runner: Runner, notes: Notes, n_words: int
) -> Topics:
    """A cluster's top words are those that add most to its divergence from the whole corpus."""
    if corpus is None:
        raise InputError("Clusters become topics through their texts. Give texts (--corpus) too.")
    marked = encode_labels(as_label_column(labels, "labels"), "labels", notes).with_noise_label(-1)
    clusters = marked.with_noise("drop")
    if marked.noise_size:
        notes.add(f"Left out the {counted(int(marked.noise_size), 'document')} labelled -1.")
    if unlabelled := int((np.asarray(clusters.codes) < 0).sum() - marked.noise_size):
        notes.add(f"Left out the {counted(unlabelled, 'document')} without a label.")
    if not 0 < clusters.k <= MAX_TOPICS:
        raise InputError(f"There are {clusters.k:,} clusters. Give between 1 and {MAX_TOPICS:,}.")
    vocabulary, counts = count_words_by_group(corpus, clusters.codes, clusters.k, runner, notes)
    if not counts.any():
        raise InputError(f"The clustered documents of {corpus.name} hold no words.")
    overall = counts.sum(axis=0) / counts.sum()
    words = []
    for row in row_shares(counts):
        telling = best_columns(log_ratio_terms(row, overall), n_words, 1e-12)
        words.append([vocabulary[i] for i in telling or best_columns(row, n_words)])
    notes.add("Each cluster's top words are those that set it furthest apart from the corpus.")
    names = [name if isinstance(name, str) else topic_id(name) for name in clusters.names.tolist()]
    parts = TopicParts(ids=names, words=words, vocabulary=vocabulary, topic_word=counts, beta=0.0)
    return replace(check_topics(parts, notes, n_words), doc_labels=np.asarray(clusters.codes))
