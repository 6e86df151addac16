"""The words and pairs of words that set each cluster's texts apart."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clustergauge.data.texts.segmenting import is_ending, with_spaces, without_spaces
from clustergauge.data.texts.tokens import Tokenizer
from clustergauge.explaining.profile import bonferroni_z, deviance
from clustergauge.runtime.arrays import Ints, Sparse

MOST_PHRASES = 10

_FEWEST_TEXTS, _LEAST_SHARE, _LEAST_LIFT = 2, 0.02, 1.5
_MOST_TRIED = 60
# No pair of words spans one.
_PAUSE = re.compile('[,.;:!?()"|\u3001\u3002\uff01-\uff0f\uff1a-\uff1f\u300a-\u3011]')
# A pair stands for a word if it is in this share of the cluster's texts that have the word.
_USUAL_COMPANY = 0.5


class Phrase(NamedTuple):
    """`share` of a cluster's texts have it, and `overall` of all."""

    text: str
    share: float
    overall: float


def phrases_in(
    texts: Sequence[str], stop_words: frozenset[str], *, segmented: bool = False
) -> tuple[Sparse, list[str]]:
    """Which words, and pairs of adjacent words, each text has. Numbers and stop words are out."""
    from scipy.sparse import csr_array

    texts = with_spaces(texts) if segmented else texts
    tokens = Tokenizer("words").split([_PAUSE.sub(" _ ", text) for text in texts])
    words, numbers = np.unique(np.array([*tokens.vocabulary, ""], object), return_inverse=True)
    is_content = np.array([_is_content(word, stop_words) for word in words])
    ids, owners = numbers[tokens.ids], np.repeat(np.arange(len(texts)), tokens.lengths)
    is_kept = is_content[ids]
    at = np.flatnonzero(is_kept[1:] & is_kept[:-1] & (owners[1:] == owners[:-1]))
    at = at[ids[at] != ids[at + 1]]
    pairs, places, counts = np.unique(
        ids[at] * len(words) + ids[at + 1], return_inverse=True, return_counts=True
    )
    repeats = counts >= _FEWEST_TEXTS
    at, places = at[repeats[places]], (np.cumsum(repeats) - 1)[places[repeats[places]]]
    firsts, seconds = np.divmod(pairs[repeats], len(words))
    terms = [*words, *(f"{a} {b}" for a, b in zip(words[firsts], words[seconds], strict=True))]
    cells = np.append(owners[is_kept], owners[at]), np.append(ids[is_kept], len(words) + places)
    return csr_array((np.ones(len(cells[0])), cells), (len(texts), len(terms))), terms


def distinctive_phrases(
    counts: Sparse, terms: Sequence[str], codes: Ints, k: int
) -> list[list[Phrase]]:
    """For each cluster, those that are common in it and rare outside it, the most telling first.
    No word stands in two of them. `counts` has a row for each text."""
    from scipy.sparse import csr_array

    present, rows = (counts != 0).astype(np.float64), np.flatnonzero(codes >= 0)
    members = csr_array((np.ones(len(rows)), (codes[rows], rows)), (k, len(codes)))
    by_cluster, everywhere, n = members @ present, present.sum(axis=0), len(codes)
    enough = bonferroni_z(int((everywhere >= _FEWEST_TEXTS).sum())) ** 2
    found = []
    for cluster, size in enumerate(np.bincount(codes[rows], minlength=k).tolist()):
        own = slice(*by_cluster.indptr[cluster : cluster + 2])
        columns, inside = by_cluster.indices[own], by_cluster.data[own]
        total, shares = everywhere[columns], inside / max(size, 1)
        lifts = shares / ((total - inside + 0.5) / (n - size + 0.5))
        is_telling = (inside >= _FEWEST_TEXTS) & (shares >= _LEAST_SHARE) & (lifts >= _LEAST_LIFT)
        evidence = np.where(is_telling, deviance(inside, size, total, n), 0)
        # One phrase must be beyond chance. The next may then be merely likely.
        tried = np.flatnonzero((evidence > enough / 2) & (evidence > enough).any())
        order = sorted(tried, key=lambda at: (-shares[at] * np.log(lifts[at]), terms[columns[at]]))
        ranked = [
            Phrase(terms[columns[at]], float(shares[at]), float(total[at] / n))
            for at in order[:_MOST_TRIED]
        ]
        found.append(_without_repeats(ranked))
    return found


def stem_of(word: str) -> str:
    """Enough of a word to tell that another is only its plural, or a like form."""
    return word.casefold().removesuffix("s")[:6]


def _is_content(word: str, stop_words: frozenset[str]) -> bool:
    is_short = (len(word) < 2 and word.isascii()) or is_ending(word)
    return not is_short and word not in stop_words and any(map(str.isalpha, word))


def _without_repeats(ranked: list[Phrase]) -> list[Phrase]:
    chosen: list[Phrase] = []
    used: set[str] = set()
    for phrase in ranked:
        enough = _USUAL_COMPANY * phrase.share
        pairs = [
            one
            for one in ranked
            if " " in one.text and one.share >= enough and phrase.text in one.text.split()
        ]
        for one in (*pairs, phrase):
            if not used & (stems := set(map(stem_of, one.text.split()))):
                chosen.append(one._replace(text=without_spaces(one.text)))
                used |= stems
                break
    return chosen[:MOST_PHRASES]
