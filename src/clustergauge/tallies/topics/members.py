"""How well each document shows the top words of its own cluster."""

import functools
from collections.abc import Sequence

import numpy as np

from clustergauge.data.texts.corpus import Chunk, Corpus
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.cooccurrence import Lexicon


def member_scores(
    corpus: Corpus, lists: Sequence[Sequence[str]], labels: Ints, runner: Runner
) -> Floats:
    """Each document's `Example.score` for the list that its label names, from one pass.

    It is -1 for an empty document, and for one with the same words as an earlier in its cluster.
    """
    lexicon = Lexicon.of((word for words in lists for word in words), corpus)
    own = [
        k * lexicon.n_targets + lexicon.targets[w] for k, words in enumerate(lists) for w in words
    ]
    task = functools.partial(_score_chunk, lexicon, np.array(own, np.int64), labels)
    parts = zip(*corpus.map(task, runner, "Choosing examples"), strict=True)
    scores, digests = map(np.concatenate, parts)
    _, firsts = np.unique(digests * (len(lists) + 1) + labels, return_index=True)
    return np.where(np.isin(np.arange(len(labels)), firsts) & (digests != 0), scores, -1)


def _score_chunk(lexicon: Lexicon, own: Ints, labels: Ints, chunk: Chunk) -> tuple[Floats, Ints]:
    tokens = chunk.tokens()
    hits, n, width = lexicon.find(tokens), tokens.n_documents, lexicon.n_targets
    homes = np.repeat(np.arange(n), np.diff(hits.firsts))
    clusters = labels[chunk.first :][:n].astype(np.int64)
    kept = np.isin(clusters[homes] * width + hits.targets, own)
    homes, targets = homes[kept], hits.targets[kept]
    distinct = np.bincount(np.unique(homes * width + targets) // width, minlength=n)
    n_hits = np.bincount(homes, minlength=n)
    return distinct + n_hits / np.maximum(tokens.lengths + n_hits, 1), tokens.digests()
