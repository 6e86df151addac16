"""Causes for doubt: top words that the texts lack, sparse counts, and the topics to distrust."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from clustergauge.data.embeddings.spelling import is_number
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.topics.model import TopicId, Topics
from clustergauge.errors import Notes, counted, listed
from clustergauge.inference.random_topics import CHANCE_QUANTILE, Baseline
from clustergauge.measures.topics.coherence import c_npmi
from clustergauge.measures.topics.spread import entropy_of_rows
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.topics.cooccurrence import PairCounts
from clustergauge.tallies.topics.model import TopicTallies, shared_words
from clustergauge.tallies.topics.passages import RUN_LENGTH, Passages

FlagName = Literal[
    "words missing",
    "no better than chance",
    "unrelated words",
    "numbers",
    "generic",
    "too narrow",
    "duplicate",
    "boilerplate",
]

_POOR_MATCH = 0.2  # share of top words that the texts lack
_LOST_SYMBOLS = re.compile(r"[+#@$%&]")

_SPARSE = 0.25  # share of pairs
_RELATED_NPMI = 0.3
_EXPECTED_TO_MEET = 3  # documents; by chance, such a pair shares none one time in twenty

_MOST = 0.7  # of a topic's top words
_LEAST_REPEATS = 5
_LEAST_VOCABULARY = 100
_LEAST_DOCUMENTS = 100
_COMMON_RANKS_A_WORD = 3
_CLEARLY_COHERENT = 0.1
_FEWEST_EFFECTIVE_WORDS = 5
_NEARLY_EVEN = 0.98
_BROAD_FACTOR, _NARROW_FACTOR = 2.5, 5


@dataclass(frozen=True)
class Flag:
    """A reason to distrust a topic.

    Attributes
    ----------
    name : str
        "words missing", "no better than chance", "unrelated words", "numbers", "generic",
        "too narrow", "duplicate" or "boilerplate".
    reason : str
        The evidence, in words and numbers.
    """

    name: FlagName
    reason: str


_Raised = Iterator[tuple[int, Flag]]  # with the position of each flag's topic


def flag_topics(
    tallies: TopicTallies,
    passages: Passages | None,
    baseline: Baseline | None,
    relatedness: tuple[Floats, Floats] | None,
    *,
    top_n: int,
    window: int,
) -> list[list[Flag]]:
    """For each topic, the first flag raised of each name.

    `relatedness` is each topic's semantic_coherence, and a high quantile of random words'.
    """
    raised = [*_duplicates(tallies.topics, top_n), *_extreme_entropy(tallies.topics)]
    raised += _numbers(tallies.topics, top_n)
    if tallies.pairs:
        coherence = c_npmi(tallies, top_n, window).values
        raised += _rare_words(tallies, top_n)
        raised += _common_words(tallies, coherence, top_n)
        raised += _at_chance(coherence, baseline.npmi_quantiles) if baseline else ()
    raised += _unrelated(*relatedness) if relatedness else ()
    raised += _boilerplate(passages) if passages else ()
    flags: list[dict[str, Flag]] = [{} for _ in range(tallies.topics.k)]
    for number, flag in raised:
        flags[number].setdefault(flag.name, flag)
    return [list(by_name.values()) for by_name in flags]


def _at_chance(coherence: Floats, quantiles: Floats) -> _Raised:
    for number in np.flatnonzero(coherence <= quantiles + 1e-12).tolist():
        reason = (
            f"c_npmi is {coherence[number]:.3f}, and {1 - CHANCE_QUANTILE:.0%} of random lists of "
            f"equally common words reach {quantiles[number]:.3f}"
        )
        yield number, Flag("no better than chance", reason)


def _unrelated(values: Floats, quantiles: Floats) -> _Raised:
    for number in np.flatnonzero(values <= quantiles).tolist():
        reason = (
            f"semantic_coherence is {values[number]:.3f}, and {1 - CHANCE_QUANTILE:.0%} of random "
            f"lists of common words reach {quantiles[number]:.3f}"
        )
        yield number, Flag("unrelated words", reason)


def _numbers(topics: Topics, top_n: int) -> _Raised:
    for number, words in enumerate(topics.top(top_n)):
        if words and 2 * (count := sum(map(is_number, words))) >= len(words):
            reason = f"numbers make up {count} of its {counted(len(words), 'top word')}"
            yield number, Flag("numbers", reason)


def _rare_words(tallies: TopicTallies, top_n: int) -> _Raised:
    counts = tallies.pairs[None].top(top_n)
    for number, words in enumerate(tallies.topics.top(top_n)):
        documents = counts.single[number][counts.attested[number]]
        if len(documents) < 2 or 2 * len(documents) <= len(words):
            reason = f"the texts hold {len(documents)} of its {counted(len(words), 'top word')}"
            yield number, Flag("words missing", reason)
        elif counts.units >= _LEAST_DOCUMENTS and np.mean(documents <= 2) >= _MOST:
            reason = f"most of its top words occur in just 1 or 2 of the {counts.units:,} documents"
            yield number, Flag("too narrow", reason)


def _common_words(tallies: TopicTallies, coherence: Floats, top_n: int) -> _Raised:
    frequencies, n_common = tallies.frequencies, _COMMON_RANKS_A_WORD * top_n
    if frequencies is None or len(frequencies.words) < max(_LEAST_VOCABULARY, 5 * n_common):
        return
    common = {word.lower() for word in frequencies.words[:n_common]}
    for number, words in enumerate(tallies.topics.top(top_n)):
        count = sum(word.lower() in common for word in words)
        if count >= _MOST * len(words) and coherence[number] < _CLEARLY_COHERENT:
            reason = f"{count} of its {len(words)} top words are among the {n_common} commonest"
            yield number, Flag("generic", reason)


def _extreme_entropy(topics: Topics) -> _Raised:
    """Entropy is told as perplexity: the number of equally likely words that would have it."""
    if topics.topic_word is None or topics.topic_word.shape[1] < 2:
        return
    entropy, n_words = entropy_of_rows(topics.topic_word), topics.topic_word.shape[1]
    typical = np.exp(np.nanmedian(entropy)) if topics.topic_word.any() else np.nan
    fewest = _FEWEST_EFFECTIVE_WORDS if n_words >= _LEAST_VOCABULARY else 1.5
    for number, perplexity in enumerate(np.exp(entropy).tolist()):
        reason = (
            f"its word entropy of {entropy[number]:.2f} amounts to {perplexity:,.0f} of the "
            f"{n_words:,} words, against {typical:,.0f} for the median topic"
        )
        if perplexity > _BROAD_FACTOR * typical or entropy[number] > _NEARLY_EVEN * np.log(n_words):
            yield number, Flag("generic", reason)
        elif perplexity < max(typical / _NARROW_FACTOR, fewest):
            yield number, Flag("too narrow", reason)


def _duplicates(topics: Topics, top_n: int) -> _Raised:
    lists = topics.top(top_n)
    lengths = np.array([len(words) for words in lists])
    for number, (owners, _) in enumerate(shared_words(lists, lists)):
        shared = np.bincount(owners[owners != number], minlength=topics.k)
        twins = np.flatnonzero(shared >= _MOST * np.maximum(lengths, max(lengths[number], 1)))
        if len(twins):
            nearest = twins[shared[twins].argmax()]
            more = f", and is much like {len(twins) - 1} more" if len(twins) > 1 else ""
            reason = f"it shares {shared[nearest]} of {lengths[number]} top words with topic"
            yield number, Flag("duplicate", f"{reason} {topics.ids[nearest]}{more}")


def _boilerplate(passages: Passages) -> _Raised:
    for number, (repeats, carriers) in enumerate(
        zip(passages.repeats, passages.carriers, strict=True)
    ):
        if repeats >= max(_LEAST_REPEATS, carriers / 2):
            reason = (
                f"its words stand in the same order and spacing in {repeats:,} of the {carriers:,} "
                f"documents that hold {RUN_LENGTH} or more of them"
            )
            yield number, Flag("boilerplate", reason)


def find_missing_words(
    topics: Topics,
    pairs: dict[int | None, PairCounts],
    corpus: Corpus | None,
    notes: Notes,
    poor_matches: Notes,
) -> dict[TopicId, list[str]]:
    """Each topic's top words that the corpus lacks, if it was counted.

    A few get a note. So many that every coherence suffers get a warning, in `poor_matches`.
    """
    if corpus is None or not pairs:
        return {}
    attested = next(iter(pairs.values())).attested
    lists = topics.top(attested.shape[1])
    missing = {
        name: absent
        for name, words, found in zip(topics.ids, lists, attested.tolist(), strict=True)
        if (absent := [word for word, seen in zip(words, found, strict=False) if not seen])
    }
    distinct = {word for words in lists for word in words}
    absent = list(dict.fromkeys(word for words in missing.values() for word in words))
    _note_loose_matches(sorted(distinct.difference(absent)), corpus, notes)
    fact = (
        f"{len(absent):,} of the {counted(len(distinct), 'top word')} "
        f"{'was' if len(absent) == 1 else 'were'} not found in {corpus.name}: {listed(absent)}."
    )
    if len(absent) > _POOR_MATCH * len(distinct):
        poor_matches.warn(
            f"Poor match: {fact} Every coherence counted there suffers. Prepare those texts as the "
            "model's were (stems, lemmas, phrases), or choose another tokenizer."
        )
    elif absent:
        notes.add(
            f"{fact} Pairs with a missing word are left out, which can raise the coherence of "
            f"{'topics' if len(missing) > 1 else 'topic'} {listed(missing)}."
        )
    return missing


def warn_of_sparse_counts(tallies: TopicTallies, notes: Notes, *, top_n: int, window: int) -> None:
    """A pair that never meets scores nearly -1, which says little if it might not meet even if
    its words were closely related. Where it would, the topic is at fault and not the texts."""
    windows, documents = tallies.pairs[window].top(top_n), tallies.pairs[None].top(top_n)
    lower, higher = np.tril_indices(documents.single.shape[1], -1)
    shares = documents.single / max(documents.units, 1)
    expected = documents.units * (shares[:, lower] * shares[:, higher]) ** (1 / (1 + _RELATED_NPMI))
    found, apart = expected > 0, windows.joint[:, lower, higher] == 0
    if (found & apart & (expected < _EXPECTED_TO_MEET)).sum() > _SPARSE * found.sum():
        notes.warn(
            f"The counts are too sparse for NPMI: {apart[found].mean():.0%} of the pairs of top "
            "words never meet, which happens by chance to rare words and in few or short texts, "
            "and each scores nearly -1. Count in more texts, or rely on semantic_coherence."
        )


def _note_loose_matches(words: list[str], corpus: Corpus, notes: Notes) -> None:
    if corpus.folds_case:
        if altered := [word for word in words if _LOST_SYMBOLS.search(word)]:
            notes.add(
                f"These words were matched in {corpus.name} without their symbols: "
                f"{listed(altered)}. The tokenizer 'whitespace' keeps symbols."
            )
    elif (known := corpus.known_words) is not None and (
        loose := [word for word in words if word not in known and " " not in word]
    ):
        notes.add(
            f"These words were found in {corpus.name} only in another letter case or as "
            f"phrases: {listed(loose)}."
        )
