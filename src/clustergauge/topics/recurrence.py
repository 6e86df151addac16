"""How well the topics of one run come back in others."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from clustergauge.runtime.arrays import AnyArray, Floats
from clustergauge.tallies.topics.model import shared_words

_RECURS_FROM = 0.5


def recurrence_of(
    models: Mapping[Any, list[list[str]]],
) -> tuple[dict[str, AnyArray], dict[Any, Floats]]:
    """Pair the topics of each two models one to one, so that they share the most top words.

    Gives a row for each two models, and each topic's mean overlap with its partners in the other
    models, where having none counts as 0.
    """
    from scipy.optimize import linear_sum_assignment

    by_topic: dict[Any, Floats] = {name: np.zeros(len(lists)) for name, lists in models.items()}
    rows = []
    for first, second in itertools.combinations(models, 2):
        overlaps = _overlaps(models[first], models[second])
        ours, theirs = linear_sum_assignment(overlaps, maximize=True)
        paired = overlaps[ours, theirs]
        by_topic[first][ours] += paired / (len(models) - 1)
        by_topic[second][theirs] += paired / (len(models) - 1)
        rows.append((first, second, paired.mean(), (paired >= _RECURS_FROM).sum(), len(paired)))
    types = {"first": object, "second": object, "overlap": float, "recurring": int, "paired": int}
    table: dict[str, AnyArray] = {
        name: np.fromiter((row[i] for row in rows), kind, len(rows))
        for i, (name, kind) in enumerate(types.items())
    }
    return table, by_topic


def _overlaps(lists: list[list[str]], others: list[list[str]]) -> Floats:
    """Shared words as a part of the longer list."""
    shared = [
        np.bincount(owners, minlength=len(others)) for owners, _ in shared_words(lists, others)
    ]
    longer = np.maximum.outer([len(words) for words in lists], [len(words) for words in others])
    overlaps: Floats = np.array(shared) / np.maximum(longer, 1)
    return overlaps
