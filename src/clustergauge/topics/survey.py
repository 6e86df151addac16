"""Counts the texts once for all models, and hands each model its part."""

from dataclasses import dataclass, replace

import numpy as np

from clustergauge.data.texts.corpus import Corpus
from clustergauge.errors import InputError
from clustergauge.measures.declaration import Measure
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.cooccurrence import PairCounts
from clustergauge.tallies.topics.corpus_pass import CorpusCounts, count_corpus
from clustergauge.tallies.topics.lexicon import spellings_in
from clustergauge.tallies.topics.model import TopicTallies
from clustergauge.tallies.topics.passages import Passages
from clustergauge.tallies.topics.vocabulary import count_words
from clustergauge.tallies.topics.word_pool import WordPool
from clustergauge.topics.plan import Plan
from clustergauge.topics.sources import Loaded


@dataclass(frozen=True)
class Survey:
    """`texts` is the corpus or, without one, the reference. `counts` is the pass over it."""

    tallies: TopicTallies
    texts: Corpus | None = None
    counts: CorpusCounts | None = None
    passages: Passages | None = None
    reference: Corpus | None = None
    reference_counts: CorpusCounts | None = None
    pool: WordPool | None = None


def survey(loaded: Loaded, measures: list[Measure], plan: Plan, runner: Runner) -> list[Survey]:
    texts = loaded.corpus or loaded.reference
    if texts is None:
        return [Survey(TopicTallies(topics.with_shares(None), {}, {})) for topics in loaded.models]
    own = [plan.options(measure) for measure in measures if "pairs" in measure.needs]
    external = [plan.options(measure) for measure in measures if "reference" in measure.needs]
    own += [plan.checking, {**plan.checking, "window": 0}]
    own += external if loaded.corpus is None else []
    needs = {need for measure in measures for need in measure.needs}

    def lists(options: list[dict[str, int]]) -> list[list[str]]:
        width = max(chosen["top_n"] for chosen in options)
        return [words for topics in loaded.models for words in topics.top(width)]

    def windows(options: list[dict[str, int]]) -> list[int | None]:
        return [chosen.get("window") or None for chosen in options]

    own_lists = lists(own + external)
    frequencies = count_words(texts, runner) if plan.baseline or "frequencies" in needs else None
    pool = None
    if plan.baseline and frequencies is not None and frequencies.words:
        wanted = spellings_in(texts, list({word for words in own_lists for word in words}))
        pool = WordPool.of(frequencies, wanted, max(map(len, own_lists)), plan.seed)
    pooled = pool.words if pool else []
    with_documents = any(t.doc_topic is not None for t in loaded.models) or "lengths" in needs
    counts = count_corpus(
        texts,
        own_lists,
        pooled,
        windows(own),
        runner,
        counting=plan.counting,
        with_passages=loaded.corpus is not None,
        with_lengths=loaded.corpus is not None and with_documents,
    )
    if not counts.n_tokens:
        raise InputError(f"There are no words in {texts.name}. Give texts with words in them.")
    reference_counts = counts if loaded.corpus is None else None
    if loaded.corpus is not None and loaded.reference is not None and external:
        reference_counts = count_corpus(
            loaded.reference,
            lists(external),
            pooled,
            windows(external),
            runner,
            counting=plan.counting,
        )
    lengths = np.concatenate(counts.lengths) if counts.lengths else None
    surveys, first = [], 0
    for topics in loaded.models:
        part = slice(first, first + topics.k)
        first = part.stop
        tallies = TopicTallies(
            topics.with_shares(lengths),
            _part(counts, part),
            _part(reference_counts, part),
            loaded.corpus,
            frequencies,
            lengths,
        )
        passages = counts.passages and counts.passages.of_lists(part)
        surveys.append(
            Survey(tallies, texts, counts, passages, loaded.reference, reference_counts, pool)
        )
    return surveys


def _part(counts: CorpusCounts | None, lists: slice) -> dict[int | None, PairCounts]:
    pairs = counts.pairs if counts else {}
    return {window: replace(found, joint=found.joint[lists]) for window, found in pairs.items()}
