"""Which of several topic models is best, and do their topics recur?"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from clustergauge.data.options import StopWords
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.reading import TextOptions, is_collection, is_table
from clustergauge.data.texts.tokens import TokenizerLike
from clustergauge.data.topics.prepare import TopicData, model_inputs, prepare_topics
from clustergauge.errors import InputError, Notes, unknown_name
from clustergauge.inference.difference import Difference, differences_table
from clustergauge.measures.catalog import MeasureNames, find_measure
from clustergauge.measures.declaration import Kind, Score
from clustergauge.measures.interval import CONFIDENCE, Interval
from clustergauge.measures.topics.spread import match_topics
from clustergauge.results import Result, as_records
from clustergauge.runtime.arrays import AnyArray, Column, Floats
from clustergauge.runtime.cluster import choose_runner
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.cooccurrence import Counting
from clustergauge.topics.evaluate import evaluate_models
from clustergauge.topics.evaluation import TopicEvaluation
from clustergauge.topics.options import TopicOptions
from clustergauge.topics.over_k import criteria, table_over_k
from clustergauge.topics.sources import Source, sources_of

_KINDS: tuple[Kind, ...] = ("topic", "external")  # with a truth, main topics are scored as labels
_RECURS_FROM = 0.5  # share of top words that a topic has in common with its partner


@dataclass(frozen=True, repr=False, eq=False)
class TopicComparison(Result[Literal["models", "differences", "recurrence", "by_k"]]):
    """The result of `compare_topics`. ``comparison[name]`` is that model's evaluation.

    The intervals treat a model's topics as a sample, so they show how uneven the topics are, and
    not how much another training run would differ. Those of `by_k` are over runs. The tables for
    `to_pandas` and `to_polars` are "models", "differences", "recurrence" and "by_k".

    Attributes
    ----------
    models : dict of name to TopicEvaluation
        Each model's evaluation. Its means have 95% intervals, and its ``per_topic`` has the
        column "recurrence": a topic's mean overlap with its partners in the other models.
    differences : list of Difference
        Every pair of models on every measure.
    recurrence : dict of str to ndarray
        A table with a row for each two models, "first" and "second", whose topics are "paired"
        one to one: the pairs' mean "overlap" in top words, and how many are "recurring", with an
        overlap of half or more.
    by_k : dict of str to ndarray
        A table with a row for each number of topics, "k", whose models count as "runs" of one
        method. It has each measure's mean over them, with a 95% interval as in "c_npmi_low" and
        "c_npmi_high"; their mean "overlap" with each other; and, for models with weights,
        ldatuning's "cao_juan", "arun" and "deveaud".
    notes : list of str
        The notes of all the evaluations. One that holds for only some models names its own.
    settings : dict
        Those of each evaluation, and the level of "confidence".
    """

    _kind: ClassVar[str] = "compare-topics"

    models: dict[Any, TopicEvaluation]
    recurrence: dict[str, AnyArray]
    by_k: dict[str, AnyArray]
    notes: list[str]
    settings: dict[str, Any]
    _sources: list[Source]
    _same_texts: bool

    def __getitem__(self, name: Any) -> TopicEvaluation:
        if name not in self.models:
            raise unknown_name("model", name, map(str, self.models))
        return self.models[name]

    def ranking(self, measure: str | None = None) -> list[Any]:
        """The models' names from the best down, with those that have no value last.

        Parameters
        ----------
        measure : str, optional
            One of the comparison's measures. By default the first.

        Returns
        -------
        list
            The names.
        """
        found = find_measure(measure or self._measures[0], _KINDS)
        if found.better == "neither":
            raise InputError(f"Neither end of {found.name} is better, so it ranks nothing.")
        sign = -1 if found.better == "higher" else 1
        keys = {name: sign * model[found.name] for name, model in self.models.items()}
        return sorted(keys, key=lambda name: (math.isnan(keys[name]), np.nan_to_num(keys[name])))

    def difference(self, a: Any, b: Any, measure: str | None = None) -> Difference:
        """The mean of one model minus that of another, with Welch's interval over their topics.

        Parameters
        ----------
        a, b : hashable
            The names of the two models.
        measure : str, optional
            One of the comparison's measures. By default the first.

        Returns
        -------
        Difference
            `a` minus `b`, with its 95% interval and the winner, if there is one.
        """
        found = find_measure(measure or self._measures[0], _KINDS)
        estimate = self[a][found.name] - self[b][found.name]
        samples = [self[name].per_topic.get(found.name, np.empty(0)) for name in (a, b)]
        interval = Interval.welch(estimate, samples)
        reason = None if interval.defined else "it needs a value for two topics of each model"
        return Difference(a, b, found.name, found.better, estimate, *interval, reason)

    @property
    def differences(self) -> list[Difference]:
        """Every pair of models on every measure."""
        pairs = list(itertools.combinations(self.models, 2))
        return [self.difference(*pair, measure) for measure in self._measures for pair in pairs]

    @property
    def _measures(self) -> list[str]:
        return list(next(iter(self.models.values())).measures)

    def _content(self) -> dict[str, Any]:
        models = {
            name: model._content()
            | {"recurrence": model.per_topic["recurrence"], "notes": model.notes}
            for name, model in self.models.items()
        }
        return {
            "models": models,
            "differences": [difference.to_dict() for difference in self.differences],
            "recurrence": as_records(self.recurrence),
            "by_k": as_records(self.by_k),
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        models = self.models.values()
        means: dict[str, Column] = {
            "model": list(self.models),
            "topics": [model._topics.k for model in models],
            "flagged": [len(model.flags) for model in models],
        }
        for name in self._measures:
            means[name] = [model[name] for model in models]
            if any(model.measures[name].low is not None for model in models):
                means[f"{name}_low"] = [model.measures[name].low for model in models]
                means[f"{name}_high"] = [model.measures[name].high for model in models]
        differences = differences_table(self.differences)
        return {
            "models": means,
            "differences": differences,
            "recurrence": self.recurrence,
            "by_k": self.by_k,
        }


def compare_topics(
    models: Mapping[Any, Any] | Iterable[Any],
    texts: Any = None,
    *,
    reference: Any = None,
    truth: Any = None,
    held_out: Any = None,
    embeddings: Any = None,
    measures: MeasureNames = None,
    top_n: int | None = None,
    vectorizer: Any = None,
    vocabulary: Any = None,
    topic_word: Any = None,
    doc_topic: Any = None,
    labels: Any = None,
    text_column: str | None = None,
    tokenizer: TokenizerLike | None = None,
    stop_words: StopWords = None,
    sheet: str | None = None,
    encoding: str | None = None,
    window: int | None = None,
    counting: Counting = "textbook",
    baseline: bool = True,
    random_state: int = 0,
    scheduler: Any = None,
    n_jobs: int | None = None,
) -> TopicComparison:
    """Evaluate several models over one count of the texts, with intervals and recurring topics.

    Parameters
    ----------
    models : mapping or iterable
        Two models or more, by names such as their numbers of topics, or else numbered from 0.
        Those with the same number of topics also count as runs of one method, in ``by_k``.
        Each is anything that `evaluate_topics` takes as topics, or the documents' clusters.
    texts : iterable, table or path, optional
        The modelled documents, in any form that `evaluate_topics` takes.
    reference : iterable, table or path, optional
        Other documents, such as Wikipedia's, for ``external_coherence``.
    truth : array-like or str, optional
        Each document's known class, against which its main topic is scored. A string is a column
        of `texts`, FILE or FILE:COLUMN.
    held_out : iterable, table or path, optional
        Documents that no model was fitted on, for ``perplexity``.
    embeddings : str, path, mapping or bool, optional
        The word vectors of ``semantic_coherence``, as in `evaluate_topics`.
    measures : str or iterable of str, optional
        Names from `list_measures`, as a list or as "a,b", or "all". By default ``c_npmi``,
        ``topic_diversity``, and a few more that the input supports.
    top_n : int, optional
        How many top words count, at least 2. By default each measure's own number.
    vectorizer : fitted scikit-learn vectoriser or mapping, optional
        Gives the words of the models' columns, and splits the texts. Like the next four, it
        serves every model, or is a mapping from the names of some.
    vocabulary : sequence of str, mapping or path, optional
        The words of a matrix's columns.
    topic_word : mapping, optional
        For a model given as word lists, every word's weight in every topic.
    doc_topic : mapping, optional
        For a model, every topic's share of every document.
    labels : mapping, optional
        For a model given as None, each document's cluster: an array, a column of `texts`, FILE or
        FILE:COLUMN.
    text_column : str, optional
        The column of a table that holds the documents. By default the one with the most text.
    tokenizer : {"words", "whitespace", "characters", "segmented"} or callable, optional
        How a string becomes tokens, as in `evaluate_topics`. By default the first vectoriser
        among the models, or else "words".
    stop_words : str, path or list of str, optional
        With `labels`, what the clusters' words leave out: languages, "none", a file or the words.
        By default those of the texts' languages, unless the texts are all in English.
    sheet : str, optional
        The sheet to read of the models' workbooks or, if they are in none, of the texts'.
    encoding : str, optional
        The encoding of text files. By default it is detected.
    window : int, optional
        Tokens in a window of ``c_npmi``, ``c_uci`` and ``c_v``. By default 10, 10 and 110.
    counting : {"textbook", "gensim"}, default "textbook"
        "gensim" reproduces gensim's numbers, which lose a word that is repeated in a window.
    baseline : bool, default True
        Whether to compare with random words. False saves a pass over the texts.
    random_state : int, default 0
        Seeds the draw of random words.
    scheduler : str or distributed.Client, optional
        A Dask scheduler's address, or a client, whose workers count the texts.
    n_jobs : int, optional
        Threads to use. By default one for each core.

    Returns
    -------
    TopicComparison
        Each model's evaluation, the differences between them, and how their topics recur.

    Raises
    ------
    InputError
        If there are fewer than two models, or a model, the texts or an option cannot be used.

    Examples
    --------
    >>> import clustergauge as cg
    >>> texts = ["bake bread in the oven", "the striker scored a goal", "rain and wind today"] * 20
    >>> sound = [["bake", "bread"], ["striker", "goal"], ["rain", "wind"]]
    >>> mixed = [["bake", "goal"], ["striker", "wind"], ["rain", "bread"]]
    >>> comparison = cg.compare_topics({"mixed": mixed, "sound": sound}, texts)
    >>> comparison.ranking()
    ['sound', 'mixed']
    >>> comparison.difference("mixed", "sound").winner
    'sound'
    """
    if is_table(models) or not is_collection(models):
        raise InputError("Give the models as a mapping from a name to each model.")
    inputs = model_inputs(
        models if isinstance(models, Mapping) else dict(enumerate(models)),
        labels=labels,
        vocabulary=vocabulary,
        topic_word=topic_word,
        doc_topic=doc_topic,
        vectorizer=vectorizer,
    )
    options = TopicOptions.checked(
        measures, top_n, window, counting, baseline, random_state, embeddings
    )
    runner, notes = choose_runner(n_jobs, scheduler, [texts, reference, held_out]), Notes()
    if len(inputs) < 2:
        raise InputError("A comparison needs at least two models. For one, use evaluate_topics.")
    data = prepare_topics(
        list(inputs.values()),
        texts,
        reference,
        TextOptions(text_column, tokenizer, sheet, encoding, stop_words),
        runner=runner,
        notes=notes,
        n_words=options.n_words,
        truth=truth,
        held_out=held_out,
    )
    shared = texts, text_column, reference, truth, held_out
    evaluations = {
        name: replace(one, _sources=sources_of({name: inputs[name]}, *shared))
        for name, one in zip(inputs, evaluate_models(data, options, runner, notes), strict=True)
    }
    top_n = options.npmi_arguments["top_n"]
    return _compare(evaluations, data, top_n, sources_of(inputs, *shared), runner)


def _compare(
    evaluations: dict[Any, TopicEvaluation],
    data: TopicData,
    top_n: int,
    sources: list[Source],
    runner: Runner,
) -> TopicComparison:
    lists = {name: evaluation._topics.top(top_n) for name, evaluation in evaluations.items()}
    recurrence, by_topic = _recurrence(lists)
    return TopicComparison(
        models={name: _with_intervals(one, by_topic[name]) for name, one in evaluations.items()},
        recurrence=recurrence,
        by_k=_by_k(evaluations, recurrence, data.corpus, runner),
        notes=_merged_notes(evaluations),
        settings=next(iter(evaluations.values())).settings | {"confidence": CONFIDENCE},
        _sources=sources,
        _same_texts=not data.own_corpora,
    )


def _by_k(
    evaluations: dict[Any, TopicEvaluation],
    recurrence: dict[str, AnyArray],
    corpus: Corpus | None,
    runner: Runner,
) -> dict[str, AnyArray]:
    models = {name: evaluation._topics for name, evaluation in evaluations.items()}
    weighed = [topics for topics in models.values() if topics.topic_word is not None]
    in_longest = None  # the texts' length, counted in their longest document, is Arun's scale
    if (
        corpus is not None
        and len({topics.k for topics in weighed if topics.shares is not None}) > 1
    ):
        lengths = corpus.lengths(runner)
        in_longest = lengths.sum() / lengths.max()
    runs = defaultdict(list)
    for name, topics in models.items():
        figures = {measure: score.value for measure, score in evaluations[name].measures.items()}
        if topics.topic_word is not None:
            sizes = (
                None if in_longest is None or topics.shares is None else in_longest * topics.shares
            )
            figures |= criteria(topics.topic_word, sizes)
        runs[topics.k].append(figures)
    table = table_over_k(runs)
    first, second = (
        np.array([models[n].k for n in recurrence[side]]) for side in ("first", "second")
    )
    alike = [recurrence["overlap"][(first == k) & (second == k)] for k in table["k"]]
    return table | {"overlap": np.array([one.mean() if len(one) else math.nan for one in alike])}


def _with_intervals(evaluation: TopicEvaluation, recurrence: Floats) -> TopicEvaluation:
    measures, per_topic = dict(evaluation.measures), evaluation.per_topic
    for name, score in evaluation.measures.items():
        if name in per_topic and score.defined:
            interval = Interval.welch(score.value, [per_topic[name]])
            measures[name] = Score.within(score.value, interval)
    return replace(evaluation, measures=measures, per_topic=per_topic | {"recurrence": recurrence})


def _recurrence(
    models: Mapping[Any, list[list[str]]],
) -> tuple[dict[str, AnyArray], dict[Any, Floats]]:
    """A row for each two models, and each topic's mean overlap with its partners in the others.

    Where a topic has no partner, that counts as 0.
    """
    by_topic: dict[Any, Floats] = {name: np.zeros(len(lists)) for name, lists in models.items()}
    pairs, overlaps = list(itertools.combinations(models, 2)), []
    for first, second in pairs:
        ours, theirs, overlap = match_topics(models[first], models[second])
        by_topic[first][ours] += overlap / (len(models) - 1)
        by_topic[second][theirs] += overlap / (len(models) - 1)
        overlaps.append(overlap)
    table: dict[str, AnyArray] = {
        "first": np.fromiter((first for first, _ in pairs), object),
        "second": np.fromiter((second for _, second in pairs), object),
        "overlap": np.array([overlap.mean() for overlap in overlaps]),
        "recurring": np.array([(overlap >= _RECURS_FROM).sum() for overlap in overlaps]),
        "paired": np.array([len(overlap) for overlap in overlaps]),
    }
    return table, by_topic


def _merged_notes(evaluations: dict[Any, TopicEvaluation]) -> list[str]:
    """Warnings of a poor match come first. A note that only some models have names its own."""
    shared = set.intersection(*(set(one.notes) for one in evaluations.values()))
    warnings = [(name, note) for name, one in evaluations.items() for note in one._poor_matches]
    every = [(name, note) for name, one in evaluations.items() for note in one.notes]
    worded = (note if note in shared else f"{name}: {note}" for name, note in warnings + every)
    return list(dict.fromkeys(worded))
