"""The partition that agrees best with several labellings, found from their contingency tables.

It climbs the mean adjusted Rand index. Near a partition, that mean rises when rows are joined
that a weighted share of the labellings keeps together, beyond a threshold. Each step moves rows or
merges clusters by that rule, and is kept only if the mean does rise. No n x n array is made.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.data.chunks import spans_between
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.measures.pair_counting import adjusted_rand, beyond_chance
from clustergauge.runtime.arrays import Bools, Floats, Ints, Sparse
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.contingency import Contingency, contingency_of
from clustergauge.tallies.matching import best_cells

_MOST_STEPS = 40
_LEADERS_CROSSED = 3
# A labelling's cluster votes only for those that hold most of it, which bounds a row's work.
_MOST_VOTES = 64
_VOTES_PER_TASK = 1 << 20
_ROUNDING = 1e-12


def rand_of(table: Contingency) -> float:
    """The adjusted Rand index, or NaN if the two sides share no pair of rows."""
    return adjusted_rand(table) if table.n > 1 else np.nan


def tables_against(
    partition: Partition, others: Sequence[Partition], runner: Runner
) -> Iterator[Contingency]:
    task = partial(contingency_of, partition, runner=Runner())
    return runner.map(task, others, "Agreement")


def consensus_of(labellings: Sequence[Partition], leaders: Ints, runner: Runner) -> Partition:
    """`leaders` are the labellings' places, the one that agrees most with the others first.

    One climb starts from that one. Steps make no new cluster, so another starts from the
    clusters of the first few, crossed.
    """
    is_labelled = np.zeros(labellings[0].n_rows, bool)
    for one in labellings:
        is_labelled |= one.codes != LEFT_OUT
    starts = [
        _crossed([labellings[at] for at in leaders[:n]], is_labelled) for n in (1, _LEADERS_CROSSED)
    ]
    if starts[0].k == starts[1].k:
        del starts[1]
    first, *others = (_climbed(_Fit.of(start, labellings, runner)) for start in starts)
    return next((one for one in others if one.beats(first)), first).partition


@dataclass(frozen=True, eq=False)
class _Votes:
    """`counts` has a line for each cluster of each labelling, from `offsets` on, and a column for
    each cluster of the consensus. A pair that a labelling keeps together earns its weight, and
    any pair that is joined costs its threshold."""

    counts: Sparse
    offsets: Ints
    weights: Floats
    thresholds: Floats


@dataclass(frozen=True, eq=False)
class _Fit:
    """`rand` is the partition's mean adjusted Rand index with the labellings."""

    partition: Partition
    labellings: Sequence[Partition]
    runner: Runner
    rand: float
    votes: _Votes

    @classmethod
    def of(cls, partition: Partition, labellings: Sequence[Partition], runner: Runner) -> "_Fit":
        """No table is kept, since each may have as many cells as there are rows."""
        from scipy import sparse

        rands, blocks, weights, thresholds = [], [], [], []
        tables = tables_against(partition, labellings, runner)
        for table, one in zip(tables, labellings, strict=True):
            p, rand = table.pairs, np.nan_to_num(rand_of(table))
            _, denominator = beyond_chance(p.both, p.same_cluster, p.same_class, p.total)
            # The index's slopes: in the pairs together in both, and in the consensus.
            weight = p.total / denominator if denominator else 0.0
            chance = p.same_class / max(p.total, 1)
            rands.append(rand)
            blocks.append(_leading_cells(table, one.k, partition.k))
            weights.append(weight)
            thresholds.append(weight * (chance + rand * (0.5 - chance)) * one.n / partition.n)
        offsets = np.cumsum([0, *(one.k for one in labellings)])
        counts = sparse.csr_array(sparse.vstack(blocks))
        votes = _Votes(counts, offsets, np.array(weights), np.array(thresholds))
        return cls(partition, labellings, runner, float(np.mean(rands)), votes)

    def beats(self, other: "_Fit") -> bool:
        return self.rand > other.rand + _ROUNDING

    def steps(self) -> Iterator[Ints]:
        """Codes to try, the boldest first."""
        now, wanted = self.partition.codes, self._moved()
        yield wanted
        # Rows that all move at once may only swap places.
        yield np.minimum(now, wanted)
        yield self._merged()

    def _moved(self) -> Ints:
        votes, partition = self.votes, self.partition
        counts, sizes = votes.counts, partition.sizes.astype(np.float64)
        table = counts.indptr.astype(np.int64), counts.indices.astype(np.int64), counts.data

        def move(span: slice) -> Ints:
            given = np.stack([one.codes[span] for one in self.labellings], axis=1)
            slopes = votes.offsets, votes.weights, votes.thresholds
            return _best_clusters(given, partition.codes[span].copy(), sizes, *table, *slopes)

        edges = partition.edges(max(_VOTES_PER_TASK // len(self.labellings), partition.k))
        return np.concatenate(list(self.runner.map(move, spans_between(edges), "Consensus")))

    def _merged(self) -> Ints:
        """Clusters that gain most by each other are joined."""
        votes, partition = self.votes, self.partition
        weights = np.repeat(votes.weights, np.diff(votes.offsets))
        pairs = (votes.counts.T @ votes.counts.multiply(weights[:, None]).tocsr()).tocoo()
        sizes, shares = partition.sizes, [one.n / partition.n for one in self.labellings]
        gains = pairs.data - votes.thresholds @ shares * sizes[pairs.row] * sizes[pairs.col]
        own, partner = np.arange(partition.k), np.arange(partition.k)
        if len(kept := np.flatnonzero((gains > 0) & (pairs.row != pairs.col))):
            best = kept[best_cells(pairs.row[kept], gains[kept])]
            partner[pairs.row[best]] = pairs.col[best]
        joined = np.where(partner[partner] == own, np.minimum(own, partner), own)
        return np.asarray(np.append(joined, LEFT_OUT)[partition.codes])


def _climbed(fit: _Fit) -> _Fit:
    for _ in range(_MOST_STEPS):
        now = fit.partition
        tries = (
            _Fit.of(Partition.from_codes(codes, now.names), fit.labellings, fit.runner)
            for codes in fit.steps()
            if not np.array_equal(codes, now.codes)
        )
        if (better := next((one for one in tries if one.beats(fit)), None)) is None:
            break
        fit = better
    return fit


def _crossed(labellings: Sequence[Partition], is_labelled: Bools) -> Partition:
    """A cluster for each combination of labels, in which no label is one too."""
    codes = np.zeros(len(is_labelled), np.int64)
    for one in labellings:
        codes = np.unique(codes * (one.k + 1) + one.codes + 1, return_inverse=True)[1]
    return by_size(np.where(is_labelled, codes, LEFT_OUT))


def by_size(codes: Ints) -> Partition:
    """Numbered from the largest cluster down, and equal ones by their first rows, so that no
    label's name bears on it."""
    found, firsts, sizes = np.unique(codes, return_index=True, return_counts=True)
    order = found[np.lexsort((firsts, -sizes))]
    order = order[order != LEFT_OUT]
    renumbered = np.full(found[-1] + 2, LEFT_OUT)
    renumbered[order] = np.arange(len(order))
    return Partition.from_codes(renumbered[codes], np.arange(len(order)))


def _leading_cells(table: Contingency, n_given: int, k: int) -> Sparse:
    from scipy import sparse

    kept = np.arange(len(table.counts))
    if np.bincount(table.columns).max(initial=0) > _MOST_VOTES:
        order = np.lexsort((-table.counts, table.columns))
        columns = table.columns[order]
        kept = order[kept - np.searchsorted(columns, columns) < _MOST_VOTES]
    places = table.class_codes[table.columns[kept]], table.cluster_codes[table.rows[kept]]
    return sparse.csr_array((table.counts[kept], places), shape=(n_given, k))


@kernel
def _best_clusters(
    given: Ints,
    codes: Ints,
    sizes: Floats,
    starts: Ints,
    clusters: Ints,
    counts: Floats,
    offsets: Ints,
    weights: Floats,
    thresholds: Floats,
) -> Ints:
    """Overwrite each row's code with the cluster that it gains most by, the others held still."""
    earned = np.zeros(len(sizes))
    voted_for = np.empty(len(sizes) + 1, np.int64)
    for row in range(len(codes)):
        own, n_voted, cost, own_votes = codes[row], 0, 0.0, 0.0
        for place in range(given.shape[1]):
            if given[row, place] == LEFT_OUT or weights[place] == 0:
                continue
            line, weight = offsets[place] + given[row, place], weights[place]
            cost += thresholds[place]
            for cell in range(starts[line], starts[line + 1]):
                cluster = clusters[cell]
                if earned[cluster] == 0:
                    voted_for[n_voted] = cluster
                    n_voted += 1
                if cluster == own:
                    own_votes += weight
                earned[cluster] += weight * counts[cell]
        if n_voted == 0:
            continue
        best, most = own, earned[own] - own_votes - cost * (sizes[own] - 1)
        for place in range(n_voted):
            cluster = voted_for[place]
            gain = earned[cluster] - cost * sizes[cluster]
            if cluster != own and (gain > most or (gain == most and own != best > cluster)):
                best, most = cluster, gain
            earned[cluster] = 0
        codes[row] = best
    return codes
