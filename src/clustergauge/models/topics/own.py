"""The user's own topic model: a scikit-learn estimator, or a function of the texts and k."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.estimators import steps_of
from clustergauge.data.texts.reading import TextOptions
from clustergauge.data.topics.bags import Bags
from clustergauge.data.topics.model import WORDS_KEPT, row_shares
from clustergauge.data.topics.reading import ModelInput, as_topics
from clustergauge.errors import InputError, Notes, counted
from clustergauge.models.topics.fit import Fit, TopicModel, fit_on_counts, without_idf

_NAMES_FOR_SEED = ("random_state", "seed")
_WANTED = (
    "a fitted gensim or tomotopy model, a scikit-learn pipeline that starts with a vectoriser, or "
    "a pair of a topic-word matrix and its words"
)


def own_model(algorithm: Any) -> TopicModel:
    """An estimator is left unfitted and unchanged."""
    if hasattr(algorithm, "get_params"):
        estimator = algorithm() if isinstance(algorithm, type) else algorithm
        name = type(steps_of(estimator)[-1]).__name__
        fit = functools.partial(_fit_estimator, estimator, name)
    elif callable(algorithm):
        name = getattr(getattr(algorithm, "func", algorithm), "__name__", "the function")
        name = name.replace("<lambda>", "the function")
        fit = functools.partial(_fit_function, algorithm, name)
    else:
        raise InputError(
            f"algorithm is a {type(algorithm).__name__}. Give 'nmf', 'lda', a scikit-learn "
            "estimator or a function (texts, k) -> model. Ready models go to compare_topics."
        )
    return TopicModel(name, fit, fit, take_turns=True)


def _fit_estimator(estimator: Any, name: str, bags: Bags, k: int, seed: int) -> Fit:
    """It gets the counts, unless it has a vectoriser of its own. Every run has its own seed."""
    from sklearn.base import clone

    model = clone(estimator)
    steps = steps_of(model)
    if "n_components" not in steps[-1].get_params():
        raise InputError(
            f"{name} has no n_components to vary. Give NMF, LatentDirichletAllocation, a pipeline "
            "that ends in one, or a function (texts, k) -> model."
        )
    steps[-1].set_params(n_components=k)
    for step in steps:
        if "random_state" in step.get_params():
            step.set_params(random_state=seed)
    if any(hasattr(step, "build_analyzer") for step in steps):
        return _fit_on_texts(model.fit(bags.documents()), name, bags, k)
    if not hasattr(model, "fit_transform"):
        raise InputError(f"{name} is no topic model. Give NMF or LatentDirichletAllocation.")
    return fit_on_counts(model, bags, model.fit_transform(bags.counts.copy()))


def _fit_function(function: Callable[..., Any], name: str, bags: Bags, k: int, seed: int) -> Fit:
    seeds = {}
    with contextlib.suppress(ValueError):  # a compiled function may have no signature
        seeds = {
            key: seed for key in _NAMES_FOR_SEED if key in inspect.signature(function).parameters
        }
    try:
        model = function(bags.documents(), k, **seeds)
    except Exception as error:
        error.add_note(f"choose_topics called {name} with a list of the texts, and k = {k}.")
        raise
    return _fit_on_texts(model, name, bags, k)


def _fit_on_texts(model: Any, name: str, bags: Bags, k: int) -> Fit:
    """The model has its own words. It is judged on those that the bags have too."""
    given = ModelInput(model)
    if isinstance(model, tuple) and len(model) == 2 and hasattr(model[0], "shape"):
        given = ModelInput(model[0], vocabulary=model[1])
    role = f"The result of {name} for k = {k}"
    try:
        topics = as_topics(given, TextOptions(), Notes(), WORDS_KEPT)
    except InputError as error:
        raise InputError(f"{role} cannot be read. Return {_WANTED}. ({error})") from error
    if topics.topic_word is None or topics.vocabulary is None:
        raise InputError(f"{role} lacks a weight of 0 or more for every word. Return {_WANTED}.")
    if topics.k != k:
        raise InputError(f"{role} has {counted(topics.k, 'topic')}. Fit as many as k says.")
    ours = {word.lower(): n for n, word in enumerate(bags.words)}
    ours |= {word: n for n, word in enumerate(bags.words)}
    columns = np.array([ours.get(word, ours.get(word.lower(), -1)) for word in topics.vocabulary])
    if (known := columns >= 0).sum() < 2:
        raise InputError(
            f"{role} has other words than the texts, such as {topics.vocabulary[0]!r}. Give the "
            "texts as lists of the words that the model is to have."
        )
    weights = np.zeros((k, len(bags.words)))
    np.add.at(weights.T, columns[known], without_idf(topics.topic_word, steps_of(model)).T[known])
    # What the model holds of its documents is about only those that it was fitted on.
    bare = replace(topics, doc_topic=None, doc_labels=None, assignments=None)
    return Fit(
        bare, row_shares(weights), transform=lambda every: bare.document_topics(every.corpus)
    )
