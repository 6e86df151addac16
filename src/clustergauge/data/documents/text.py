"""Raw text to word counts."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from clustergauge.data.options import check_name
from clustergauge.errors import InputError, Notes, counted
from clustergauge.runtime.arrays import Sparse, is_absent

StopWords = str | Iterable[str] | None


def as_texts(source: Any) -> list[str] | None:
    """The strings of a list, array or Series, a missing one as empty. None if it is not text."""
    one_column = isinstance(source, list | tuple) or len(getattr(source, "shape", ())) == 1
    numeric = getattr(getattr(source, "dtype", None), "kind", "O") not in "OUT"
    if not one_column or numeric or not any(isinstance(item, str) for item in source):
        return None
    return [item if isinstance(item, str) else _other_text(item) for item in source]


def _other_text(item: object) -> str:
    if isinstance(item, list | tuple | np.ndarray):
        raise InputError("X mixes strings and lists. Give each document as one string.")
    return "" if is_absent(item) else str(item)


def count_words(
    texts: Sequence[str], stop_words: StopWords, notes: Notes
) -> tuple[Sparse, list[str]]:
    """The counts of each word in each text, and the words."""
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import CountVectorizer

    left_out, description = _stop_list(stop_words)
    vectorizer = CountVectorizer(stop_words=left_out, dtype=np.float64)
    try:
        counts = csr_array(vectorizer.fit_transform(texts))
    except ValueError:
        raise InputError(
            "The texts hold no words of two or more letters or digits, stop words aside. "
            "Check that the right column or file was given."
        ) from None
    notes.add(
        f"Found {counted(counts.shape[1], 'distinct word')} of two or more characters, "
        f"in lower case{description}."
    )
    return counts, vectorizer.get_feature_names_out().tolist()


def _stop_list(stop_words: StopWords) -> tuple[str | list[str] | None, str]:
    if stop_words is None or isinstance(stop_words, str):
        name = "english" if stop_words is None else stop_words
        if check_name("list of stop words", name, ["english", "none"]) == "none":
            return None, ""
        return "english", ", leaving out English stop words"
    words = sorted({str(word).lower() for word in stop_words})
    return words, f", leaving out {counted(len(words), 'stop word')}"
