"""The way from texts to the columns of a fitted model: a vectoriser, and the steps around it."""

import copy
import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data.estimators import steps_of
from clustergauge.data.texts.corpus import Chunk, Corpus
from clustergauge.data.texts.tokens import Tokenizer
from clustergauge.errors import InputError
from clustergauge.runtime.lazy import lazy

Cleaner = Callable[[Any], Any]

_WORDS_TRIED = 20


@dataclass(frozen=True)
class Vectorizing:
    """Documents go through the `cleaners`, the `vectorizer`, and then the steps `after` it."""

    vectorizer: Any = None
    after: tuple[Any, ...] = ()
    cleaners: tuple[Cleaner, ...] = ()

    @classmethod
    def of(cls, steps: Sequence[Any] = (), vectorizer: Any = None) -> "Vectorizing":
        """From the steps before a model. `vectorizer` leads them unless they have their own."""
        steps = [inner for step in steps for inner in _opened(step)]
        if not any(map(_splits_texts, steps)):
            steps = [*_opened(vectorizer), *steps]
        if not steps:
            return cls()
        at = next((at for at, step in enumerate(steps) if _splits_texts(step)), 0)
        found = steps[at]
        if _splits_texts(found) and getattr(found, "input", "content") != "content":
            found = copy.copy(found)
            found.input = "content"  # it was fitted on files, and now gets their texts
        around = cls(found, tuple(steps[at + 1 :]), tuple(step.transform for step in steps[:at]))
        # Steps that want something else, such as a whole table, end where our texts begin.
        return around if around.takes_documents else replace(around, cleaners=())

    @property
    def takes_documents(self) -> bool:
        return self._takes_strings or self._takes_tokens

    @property
    def tokenizer(self) -> Tokenizer | None:
        """The vectoriser's single words in reading order. Its n-grams are found later, as phrases.

        None where it was fitted on lists of tokens, as it would take a string letter by letter.
        """
        if not self._takes_strings:
            return None
        is_plain = self.vectorizer.analyzer == "word"
        stop_words = self.vectorizer.get_stop_words() if is_plain else None
        return Tokenizer(self._split, stop_words=frozenset(stop_words or ()))

    def words(self) -> list[str]:
        """Those of the columns that come out, after any selection."""
        try:
            words = self.vectorizer.get_feature_names_out()
        except (AttributeError, ValueError) as error:
            raise InputError(
                f"The {type(self.vectorizer).__name__} knows no words. Give the fitted "
                "CountVectorizer or TfidfVectorizer that made the model's input."
            ) from error
        for step in self.after:
            if hasattr(step, "get_feature_names_out"):
                words = step.get_feature_names_out(words)
        return [str(word) for word in words]

    def apply(self, method: Callable[[Any], Any], corpus: Corpus) -> Any:
        """A model's `transform` or `predict`, on the columns of every document."""
        steps = [*self.cleaners, *(step.transform for step in (self.vectorizer, *self.after))]
        parts = [_through([*steps, method], self._documents(chunk)) for chunk in corpus.chunks()]
        return np.concatenate(parts)

    def _documents(self, chunk: Chunk) -> list[Any]:
        if self._takes_tokens and (chunk.text is None or not self._takes_strings):
            return chunk.tokens().documents()
        return chunk.strings()

    @lazy
    def _split(self) -> Callable[[Any], Any]:
        vectorizer = self.vectorizer
        steps = [vectorizer.build_analyzer()]
        if vectorizer.analyzer == "word":
            steps = [vectorizer.build_preprocessor(), vectorizer.build_tokenizer()]
        if self.cleaners:
            steps.insert(0, functools.partial(_cleaned, self.cleaners))
        return functools.partial(_through, steps)

    @lazy
    def _takes_tokens(self) -> bool:
        return bool(self._recovered(list))

    @lazy
    def _takes_strings(self) -> bool:
        found = self._recovered(" ".join)
        return found is not None and 2 * found >= (self._recovered(list) or 0)

    def _recovered(self, as_document: Callable[[list[str]], Any]) -> int | None:
        """How many of the vectoriser's own words it finds in a document of that form, if it takes
        one at all. Nothing else tells what a user's function was written for."""
        if not _splits_texts(self.vectorizer):
            return None
        known = (str(word) for word in getattr(self.vectorizer, "vocabulary_", ["some", "words"]))
        words = list(itertools.islice((word for word in known if word[1:]), _WORDS_TRIED))
        try:
            return len(set(words).intersection(self._split(as_document(words))))
        except Exception:  # the user's code, which may fail in any way on the wrong form
            return None


def _opened(estimator: Any) -> list[Any]:
    """Its steps, where a ColumnTransformer of one column stands for what it does to that one."""
    steps = []
    for step in steps_of(estimator):
        used = [inner for _, inner, _ in getattr(step, "transformers_", ()) if inner != "drop"]
        steps += _opened(used[0]) if len(used) == 1 else [step]
    return steps


def _splits_texts(step: Any) -> bool:
    return hasattr(step, "build_analyzer")


def _through(steps: Sequence[Callable[[Any], Any]], value: Any) -> Any:
    for step in steps:
        value = step(value)
    return value


def _cleaned(cleaners: Sequence[Cleaner], document: Any) -> Any:
    (cleaned,) = _through(cleaners, [document])
    return cleaned
