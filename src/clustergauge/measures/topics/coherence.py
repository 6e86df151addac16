"""Coherence: whether a topic's top words occur together in texts."""

import numpy as np

from clustergauge.measures.declaration import Family, Undefined
from clustergauge.measures.topics import PerTopic
from clustergauge.runtime.arrays import Bools, Floats
from clustergauge.tallies.topics.cooccurrence import PairCounts
from clustergauge.tallies.topics.model import TopicTallies

FAMILY = Family("Coherence", "topic")

EPSILON = 1e-12
MIN_ATTESTED = 10
_ROEDER = "Röder, Both and Hinneburg (2015)"
_THOMPSON = "Thompson and Mimno (2020)"
_WINDOWED = ("top_n", "window", "counting")
_FEW_WORDS = "fewer than two top words that occur in the texts"
_NO_PAIRS = f"{_FEW_WORDS}, or only words that occur in every window"


def pmi(counts: PairCounts) -> Floats:
    """Pointwise mutual information by list and pair of ranks. NaN for a word that never occurs."""
    single = np.where(counts.attested, counts.single / max(counts.units, 1), np.nan)
    expected: Floats = single[:, :, None] * single[:, None, :]
    return np.log((counts.probabilities + EPSILON) / expected)


def npmi(counts: PairCounts) -> Floats:
    """PMI scaled to run from -1 to 1. Two words that are in every unit give 0/0, which is NaN."""
    values: Floats = pmi(counts) / -np.log(counts.probabilities + EPSILON)
    if counts.counting != "gensim":  # there, epsilon turns 0/0 into -1
        values[counts.joint == counts.units] = np.nan
    return values


def mean_of_pairs(values: Floats) -> Floats:
    return mean_where_defined(_pairs(values))


def mean_where_defined(values: Floats) -> Floats:
    """The mean along the last axis without NaN, and NaN where nothing is left."""
    counted = np.count_nonzero(~np.isnan(values), axis=-1)
    means: Floats = np.nansum(values, axis=-1) / np.where(counted, counted, np.nan)
    return means


@FAMILY.measure(
    better="higher",
    range="-1 to 1",
    compares_k=True,
    meaning="How much more often two top words share a 10-word window than chance would have it, "
    "as mean normalised pointwise mutual information. 0 is independence.",
    source=_ROEDER,
    needs=("pairs",),
    options=_WINDOWED,
)
def c_npmi(model: TopicTallies, top_n: int = 10, window: int = 10) -> PerTopic:
    return PerTopic(mean_of_pairs(npmi(_in_texts(model, window, top_n))), _NO_PAIRS)


@FAMILY.measure(
    better="higher",
    range="unbounded",
    compares_k=True,
    meaning="Mean pointwise mutual information of the top words in 10-word windows. One pair that "
    "never meets lowers it a lot.",
    source=_ROEDER,
    needs=("pairs",),
    options=_WINDOWED,
)
def c_uci(model: TopicTallies, top_n: int = 10, window: int = 10) -> PerTopic:
    return PerTopic(mean_of_pairs(pmi(_in_texts(model, window, top_n))), _FEW_WORDS)


@FAMILY.measure(
    better="higher",
    range="-1 to 1",
    compares_k=True,
    meaning="How alike the top words' NPMI profiles are in 110-word windows: the mean cosine of "
    "each with their sum. Random words score well above 0.",
    source=_ROEDER,
    needs=("pairs",),
    options=_WINDOWED,
)
def c_v(model: TopicTallies, top_n: int = 10, window: int = 110) -> PerTopic:
    profiles = npmi(_in_texts(model, window, top_n))
    usable = ~np.isnan(np.diagonal(profiles, axis1=1, axis2=2))
    profiles = np.where(usable[:, :, None] & usable[:, None, :], profiles, 0)
    total = profiles.sum(axis=1, keepdims=True)
    norms = np.linalg.norm(profiles, axis=2) * np.linalg.norm(total, axis=2)
    cosines = (profiles * total).sum(axis=2) / np.where(norms > 0, norms, np.nan)
    return PerTopic(_kept(mean_where_defined(cosines), usable.sum(axis=1) >= 2), _NO_PAIRS)


@FAMILY.measure(
    better="higher",
    range="0 and below",
    compares_k=True,
    meaning="Mean log chance that a document with a top word also holds a lower-ranked one. It "
    "favours common words, and agrees little with people.",
    source=_ROEDER,
    needs=("pairs",),
    options=("top_n",),
)
def u_mass(model: TopicTallies, top_n: int = 10) -> PerTopic:
    counts = _in_texts(model, None, top_n)
    return PerTopic(mean_of_pairs(_log_conditional(counts, EPSILON * counts.units)), _FEW_WORDS)


@FAMILY.measure(
    better="higher",
    range="0 and below",
    compares_k=True,
    meaning="The terms of u_mass, summed over the top 20 words, in the modelled documents.",
    source=_THOMPSON,
    needs=("pairs",),
    options=("top_n",),
)
def internal_coherence(model: TopicTallies, top_n: int = 20) -> PerTopic:
    if model.corpus is None:
        raise Undefined("needs the modelled documents: give texts (--corpus)")
    counts = _in_texts(model, None, top_n)
    sums = np.nansum(_pairs(_log_conditional(counts, EPSILON)), axis=1)
    return PerTopic(_kept(sums, counts.attested.sum(axis=1) >= 2), _FEW_WORDS)


@FAMILY.measure(
    better="higher",
    range="unbounded",
    compares_k=True,
    meaning="Pointwise mutual information summed over the top 20 words, in 25-word windows of a "
    "reference corpus. A topic with fewer than 10 words found there is skipped.",
    source=_THOMPSON,
    needs=("reference",),
    options=("top_n", "counting"),
)
def external_coherence(model: TopicTallies, top_n: int = 20, window: int = 25) -> PerTopic:
    counts = _in_reference(model, window, top_n)
    return _well_attested(np.nansum(_pairs(pmi(counts)), axis=1), counts, top_n)


@FAMILY.measure(
    better="higher",
    range="unbounded",
    compares_k=True,
    meaning="external_coherence for each pair of words found, so that absent words do not change "
    "its scale.",
    source=_THOMPSON,
    needs=("reference",),
    options=("top_n", "counting"),
)
def external_coherence_per_pair(model: TopicTallies, top_n: int = 20, window: int = 25) -> PerTopic:
    counts = _in_reference(model, window, top_n)
    return _well_attested(mean_of_pairs(pmi(counts)), counts, top_n)


def _in_texts(model: TopicTallies, window: int | None, top_n: int) -> PairCounts:
    if not model.pairs:
        raise Undefined("needs texts to count words in: give texts (--corpus)")
    return model.pairs[window].top(top_n)


def _in_reference(model: TopicTallies, window: int, top_n: int) -> PairCounts:
    if not model.reference_pairs:
        raise Undefined("needs a second corpus: give reference (--reference)")
    return model.reference_pairs[window].top(top_n)


def _well_attested(values: Floats, counts: PairCounts, top_n: int) -> PerTopic:
    least = min(MIN_ATTESTED, top_n)
    reason = f"fewer than {least} top words that occur in the reference"
    return PerTopic(_kept(values, counts.attested.sum(axis=1) >= least), reason)


def _log_conditional(counts: PairCounts, smoothing: float) -> Floats:
    """log P(word i | word j). Below the diagonal, j is the higher-ranked word."""
    single = np.where(counts.attested, counts.single, np.nan)
    terms = np.log((counts.joint + smoothing) / single[:, None, :])
    return np.where(counts.attested[:, :, None], terms, np.nan)


def _pairs(values: Floats) -> Floats:
    lower, higher = np.tril_indices(values.shape[1], -1)
    return values[:, lower, higher]


def _kept(values: Floats, defined: Bools) -> Floats:
    return np.where(defined, values, np.nan)
