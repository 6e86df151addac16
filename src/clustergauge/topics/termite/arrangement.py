"""Chooses the terms of a model and puts them in order."""

from dataclasses import dataclass

import numpy as np

from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.topics.model import Topics
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.measures.topics import seriation
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.passages import TOP_WORDS
from clustergauge.tallies.topics.term_pairs import TermPairs, count_term_pairs
from clustergauge.topics.termite.weights import Weights, weights_of


@dataclass(frozen=True)
class Arrangement:
    """`columns` are the chosen terms' places in the vocabulary, in the order of their choice.

    Everything else numbers terms in that order: `order` runs from top to bottom, and `phrases`
    maps a pair of terms to how often the texts have it.
    """

    weights: Weights
    columns: Ints
    order: Ints
    bonds: Floats
    phrases: dict[tuple[int, int], int]
    pairs: TermPairs | None

    @property
    def seriated(self) -> bool:
        return bool(self.bonds.any())

    def words(self, columns: Ints) -> list[str]:
        return [self.weights.vocabulary[column] for column in columns]

    def frequencies(self, columns: Ints) -> tuple[Floats, bool]:
        """Counts in the model or else in the texts, and True; failing both, probabilities."""
        if self.weights.tokens is not None:
            return self.weights.tokens[columns], True
        if self.pairs is not None and any((found := self.pairs.occurrences).values()):
            return np.array([found[word] for word in self.words(columns)], float), True
        return self.weights.probability[columns], False


def arrange(
    topics: Topics,
    corpus: Corpus | None,
    n_terms: int,
    runner: Runner,
    notes: Notes,
    *,
    original: bool = False,
    with_passages: bool = False,
) -> Arrangement:
    weights = weights_of(topics, notes, original=original)
    candidates = weights.most_salient(n_terms + seriation.LOOKAHEAD)
    terms = [weights.vocabulary[column] for column in candidates]
    if not terms:
        raise InputError("No topic with words has a share of any document. Check doc_topic.")
    if len(terms) < n_terms:
        notes.add(f"The topics have only {counted(len(terms), 'term')}.")
    bonds: Floats = np.zeros((len(terms), len(terms)))
    pairs = None
    if corpus is not None:
        top_words = topics.top(TOP_WORDS)
        pairs = count_term_pairs(corpus, terms, top_words, runner, with_passages=with_passages)
        bonds = seriation.original_bonds(pairs, terms) if original else seriation.bonds(pairs)
        _note_missing(terms, pairs, corpus, notes)
    if pairs is None or not bonds.any():
        cause = "Without texts" if pairs is None else "Since no terms keep company in the texts"
        notes.add(f"{cause}, the most salient terms are grouped by their main topic.")
        joint = weights.joint(candidates[:n_terms])
        order = np.lexsort((-joint.max(axis=1), joint.argmax(axis=1)))
        return Arrangement(
            weights, candidates[:n_terms], order, bonds[:n_terms, :n_terms], {}, pairs
        )
    opening = candidates[: seriation.LOOKAHEAD + 1]
    first = int((weights.probability[opening] * weights.saliency[opening]).argmax())
    inserted, chain = seriation.seriate(bonds, first, n_terms, salient_half=not original)
    chosen = np.ix_(inserted, inserted)
    counts = pairs.successions.joint[chosen]
    phrases = np.argwhere(seriation.are_phrases(pairs.successions)[chosen]).tolist()
    return Arrangement(
        weights,
        candidates[inserted],
        np.argsort(inserted)[np.searchsorted(np.sort(inserted), chain)],
        bonds[chosen],
        {(a, b): int(counts[a, b]) for a, b in phrases},
        pairs,
    )


def _note_missing(terms: list[str], pairs: TermPairs, corpus: Corpus, notes: Notes) -> None:
    missing = [term for term in terms if not pairs.occurrences[term]]
    text = (
        f"Of the {counted(len(terms), 'most salient term')}, {corpus.name} lacks "
        f"{len(missing):,}: {listed(missing)}. The order says nothing about such terms."
    )
    if 2 * len(missing) > len(terms):
        notes.warn(f"{text} Give the texts with the words that the model saw, such as stems.")
    elif missing:
        notes.add(text)
