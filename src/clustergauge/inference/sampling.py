"""Random samples of rows, which are the same however the data is cut into pieces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition, group_totals
from clustergauge.data.rows import Rows
from clustergauge.runtime.arrays import Bools, Floats, Ints, Sparse
from clustergauge.runtime.lazy import zipped
from clustergauge.runtime.merging import added, stacked
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.moments import Piece

N_GROUPS = 32

# Pieces are sorted by cluster, so each cluster should have many rows in one.
_ROWS_PER_CLUSTER_IN_PIECE = 2048
_MOST_VALUES_IN_PIECE = 1 << 23
_MOST_SIZES_AT_ONCE = 1 << 20

SideTask = Callable[[int, Piece], list[Floats]]
# The rows, codes, weights and values that were drawn, and the sums from the side task.
_Drawn = tuple[tuple[Ints, Ints, Floats, Floats | Sparse], list[Floats]]


@dataclass(frozen=True, eq=False)
class StratifiedSample:
    """Rows sorted by cluster. Each stands for `shares` of its cluster, and has its own `weights`.
    A cluster is `whole` if all its rows were taken. `groups` split each cluster at random."""

    rows: Ints
    codes: Ints
    values: Floats | Sparse
    weights: Floats
    shares: Floats
    groups: Ints
    whole: Bools


class _Draws(NamedTuple):
    """In the order of their pieces, each of which is known by its first row. A position lies
    within the weight that its cluster has in its piece."""

    firsts: Ints
    codes: Ints
    positions: Floats


def long_pieces(points: Rows, partition: Partition) -> Sequence[tuple[int, Piece]]:
    """Each piece with the number of its first row."""
    return _numbered(*_long_cut(points, partition), partition)


def _long_cut(points: Rows, partition: Partition) -> tuple[Ints, Sequence[Any]]:
    wanted = _ROWS_PER_CLUSTER_IN_PIECE * partition.k
    return points.cut(min(wanted, _MOST_VALUES_IN_PIECE // points.values_per_row))


def _numbered(
    edges: Ints, values: Sequence[Any], partition: Partition
) -> Sequence[tuple[int, Piece]]:
    return zipped(edges[:-1].tolist(), Piece.each(edges, values, partition))


def partition_of_piece(piece: Piece, k: int) -> Partition:
    """Unlike a checked partition, it keeps the clusters that have no row here."""
    _, codes, weights = piece
    given = weights if len(weights) else None
    return Partition(codes, np.arange(k), group_totals(codes, k, given), given)


def draw_sample(
    points: Rows,
    partition: Partition,
    quotas: Ints,
    rng: np.random.Generator,
    runner: Runner,
    side_task: SideTask | None = None,
) -> tuple[StratifiedSample, list[Floats]]:
    """`quotas` draws from each cluster, or all its rows if it has no more. The second result is
    the sum of what `side_task` gives for every piece, in the same pass.

    A draw is a random position within its cluster's total weight, so a heavy row is drawn as often
    as its copies would be.
    """
    k, whole = partition.k, quotas >= np.diff(partition.group_starts)
    drawn_codes = np.repeat(np.arange(k), np.where(whole, 0, quotas))
    positions = rng.random(len(drawn_codes)) * partition.sizes[drawn_codes]
    edges, parts = _long_cut(points, partition)
    draws = _placed(drawn_codes, positions, edges, partition, runner)
    task = partial(_draw_from_piece, draws, whole, side_task)
    pieces = _numbered(edges, parts, partition)
    (rows, codes, weights, values), totals = runner.fold(task, pieces, _joined, "Sampling")
    order = np.lexsort((rows, codes))
    codes, weights = codes[order], weights[order]
    counts = np.where(whole[codes], weights, 1.0)
    groups = np.empty(len(codes), dtype=np.int64)
    groups[np.lexsort((rng.random(len(codes)), codes))] = np.arange(len(codes)) % N_GROUPS
    values = values[order]
    shares = counts / np.bincount(codes, counts)[codes]
    return StratifiedSample(rows[order], codes, values, weights, shares, groups, whole), totals


def _placed(
    codes: Ints, positions: Floats, edges: Ints, partition: Partition, runner: Runner
) -> _Draws:
    """Finds the piece of each position within a cluster, by a pass over the labels."""
    k = partition.k
    labels = zipped(partition.codes_between(edges), partition.weights_between(edges))
    firsts, within = np.full(len(codes), -1), np.zeros(len(codes))
    passed, step = np.zeros(k), max(1, _MOST_SIZES_AT_ONCE // k)
    for start in range(0, len(labels), step):
        sizes = runner.fold(partial(_sizes, k), labels[start : start + step], stacked, "Counting")
        reached = np.cumsum(np.vstack([passed, sizes]), axis=0)
        here = np.flatnonzero((passed[codes] <= positions) & (positions < reached[-1, codes]))
        # Complex numbers sort by cluster and then by weight, so one search serves all clusters.
        ends = (np.arange(k) + 1j * reached[1:]).T.ravel()
        pieces = np.searchsorted(ends, codes[here] + 1j * positions[here], "right") % len(sizes)
        firsts[here] = edges[start + pieces]
        within[here] = positions[here] - reached[pieces, codes[here]]
        passed = reached[-1]
    order = np.argsort(firsts, kind="stable")
    return _Draws(firsts[order], codes[order], within[order])


def _sizes(k: int, labels: tuple[Ints, Floats]) -> Floats:
    codes, weights = labels
    return group_totals(codes, k, weights if len(weights) else None)[None]


def _draw_from_piece(
    draws: _Draws, whole: Bools, side_task: SideTask | None, item: tuple[int, Piece]
) -> _Drawn:
    first, piece = item
    own = slice(*np.searchsorted(draws.firsts, [first, first + 1]))
    drawn_codes, positions = draws.codes[own], draws.positions[own]
    values, codes, _ = piece
    local = partition_of_piece(piece, len(whole))
    order, starts = local.rows_by_group, local.group_starts
    reached = np.concatenate([[0], np.cumsum(local.weights_of(order))])
    places = np.searchsorted(reached, reached[starts[drawn_codes]] + positions, side="right") - 1
    drawn = order[np.minimum(places, starts[drawn_codes + 1] - 1)]
    rows = np.concatenate([drawn, np.flatnonzero(whole[codes] & (codes != LEFT_OUT))])
    part = first + rows, codes[rows], local.weights_of(rows), values[rows]
    return part, side_task(first, piece) if side_task else []


def _joined(earlier: _Drawn, later: _Drawn) -> _Drawn:
    return stacked(earlier[0], later[0]), list(map(added, earlier[1], later[1]))


class PoissonSample(NamedTuple):
    """Places in a piece, and the weight that each stands for. `signed` are those weights with
    random signs: a sum over them has the variance of the error in a sum over `weights`."""

    places: Ints
    weights: Floats
    signed: Floats

    def in_parts(self, longest: int) -> Iterator["PoissonSample"]:
        for start in range(0, len(self.places), longest):
            span = slice(start, start + longest)
            yield PoissonSample(self.places[span], self.weights[span], self.signed[span])


@dataclass(frozen=True, eq=False)
class PoissonSampler:
    """Draws subsets that each piece can work out for itself. A row is in one with the chance of
    its weight times its cluster's rate."""

    rates: Floats
    seed: int

    @classmethod
    def of_about(
        cls, count: float, partition: Partition, rng: np.random.Generator
    ) -> "PoissonSampler":
        """Rare clusters get a share of their own, or a subset might hold none of their rows."""
        rates = count * np.maximum(1 / partition.n, 1 / (partition.k * partition.sizes))
        return cls(rates, int(rng.integers(2**62)))

    def within(self, first: int, piece: Piece, number: int) -> Iterator[PoissonSample]:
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
            yield PoissonSample(
                used[taken], stood_for, stood_for * signs * np.sqrt(1 - chances[taken])
            )


def uniform(rows: Ints, seed: int) -> Floats:
    """A number in [0, 1) that depends on the row and the seed alone: SplitMix64's mixing."""
    bits = rows.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(seed)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits >> np.uint64(11)).astype(np.float64) / 2**53
