"""Clusters of documents, read as topics."""

from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.labels import as_label_column, encode_labels
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.topics.checks import check_topics
from clustergauge.data.topics.model import Topics, best_columns, row_shares
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.topics.parts import MAX_TOPICS, TopicParts, topic_id
from clustergauge.measures.topics.words import log_ratio_terms
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.vocabulary import count_words_by_group


def topics_of_clusters(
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
