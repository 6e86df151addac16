"""How many topics are there in these texts, and what are they?"""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.ids import own_ids
from clustergauge.data.k_range import as_k_values, describe_k_values
from clustergauge.data.options import StopWords, check_count, check_name, check_seed
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.reading import (
    TextOptions,
    opened_if_table,
    prepare_corpus,
    text_column_of,
)
from clustergauge.data.texts.tokens import TokenizerLike
from clustergauge.data.topics.bags import Bags, bags_of
from clustergauge.data.topics.model import Topics, check_topics
from clustergauge.data.topics.prepare import TopicData
from clustergauge.errors import ClusterGaugeWarning, InputError, Notes, counted
from clustergauge.formats.tables.table import Table
from clustergauge.formats.topics.parts import TopicParts
from clustergauge.measures.catalog import find_measure
from clustergauge.measures.topics.coherence import c_npmi, mean_where_defined
from clustergauge.models.topics.builtin import TOPIC_MODELS
from clustergauge.models.topics.fit import Fit, TopicModel
from clustergauge.models.topics.own import own_model
from clustergauge.runtime.arrays import AnyArray, Column
from clustergauge.runtime.threads import Runner, runner_for
from clustergauge.topics.choosing.decision import decide
from clustergauge.topics.choosing.result import ChoiceOfTopics, TopicLevel
from clustergauge.topics.choosing.sweep import Sweep
from clustergauge.topics.choosing.trials import Split, Trial
from clustergauge.topics.counting import count_for_models
from clustergauge.topics.evaluate import evaluate_topics
from clustergauge.topics.held_out import document_shares, smoothed
from clustergauge.topics.options import TopicOptions
from clustergauge.topics.over_k import table_over_k
from clustergauge.topics.sources import named

_FEWEST_DOCUMENTS, _FEW_DOCUMENTS = 20, 100
_MOST_RUNS = 20
# The models are fitted on a sample within both limits. An entry is a distinct word of a document.
_MOST_DOCUMENTS, _MOST_ENTRIES = 20_000, 1_500_000


def choose_topics(
    texts: Any,
    k: int | str | Iterable[int] | None = None,
    *,
    algorithm: Any = "nmf",
    n_runs: int = 3,
    text_column: str | None = None,
    tokenizer: TokenizerLike | None = None,
    stop_words: StopWords = None,
    sheet: str | None = None,
    encoding: str | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> ChoiceOfTopics:
    """Find the topics of some texts and their number, and say how sure that is.

    A model is fitted a few times for each number of topics, each time with another seed and
    without other documents. The answer rests on how well it predicts the documents that it did not
    see, and on whether its topics recur.

    Parameters
    ----------
    texts : iterable, table or path
        The documents: strings or lists of tokens; a table; or the path of a table, of a folder, or
        of a file with a document a line.
    k : int, str or iterable of int, optional
        The numbers of topics to try, such as ``range(5, 31, 5)`` or "5-30". A single number means
        all up to it. By default they go up from 2 until more add little, to at most 150.
    algorithm : {"nmf", "lda"}, estimator or callable, default "nmf"
        scikit-learn's NMF on tf-idf, or its LDA, which is slower. Or your own: an estimator with
        ``n_components``, which gets the counts of words, or the texts if it is a pipeline with a
        vectoriser. Or a function ``(texts, k)`` that returns such a fitted pipeline, a gensim or
        tomotopy model, or a pair of a topic-word matrix and its words. A function that has the
        parameter ``random_state`` or ``seed`` gets each run's.
    n_runs : int, default 3
        Fits for each number of topics, from 2 to 20.
    text_column : str, optional
        The column of a table that holds the documents. By default the one with the most text.
    tokenizer : {"words", "segmented", "whitespace", "characters"} or callable, optional
        How a string becomes tokens, as in `evaluate_topics`. By default "words", or "segmented" for
        Chinese, Japanese and other texts without spaces.
    stop_words : str, path or iterable of str, optional
        The words to leave out: a language, "none", a file or the words themselves. By default
        those of the texts' language.
    sheet : str, optional
        The sheet of a workbook to read. By default the first.
    encoding : str, optional
        The encoding of text files. By default it is detected.
    random_state : int, default 0
        Seeds the runs, and which documents they leave out.
    n_jobs : int, optional
        Threads to use. By default one for each core.

    Returns
    -------
    ChoiceOfTopics
        The number, the topics and their evaluation, each document's topics, and the evidence.

    Raises
    ------
    InputError
        If there are under 20 documents with words, or the texts or an option cannot be used.

    See Also
    --------
    compare_topics : Compare models that are already fitted.

    Examples
    --------
    >>> import random
    >>> import clustergauge as cg
    >>> themes = [
    ...     "bake bread oven flour dough yeast crust knead",
    ...     "goal striker match league referee penalty coach keeper",
    ...     "rain wind storm cloud frost thunder forecast snow",
    ... ]
    >>> draw = random.Random(0).choices
    >>> texts = [" ".join(draw(theme.split(), k=12)) for theme in themes * 40]
    >>> choice = cg.choose_topics(texts)
    >>> choice.k, choice.confidence
    (3, 'clear')
    >>> sorted(min(words[:8]) for words in choice.topics)
    ['bake', 'cloud', 'coach']
    """
    ks = None if k is None else as_k_values(k)
    model, n_runs = _model_of(algorithm), check_count("n_runs", n_runs, 2, _MOST_RUNS)
    random_state, runner, notes = check_seed(random_state), runner_for(n_jobs), Notes()
    options = TextOptions(text_column, tokenizer, sheet, encoding)
    corpus, row_ids = _read(texts, options, runner, notes)
    every = bags_of(corpus, stop_words, encoding, runner, notes)
    bags = _in_use(every, random_state, notes)

    sweep = Sweep(model, Split.several(bags, n_runs, random_state), runner)
    most = min(bags.n // 2, len(bags.words))
    if ks is None:
        sweep.follow_the_fit(most)
    else:
        sweep.try_all(_within_reach(ks, most, notes))
    decision = decide(sweep.trials)
    if decision.doubt:
        notes.add(f"{decision.doubt} Widen the range with k= (--k).")

    sources = named("texts", texts, text_column)
    offered = [(decision.choice, decision.reason), *decision.other_levels]
    fits = (Runner() if model.take_turns else runner).map(
        lambda number: _final_topics(model, number, bags, every, sweep.splits[0].seed),
        [number for number, _ in offered],
        "Fitting the answer",
    )
    levels: list[TopicLevel] = []
    for (number, reason), topics in zip(offered, list(fits), strict=True):
        own = replace(corpus, tokenizer=corpus.tokenizer and (topics.analyzer or corpus.tokenizer))
        with warnings.catch_warnings():
            if levels:  # the doubts about another level stay in its own notes
                warnings.simplefilter("ignore", ClusterGaugeWarning)
            bare = replace(topics, analyzer=None)
            found = evaluate_topics(bare, own, random_state=random_state, n_jobs=n_jobs)
        evaluation, shares = replace(found, _sources=sources), np.asarray(topics.doc_topic)
        levels.append(TopicLevel(k=number, reason=reason, evaluation=evaluation, doc_topic=shares))
    notes.add(*levels[0].evaluation.notes)
    return ChoiceOfTopics(
        algorithm=model.name,
        confidence=decision.confidence,
        levels=levels,
        by_k=_table(sweep.trials, corpus, runner),
        row_ids=row_ids,
        notes=list(notes),
        settings={
            "algorithm": model.name,
            "k": [trial.k for trial in sweep.trials],
            "n_runs": n_runs,
            "documents": bags.n,
            "words": len(bags.words),
            "tokenizer": corpus.splitting,
            "random_state": random_state,
        },
        _sources=sources,
    )


def _model_of(algorithm: Any) -> TopicModel:
    if isinstance(algorithm, str):
        return TOPIC_MODELS[check_name("topic model", algorithm, TOPIC_MODELS)]
    return own_model(algorithm)


def _read(
    texts: Any, options: TextOptions, runner: Runner, notes: Notes
) -> tuple[Corpus, Mapping[str, Column]]:
    """The corpus, and what tells its documents apart in the user's files."""
    texts, name = opened_if_table(texts, "the corpus", options, notes)
    corpus = prepare_corpus(
        texts, options, runner=runner, notes=notes, name=name, must_segment=True
    )
    if corpus.file_names is not None:
        return corpus, {"file": corpus.file_names}
    return corpus, _ids_beside_texts(texts, options) if isinstance(texts, Table) else {}


def _ids_beside_texts(table: Table, options: TextOptions) -> dict[str, Any]:
    """The documents are emptied first, or they would pass for ids."""
    documents, frame = text_column_of(table, options.text_column, Notes()), table.frame
    own = next(column for column in frame.iter_columns() if column.to_list() == documents)
    return own_ids(replace(table, frame=frame.with_columns(own.clear(frame.height))))


def _in_use(every: Bags, random_state: int, notes: Notes) -> Bags:
    rows = np.flatnonzero(every.lengths)
    if len(rows) < _FEWEST_DOCUMENTS:
        raise InputError(
            f"Found {counted(len(rows), 'document')} with words in {every.corpus.name}, and it "
            f"takes {_FEWEST_DOCUMENTS} to look for topics. Give more, or cut long ones into "
            "paragraphs."
        )
    if n_empty := every.n - len(rows):
        notes.add(f"No topic was given to {counted(n_empty, 'document')} without any kept word.")
    if len(rows) < _FEW_DOCUMENTS:
        notes.add(f"{len(rows)} documents are few, so topics may have been missed.")
    most = min(_MOST_DOCUMENTS, len(rows) * _MOST_ENTRIES // every.counts.nnz)
    if most < len(rows):
        notes.add(
            f"The models were fitted on a random {most:,} of the {len(rows):,} documents. The "
            "others got their topics from the model."
        )
        rows = np.sort(np.random.default_rng(random_state).choice(rows, most, replace=False))
    return every.take(rows)


def _within_reach(ks: list[int], most: int, notes: Notes) -> list[int]:
    """One topic needs no model, and is always the alternative."""
    usable = [k for k in ks if 1 < k <= most]
    if not usable:
        raise InputError(
            f"k is {describe_k_values(ks)}, but these texts allow 2 to {most:,} topics. Give "
            "numbers in that range, or leave k out."
        )
    if ks[-1] > most:
        notes.add(f"Left out k above {most:,}, for which there are too few documents or words.")
    return usable


def _final_topics(model: TopicModel, k: int, bags: Bags, every: Bags, seed: int) -> Topics:
    """With the shares of `every` document, and the largest topic first."""
    if k == 1:
        weights = bags.frequencies[None]
        fit = Fit(
            check_topics(TopicParts(vocabulary=bags.words, topic_word=weights), Notes()), weights
        )
    else:
        fit = model.final_fit(bags, k, seed)
    shares = fit.shares if bags.n == every.n else None
    if shares is None and fit.transform is not None:
        shares = fit.transform(every)
    if shares is None:
        shares = document_shares(smoothed(fit.probabilities), every.counts)
    shares = shares * (every.lengths > 0)[:, None]
    sizes, topics = every.lengths @ shares, fit.topics
    order = np.argsort(-sizes, kind="stable")
    return Topics(
        ids=list(range(k)),
        words=[topics.words[n] for n in order],
        word_weights=topics.word_weights and [topics.word_weights[n] for n in order],
        vocabulary=topics.vocabulary,
        topic_word=np.asarray(topics.topic_word)[order],
        shares=sizes[order] / sizes.sum(),
        doc_topic=shares[:, order],
        analyzer=topics.analyzer,
    )


def _table(trials: list[Trial], corpus: Corpus, runner: Runner) -> dict[str, AnyArray]:
    """The coherence of every run comes from one pass over the texts."""
    models = [Topics(list(range(one.k)), words) for one in trials for words in one.words]
    options = TopicOptions.checked("c_npmi", None, None, "textbook", False, 0)
    data = TopicData(models, corpus, None)
    counts = count_for_models(data, [find_measure("c_npmi")], options, runner)
    coherences = (float(mean_where_defined(c_npmi(one.tallies).values)) for one in counts)
    table = table_over_k(
        {one.k: [run | {"c_npmi": next(coherences)} for run in one.figures] for one in trials}
    )
    # Each run's stability is against the other runs, so theirs are not independent.
    del table["stability_low"], table["stability_high"]
    return table
