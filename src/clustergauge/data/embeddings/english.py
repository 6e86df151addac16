"""Whether a list of words is English, for want of sentences to tell by."""

import functools
import unicodedata
from collections.abc import Sequence
from typing import Literal

import numpy as np

from clustergauge.data.embeddings.sentences import Vectors
from clustergauge.data.embeddings.spelling import is_full_word, is_scrap
from clustergauge.data.embeddings.words import WORDLLAMA, word_model
from clustergauge.runtime.threads import Runner

Language = Literal["English", "other", "unclear"]

_MOST_WORDS = 2000
_FOREIGN_LEAN = 0.12  # of the way from common words to accented ones
_MOSTLY_COMMON, _PARTLY_KNOWN = 0.4, 0.1


def language_of(words: Sequence[str]) -> Language:
    """Codes, jargon and names are "unclear": neither known words nor like another language's.

    Words of other languages in Latin letters lie, in the default table, towards its accented words.
    So do a few English subjects, such as opera, so the runs of letters must look foreign too.
    """
    parts = (part for word in words for part in word.lower().replace("_", " ").split())
    sample = [word for word in dict.fromkeys(parts) if not is_scrap(word)][:_MOST_WORDS]
    if not sample:
        return "unclear"
    if np.mean([not _is_latin(word) for word in sample]) >= 0.5:
        return "other"
    known, common, centre, towards_accented = _landmarks()
    vectors = word_model(WORDLLAMA).vectors(sample, Runner())
    lean = (vectors.mean(axis=0) - centre) @ towards_accented
    is_uncommon = np.mean([word in common for word in sample]) < _MOSTLY_COMMON
    if lean > 0 and is_uncommon and _by_letters(sample) != "en":
        return "other" if lean > _FOREIGN_LEAN else "unclear"
    return "English" if np.mean([word in known for word in sample]) >= _PARTLY_KNOWN else "unclear"


@functools.cache
def _landmarks() -> tuple[frozenset[str], frozenset[str], Vectors, Vectors]:
    model = word_model(WORDLLAMA)
    words = list(model.vocabulary())
    accented = [w for w in words if not w.isascii() and is_full_word(w) and _is_latin(w)]
    centre = model.common_vectors(Runner()).mean(axis=0)
    way = model.vectors(accented, Runner()).mean(axis=0) - centre
    return frozenset(words), frozenset(model.common_words), centre, way / (way @ way)


def _is_latin(word: str) -> bool:
    letters = filter(str.isalpha, word)
    return word.isascii() or all(unicodedata.name(one, "").startswith("LATIN") for one in letters)


def _by_letters(words: Sequence[str]) -> str | None:
    import chardet

    return chardet.detect(" ".join(words).encode(errors="replace"))["language"]
