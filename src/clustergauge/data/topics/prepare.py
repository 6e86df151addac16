"""The one way in for topic models and their texts, since each may depend on the other."""

import numbers
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data.dask_inputs import computed_together, kind_of
from clustergauge.data.label_files import load_labels
from clustergauge.data.labels import as_label_column, encode_labels, label_column, pair_rows
from clustergauge.data.partition import Partition
from clustergauge.data.specs import file_and_part, path_or_sheet
from clustergauge.data.tables import find_column
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.counts import MAX_WORDS, count_words, count_words_by_group
from clustergauge.data.texts.reading import (
    TextOptions,
    corpus_of_tokens,
    holds_table,
    is_collection,
    is_table,
    prepare_corpus,
)
from clustergauge.data.texts.tokens import Tokens
from clustergauge.data.topics.fitted import analyzer_of
from clustergauge.data.topics.model import (
    WORDS_KEPT,
    Topics,
    best_columns,
    check_topics,
    log_ratio_terms,
    row_shares,
)
from clustergauge.data.topics.reading import ModelInput as ModelInput
from clustergauge.data.topics.reading import as_topics
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.files import exists, plain_suffix
from clustergauge.formats.readers import read_texts
from clustergauge.formats.tables.workbooks import WORKBOOK_SUFFIXES
from clustergauge.formats.topics.parts import MAX_TOPICS, TopicParts, topic_id
from clustergauge.runtime.threads import Runner

_MAX_CLUSTER_CELLS = 40_000_000
_ROUNDING = 1e-12


@dataclass(frozen=True)
class TopicData:
    """`corpus` holds the modelled texts, and `reference` any others."""

    models: list[Topics]
    corpus: Corpus | None
    reference: Corpus | None


def prepare_topics(
    models: Sequence[ModelInput],
    texts: Any,
    reference: Any,
    options: TextOptions,
    *,
    runner: Runner,
    notes: Notes,
    n_words: int = WORDS_KEPT,
) -> TopicData:
    """Read the models, then the texts with their analyser, then the topics of any clusterings."""
    labels = {
        n: given for n, model in enumerate(models) if (given := _labels_of(model)) is not None
    }
    # The sheet named is the topics', unless they are in no workbook and there is a corpus.
    of_corpus = texts is not None and not any(map(_is_in_workbook, models))
    no_sheet = replace(options, sheet=None)
    for_topics, for_corpus = (no_sheet, options) if of_corpus else (options, no_sheet)
    topics = {
        number: as_topics(model, for_topics, notes, n_words)
        for number, model in enumerate(models)
        if number not in labels
    }
    analyzers = [model.analyzer for model in topics.values()]
    analyzers += [analyzer_of(model.vectorizer) for model in models]
    analyzer = next(filter(None, analyzers), None)

    def read(source: Any, name: str, options: TextOptions) -> Corpus:
        corpus = prepare_corpus(
            source, options, runner=runner, notes=notes, name=name, analyzer=analyzer
        )
        if analyzer and options.tokenizer is None and corpus.tokenizer is not None:
            whose = "the model's" if len(models) == 1 else "the first model's"
            notes.add(f"Split the texts with {whose} own analyser.")
        return corpus

    if any(isinstance(given, str | os.PathLike) for given in labels.values()):
        texts = _opened_if_table(texts, for_corpus, notes)
    labels = {n: _label_column(given, texts, options, notes) for n, given in labels.items()}
    texts, labels = _in_one_order(texts, labels, runner, notes)
    if texts is None:
        corpus = _own_tokens(list(topics.values()), notes)
    else:
        corpus = read(texts, "the corpus", for_corpus)
    if reference is not None:
        column = options.text_column if texts is None else None
        reference = read(reference, "the reference", replace(no_sheet, text_column=column))
    for number, given in labels.items():
        topics[number] = _topics_of_clusters(given, corpus, runner, notes, n_words)
    return TopicData([topics[number] for number in range(len(models))], corpus, reference)


def named_models(value: Any) -> Mapping[Any, Any] | None:
    """`value` if it maps names to models, and not the names of topics to their words."""
    if not isinstance(value, Mapping) or not value:
        return None
    first = next(iter(value.values()))
    if isinstance(first, str):
        is_topic = not exists(first) and len(first.replace(",", " ").split()) != 1
    elif isinstance(first, Mapping):
        is_topic = all(isinstance(weight, numbers.Real) for weight in first.values())
    else:
        is_flat = isinstance(first, list | tuple) or getattr(first, "ndim", None) == 1
        is_topic = is_flat and all(map(_is_word, first))
    return None if is_topic else value


def model_inputs(models: Mapping[Any, Any], **parts: Any) -> dict[Any, ModelInput]:
    """Each part, such as `doc_topic`, serves all models or is a mapping from their names."""

    def own(part: Any, name: Any) -> Any:
        return part.get(name) if isinstance(part, Mapping) and set(part) <= set(models) else part

    return {
        name: ModelInput(model, **{field: own(part, name) for field, part in parts.items()})
        for name, model in models.items()
    }


def _is_word(entry: Any) -> bool:
    """A word, or a word and its weight."""
    if isinstance(entry, list | tuple) and len(entry) == 2:
        return sum(isinstance(part, str) for part in entry) == 1
    return isinstance(entry, str)


def _is_in_workbook(model: ModelInput) -> bool:
    topics = model.topic_word if model.topics is None else model.topics
    return isinstance(topics, str | os.PathLike) and plain_suffix(topics) in WORKBOOK_SUFFIXES


def _labels_of(model: ModelInput) -> Any:
    """The clusters of the documents, also where they were passed as the topics. Else None."""
    has_topics = model.topics is not None or model.topic_word is not None
    if has_topics == (model.labels is not None):
        raise InputError(
            "Give either the topics, or the documents' clusters as labels (--labels), but not both."
        )
    given = model.topics if has_topics else model.labels
    if hasattr(given, "labels_"):
        return given.labels_
    return given if not has_topics or _looks_like_labels(given) else None


def _looks_like_labels(value: Any) -> bool:
    """One column of numbers, or of short names that repeat."""
    one_column = (
        isinstance(value, Sequence) or getattr(value, "ndim", 0) == 1 or hasattr(value, "to_list")
    )
    if not (one_column and is_collection(value)):
        return False
    cells = list(value)
    if cells and all(isinstance(cell, numbers.Real) for cell in cells):
        return True
    names = [cell for cell in cells if isinstance(cell, str)]
    brief = all(len(name.split()) < 3 and "," not in name for name in set(names))
    return bool(names) and brief and 2 * len(set(names)) <= len(names)


def _opened_if_table(texts: Any, options: TextOptions, notes: Notes) -> Any:
    """Labels may name a column of the texts' file, or be matched to its ids."""
    if isinstance(texts, str | os.PathLike):
        texts = path_or_sheet(os.fspath(texts), notes, options.sheet)
    if isinstance(texts, str) and holds_table(texts, options):
        return read_texts(texts, options.encoding, notes)
    return texts


def _label_column(labels: Any, texts: Any, options: TextOptions, notes: Notes) -> Any:
    if not isinstance(labels, str | os.PathLike):
        return pair_rows({"texts": texts, "labels": labels}, notes, realign=True)["labels"]
    spec, table = os.fspath(labels), texts if is_table(texts) else None
    if table is None and not file_and_part(spec)[0]:
        if kind_of(texts) == "frame":
            return texts[find_column(texts._meta, spec)]
        raise InputError(
            f"labels names the column {spec!r}, but the texts are not a table. "
            f"There is no file {spec} either."
        )
    found = load_labels(spec, table, encoding=options.encoding, notes=notes)
    return label_column(table, found, notes) if isinstance(found, str) else found


def _in_one_order(
    texts: Any, labels: dict[int, Any], runner: Runner, notes: Notes
) -> tuple[Any, dict[int, Any]]:
    """Dask's labels are fetched in one computation with the texts, whose order need not repeat."""
    roles = {n: f"the labels of model {n + 1}" for n, given in labels.items() if kind_of(given)}
    if not roles:
        return texts, labels
    given = {"texts": texts} | {role: labels[n] for n, role in roles.items()}
    computed = computed_together(given, runner, notes)
    for number, role in roles.items():
        parts = runner.map(list, computed[role].parts, "Reading")
        labels = labels | {number: [label for part in parts for label in part]}
    return computed["texts"], labels


def _own_tokens(models: list[Topics], notes: Notes) -> Corpus | None:
    for topics in models:
        if topics.assignments is not None and topics.vocabulary is not None:
            notes.add("No corpus was given, so the tokens that the model holds stand in for it.")
            tokens = Tokens(topics.vocabulary, topics.assignments.words, topics.assignments.starts)
            return corpus_of_tokens(tokens, "the corpus")
    return None


def _topics_of_clusters(
    labels: Any, corpus: Corpus | None, runner: Runner, notes: Notes, n_words: int
) -> Topics:
    """A cluster's top words are those that add most to its divergence from the whole corpus."""
    if corpus is None:
        raise InputError("Clusters become topics through their texts. Give texts (--corpus) too.")
    clusters = _clusters_of(labels, notes)
    codes = np.asarray(clusters.codes)
    frequencies = count_words(corpus, runner)
    if frequencies.n_documents != len(codes):
        raise InputError(
            f"There are {counted(len(codes), 'label')} for the "
            f"{counted(frequencies.n_documents, 'document')} of {corpus.name}. Give one for each."
        )
    vocabulary = frequencies.words[: _MAX_CLUSTER_CELLS // clusters.k]
    if len(vocabulary) < len(frequencies.words) or len(vocabulary) == MAX_WORDS:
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


def _clusters_of(labels: Any, notes: Notes) -> Partition:
    marked = encode_labels(as_label_column(labels, "labels"), "labels", notes).with_noise_label(-1)
    clusters = marked.with_noise("drop")
    if marked.noise_size:
        notes.add(f"Left out the {counted(int(marked.noise_size), 'document')} labelled -1.")
    if unlabelled := int((np.asarray(clusters.codes) < 0).sum() - marked.noise_size):
        notes.add(f"Left out the {counted(unlabelled, 'document')} without a label.")
    if not 0 < clusters.k <= MAX_TOPICS:
        raise InputError(f"There are {clusters.k:,} clusters. Give between 1 and {MAX_TOPICS:,}.")
    return clusters
