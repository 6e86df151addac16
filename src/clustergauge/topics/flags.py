"""Which topics to distrust, and why."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clustergauge.data.topics.model import Topics
from clustergauge.errors import counted
from clustergauge.measures.topics.coherence import c_npmi
from clustergauge.measures.topics.spread import entropy_of_rows
from clustergauge.runtime.arrays import Floats
from clustergauge.tallies.topics.model import shared_words
from clustergauge.tallies.topics.passages import RUN_LENGTH, Passages
from clustergauge.topics.baseline import CHANCE_LEVEL, Baseline
from clustergauge.topics.plan import Plan
from clustergauge.topics.survey import Survey

_MOST = 0.7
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
    """A reason to distrust a topic. `name` is one of "words missing", "no better than chance",
    "generic", "too narrow", "duplicate" and "boilerplate"."""

    name: str
    reason: str


Found = Iterator[tuple[int, str, str]]


def flag_topics(survey: Survey, baseline: Baseline | None, plan: Plan) -> list[list[Flag]]:
    topics = survey.tallies.topics
    found = [*_duplicates(topics, plan.checking["top_n"]), *_extreme_entropy(topics)]
    if survey.texts is not None:
        coherence = c_npmi(survey.tallies, **plan.checking).values
        found += _seldom_found(survey, plan.checking["top_n"])
        found += _common_words(survey, coherence, plan.checking["top_n"])
        found += _at_chance(coherence, baseline) if baseline else ()
    found += _boilerplate(survey.passages) if survey.passages else ()
    flags: list[dict[str, Flag]] = [{} for _ in range(topics.k)]
    for number, name, reason in found:
        flags[number].setdefault(name, Flag(name, reason))
    return [list(named.values()) for named in flags]


def _at_chance(coherence: Floats, baseline: Baseline) -> Found:
    for number in np.flatnonzero(coherence <= baseline.ceilings + 1e-12).tolist():
        reason = (
            f"c_npmi is {coherence[number]:.3f}, and {1 - CHANCE_LEVEL:.0%} of random lists of "
            f"equally common words reach {baseline.ceilings[number]:.3f}"
        )
        yield number, "no better than chance", reason


def _seldom_found(survey: Survey, top_n: int) -> Found:
    counts = survey.tallies.pairs[None].top(top_n)
    for number, words in enumerate(survey.tallies.topics.top(top_n)):
        documents = counts.single[number][counts.attested[number]]
        if len(documents) < 2 or 2 * len(documents) <= len(words):
            reason = f"the texts hold {len(documents)} of its {counted(len(words), 'top word')}"
            yield number, "words missing", reason
        elif counts.units >= _LEAST_DOCUMENTS and np.mean(documents <= 2) >= _MOST:
            reason = f"most of its top words occur in just 1 or 2 of the {counts.units:,} documents"
            yield number, "too narrow", reason


def _common_words(survey: Survey, coherence: Floats, top_n: int) -> Found:
    frequencies, n_common = survey.tallies.frequencies, _COMMON_RANKS_A_WORD * top_n
    if frequencies is None or len(frequencies.words) < max(_LEAST_VOCABULARY, 5 * n_common):
        return
    common = {word.lower() for word in frequencies.words[:n_common]}
    for number, words in enumerate(survey.tallies.topics.top(top_n)):
        count = sum(word.lower() in common for word in words)
        if count >= _MOST * len(words) and coherence[number] < _CLEARLY_COHERENT:
            reason = f"{count} of its {len(words)} top words are among the {n_common} commonest"
            yield number, "generic", reason


def _extreme_entropy(topics: Topics) -> Found:
    """Entropy is told as the number of equally likely words that would have it."""
    if topics.topic_word is None or topics.topic_word.shape[1] < 2:
        return
    entropy, n_words = entropy_of_rows(topics.topic_word), topics.topic_word.shape[1]
    typical = np.exp(np.nanmedian(entropy)) if topics.topic_word.any() else np.nan
    for number, spread in enumerate(np.exp(entropy).tolist()):
        reason = (
            f"its word entropy of {entropy[number]:.2f} amounts to {spread:,.0f} of the "
            f"{n_words:,} words, against {typical:,.0f} for the median topic"
        )
        few = _FEWEST_EFFECTIVE_WORDS if n_words >= _LEAST_VOCABULARY else 1.5
        if spread > _BROAD_FACTOR * typical or entropy[number] > _NEARLY_EVEN * np.log(n_words):
            yield number, "generic", reason
        elif spread < max(typical / _NARROW_FACTOR, few):
            yield number, "too narrow", reason


def _duplicates(topics: Topics, top_n: int) -> Found:
    lists = topics.top(top_n)
    lengths = np.array([len(words) for words in lists])
    for number, (owners, _) in enumerate(shared_words(lists, lists)):
        shared = np.bincount(owners[owners != number], minlength=topics.k)
        twins = np.flatnonzero(shared >= _MOST * np.maximum(lengths, max(lengths[number], 1)))
        if len(twins):
            nearest = twins[shared[twins].argmax()]
            more = f", and is much like {len(twins) - 1} more" if len(twins) > 1 else ""
            reason = f"it shares {shared[nearest]} of {lengths[number]} top words with topic"
            yield number, "duplicate", f"{reason} {topics.ids[nearest]}{more}"


def _boilerplate(passages: Passages) -> Found:
    for number, (repeats, carriers) in enumerate(
        zip(passages.repeats, passages.carriers, strict=True)
    ):
        if repeats >= max(_LEAST_REPEATS, carriers / 2):
            reason = (
                f"its words stand in the same order and spacing in {repeats:,} of the {carriers:,} "
                f"documents that hold {RUN_LENGTH} or more of them"
            )
            yield number, "boilerplate", reason
