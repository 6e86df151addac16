"""Perplexity by document completion, from a topic-word matrix alone.

Half of a document's tokens give its topic shares, and the other half are predicted. No library's
own inference or bound is used, so models from different libraries compare.
"""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from clustergauge.data.texts.corpus import Chunk, Corpus
from clustergauge.data.topics.model import Topics, row_shares
from clustergauge.errors import Notes
from clustergauge.measures.declaration import Undefined
from clustergauge.measures.topics import weights_of
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.jit import vector_kernel
from clustergauge.runtime.threads import Runner

# This much of each topic is spread evenly over the words, since a factorisation has exact zeros.
SMOOTHING = 0.001
# The tokens that a document is credited with beforehand, shared evenly among the topics.
PRIOR_TOKENS = 1.0
STEPS = 50
_MOSTLY_UNKNOWN = 0.8


@dataclass(frozen=True)
class HeldOutFit:
    """`baseline` is the perplexity of the topics' mean, which ignores what a document is about.

    `n_tokens` were predicted, in `n_documents`. `unknown_share` of all the texts' tokens are not in
    the model's vocabulary and were left out, so perplexities compare only on one vocabulary.
    """

    perplexity: float
    baseline: float
    n_documents: int
    n_tokens: int
    unknown_share: float


def completion(topics: Topics, held_out: Corpus, runner: Runner, notes: Notes) -> HeldOutFit | str:
    """The fit, or the reason why there is none."""
    try:
        fit = held_out_fit(topics, held_out, runner)
    except Undefined as undefined:
        return str(undefined)
    if fit.unknown_share:
        (notes.warn if fit.unknown_share > _MOSTLY_UNKNOWN else notes.add)(
            f"perplexity leaves out the {fit.unknown_share:.1%} of the tokens of {held_out.name} "
            "that are not in the model's vocabulary, so it compares only on one vocabulary."
        )
    return fit


def held_out_fit(topics: Topics, corpus: Corpus, runner: Runner) -> HeldOutFit:
    """Predict every second known token of each document from the others.

    Raises `Undefined` if the topics are only word lists, or no document has two known tokens.
    """
    weights = weights_of(topics)
    columns, weights = _by_token(topics.vocabulary or [], weights, corpus)
    if not columns:
        raise Undefined("needs single words in the model's vocabulary")
    weights = smoothed(weights)
    task = functools.partial(_complete_chunk, columns, weights, topics.shares_or_equal @ weights)
    parts = corpus.map(task, runner, "Completing documents")
    ours, plain, n_documents, n_scored, n_known, n_tokens = np.sum(list(parts), axis=0)
    if not n_scored:
        raise Undefined("needs a held-out document with two words of the model's vocabulary")
    return HeldOutFit(
        math.exp(-ours / n_scored),
        math.exp(-plain / n_scored),
        int(n_documents),
        int(n_scored),
        float(1 - n_known / n_tokens),
    )


def smoothed(topic_word: Floats) -> Floats:
    """Probabilities without zeros. A topic without weight becomes even."""
    return row_shares((1 - SMOOTHING) * row_shares(topic_word) + SMOOTHING / topic_word.shape[1])


def predicted(probabilities: Floats, shares: Floats, counts: Sparse) -> Floats:
    """For each stored entry of `counts`, its word's probability under its document's `shares`."""
    starts, words, _ = _arrays(counts)
    found = np.zeros(len(words))
    _mix(starts, words, np.ascontiguousarray(probabilities.T), shares, found)
    return found


def document_shares(probabilities: Floats, counts: Sparse, steps: int = STEPS) -> Floats:
    """Each document's topic shares with the topics held fixed, by expectation-maximisation."""
    shares = np.full((counts.shape[0], len(probabilities)), 1 / len(probabilities))
    _fold_in(*_arrays(counts), np.ascontiguousarray(probabilities.T), steps, shares)
    return shares


def _arrays(counts: Sparse) -> tuple[Ints, Ints, Floats]:
    """In one set of types, so that each kernel is compiled once."""
    return (
        counts.indptr.astype(np.int64),
        counts.indices.astype(np.int64),
        counts.data.astype(float),
    )


def _by_token(
    vocabulary: list[str], weights: Floats, corpus: Corpus
) -> tuple[dict[str, int], Floats]:
    """Each token's column, and the weights of those columns. Words that are one token here, such as
    "Bank" and "bank", share a column. Phrases can be no token of split text, and are left out."""
    from scipy.sparse import csr_array

    columns: dict[str, int] = {}
    pairs, n_columns = [], 0
    for place, (word, forms) in enumerate(
        zip(vocabulary, corpus.spellings(vocabulary), strict=True)
    ):
        if corpus.tokenizer is not None and len(word.split()) > 1:
            continue
        tokens = sorted(form[0] for form in forms if len(form) == 1) or [word]
        column = next((columns[token] for token in tokens if token in columns), n_columns)
        n_columns += column == n_columns
        columns.update(dict.fromkeys(tokens, column))
        pairs.append((place, column))
    cells = np.array(pairs, np.int64).reshape(-1, 2).T
    merging = csr_array((np.ones(len(pairs)), tuple(cells)), (len(vocabulary), n_columns))
    return columns, weights @ merging


def _complete_chunk(
    columns: dict[str, int], probabilities: Floats, plain: Floats, chunk: Chunk
) -> list[float]:
    from scipy.sparse import csr_array

    tokens = chunk.tokens()
    words = tokens.look_up(columns)[tokens.ids]
    owners = np.repeat(np.arange(tokens.n_documents), tokens.lengths)[words >= 0]
    words = words[words >= 0]
    is_hidden = (np.arange(len(words)) - np.searchsorted(owners, owners)) % 2 == 1
    seen, hidden = (
        csr_array(
            (np.ones(half.sum()), (owners[half], words[half])), (tokens.n_documents, len(plain))
        )
        for half in (~is_hidden, is_hidden)
    )
    shares = document_shares(probabilities, seen)
    return [
        hidden.data @ np.log(predicted(probabilities, shares, hidden)),
        np.log(plain[words[is_hidden]]).sum(),
        len(np.unique(owners[is_hidden])),
        is_hidden.sum(),
        len(words),
        len(tokens.ids),
    ]


@vector_kernel
def _fold_in(starts: Any, words: Any, counts: Any, by_word: Any, steps: int, shares: Any) -> None:
    k = by_word.shape[1]
    pull = np.empty(k)
    for document in range(len(shares)):
        own = shares[document]
        length = counts[starts[document] : starts[document + 1]].sum()
        for _ in range(steps):
            pull[:] = 0
            for at in range(starts[document], starts[document + 1]):
                word, probability = words[at], 0.0
                for topic in range(k):
                    probability += own[topic] * by_word[word, topic]
                ratio = counts[at] / probability
                for topic in range(k):
                    pull[topic] += ratio * by_word[word, topic]
            for topic in range(k):
                own[topic] = (own[topic] * pull[topic] + PRIOR_TOKENS / k) / (length + PRIOR_TOKENS)


@vector_kernel
def _mix(starts: Any, words: Any, by_word: Any, shares: Any, found: Any) -> None:
    for document in range(len(shares)):
        for at in range(starts[document], starts[document + 1]):
            probability = 0.0
            for topic in range(by_word.shape[1]):
                probability += shares[document, topic] * by_word[words[at], topic]
            found[at] = probability
