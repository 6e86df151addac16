"""Weighs a table of evidence, by a small model that was fitted to data with known classes.

The model gives each clustering of the pool a chance of being the one that people would draw. The
choice is the clustering that agrees best with the pool under those chances. So ten near copies of
one answer outweigh a single rival that scores a little higher.
"""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Literal

import numpy as np

from clustergauge.runtime.arrays import Bools, Floats, Ints

RANKER_FILE = "ranker.json"
# Clusterings whose adjusted Rand index reaches this tell the same story.
ALIKE = 0.85

# Why a clustering is chosen: it has most support, or is the finest with gaps, or has more detail.
Basis = Literal["support", "gaps", "detail"]

_MOST_LEVELS = 3
# Methods agree most easily on two halves, which say least. So those yield to a finer clustering
# of even sizes, if it is close behind.
_CLOSE, _UNLIKE, _EVEN = 0.1, 0.7, 0.8
# Gaps yield only to a clustering with strong support that is far ahead, as of groups that touch.
_STRONG, _FAR_AHEAD = 0.7, 0.2
# What another level must add to the expected agreement of the best level.
_LEAST_GAIN = 0.02


@dataclass(frozen=True, eq=False)
class Table:
    """Plain data on some clusterings. The first are the pool, for which there are `features`.

    `agreement` has the adjusted Rand index of every two. `finest` is the place of the most
    informative eligible one with a gap at every border, where gaps may settle the choice. If it
    `is_plainly_better` than the ranker's choice, they do.
    """

    features: Mapping[str, Floats]
    agreement: Floats
    ks: Ints
    eligible: Bools
    finest: int | None
    is_plainly_better: bool = False


@dataclass(frozen=True, eq=False)
class Ranker:
    """A clustering's score is a weighted sum of four terms for each feature: the feature, its
    square, and its products with the entropy of the sizes and with the silhouette.

    `ranges` has each feature's least, mean and greatest value in the data that it was fitted to.
    """

    ranges: Mapping[str, Sequence[float]]
    weights: Mapping[str, Sequence[float]]

    def terms(self, features: Mapping[str, Floats]) -> dict[str, Floats]:
        """Squares must not be followed beyond what was seen, so features stay in their ranges."""
        centred = {
            name: np.clip(features[name], low, high) - mean
            for name, (low, mean, high) in self.ranges.items()
        }
        entropy, silhouette = centred["entropy"], centred["silhouette"]
        return {
            name: np.column_stack([own, own * own, own * entropy, own * silhouette])
            for name, own in centred.items()
        }

    def scores(self, features: Mapping[str, Floats]) -> dict[str, Floats]:
        """What each feature adds to each clustering's score."""
        return {name: own @ self.weights[name] for name, own in self.terms(features).items()}


@dataclass(frozen=True, eq=False)
class Weighing:
    """`levels` are places in the table, the choice first. `chances` are those of the pool.

    `supports` has each clustering's expected adjusted Rand index with the one that people would
    draw.
    """

    table: Table
    scores: Mapping[str, Floats]
    chances: Floats
    supports: Floats
    levels: list[int]
    basis: Basis

    def share_of_k(self, place: int) -> float:
        return float(self.chances @ (self.table.ks[: len(self.chances)] == self.table.ks[place]))

    def leads(self, place: int) -> dict[str, float]:
        """By feature: what the clusterings like this one gain in score on the rest of the pool,
        each side counted by its chances."""
        likeness = self.table.agreement[place, : len(self.chances)]
        is_alike = likeness >= min(ALIKE, likeness.max())
        if is_alike.all():
            return {}
        own, rest = (np.where(side, self.chances, 0) for side in (is_alike, ~is_alike))
        contrast = own / own.sum() - rest / rest.sum()
        return {name: float(scores @ contrast) for name, scores in self.scores.items()}


@functools.cache
def fitted_ranker() -> Ranker:
    """`python -m tools.fit_ranker` writes the file."""
    text = resources.files(__package__).joinpath(RANKER_FILE).read_text(encoding="utf-8")
    return Ranker(**json.loads(text))


def weigh(table: Table, ranker: Ranker) -> Weighing:
    by_feature = ranker.scores(table.features)
    scores = np.sum(list(by_feature.values()), axis=0)
    chances = np.exp(np.maximum(scores - scores.max(), -200))
    chances /= chances.sum()
    agreement = table.agreement[:, : len(chances)]
    supports = agreement @ chances
    # Rounded, so that of equal partitions the earlier and simpler is taken.
    expected = np.where(table.eligible, supports, -np.inf).round(9)
    choice, basis = _choice(table, expected)
    levels = [choice]
    while len(levels) < _MOST_LEVELS:
        covered = agreement[levels].max(axis=0)
        differs = (table.agreement[levels].max(axis=0) < ALIKE) & table.eligible
        gains = np.where(differs, np.maximum(agreement - covered, 0) @ chances, 0).round(9)
        if gains.max() < _LEAST_GAIN:
            break
        levels.append(int(gains.argmax()))
    return Weighing(table, by_feature, chances, supports, levels, basis)


def _choice(table: Table, expected: Floats) -> tuple[int, Basis]:
    best, finest = int(expected.argmax()), table.finest
    if finest is not None:
        is_far_ahead = expected[best] >= max(_STRONG, expected[finest] + _FAR_AHEAD)
        if table.is_plainly_better or not is_far_ahead:
            return finest, "gaps"
    if table.ks[best] == 2:
        pool = slice(len(table.features["evenness"]))
        is_finer = (table.ks[pool] > 2) & (table.agreement[best, pool] < _UNLIKE)
        rivals = np.where(is_finer & (table.features["evenness"] > _EVEN), expected[pool], -np.inf)
        if rivals.max() > expected[best] - _CLOSE:
            return int(rivals.argmax()), "detail"
    return best, "support"
