"""Reads fitted topic models through their public methods, without importing their libraries."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.tokens import Tokenizer
from clustergauge.errors import InputError, Notes
from clustergauge.formats.topics.lists import topics_of
from clustergauge.formats.topics.parts import Assignments, TopicParts


@dataclass(frozen=True)
class Fitted:
    """`infer` asks the model for the topics of a corpus's documents."""

    parts: TopicParts
    vectorizer: Any = None
    infer: Callable[[Corpus], Any] | None = None


def read_model(model: Any, vectorizer: Any, notes: Notes) -> Fitted | None:
    """None if `model` is not a topic model."""
    if hasattr(model, "named_steps"):
        steps = [step for _, step in model.steps]
        vectorizer = next((step for step in steps if hasattr(step, "build_analyzer")), vectorizer)
        fitted = read_model(steps[-1], vectorizer, notes)
        infer = functools.partial(_transform, model.transform)
        return fitted and replace(fitted, infer=infer if vectorizer is steps[0] else None)
    if hasattr(model, "get_topic_info") and hasattr(model, "get_topics"):
        fitted = _of_bertopic(model, notes)
        return fitted if vectorizer is None else replace(fitted, vectorizer=vectorizer)
    if hasattr(model, "get_topic_word_dist"):
        return Fitted(_of_tomotopy(model))
    if hasattr(model, "get_topics") and hasattr(model, "id2word"):
        return _of_gensim(model)
    if hasattr(model, "components_") and not hasattr(model, "labels_"):
        return _of_sklearn(model, vectorizer)
    if hasattr(model, "fit") and not hasattr(model, "labels_"):
        raise _not_fitted(model)
    return None


def vocabulary_of(vectorizer: Any) -> list[str]:
    try:
        return [str(word) for word in vectorizer.get_feature_names_out()]
    except (AttributeError, ValueError) as error:
        raise InputError(
            f"The {type(vectorizer).__name__} knows no words. Give the fitted CountVectorizer or "
            "TfidfVectorizer that made the model's input."
        ) from error


def analyzer_of(vectorizer: Any) -> Tokenizer | None:
    """The vectoriser's single words in reading order. Its n-grams are found later, as phrases."""
    if not hasattr(vectorizer, "build_analyzer"):
        return None
    if vectorizer.analyzer != "word":
        return Tokenizer(vectorizer.build_analyzer())
    rule = functools.partial(_split, vectorizer.build_preprocessor(), vectorizer.build_tokenizer())
    return Tokenizer(rule, stop_words=frozenset(vectorizer.get_stop_words() or ()))


def _split(preprocess: Callable[[str], str], split: Callable[[str], Any], text: str) -> Any:
    return split(preprocess(text))


def _of_sklearn(model: Any, vectorizer: Any) -> Fitted:
    weights = np.asarray(model.components_)
    # Only LDA's weights count tokens. The rows of a factorisation have no scale of their own.
    sizes = weights.sum(axis=1) if hasattr(model, "topic_word_prior_") else None
    names = getattr(model, "feature_names_in_", None)
    parts = TopicParts(
        vocabulary=None if names is None else [str(name) for name in names],
        topic_word=weights,
        sizes=sizes,
    )
    if vectorizer is None or weights.min() < 0:
        return Fitted(parts, vectorizer)
    infer = functools.partial(
        _transform, lambda texts: model.transform(vectorizer.transform(texts))
    )
    return Fitted(parts, vectorizer, infer)


def _transform(transform: Callable[[list[str]], Any], corpus: Corpus) -> Any:
    return np.concatenate([transform(chunk.strings()) for chunk in corpus.chunks()])


def _of_gensim(model: Any) -> Fitted:
    weights = np.asarray(model.get_topics())
    vocabulary = [str(model.id2word[number]) for number in range(weights.shape[1])]
    state: Any = getattr(model, "state", None)
    sizes = state.get_lambda().sum(axis=1, dtype=float) if hasattr(state, "get_lambda") else None
    parts = TopicParts(vocabulary=vocabulary, topic_word=weights, sizes=sizes)
    if not (hasattr(model, "get_document_topics") and hasattr(model.id2word, "doc2bow")):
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


def _of_tomotopy(model: Any) -> TopicParts:
    # An untrained model ends the process when asked for its topics.
    if not model.global_step or not len(model.used_vocabs):
        raise _not_fitted(model)
    vocabulary = list(model.used_vocabs)
    kind = type(model).__name__
    if kind == "LDAModel" and int(model.tw) == 0:  # unweighted tokens, so counts define the model
        words = [np.asarray(document.words, np.int64) for document in model.docs]
        topics = [np.asarray(document.topics, np.int64) for document in model.docs]
        used = [(w >= 0) & (w < len(vocabulary)) for w in words]
        if words:
            assignments = Assignments(
                np.concatenate(words)[np.concatenate(used)],
                np.concatenate(topics)[np.concatenate(used)],
                np.cumsum([0, *(mask.sum() for mask in used)]),
            )
            alpha = np.array(model.alpha, float)
            return TopicParts.of_assignments(vocabulary, assignments, alpha, model.eta)
    if kind in ("DTModel", "PAModel", "HPAModel", "MGLDAModel"):
        raise InputError(
            f"A {kind} has several levels or times of topics. Give the word lists of one of them."
        )
    live = [k for k in range(model.k) if getattr(model, "is_live_topic", lambda _: True)(k)]
    shares = [document.get_topic_dist() for document in model.docs] if kind != "HLDAModel" else []
    return TopicParts(
        ids=list(live),
        vocabulary=vocabulary,
        topic_word=[model.get_topic_word_dist(k) for k in live],
        doc_topic=np.array(shares)[:, live] if shares else None,
        sizes=np.array(model.get_count_by_topics(), float)[live],
    )


def _of_bertopic(model: Any, notes: Notes) -> Fitted:
    try:
        listed = dict(sorted(model.get_topics().items()))
    except ValueError as error:
        raise _not_fitted(model) from error
    parts = topics_of(listed, "the model")
    vectorizer = getattr(model, "vectorizer_model", None)
    weights = getattr(model, "c_tf_idf_", None)
    if weights is not None and hasattr(vectorizer, "vocabulary_"):
        notes.add(
            "BERTopic's c-TF-IDF weights stand in for word probabilities, scaled to sum to 1."
        )
        parts = replace(parts, vocabulary=vocabulary_of(vectorizer), topic_word=weights)
    if (assigned := getattr(model, "topics_", None)) is not None:
        places = {topic: place for place, topic in enumerate(t for t in listed if t != -1)}
        labels = np.array([places.get(topic, -1) for topic in assigned], np.int32)
        sizes = np.bincount(labels[labels >= 0], minlength=len(places)).astype(float)
        parts = replace(parts, doc_labels=labels, sizes=sizes)
    return Fitted(parts, vectorizer)


def _not_fitted(model: Any) -> InputError:
    return InputError(f"The {type(model).__name__} has no topics. Fit a topic model first.")
