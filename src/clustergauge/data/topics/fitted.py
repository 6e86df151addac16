"""Reads fitted topic models through their public methods, without importing their libraries."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clustergauge.data.estimators import steps_of
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.topics.vectorizing import Vectorizing
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.topics.lists import topics_of
from clustergauge.formats.topics.parts import Assignments, TopicParts
from clustergauge.runtime.arrays import Floats

_DROPPED_BY_BERTOPIC = re.compile(r"[^0-9A-Za-z ]")


@dataclass(frozen=True)
class Fitted:
    """`infer` asks the model for the topics of a corpus's documents."""

    parts: TopicParts
    vectorizing: Vectorizing = field(default_factory=Vectorizing)
    infer: Callable[[Corpus], Any] | None = None


def read_model(model: Any, vectorizer: Any, notes: Notes) -> Fitted | None:
    """None if `model` is not a topic model. In a pipeline, the first step with topics is it."""
    steps = steps_of(model)
    for at, step in enumerate(steps):
        if hasattr(step, "get_topic_info") and hasattr(step, "get_topics"):
            return _of_bertopic(step, vectorizer, notes)
        if hasattr(step, "get_topic_word_dist"):
            return Fitted(_of_tomotopy(step, notes))
        if hasattr(step, "get_topics") and hasattr(step, "id2word"):
            return _of_gensim(step)
        if hasattr(step, "components_") and not hasattr(step, "labels_"):
            return _of_sklearn(step, Vectorizing.of(steps[:at], vectorizer))
    if steps and hasattr(steps[-1], "fit"):
        raise _not_fitted(steps[-1])
    return None


def _of_sklearn(model: Any, vectorizing: Vectorizing) -> Fitted:
    weights = model.components_
    weights = np.asarray(weights.toarray() if hasattr(weights, "toarray") else weights)
    # Only LDA's weights count tokens. The rows of a factorisation have no scale of their own.
    sizes = weights.sum(axis=1) if hasattr(model, "topic_word_prior_") else None
    names = getattr(model, "feature_names_in_", None)
    parts = TopicParts(
        vocabulary=None if names is None else [str(name) for name in names],
        topic_word=weights,
        sizes=sizes,
        has_free_signs=True,
    )
    if weights.min() < 0 or not vectorizing.takes_documents:
        return Fitted(parts, vectorizing)
    return Fitted(parts, vectorizing, functools.partial(vectorizing.apply, model.transform))


def _of_gensim(model: Any) -> Fitted:
    weights = np.asarray(model.get_topics())
    vocabulary = [str(model.id2word[number]) for number in range(weights.shape[1])]
    state: Any = getattr(model, "state", None)
    sizes = state.get_lambda().sum(axis=1, dtype=float) if hasattr(state, "get_lambda") else None
    parts = TopicParts(vocabulary=vocabulary, topic_word=weights, sizes=sizes, has_free_signs=True)
    # An AuthorTopicModel has topics for authors, and raises when asked for a document's.
    infers = hasattr(model, "get_document_topics") and not hasattr(model, "get_author_topics")
    if not (infers and hasattr(model.id2word, "doc2bow")):
        return Fitted(parts)
    return Fitted(parts, infer=functools.partial(_infer_with_gensim, model, len(weights)))


def _infer_with_gensim(model: Any, k: int, corpus: Corpus) -> Any:
    rows = []
    for chunk in corpus.chunks():
        tokens = chunk.tokens()
        for number in range(tokens.n_documents):
            bag = model.id2word.doc2bow(tokens.document(number))
            shares = dict(model.get_document_topics(bag, minimum_probability=0))
            rows.append([shares.get(topic, 0) for topic in range(k)])
    return rows


def _of_tomotopy(model: Any, notes: Notes) -> TopicParts:
    vocabulary, kind = list(model.used_vocabs), type(model).__name__
    # It has no words before training begins, and would end the process if asked for its topics.
    if not vocabulary:
        raise _not_fitted(model)
    if kind in ("DTModel", "PAModel", "HPAModel", "MGLDAModel"):
        raise InputError(
            f"A {kind} has several levels or times of topics. Give the word lists of one of them."
        )
    if not model.global_step:
        notes.add(
            f"The {kind} has had no training of its own. Unless it came from convert_to_lda(), "
            "its topics are random."
        )
    extra_prior = _extra_prior(model, vocabulary, notes)
    # With unweighted tokens, counts define the model.
    if kind == "LDAModel" and int(model.tw) == 0 and len(model.docs):
        assignments, alpha = _assignments(model.docs, len(vocabulary)), np.array(model.alpha, float)
        parts = TopicParts.of_assignments(vocabulary, assignments, alpha, model.eta)
        return replace(parts, extra_prior=extra_prior)
    live = [k for k in range(model.k) if getattr(model, "is_live_topic", lambda _: True)(k)]
    shares = [document.get_topic_dist() for document in model.docs] if kind != "HLDAModel" else []
    return TopicParts(
        ids=list(live),
        vocabulary=vocabulary,
        topic_word=[model.get_topic_word_dist(k, normalize=False) for k in live],
        extra_prior=None if extra_prior is None else extra_prior[live],
        doc_topic=np.array(shares)[:, live] if shares else None,
        sizes=np.array(model.get_count_by_topics(), float)[live],
    )


def _assignments(documents: Any, n_words: int) -> Assignments:
    """Without the tokens of words that were removed from the vocabulary."""
    words = [np.asarray(document.words, np.int64) for document in documents]
    topics = [np.asarray(document.topics, np.int64) for document in documents]
    used = [(numbers >= 0) & (numbers < n_words) for numbers in words]
    return Assignments(
        np.concatenate(words)[np.concatenate(used)],
        np.concatenate(topics)[np.concatenate(used)],
        np.cumsum([0, *(mask.sum() for mask in used)]),
    )


def _extra_prior(model: Any, vocabulary: list[str], notes: Notes) -> Floats | None:
    """What `set_word_prior` adds to eta. tomotopy samples with it, but reports without it."""
    priors = enumerate(map(model.get_word_prior, vocabulary))
    seeded = {at: p for at, p in priors if len(p) == model.k and (np.array(p) != model.eta).any()}
    if not seeded:
        return None
    extra = np.zeros((model.k, len(vocabulary)))
    extra[:, list(seeded)] = np.array(list(seeded.values()), float).T - model.eta
    notes.add(
        f"The weights include the priors set for {counted(len(seeded), 'word')}, which tomotopy's "
        "own get_topic_words leaves out."
    )
    return extra


def _of_bertopic(model: Any, vectorizer: Any, notes: Notes) -> Fitted:
    try:
        listed = dict(sorted(model.get_topics().items()))
    except ValueError as error:
        raise _not_fitted(model) from error
    parts = topics_of(listed, "the model")
    own = getattr(model, "vectorizer_model", None)
    weights = getattr(model, "c_tf_idf_", None)
    if weights is not None and hasattr(own, "vocabulary_"):
        notes.add(
            "BERTopic's c-TF-IDF weights stand in for word probabilities, scaled to sum to 1."
        )
        parts = replace(parts, vocabulary=Vectorizing(own).words(), topic_word=weights)
    if (assigned := getattr(model, "topics_", None)) is not None:
        places = {topic: place for place, topic in enumerate(t for t in listed if t != -1)}
        labels = np.array([places.get(topic, -1) for topic in assigned], np.int32)
        sizes = np.bincount(labels[labels >= 0], minlength=len(places)).astype(float)
        parts = replace(parts, doc_labels=labels, sizes=sizes)
    vectorizing = Vectorizing.of(vectorizer=own if vectorizer is None else vectorizer)
    if getattr(model, "language", None) == "english":
        vectorizing = replace(vectorizing, cleaners=(_as_bertopic_cleans, *vectorizing.cleaners))
    return Fitted(parts, vectorizing)


def _as_bertopic_cleans(documents: list[str]) -> list[str]:
    """In English it deletes all but ASCII letters and digits, so that e-mail becomes email."""
    return [_DROPPED_BY_BERTOPIC.sub("", re.sub(r"[\t\n]", " ", text)) for text in documents]


def _not_fitted(model: Any) -> InputError:
    return InputError(f"The {type(model).__name__} has no topics. Fit a topic model first.")
