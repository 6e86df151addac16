"""MALLET's topic diagnostics, for any model that gives what they need.

Word probabilities are unsmoothed where the counts behind them are known.
"""

import functools

import numpy as np

from clustergauge.data.topics.model import log_ratio_terms, row_shares
from clustergauge.errors import counted
from clustergauge.measures.declaration import Family, Undefined
from clustergauge.measures.topics import PerTopic, weights_of
from clustergauge.measures.topics.spread import entropy_of_rows
from clustergauge.runtime.arrays import Bools, Floats
from clustergauge.tallies.topics.model import TopicTallies

FAMILY = Family("MALLET's diagnostics", "topic")

_diagnostic = functools.partial(FAMILY.measure, compares_k=False, source="MALLET 2.0.8")
_UNUSED = "no token in any document"


@_diagnostic(
    better="neither",
    range="0 and above",
    meaning="The tokens that belong to a topic. Very small and very large topics are often poor.",
    needs=("lengths",),
)
def tokens(model: TopicTallies) -> PerTopic:
    counts = model.topics.word_counts
    return PerTopic(_by_document(model).sum(axis=0) if counts is None else counts.sum(axis=1))


@_diagnostic(
    better="neither",
    range="0 to ln(documents)",
    meaning="Entropy of a topic's tokens over documents. Low means that a few documents hold it.",
    needs=("lengths",),
)
def document_entropy(model: TopicTallies) -> PerTopic:
    return PerTopic(entropy_of_rows(row_shares(_by_document(model).T)), _UNUSED)


@_diagnostic(
    better="neither",
    range="1 and above",
    meaning="Mean number of characters in the top 20 words. Short words are often the vague ones.",
    options=("top_n",),
)
def word_length(model: TopicTallies, top_n: int = 20) -> PerTopic:
    lists = model.topics.top(top_n)
    means = [len("".join(words)) / len(words) if words else np.nan for words in lists]
    return PerTopic(np.array(means), "no words")


@_diagnostic(
    better="higher",
    range="0 and below",
    meaning="MALLET's coherence: as internal_coherence, but a word counts in a document only where "
    "it is assigned to the topic, and the smoothing is the model's beta.",
    options=("top_n",),
)
def mallet_coherence(model: TopicTallies, top_n: int = 20) -> PerTopic:
    sums = []
    for joint in _assigned(model, top_n):
        smoothed = joint + (model.topics.beta or 1e-12)
        terms = np.tril(np.log(smoothed / np.diagonal(smoothed)), -1)
        sums.append(terms.sum() if len(joint) > 1 else np.nan)
    return PerTopic(np.array(sums), "fewer than two words")


@_diagnostic(
    better="higher",
    range="0 to ln(words)",
    meaning="Divergence of a topic's words from an even spread over the vocabulary.",
)
def uniform_dist(model: TopicTallies) -> PerTopic:
    rows = _unsmoothed(model)
    return PerTopic(np.log(rows.shape[1]) - entropy_of_rows(rows))


@_diagnostic(
    better="higher",
    range="0 and above",
    meaning="Divergence of a topic's words from the corpus's word frequencies. Low means a "
    "background topic.",
    needs=("frequencies",),
)
def corpus_dist(model: TopicTallies) -> PerTopic:
    rows, topics = _unsmoothed(model), model.topics
    if topics.shares is not None:
        background = topics.shares @ rows
    elif model.corpus is not None and model.frequencies is not None:
        found = np.array([model.frequencies.by_word.get(w, 0) for w in topics.vocabulary or ()])
        rows, background = row_shares(rows * (found > 0)), row_shares(found[None, :])[0]
    else:
        raise Undefined("needs the topics' sizes or the corpus: give doc_topic or texts (--corpus)")
    divergences = log_ratio_terms(rows, background).sum(axis=1)
    return PerTopic(np.where(rows.any(axis=1), divergences, np.nan))


@_diagnostic(
    better="neither",
    range="1 to words",
    meaning="The effective number of words: 1 over the sum of their squared probabilities.",
)
def eff_num_words(model: TopicTallies) -> PerTopic:
    squares = (_unsmoothed(model) ** 2).sum(axis=1)
    return PerTopic(1 / np.where(squares > 0, squares, np.nan))


@_diagnostic(
    better="lower",
    range="0 to ln(2)",
    meaning="Jensen-Shannon divergence between the top words' shares of tokens and of documents. "
    "High means that some owe their rank to bursts in a few documents.",
    options=("top_n",),
)
def token_doc_diff(model: TopicTallies, top_n: int = 20) -> PerTopic:
    joints, values = _assigned(model, top_n), []
    for joint, row, columns in zip(joints, _unsmoothed(model), model.topics.columns, strict=True):
        weights = np.where(columns[:top_n] >= 0, row[columns[:top_n]], 0)
        both = row_shares(np.array([weights, np.diagonal(joint)]))
        values.append(log_ratio_terms(both, both.mean(axis=0)).sum() / 2 if both.any() else np.nan)
    return PerTopic(np.array(values))


@_diagnostic(
    better="neither",
    range="0 to 1",
    meaning="Of the documents that use a topic, the share in which it is the largest. Low means a "
    "background topic.",
    needs=("lengths",),
)
def rank_1_docs(model: TopicTallies) -> PerTopic:
    counts = _by_document(model)
    return _share_of(counts.argmax(axis=1)[:, None] == np.arange(model.topics.k), counts > 0)


@_diagnostic(
    better="neither",
    range="0 to 1",
    meaning="Of the documents that give a topic at least 2%, the share that give it at least half.",
    needs=("lengths",),
)
def allocation_ratio(model: TopicTallies) -> PerTopic:
    theta = _doc_topic(model)
    return _share_of(theta >= 0.5, (_by_document(model) > 0) & (theta >= 0.02))


@_diagnostic(
    better="neither",
    range="0 to 1",
    meaning="Of the documents that use a topic, the share that give it at least 30%.",
    needs=("lengths",),
)
def allocation_count(model: TopicTallies) -> PerTopic:
    return _share_of(_doc_topic(model) >= 0.3, _by_document(model) > 0)


def _share_of(chosen: Bools, among: Bools) -> PerTopic:
    totals = among.sum(axis=0)
    return PerTopic((chosen & among).sum(axis=0) / np.where(totals, totals, np.nan), _UNUSED)


def _unsmoothed(model: TopicTallies) -> Floats:
    counts = model.topics.word_counts
    return weights_of(model.topics) if counts is None else row_shares(counts)


def _doc_topic(model: TopicTallies) -> Floats:
    if model.doc_topic is None:
        raise Undefined("needs each document's topics: give doc_topic (--doc-topic)")
    return model.doc_topic


def _by_document(model: TopicTallies) -> Floats:
    n_rows = len(_doc_topic(model))
    if model.lengths is None:
        raise Undefined("needs the documents' lengths: give texts (--corpus)")
    if len(model.lengths) != n_rows:
        raise Undefined(
            f"needs the {counted(n_rows, 'document')} that the model has topics for, but the "
            f"corpus has {len(model.lengths):,}"
        )
    return model.document_counts


def _assigned(model: TopicTallies, top_n: int) -> list[Floats]:
    if model.topics.assignments is None:
        raise Undefined("needs every token's topic: give MALLET's state file or a tomotopy model")
    return model.assigned_documents(top_n)
