"""How well the topics' words match the tokens of the texts, which every coherence depends on."""

import re
from dataclasses import dataclass

from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.topics.model import Topics
from clustergauge.errors import Notes, counted, listed
from clustergauge.formats.topics.parts import TopicId
from clustergauge.tallies.topics.cooccurrence import PairCounts

_POOR_SHARE = 0.2
_LOST_SYMBOLS = re.compile(r"[+#@$%&]")


@dataclass(frozen=True)
class Match:
    """`missing` lists each topic's top words that no score used. `alarm` is set if too many are."""

    missing: dict[TopicId, list[str]]
    alarm: str | None


def match_words(
    topics: Topics, pairs: dict[int | None, PairCounts], corpus: Corpus, notes: Notes
) -> Match:
    attested = next(iter(pairs.values())).attested
    lists = topics.top(attested.shape[1])
    missing = {
        name: absent
        for name, words, found in zip(topics.ids, lists, attested.tolist(), strict=True)
        if (absent := [word for word, seen in zip(words, found, strict=False) if not seen])
    }
    distinct = dict.fromkeys(word for words in lists for word in words)
    absent = list(dict.fromkeys(word for words in missing.values() for word in words))
    _note_loose_matches(sorted(distinct.keys() - set(absent)), corpus, notes)
    if not absent:
        return Match(missing, None)
    fact = (
        f"{len(absent):,} of the {counted(len(distinct), 'top word')} "
        f"{'was' if len(absent) == 1 else 'were'} not found in {corpus.name}: {listed(absent)}."
    )
    if len(absent) > _POOR_SHARE * len(distinct):
        advice = (
            "Every coherence counted there suffers. Prepare those texts as the model's were "
            "(stems, lemmas, phrases), or choose another tokenizer."
        )
        return Match(missing, f"Poor match: {fact} {advice}")
    notes.add(
        f"{fact} Pairs with a missing word are left out, which can raise the coherence of "
        f"{'topics' if len(missing) > 1 else 'topic'} {listed([str(name) for name in missing])}."
    )
    return Match(missing, None)


def _note_loose_matches(words: list[str], corpus: Corpus, notes: Notes) -> None:
    if corpus.splitter in ("words", "characters"):
        if altered := [word for word in words if _LOST_SYMBOLS.search(word)]:
            notes.add(
                f"These words were matched in {corpus.name} without their symbols: "
                f"{listed(altered)}. The tokenizer 'whitespace' keeps symbols."
            )
    elif corpus.known_words is not None:
        known = corpus.known_words
        if loose := [word for word in words if word not in known and " " not in word]:
            notes.add(
                f"These words were found in {corpus.name} only in another letter case or as "
                f"phrases: {listed(loose)}."
            )
