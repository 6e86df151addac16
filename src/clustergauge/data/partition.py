"""A checked labelling: every row's group as a small integer."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from clustergauge.data.chunks import Chunks, edges_every, spans_between, take_rows
from clustergauge.data.options import check_name
from clustergauge.errors import InputError, Notes, listed
from clustergauge.runtime.arrays import AnyArray, Bools, Floats, Ints
from clustergauge.runtime.lazy import lazy

NoisePolicy = Literal["drop", "cluster", "singletons"]
LEFT_OUT = -1
NOISE = -1
# scikit-learn's HDBSCAN gives these to rows with a missing and with an infinite value.
_UNUSABLE = (-3, -2)


@dataclass(frozen=True, eq=False)
class Partition:
    """`codes` (int32) index `names`; a row that takes no part has the code `LEFT_OUT`.

    No group is empty. `sizes` counts rows, or sums `weights` where rows have them. `noise` is
    the code of the group that the user marked as noise, until a policy is applied.
    """

    codes: Ints
    names: AnyArray
    sizes: AnyArray
    weights: Floats | None = None
    noise: int | None = None

    @classmethod
    def from_codes(
        cls, codes: Ints, names: AnyArray, weights: Floats | None = None, noise: int | None = None
    ) -> "Partition":
        """Count the groups, and drop those that have no rows."""
        codes = codes.astype(np.int32, copy=False)
        if weights is not None and not weights.all():
            codes = np.where(weights > 0, codes, LEFT_OUT)
        sizes = group_totals(codes, len(names), weights)
        present = sizes > 0
        if present.all():
            return cls(codes, names, sizes, weights, noise)
        renumbered = np.append(np.cumsum(present) - 1, LEFT_OUT).astype(np.int32)
        noise = int(renumbered[noise]) if noise is not None and present[noise] else None
        return cls(renumbered[codes], names[present], sizes[present], weights, noise)

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def n_clusters(self) -> int:
        """The groups besides noise."""
        return self.k - (self.noise is not None)

    @property
    def n_rows(self) -> int:
        """All rows, those left out included."""
        return len(self.codes)

    @lazy
    def n(self) -> float:
        """The rows that take part, or their weight."""
        return self.sizes.sum().item()  # type: ignore[no-any-return]

    @lazy
    def self_pairs(self) -> AnyArray:
        """Per group, the part of size² that pairs a row with itself. It is `sizes` unless some
        weight is below 1."""
        if not self.has_light_rows:
            return self.sizes
        assert self.weights is not None
        return group_totals(self.codes, self.k, self.weights * own_share(self.weights))

    @property
    def is_single_row(self) -> Bools:
        """Per group, whether it holds no pair of rows, or of copies of one."""
        single: Bools = np.square(self.sizes, dtype=np.float64) <= self.self_pairs
        return single

    @property
    def effective_rows(self) -> float:
        """`n`, or where weights are below 1, the number of equal rows that they amount to."""
        return self.n * self.n / float(self.self_pairs.sum()) if self.has_light_rows else self.n

    @lazy
    def has_light_rows(self) -> bool:
        return self.weights is not None and bool(((self.weights > 0) & (self.weights < 1)).any())

    @property
    def noise_size(self) -> float:
        return 0 if self.noise is None else self.sizes[self.noise].item()

    @property
    def coverage(self) -> float:
        """The share of rows that are not noise."""
        return 1 - self.noise_size / self.n if self.n else 0.0

    @lazy
    def rows_by_group(self) -> Ints:
        """The rows that take part, group after group."""
        # NumPy sorts 16-bit keys by radix, several times faster than wider ones.
        keys = self.codes.astype(np.int16) if self.k < 2**15 else self.codes
        return np.argsort(keys, kind="stable")[np.count_nonzero(keys == LEFT_OUT) :]

    @lazy
    def group_starts(self) -> Ints:
        """Where each group begins in `rows_by_group`, and where the last one ends."""
        counts = self.sizes if self.weights is None else group_totals(self.codes, self.k)
        return np.concatenate([[0], np.cumsum(counts)])

    def edges(self, length: int) -> Ints:
        """Of pieces of about `length` rows, which suit one task each."""
        return edges_every(length, self.n_rows)

    def codes_between(self, edges: Ints) -> Sequence[Any]:
        """Each piece's codes, for a task's item."""
        return [self.codes[span] for span in spans_between(edges)]

    def codes_at(self, rows: Ints) -> Ints:
        return self.codes[rows]

    def in_memory(self) -> "Partition":
        return self

    def weights_between(self, edges: Ints) -> list[Floats]:
        """Each piece's weights, or an empty array where rows have none."""
        if self.weights is None:
            return [np.empty(0)] * (len(edges) - 1)
        return [self.weights[span] for span in spans_between(edges)]

    def members(self, code: int) -> Ints:
        return self.rows_by_group[self.group_starts[code] : self.group_starts[code + 1]]

    def weights_of(self, rows: Ints) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def take(self, rows: AnyArray) -> "Partition":
        """The partition of the given rows (indices or a mask) alone."""
        weights = None if self.weights is None else self.weights[rows]
        return Partition.from_codes(self.codes[rows], self.names, weights, self.noise)

    def only(self, kept: AnyArray) -> "Partition":
        """The same rows, with those outside the mask `kept` left out."""
        codes = np.where(kept, self.codes, LEFT_OUT)
        return Partition.from_codes(codes, self.names, self.weights, self.noise)

    def merged(self) -> "Partition":
        """All rows that take part, as one group."""
        return Partition.from_codes(np.minimum(self.codes, 0), self.names[:1], self.weights)

    def with_noise(self, policy: NoisePolicy) -> "Partition":
        if self.noise is None or policy == "cluster":
            return self
        is_noise = self.codes == self.noise
        if policy == "drop":
            return self.only(~is_noise)
        count = int(is_noise.sum())
        codes = self.codes.copy()
        codes[is_noise] = np.arange(self.k, self.k + count)
        names = np.concatenate([self.names, np.repeat(self.names[[self.noise]], count)])
        return Partition.from_codes(codes, names, self.weights)

    def with_noise_label(self, label: object, notes: Notes | None = None) -> "Partition":
        """Mark the group named `label` as noise, or failing that, one spelled like it: a file's
        "-1.0" is the number -1 as well. HDBSCAN's -2 and -3 join -1, which `notes` are told."""
        if label is None:
            return self
        if not isinstance(label, Hashable):
            raise InputError(
                f"noise_label is {label!r}. Give one label; if several mean noise, recode them "
                "as one first."
            )
        label = label.item() if isinstance(label, np.generic) else label
        if label == NOISE and self._has_unusable_rows():
            return self._with_negatives_as_noise(Notes() if notes is None else notes)
        if self.names.dtype.kind in "iuf" and isinstance(label, int | float):
            found = np.flatnonzero(self.names == label).tolist()
        else:
            names = self.names.tolist()
            found = [code for code, name in enumerate(names) if name == label]
            if not found:
                wanted = _spelling(label)
                found = [code for code, name in enumerate(names) if _spelling(name) == wanted]
        return self._with_noise_code(found[0]) if found else self

    def _has_unusable_rows(self) -> bool:
        """Whether there is a -2 or -3 that is HDBSCAN's, and no step on a scale such as -2 to 2.

        Its clusters count from 0, and a scale has no gap and no step far smaller than the others.
        """
        if self.names.dtype.kind != "i" or not self.k or self.names[0] not in _UNUSABLE:
            return False
        is_cluster = self.names >= 0
        if not is_cluster.any():
            return False
        counts_from_zero = self.names[-1] == is_cluster.sum() - 1
        has_gap = self.names[-1] - self.names[0] >= self.k
        are_few = 2 * self.sizes[self.names < NOISE].max() < self.sizes[is_cluster].mean()
        return bool(counts_from_zero and (has_gap or are_few))

    def _with_negatives_as_noise(self, notes: Notes) -> "Partition":
        notes.changed(
            f"Counted the rows labelled {listed(self.names[self.names < NOISE])} as noise: HDBSCAN "
            "marks missing and infinite values so. If they are clusters, renumber them."
        )
        names, new_codes = np.unique(np.maximum(self.names, NOISE), return_inverse=True)
        sizes = np.bincount(new_codes, self.sizes).astype(self.sizes.dtype)
        return self._regrouped(new_codes, names, sizes)._with_noise_code(0)

    def _regrouped(self, new_codes: Ints, names: AnyArray, sizes: AnyArray) -> "Partition":
        codes = np.append(new_codes, LEFT_OUT).astype(np.int32)[self.codes]
        return Partition(codes, names, sizes, self.weights)

    def _with_noise_code(self, code: int) -> "Partition":
        return replace(self, noise=code)


class RemotePartition(Partition):
    """Its codes stay in chunks, on the workers or narrowed in memory, until something asks for
    all of them at once."""

    chunks: Chunks

    def __init__(
        self, chunks: Chunks, names: AnyArray, sizes: AnyArray, noise: int | None = None
    ) -> None:
        self.__dict__.update(chunks=chunks, names=names, sizes=sizes, noise=noise)

    @lazy
    def codes(self) -> Ints:
        return self.chunks.copy_into(np.empty(len(self.chunks), dtype=np.int32))

    @property
    def n_rows(self) -> int:
        return len(self.chunks)

    def edges(self, length: int) -> Ints:
        return self.chunks.edges

    def codes_between(self, edges: Ints) -> Sequence[Any]:
        if "codes" in self.__dict__ and not self.chunks.runner.remote:
            return super().codes_between(edges)
        return self.chunks.between(edges)

    def codes_at(self, rows: Ints) -> Ints:
        return self.chunks[rows]

    def in_memory(self) -> Partition:
        return Partition(self.codes, self.names, self.sizes, None, self.noise)

    def with_noise(self, policy: NoisePolicy) -> Partition:
        if policy != "drop" or self.noise is None:
            return super().with_noise(policy)
        new_codes = np.insert(np.arange(self.k - 1), self.noise, LEFT_OUT)
        return self._regrouped(
            new_codes, *(np.delete(a, self.noise) for a in (self.names, self.sizes))
        )

    def merged(self) -> Partition:
        return self._regrouped(np.zeros(self.k, dtype=int), self.names[:1], np.array([self.n]))

    def _with_noise_code(self, code: int) -> Partition:
        return RemotePartition(self.chunks, self.names, self.sizes, code)

    def _regrouped(self, new_codes: Ints, names: AnyArray, sizes: AnyArray) -> Partition:
        return RemotePartition(self.chunks.mapped(recoder(new_codes)), names, sizes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Partition, (self.codes, self.names, self.sizes, None, self.noise)


def recoder(new_codes: Ints) -> Callable[[Ints], Ints]:
    """Replaces each of a chunk's codes by its entry in `new_codes`."""
    return partial(take_rows, np.append(new_codes, LEFT_OUT).astype(np.int32))


def own_share(weights: Floats) -> Floats:
    """What a row leaves out of its weight to meet only others: one copy, or all of a lighter row.

    So whole weights equal repeated rows, and weights that are all below 1 count only in
    proportion, whatever they add up to.
    """
    return np.minimum(weights, 1.0)


def group_totals(codes: Ints, k: int, weights: Floats | None = None) -> AnyArray:
    """Rows, or their summed `weights`, in each of `k` groups. Left-out rows count nowhere."""
    totals = np.zeros(k + 1, dtype=np.int64 if weights is None else np.float64)
    step = max(1 << 16, 4 * k)  # bincount widens its input, so it gets one piece at a time
    for start in range(0, len(codes), step):
        piece = slice(start, start + step)
        shifted = np.add(codes[piece], 1, dtype=np.intp)
        totals += np.bincount(shifted, None if weights is None else weights[piece], k + 1)
    return totals[1:]


def _spelling(label: object) -> str:
    return str(label).strip().casefold().removesuffix(".0")


def check_noise_policy(noise: str | None) -> NoisePolicy | None:
    policies: tuple[NoisePolicy, ...] = get_args(NoisePolicy)
    return None if noise is None else check_name("noise policy", noise, policies)


def pattern_of(codes: Ints) -> bytes:
    """Equal for codes that differ only in how their groups are numbered."""
    firsts = np.full(int(codes.max(initial=0)) + 2, len(codes), np.int32)
    np.minimum.at(firsts, codes, np.arange(len(codes), dtype=np.int32))
    firsts[LEFT_OUT] = LEFT_OUT
    return firsts[codes].tobytes()
