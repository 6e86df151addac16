"""Distances from sampled rows to all the data, in one pass over its pieces.

A sampled row's sums to its own cluster, and to each that could be its nearest, are exact, so its
silhouette is too. Its mean distance to all other clusters comes from a random subset of their
rows, which differs from group to group of the sample, so that its error shows between groups.
"""

from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.rows import Rows
from clustergauge.inference.sampling import (
    N_GROUPS,
    PoissonSampler,
    StratifiedSample,
    long_pieces,
    partition_of_piece,
)
from clustergauge.inference.strata import Strata
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.merging import added
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.blocks import Side, block_sums
from clustergauge.tallies.distances.metric import Block, Distance
from clustergauge.tallies.moments import Moments, Piece
from clustergauge.tallies.pairs import PointDistances
from clustergauge.tallies.pruning import Bounds, Shapes

_MOST_SUMS_PER_PASS = 1 << 20
_QUERIES_AT_ONCE = 1024
_SOURCES_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class _Batch:
    """Some rows of the sample. Those at `places` need their sums to `clusters`, which rise.
    Pieces come with the codes of strata, each of which has its cluster in `homes`."""

    distance: Distance
    k: int
    homes: Ints
    block: Block
    codes: Ints
    groups: Ints
    clusters: Ints
    places: Ints
    references: PoissonSampler | None

    def side(self, places: Ints) -> Side:
        block = Block(self.block.rows[places], self.block.values[places])
        return Side.of_one_run(block, np.ones(len(places)))


def sampled_distances(
    points: Rows,
    partition: Partition,
    strata: Strata,
    sample: StratifiedSample,
    distance: Distance,
    needs: Set[str],
    runner: Runner,
    *,
    references: PoissonSampler,
    pruning: tuple[Moments, Shapes] | None,
) -> tuple[PointDistances, Floats]:
    """Each row's weight in the result is the weight of all the rows that it stands for. The second
    result is random, with the variance of the error in each row's mean distance outside."""
    count, sizes = len(sample.rows), partition.sizes
    weights = sample.shares * strata.partition.sizes[sample.codes]
    sample = replace(sample, codes=strata.clusters[sample.codes].astype(np.int32))
    homes = np.append(strata.clusters, LEFT_OUT).astype(np.int32)
    own, outside, noise = np.zeros((3, count))
    neighbour_mean, neighbour = np.full(count, np.inf), np.zeros(count, dtype=np.int32)
    for span, clusters, places in _batches(sample, partition.k, "neighbours" in needs, pruning):
        codes = sample.codes[span]
        batch = _Batch(
            *(distance, partition.k, homes, Block(sample.rows[span], sample.values[span])),
            *(codes, sample.groups[span], clusters, places),
            references if "sums" in needs else None,
        )
        task, pieces = partial(_sums_over_piece, batch), long_pieces(points, strata.partition)
        sums, to_references = runner.fold(task, pieces, added, "Sampled distances")
        inside = clusters == codes[places]
        own[span][places[inside]] = sums[inside]
        means = np.where(inside, np.inf, sums / sizes[clusters])
        order = np.lexsort((means, places))
        best = order[np.unique(places[order], return_index=True)[1]]
        neighbour_mean[span], neighbour[span] = means[best], clusters[best]
        total, signed_total, weight, signed_weight = to_references
        weight[weight == 0] = np.inf
        outside[span] = total / weight * (partition.n - sizes[codes])
        noise[span] = (signed_total - signed_weight * total / weight) / weight
    found = PointDistances(
        *(sample.rows, sample.codes, weights, own, neighbour_mean, neighbour, outside),
        own_weights=sample.weights,
    )
    return found, noise


def _batches(
    sample: StratifiedSample, k: int, neighbours: bool, pruning: tuple[Moments, Shapes] | None
) -> Iterator[tuple[slice, Ints, Ints]]:
    """Spans of the sample, each with its pairs of a cluster and a place in the span."""
    count, step = len(sample.rows), max(1, _MOST_SUMS_PER_PASS // k)
    bounds = Bounds.of(*pruning) if neighbours and pruning is not None else None
    first, wanted, size = 0, [], 0
    for start in range(0, count, step):
        codes = sample.codes[start : start + step]
        places = np.arange(len(codes))
        pairs = [np.array([codes, places])]
        if bounds is not None:
            pairs.append(np.array(bounds.candidates(sample.values[start : start + step], codes)))
        elif neighbours:
            pairs.append(np.array(np.nonzero(np.arange(k)[:, None] != codes)))
        wanted.append(np.hstack(pairs) + np.array([[0], [start - first]]))
        size += wanted[-1].shape[1]
        if size >= _MOST_SUMS_PER_PASS or start + step >= count:
            clusters, queries = np.hstack(wanted)
            order = np.argsort(clusters, kind="stable")
            yield slice(first, start + step), clusters[order], queries[order]
            first, wanted, size = start + step, [], 0


def _sums_over_piece(batch: _Batch, item: tuple[int, Piece]) -> tuple[Floats, Floats]:
    first, piece = item
    local = partition_of_piece(piece._replace(codes=batch.homes[piece.codes]), batch.k)
    sums = np.zeros(len(batch.places))
    starts = np.searchsorted(batch.clusters, np.arange(batch.k + 1))
    for code in np.flatnonzero((local.sizes > 0) & (np.diff(starts) > 0)).tolist():
        members = local.members(code)
        for at in range(0, len(members), _SOURCES_AT_ONCE):
            rows = members[at : at + _SOURCES_AT_ONCE]
            sources = Side.of_one_run(
                Block(first + rows, Rows(piece.values).rows(rows)), local.weights_of(rows)
            )
            for start in range(starts[code], starts[code + 1], _QUERIES_AT_ONCE):
                span = slice(start, min(start + _QUERIES_AT_ONCE, starts[code + 1]))
                item_of_sums = sources, batch.side(batch.places[span]), False
                sums[span] += block_sums(batch.distance, False, item_of_sums).sums[0]
    return sums, _to_references(batch, first, piece)


def _to_references(batch: _Batch, first: int, piece: Piece) -> Floats:
    """For each sampled row: its weighted distance to references outside its cluster, the same
    with signed weights, and the totals of both kinds of weight."""
    totals = np.zeros((4, len(batch.codes)))
    if batch.references is None:
        return totals
    values, codes = piece.values, batch.homes[piece.codes]
    for group, subset in enumerate(batch.references.within(first, piece, N_GROUPS)):
        queries = np.flatnonzero(batch.groups == group)
        for rows, *weights in subset.in_parts(_SOURCES_AT_ONCE) if len(queries) else ():
            sources, both = Block(first + rows, values[rows]), np.array(weights)
            for start, tile in batch.distance.strips(sources, batch.side(queries).block):
                strip = slice(start, start + len(tile))
                apart = codes[rows[strip], None] != batch.codes[queries]
                totals[:2, queries] += both[:, strip] @ (tile * apart)
                totals[2:, queries] += both[:, strip] @ apart
    return totals
