"""Random subsets of the rows that each piece can work out for itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.tallies.moments import Piece


class Subset(NamedTuple):
    """Places in a piece, and the weight that each stands for. `signed` are those weights with
    random signs: a sum over them has the variance of the error in a sum over `weights`."""

    places: Ints
    weights: Floats
    signed: Floats

    def in_parts(self, longest: int) -> Iterator["Subset"]:
        for start in range(0, len(self.places), longest):
            span = slice(start, start + longest)
            yield Subset(self.places[span], self.weights[span], self.signed[span])


@dataclass(frozen=True, eq=False)
class Subsets:
    """A row is in a subset with the chance of its weight times its cluster's rate."""

    rates: Floats
    seed: int

    @classmethod
    def of_about(cls, count: float, partition: Partition, rng: np.random.Generator) -> "Subsets":
        """Rare clusters get a share of their own, or a subset might hold none of their rows."""
        rates = count * np.maximum(1 / partition.n, 1 / (partition.k * partition.sizes))
        return cls(rates, int(rng.integers(2**62)))

    def within(self, first: int, piece: Piece, number: int) -> Iterator[Subset]:
        """`number` subsets of the piece that starts at row `first`, overlapping as little as
        they can: subset g takes the rows whose turn lies within their chance after g / number."""
        _, codes, weights = piece
        weights = weights if len(weights) else np.ones(len(codes))
        chances = np.minimum(weights * self.rates[codes], 1) * (codes != LEFT_OUT)
        turns = uniform(first + np.arange(len(codes)), self.seed)
        spun = turns * number
        used = np.flatnonzero(spun - np.floor(spun) < chances * number)
        chances, turns, weights = chances[used], turns[used], weights[used]
        for subset in range(number):
            taken = np.flatnonzero((turns - subset / number) % 1 < chances)
            stood_for = weights[taken] / chances[taken]
            signs = np.sign(uniform(first + used[taken], self.seed + 1 + subset) - 0.5)
            yield Subset(used[taken], stood_for, stood_for * signs * np.sqrt(1 - chances[taken]))


def uniform(rows: Ints, seed: int) -> Floats:
    """A number in [0, 1) that depends on the row and the seed alone: SplitMix64's mixing."""
    bits = rows.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(seed)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(11)).astype(np.float64) / 2**53
