"""How well the documents' main topics agree with their true classes."""

import math

import numpy as np

from clustergauge.errors import InputError, Notes, counted
from clustergauge.measures.declaration import Score
from clustergauge.runtime.arrays import AnyArray, Ints
from clustergauge.scoring.evaluate import evaluate
from clustergauge.tallies.topics.model import TopicTallies

TRUTH_MEASURES = ("adjusted_rand", "nmi_arithmetic", "purity")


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
