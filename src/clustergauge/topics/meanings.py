"""Which word vectors serve some topics, if any."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clustergauge.data.embeddings.english import language_of
from clustergauge.data.embeddings.spelling import is_scrap
from clustergauge.data.embeddings.words import N_COMMON, WORDLLAMA, is_installed, word_model
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.meanings import Meanings

NOT_ENGLISH = (
    "the top words do not look English, and in other languages the default word vectors favour the "
    "worse topics: name a model of their language with embeddings (--embeddings), or "
    f"{WORDLLAMA!r} if they are English"
)

_POORLY_KNOWN = 0.2
_SWITCHES = {"default": True, "none": False}


def checked_embeddings(given: Any) -> Any:
    """None, True or False, or what the user named or passed."""
    if isinstance(given, str):
        return _SWITCHES.get(given.lower(), given)
    return bool(given) if isinstance(given, np.bool_) else given


def is_named(embeddings: Any) -> bool:
    return not (embeddings is None or isinstance(embeddings, bool))


def suits_by_default(words: Sequence[str], notes: Notes) -> bool:
    """Whether the default vectors are at hand and fit these words. Nobody asked, so nothing is
    fetched and nothing fails."""
    if not is_installed():
        return False
    try:
        language = language_of(words)
    except InputError as error:
        notes.add(f"semantic_coherence is left out. {error}")
        return False
    if language == "other":
        notes.add(f"semantic_coherence is left out, as {NOT_ENGLISH}.")
    return language == "English"


def meanings_of(
    words: Sequence[str], embeddings: Any, default: str, runner: Runner, notes: Notes
) -> Meanings | None:
    """None if no model is named and the words are of a language that the `default` is not for."""
    if not is_named(embeddings) and language_of(words) == "other":
        return None
    meanings = Meanings.of(
        words, word_model(embeddings if is_named(embeddings) else default), runner
    )
    wanted = [word for word in meanings.places if not is_scrap(word)]
    if unknown := [word for word in wanted if not meanings.knows(word)]:
        (notes.warn if len(unknown) > _POORLY_KNOWN * len(wanted) else notes.add)(
            f"{meanings.model} has no vector for {len(unknown):,} of the "
            f"{counted(len(wanted), 'top word')}, so their pairs are left out: {listed(unknown)}."
        )
    if not meanings.is_broad:
        notes.add(
            f"{meanings.model} holds only {counted(meanings.n_common, 'word')} to tell how near "
            "unrelated words are, so there is no baseline. The usual scale needs some "
            f"{N_COMMON:,}, the commonest first."
        )
    return meanings
