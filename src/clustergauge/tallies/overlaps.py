"""What two covers of the same rows share: set by set, and pair of rows by pair of rows."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from clustergauge.data.cover import Cover
from clustergauge.runtime.arrays import Floats, Ints, Sparse
from clustergauge.runtime.jit import kernel
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner

# Of two kinds of rows in one set. So many take a few minutes of CPU time.
MOST_MEETINGS = 5 * 10**10
_KINDS_PER_TASK = 2048


class SharedSets(NamedTuple):
    """`found[j]` and `true[j]` count the pairs of rows that share j sets of that cover, and
    `agreed` those that share as many in both. Each row has its extended BCubed scores."""

    found: list[int]
    true: list[int]
    agreed: int
    precisions: Floats
    recalls: Floats


@dataclass(frozen=True, eq=False)
class Overlaps:
    """The two covers have the same members."""

    truth: Cover
    cover: Cover
    runner: Runner

    @property
    def n(self) -> int:
        return len(self.cover.members)

    @lazy
    def shared_rows(self) -> Sparse:
        """In COO form, with a row for each found set and a column for each true one."""
        return (self.cover.incidence.T @ self.truth.incidence).tocsr().tocoo()

    @lazy
    def _kinds(self) -> tuple[Sparse, Ints, Ints]:
        """Rows in the very same sets are of one kind. These are each kind's sets, the found ones
        first; each row's kind; and each kind's number of rows."""
        from scipy import sparse

        joint = sparse.hstack([self.cover.incidence, self.truth.incidence], format="csr")
        joint.sort_indices()
        _, firsts, kinds, sizes = np.unique(
            _kinds_of_rows(joint), return_index=True, return_inverse=True, return_counts=True
        )
        return joint[firsts], kinds, sizes

    @lazy
    def n_meetings(self) -> int:
        """The work of `shared_sets`: in each set, every kind meets every kind."""
        return int(np.square(np.bincount(self._kinds[0].indices)).sum())

    @lazy
    def shared_sets(self) -> SharedSets | None:
        """None past `MOST_MEETINGS`."""
        if self.n_meetings > MOST_MEETINGS:
            return None
        by_kind, kinds, sizes = self._kinds
        by_set = by_kind.tocsc()
        lists = (by_kind.indptr, by_kind.indices, by_set.indptr, by_set.indices)
        kind_starts, sets, set_starts, members = (part.astype(np.int64) for part in lists)
        most = int(max(self.cover.sets_per_member.max(), self.truth.sets_per_member.max()))
        scores = np.empty((2, len(sizes)))
        # Each task clears a count for every kind, so there are at most a few hundred tasks.
        step = max(_KINDS_PER_TASK, len(sizes) // 256)
        task = partial(
            _meet, kind_starts, sets, set_starts, members, sizes, self.cover.k, most, scores, step
        )
        parts = self.runner.map(task, range(0, len(sizes), step), "Pairs of rows")
        found, true, differing = np.asarray(sum(parts) // 2).tolist()
        total = self.n * (self.n - 1) // 2
        found[0], true[0] = total - sum(found[1:]), total - sum(true[1:])
        return SharedSets(found, true, total - differing[0], scores[0, kinds], scores[1, kinds])


def _kinds_of_rows(incidence: Sparse) -> Ints:
    """Equal just for equal rows. They are told apart by their first set, their second, and on."""
    n, k = incidence.shape
    lengths, rows = np.diff(incidence.indptr), np.arange(n)
    codes, unused = np.zeros(n, np.int64), 1
    for place in range(lengths.max()):
        rows = rows[lengths[rows] > place]
        keys = codes[rows] * k + incidence.indices[incidence.indptr[rows] + place]
        present, renumbered = np.unique(keys, return_inverse=True)
        codes[rows], unused = unused + renumbered, unused + len(present)
    return codes


@kernel
def _meet(
    kind_starts: Ints,
    sets: Ints,
    set_starts: Ints,
    kinds: Ints,
    sizes: Ints,
    n_found: int,
    most: int,
    scores: Floats,
    step: int,
    first: int,
) -> Ints:
    """Write the precision and recall of `step` kinds, and count their ordered pairs of rows: by
    the found sets shared, by the true ones, and in the third line, those where the two differ."""
    pairs = np.zeros((3, most + 1), np.int64)
    shared, met = np.zeros((len(sizes), 2), np.int32), np.empty(len(sizes), np.int64)
    for kind in range(first, min(first + step, len(sizes))):
        n_met = 0
        for entry in range(kind_starts[kind], kind_starts[kind + 1]):
            one = sets[entry]
            side = 0 if one < n_found else 1
            for place in range(set_starts[one], set_starts[one + 1]):
                other = kinds[place]
                if shared[other, 0] == 0 and shared[other, 1] == 0:
                    met[n_met] = other
                    n_met += 1
                shared[other, side] += 1
        # With itself, a row in no set counts as being in one of its own.
        found, true = max(shared[kind, 0], 1), max(shared[kind, 1], 1)
        precision, recall = min(found, true) / found, min(found, true) / true
        with_found = with_true = 1
        for place in range(n_met):
            other = met[place]
            found, true = shared[other, 0], shared[other, 1]
            shared[other, 0] = shared[other, 1] = 0
            rows = sizes[other] - (other == kind)
            pairs[0, found] += rows * sizes[kind]
            pairs[1, true] += rows * sizes[kind]
            pairs[2, 0] += rows * sizes[kind] * (found != true)
            if found:
                precision += rows * min(found, true) / found
                with_found += rows
            if true:
                recall += rows * min(found, true) / true
                with_true += rows
        scores[0, kind], scores[1, kind] = precision / with_found, recall / with_true
    return pairs
