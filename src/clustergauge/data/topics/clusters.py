"""Makes topics of the clusters of documents."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clustergauge.data.estimators import steps_of, with_one_noise_label
from clustergauge.data.labels import as_label_column, encode_labels
from clustergauge.data.partition import NOISE, Partition
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.counts import MAX_WORDS, count_words, count_words_by_group
from clustergauge.data.texts.languages import languages_of
from clustergauge.data.texts.reading import TextOptions
from clustergauge.data.texts.stop_words import stop_words_of
from clustergauge.data.texts.tokens import Tokenizer
from clustergauge.data.topics.model import (
    Topics,
    best_columns,
    check_topics,
    log_ratio_terms,
    row_shares,
)
from clustergauge.data.topics.vectorizing import Vectorizing
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.topics.parts import MAX_TOPICS, TopicParts, topic_id
from clustergauge.runtime.threads import Runner

_MAX_CLUSTER_CELLS = 40_000_000
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Clusterer:
    """The last step of a user's estimator, and the steps that lead from texts to it."""

    model: Any
    vectorizing: Vectorizing

    @classmethod
    def of(cls, given: Any) -> "Clusterer | None":
        *before, last = steps_of(given) or [None]
        if hasattr(last, "labels_") or hasattr(type(last), "fit_predict"):
            return cls(last, Vectorizing.of(before))
        return None

    @property
    def tokenizer(self) -> Tokenizer | None:
        """Runs of characters may cluster texts well, but describe nothing."""
        by_characters = getattr(self.vectorizing.vectorizer, "analyzer", "") in ("char", "char_wb")
        return None if by_characters else self.vectorizing.tokenizer

    def labels(self, corpus: Corpus, notes: Notes) -> Any:
        """`labels_` are those of the training texts, so a model that can is asked about these."""
        name = type(self.model).__name__
        is_fitted = any(key.endswith("_") for key in dir(self.model) if not key.startswith("_"))
        if is_fitted and hasattr(self.model, "predict") and self.vectorizing.takes_documents:
            notes.add(f"The documents' clusters are those that the pipeline's {name} predicts.")
            return self.vectorizing.apply(self.model.predict, corpus)
        if not hasattr(self.model, "labels_"):
            raise InputError(f"The {name} holds no labels. Give those of its fit_predict instead.")
        return with_one_noise_label(self.model.labels_, self.model)


def topics_of_clusters(
    labels: Any,
    corpus: Corpus | None,
    options: TextOptions,
    runner: Runner,
    notes: Notes,
    n_words: int,
) -> Topics:
    """A cluster's top words are those that add most to its divergence from the whole corpus."""
    if corpus is None:
        raise InputError("Clusters become topics through their texts. Give texts (--corpus) too.")
    if isinstance(labels, Clusterer):
        labels = labels.labels(corpus, notes)
    clusters = _clusters_of(labels, notes)
    codes = np.asarray(clusters.codes)
    frequencies = count_words(corpus, runner)
    if frequencies.n_documents != len(codes):
        raise InputError(
            f"There are {counted(len(codes), 'label')} for the "
            f"{counted(frequencies.n_documents, 'document')} of {corpus.name}. Give one for each."
        )
    content = _without_stop_words(frequencies.words, corpus, options, runner, notes)
    vocabulary = content[: _MAX_CLUSTER_CELLS // clusters.k]
    if len(vocabulary) < len(content) or len(frequencies.words) == MAX_WORDS:
        notes.add(f"The clusters are described by the {len(vocabulary):,} commonest words only.")
    counts = count_words_by_group(corpus, vocabulary, codes, clusters.k, runner)
    if not counts.any():
        raise InputError(f"The clustered documents of {corpus.name} hold no words.")
    overall = counts.sum(axis=0) / counts.sum()
    words = []
    for row in row_shares(counts):
        telling = best_columns(log_ratio_terms(row, overall), n_words, _ROUNDING)
        words.append([vocabulary[i] for i in telling or best_columns(row, n_words)])
    notes.add("Each cluster's top words are those that set it furthest apart from the corpus.")
    ids = [name if isinstance(name, str) else topic_id(name) for name in clusters.names.tolist()]
    parts = TopicParts(
        ids, words, vocabulary=vocabulary, topic_word=counts, doc_labels=codes, beta=0.0
    )
    return check_topics(parts, notes, n_words)


def _without_stop_words(
    words: list[str], corpus: Corpus, options: TextOptions, runner: Runner, notes: Notes
) -> list[str]:
    """English needs no list, as its stop words set no cluster apart. Beside another language's
    they do."""
    languages = languages_of(corpus, runner)
    if options.stop_words is None and not languages.foreign:
        return words
    left_out, description = stop_words_of(options.stop_words, options.encoding, notes, languages)
    if description:
        notes.add(f"The clusters' words leave out {description}.")
    return [word for word in words if word.lower() not in left_out]


def _clusters_of(labels: Any, notes: Notes) -> Partition:
    marked = encode_labels(as_label_column(labels, "labels"), "labels", notes)
    marked = marked.with_noise_label(NOISE, notes)
    clusters = marked.with_noise("drop")
    if marked.noise_size:
        notes.add(f"Left out the {counted(int(marked.noise_size), 'document')} labelled -1.")
    if unlabelled := int((np.asarray(clusters.codes) < 0).sum() - marked.noise_size):
        notes.add(f"Left out the {counted(unlabelled, 'document')} without a label.")
    if not 0 < clusters.k <= MAX_TOPICS:
        raise InputError(f"There are {clusters.k:,} clusters. Give between 1 and {MAX_TOPICS:,}.")
    return clusters
