"""What a model is held against: its documents' true classes, and texts that it has not seen."""

import math
import os
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from clustergauge.data.dask_inputs import kind_of
from clustergauge.data.labels import as_label_column
from clustergauge.data.specs import file_and_part
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.reading import TextOptions, holds_table, is_table, prepare_corpus
from clustergauge.data.topics.model import Topics
from clustergauge.data.topics.prepare import TopicData, document_labels, opened_if_table
from clustergauge.errors import InputError, Notes, counted
from clustergauge.measures.declaration import Score, Undefined
from clustergauge.runtime.arrays import AnyArray, Ints
from clustergauge.runtime.threads import Runner
from clustergauge.scoring.evaluate import evaluate
from clustergauge.tallies.topics.model import TopicTallies
from clustergauge.topics.held_out import HeldOutFit, held_out_fit
from clustergauge.topics.sources import Source, named

TRUTH_MEASURES = ("adjusted_rand", "nmi_arithmetic", "purity")

_MOSTLY_UNKNOWN = 0.8


@dataclass(frozen=True)
class Known:
    classes: AnyArray | None = None
    held_out: Corpus | None = None

    @classmethod
    def of(
        cls,
        classes: AnyArray | None,
        held_out: Any,
        data: TopicData,
        options: TextOptions,
        runner: Runner,
        notes: Notes,
    ) -> Self:
        """The held-out texts are split as the modelled ones were."""
        if held_out is None:
            return cls(classes)
        analyzers = [data.corpus.tokenizer] if data.corpus else []
        analyzers += [topics.analyzer for topics in data.models]
        has_columns = is_table(held_out) or kind_of(held_out) == "frame"
        if isinstance(held_out, str | os.PathLike):
            has_columns = holds_table(os.fspath(held_out), TextOptions())
        column = options.text_column if has_columns else None
        corpus = prepare_corpus(
            held_out,
            replace(options, text_column=column, sheet=None),
            runner=runner,
            notes=notes,
            name="the held-out texts",
            analyzer=next(filter(None, analyzers), None),
        )
        return cls(classes, corpus)


def read_classes(
    truth: Any, texts: Any, options: TextOptions, runner: Runner, notes: Notes
) -> tuple[Any, AnyArray | None]:
    """The texts and each one's class. Those in Dask are computed together, to stay in step."""
    if truth is None:
        return texts, None
    table = (
        opened_if_table(texts, options, notes) if isinstance(truth, str | os.PathLike) else texts
    )
    if isinstance(truth, str) and not (
        is_table(table) or kind_of(table) or file_and_part(truth)[0]
    ):
        raise InputError(
            f"truth is {truth!r}, which is no file, and the texts are not a table with columns. "
            "Give a class for each document: a list, a file with one a line, or FILE:COLUMN."
        )
    classes = document_labels(truth, table, options, notes)
    if kind_of(classes):
        import dask

        scheduler = getattr(runner, "client", None) or "threads"
        texts, classes = dask.persist(texts, classes, traverse=False, scheduler=scheduler)
        classes = classes.compute(scheduler=scheduler)
    return texts, as_label_column(classes, "truth")


def known_sources(truth: Any, held_out: Any) -> list[Source]:
    classes = [source | {"role": "truth"} for source in named("labels", truth)]
    return classes + named("held_out", held_out)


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


def against_classes(
    tallies: TopicTallies, classes: AnyArray, notes: Notes
) -> tuple[dict[str, Score], dict[str, AnyArray]]:
    """Scores of the documents' main topics, and each topic's commonest class with its share."""
    main, k = _main_topics(tallies), tallies.topics.k
    if main is None:
        reason = (
            "needs each document's topics: give doc_topic (--doc-topic), or a fitted model and "
            "its texts"
        )
        return dict.fromkeys(TRUTH_MEASURES, Score(math.nan, reason)), {}
    if len(main) != len(classes):
        raise InputError(
            f"truth has {counted(len(classes), 'class', 'classes')}, but the model has the topics "
            f"of {counted(len(main), 'document')}. Give one class for each, in their order."
        )
    found = evaluate(None, main, truth=classes, measures=TRUTH_MEASURES)
    if without := int((main < 0).sum()):
        notes.add(
            f"Against the true classes, those without a main topic are one more group: "
            f"{counted(without, 'document')}."
        )
    if unclassed := len(main) - int(found.contingency["count"].sum()):
        notes.add(f"Left {counted(unclassed, 'document')} without a class out of the truth.")
    is_topic = found.clusters["cluster"] >= 0
    topics = found.clusters["cluster"][is_topic]
    commonest, shares = np.full(k, None, object), np.full(k, np.nan)
    commonest[topics] = found.clusters["class"][is_topic]
    shares[topics] = found.clusters["precision"][is_topic]
    return dict(found.measures), {"class": commonest, "class_share": shares}


def _main_topics(tallies: TopicTallies) -> Ints | None:
    """A document with equal shares of all topics, as an empty one has, gets -1."""
    if tallies.topics.doc_topic is None and tallies.topics.doc_labels is not None:
        return tallies.topics.doc_labels
    if (shares := tallies.doc_topic) is None:
        return None
    is_even = (np.ptp(shares, axis=1) < 1e-9) & (tallies.topics.k > 1)
    return np.where(is_even, -1, shares.argmax(axis=1))
