"""Tells which languages some texts are in, by their scripts and their stop words."""

import functools
import heapq
import itertools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from clustergauge.data.texts import segmenting
from clustergauge.data.texts.corpus import Chunk, Corpus
from clustergauge.data.texts.tokens import Tokenizer, checksum
from clustergauge.data.texts.word_lists import ENGLISH, languages_by_code, words_of
from clustergauge.errors import InputError, Notes, listed
from clustergauge.runtime.threads import Runner

_MOST_TEXTS, _MOST_CHARACTERS = 2000, 600
_LEAST_SHARE_OF_TEXTS = 0.005
# A text speaks for a language if this many of its different words, and this share, are on its list.
_FEWEST_HITS, _LEAST_SHARE_OF_WORDS = 2, 0.15
# A name such as "de la Cruz" may recur, but brings few different words.
_FEWEST_DIFFERENT_HITS, _ENOUGH_DIFFERENT_HITS, _HITS_FOR_EACH_ROOT = 4, 8, 2
# Kindred languages share words, so a list accounts for a text if it comes this near to the best.
_NEAR_ENOUGH = 0.6
_MOSTLY_UNSPACED, _MUCH_UNSPACED = 0.2, 0.1  # of a text's characters; of the texts
_MARKED_SCRIPTS = range(0x0590, 0x1100)  # from Hebrew to Burmese
_SHARE_OF_MARKS, _FEWEST_MARKS = 0.02, 5


@dataclass(frozen=True)
class Languages:
    """`names` has those that were recognised. Texts are to be cut into words if `are_segmented`.
    `has_marks` is for scripts whose vowels are marks, as in India."""

    names: tuple[str, ...] = ()
    are_segmented: bool = False
    has_marks: bool = False

    @property
    def foreign(self) -> list[str]:
        return [name for name in self.names if name != ENGLISH]


def languages_of(corpus: Corpus, runner: Runner) -> Languages:
    """Of a corpus whose tokeniser is settled."""
    texts = sample_of(corpus, runner)
    return Languages(language_names(texts), corpus.splitting == "segmented", _has_marks(texts))


def languages_in(texts: Sequence[str], notes: Notes, *, may_refuse: bool = True) -> Languages:
    """Texts without spaces need the segmenters. If those are missing, a few such texts only get a
    warning, and so do any where there is no `may_refuse`."""
    texts = _drawn(texts)
    unspaced, are_segmented = _unspaced(texts), False
    if unspaced:
        try:
            are_segmented = bool(segmenting.segmenters())
        except InputError as error:
            if may_refuse and len(unspaced) >= _MUCH_UNSPACED * len(texts):
                raise
            share = len(unspaced) / len(texts)
            notes.warn(f"{share:.0%} of the texts were not cut into words. {error}")
    if are_segmented:
        notes.add(f"Cut the {in_words(_by_script(unspaced, 1))} into words with a dictionary.")
    return Languages(language_names(texts), are_segmented, _has_marks(texts))


def language_names(texts: Sequence[str]) -> tuple[str, ...]:
    texts = _drawn(texts)
    fewest, unspaced = _LEAST_SHARE_OF_TEXTS * len(texts), _unspaced(texts)
    spaced = list(itertools.filterfalse(set(unspaced).__contains__, texts))
    return tuple(sorted({*_by_script(unspaced, fewest), *_by_stop_words(spaced, fewest)}))


def in_words(names: Iterable[str]) -> str:
    *others, last = (name.capitalize() for name in names)
    return f"{listed(others, 40)} and {last}" if others else last


def sample_of(corpus: Corpus, runner: Runner) -> list[str]:
    return _drawn(itertools.chain.from_iterable(corpus.map(_of_chunk, runner, "Sampling")))


def _drawn(texts: Iterable[str]) -> list[str]:
    """The openings of some texts, chosen by their content so that order does not matter."""
    openings = {text[:_MOST_CHARACTERS] for text in texts} - {""}
    return heapq.nsmallest(_MOST_TEXTS, openings, key=checksum)


def _of_chunk(chunk: Chunk) -> list[str]:
    if chunk.text is not None:
        return _drawn(chunk.strings())
    tokens = chunk.tokens()  # joining them all would be slow
    first = np.unique(tokens.digests() % 2**32, return_index=True)[1][:_MOST_TEXTS].tolist()
    return [" ".join(tokens.document(number, _MOST_CHARACTERS // 4)) for number in first]


def _unspaced(texts: Sequence[str]) -> list[str]:
    """The texts that need cutting into words, if there are enough of them to matter."""
    runs = {text: segmenting.UNSPACED.findall(text) for text in texts if not text.isascii()}
    found = [text for text in runs if len("".join(runs[text])) >= _MOSTLY_UNSPACED * len(text)]
    are_long = segmenting.lacks_spaces(" ".join(run for text in found for run in runs[text]))
    return found if are_long and len(found) >= _LEAST_SHARE_OF_TEXTS * len(texts) else []


def _by_script(texts: Sequence[str], fewest: float) -> list[str]:
    def language(text: str) -> str:
        if run := segmenting.SOUTHEAST_ASIAN.search(text):
            return (
                unicodedata.name(run[0][0], "THAI").split()[0].lower().replace("myanmar", "burmese")
            )
        return "japanese" if segmenting.KANA.search(text) else "chinese"

    counts = Counter(map(language, texts))
    if counts["chinese"] < 0.1 * counts["japanese"]:  # some Japanese has no kana
        counts["japanese"] += counts.pop("chinese", 0)
    return sorted(name for name, count in counts.items() if count >= min(fewest, len(texts) / 2))


def _by_stop_words(texts: Sequence[str], fewest: float) -> list[str]:
    """English, and then the language that most texts speak for, until few texts are left."""
    names, columns = _lists()
    tokens = Tokenizer().split(texts)
    words, numbers = np.unique(np.array([*tokens.vocabulary, ""], object), return_inverse=True)
    present = tokens.counts(numbers, len(words))
    present.data[:] = 1
    used = [at for at, word in enumerate(words) if word in columns]
    lists = np.zeros((len(used), len(names)))
    for row, at in enumerate(used):
        lists[row, columns[words[at]]] = 1
    enough = np.maximum(_LEAST_SHARE_OF_WORDS * present.sum(axis=1), _FEWEST_HITS)
    present = present[:, used]
    hits = present @ lists
    best = hits.max(axis=1, keepdims=True)
    speaks, suits = (hits == best) & (hits >= enough[:, None]), hits >= _NEAR_ENOUGH * best
    english = names.index(ENGLISH)
    is_english = speaks[:, english] & (speaks.sum(axis=1) == 1)
    found = [ENGLISH] * bool(is_english.sum() >= max(fewest, 1))
    is_open, is_known = ~suits[:, english], lists[:, english] > 0
    speaks &= is_open[:, None]
    while (votes := speaks.sum(axis=0)).max(initial=0) >= max(fewest, 1):
        language = int(votes.argmax())
        is_seen = present[np.flatnonzero(speaks[:, language])].sum(axis=0) > 0
        needed = _HITS_FOR_EACH_ROOT * len(texts) ** 0.5
        needed = np.clip(needed, _FEWEST_DIFFERENT_HITS, _ENOUGH_DIFFERENT_HITS)
        if (is_seen & (lists[:, language] > 0) & ~is_known).sum() >= needed:
            found.append(names[language])
            speaks[suits[:, language]] = False
        speaks[:, language] = False
    return found


@functools.cache
def _lists() -> tuple[list[str], dict[str, list[int]]]:
    """The languages, and each stop word's places among them. Lone Latin letters tell nothing."""
    names, columns = list(languages_by_code().values()), defaultdict(list)
    for place, name in enumerate(names):
        for word in words_of(name):
            if not word.isascii() or (len(word) > 1 and word.isalpha()):
                columns[word].append(place)
    return names, dict(columns)


def _has_marks(texts: Sequence[str]) -> bool:
    counts = Counter("".join(text for text in texts if not text.isascii()))
    marks = [c for c in counts if ord(c) in _MARKED_SCRIPTS and unicodedata.category(c)[0] == "M"]
    enough = max(_SHARE_OF_MARKS * sum(map(len, texts)), _FEWEST_MARKS)
    return sum(map(counts.__getitem__, marks)) >= enough
