"""What an evaluation reads in the texts: one count for all models, and example documents."""

from dataclasses import dataclass, replace

import numpy as np

from clustergauge.data.partition import Partition, group_totals
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.counts import Frequencies, count_words
from clustergauge.data.topics.model import Topics, best_columns
from clustergauge.data.topics.prepare import TopicData
from clustergauge.errors import InputError
from clustergauge.measures.declaration import Measure
from clustergauge.runtime.arrays import Ints
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.cooccurrence import PairCounts
from clustergauge.tallies.topics.corpus_pass import CorpusCounts, WordPool, count_corpus
from clustergauge.tallies.topics.members import member_scores
from clustergauge.tallies.topics.model import TopicTallies
from clustergauge.tallies.topics.passages import N_EXAMPLES, TOP_WORDS, Example, Passages
from clustergauge.topics.options import TopicOptions

_CANDIDATES = 4 * N_EXAMPLES  # some may begin alike


@dataclass(frozen=True)
class ModelCounts:
    """One model's `tallies` and `passages`, and the passes that it shares with the other models.

    `texts` is the corpus or, without one, the reference, and `counts` is the pass over it. `pool`
    holds the words from which random topics are drawn.
    """

    tallies: TopicTallies
    passages: Passages | None = None
    texts: Corpus | None = None
    counts: CorpusCounts | None = None
    reference: Corpus | None = None
    reference_counts: CorpusCounts | None = None
    pool: WordPool | None = None


def count_for_models(
    data: TopicData, measures: list[Measure], options: TopicOptions, runner: Runner
) -> list[ModelCounts]:
    texts, has_corpus = data.corpus or data.reference, data.corpus is not None
    if texts is None:
        return [ModelCounts(TopicTallies(model.with_shares(None), {}, {})) for model in data.models]
    needs = {need for measure in measures for need in measure.needs}
    external = [options.arguments(m) for m in measures if "reference" in m.needs]
    internal = [options.arguments(m) for m in measures if "pairs" in m.needs]
    # The flags read c_npmi, and how many whole documents hold each of its words.
    internal += [options.npmi_arguments, {"top_n": options.npmi_arguments["top_n"]}]
    lists = _top_words(data, internal + external)

    frequencies = count_words(texts, runner) if options.baseline or "frequencies" in needs else None
    pool = _word_pool(texts, frequencies, lists, options)
    pooled = pool.words if pool else []
    needs_lengths = "lengths" in needs or any(m.doc_topic is not None for m in data.models)
    counts = count_corpus(
        texts,
        lists,
        pooled,
        _windows(internal if has_corpus else internal + external),
        runner,
        counting=options.counting,
        with_passages=has_corpus,
        with_lengths=has_corpus and needs_lengths,
    )
    if not counts.n_tokens:
        raise InputError(f"There are no words in {texts.name}. Give texts with words in them.")
    reference_counts = None if has_corpus else counts
    if has_corpus and data.reference is not None and external:
        reference_counts = count_corpus(
            data.reference,
            _top_words(data, external),
            pooled,
            _windows(external),
            runner,
            counting=options.counting,
        )

    lengths = np.concatenate(counts.lengths) if counts.lengths else None
    by_model, first = [], 0
    for topics in data.models:
        own = slice(first, first + topics.k)
        first = own.stop
        pairs = _pairs_of(counts, own), _pairs_of(reference_counts, own)
        tallies = TopicTallies(
            topics.with_shares(lengths), *pairs, data.corpus, frequencies, lengths
        )
        passages = counts.passages and counts.passages.of_lists(own)
        by_model.append(
            ModelCounts(tallies, passages, texts, counts, data.reference, reference_counts, pool)
        )
    return by_model


def _top_words(data: TopicData, arguments: list[dict[str, int]]) -> list[list[str]]:
    """A list for each topic of each model, long enough for every measure."""
    width = max(chosen["top_n"] for chosen in arguments)
    return [words for topics in data.models for words in topics.top(width)]


def _windows(arguments: list[dict[str, int]]) -> list[int | None]:
    """A measure without a window counts in whole documents."""
    return [chosen.get("window") for chosen in arguments]


def _word_pool(
    texts: Corpus, frequencies: Frequencies | None, lists: list[list[str]], options: TopicOptions
) -> WordPool | None:
    if not options.baseline or frequencies is None or not frequencies.words:
        return None
    wanted = texts.spellings(list({word for words in lists for word in words}))
    return WordPool.of(frequencies, wanted, max(map(len, lists)), options.random_state)


def _pairs_of(counts: CorpusCounts | None, lists: slice) -> dict[int | None, PairCounts]:
    pairs = counts.pairs if counts else {}
    return {window: replace(found, joint=found.joint[lists]) for window, found in pairs.items()}


def example_documents(
    topics: Topics, corpus: Corpus | None, n_documents: int, by_top_words: list[list[Example]]
) -> list[list[Example]]:
    """For each topic, the documents with the largest share of it, which reads the corpus again.

    Where shares are unknown, those with most of its top words, and for a cluster only its own.
    """
    shares, labels = topics.doc_topic, topics.doc_labels
    if corpus is not None and shares is not None and len(shares) == n_documents:
        best = [best_columns(column, _CANDIDATES) for column in shares.T]
        texts = corpus.excerpts(number for numbers in best for number in numbers)
        return [
            [
                Example(n, 0, texts[n], share=float(shares[n, k]))
                for n in _without_copies(numbers, texts)[:N_EXAMPLES]
            ]
            for k, numbers in enumerate(best)
        ]
    if labels is None or len(labels) != n_documents:
        return by_top_words
    if corpus is not None:
        return _best_members(topics, labels, corpus)
    return [[e for e in found if labels[e.document] == k] for k, found in enumerate(by_top_words)]


def _best_members(topics: Topics, labels: Ints, corpus: Corpus) -> list[list[Example]]:
    scores = member_scores(corpus, topics.top(TOP_WORDS), labels, Runner())
    clusters = Partition(labels, topics.id_array, group_totals(labels, topics.k))
    best = []
    for members in map(clusters.members, range(topics.k)):
        ranked = members[np.argsort(-scores[members], kind="stable")[:_CANDIDATES]]
        best.append(ranked[scores[ranked] >= 0].tolist())
    texts = corpus.excerpts(number for numbers in best for number in numbers)
    chosen = (_without_copies(numbers, texts)[:N_EXAMPLES] for numbers in best)
    return [[Example(n, float(scores[n]), texts[n]) for n in numbers] for numbers in chosen]


def _without_copies(numbers: list[int], texts: dict[int, str]) -> list[int]:
    firsts: dict[str, int] = {}
    return [n for n in numbers if texts[n] and firsts.setdefault(texts[n], n) == n]
