"""A checked list of sets, which may overlap and need not hold every row."""

from collections.abc import Iterator, Mapping, Set, ValuesView
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from clustergauge.data import matrices
from clustergauge.data.labels import number_labels
from clustergauge.data.partition import LEFT_OUT
from clustergauge.errors import InputError
from clustergauge.runtime.arrays import AnyArray, Ints, Sparse, object_array

_ADVICE = "Give a list of sets of rows, such as [{0, 1, 2}, {2, 3}], or a dictionary of them."


@dataclass(frozen=True, eq=False)
class Cover:
    """`incidence` (CSR, of ones) has a row for each of `members` and a column for each set.

    Members are whatever the user's sets hold: numbers of rows, ids or nodes. `names` are the
    sets' keys, or their places in the list.
    """

    incidence: Sparse
    members: AnyArray
    names: AnyArray

    @classmethod
    def from_codes(cls, rows: Ints, sets: Ints, members: AnyArray, names: AnyArray) -> "Cover":
        """From places among `members` and `names`. A pair that is repeated counts once."""
        from scipy import sparse

        ones = np.ones(len(rows), np.int64)
        incidence = sparse.csr_array((ones, (rows, sets)), shape=(len(members), len(names)))
        incidence.data[:] = 1
        return cls(incidence, members, names)

    @property
    def k(self) -> int:
        return len(self.names)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.incidence.indices, minlength=self.k)

    @property
    def sets_per_member(self) -> Ints:
        return np.asarray(np.diff(self.incidence.indptr))

    def placed(self, places: Ints, members: AnyArray) -> "Cover":
        """The same sets among other `members`, where `places` says which each of its own is."""
        rows = np.repeat(places, self.sets_per_member)
        return Cover.from_codes(rows, self.incidence.indices, members, self.names)


def as_cover(sets: Any, role: str) -> Cover:
    """From a list or a dictionary of collections, or what has them as `communities`, as CDlib's
    results do. `role` names the argument in messages."""
    if isinstance(sets, Cover):
        return sets
    sets = getattr(sets, "communities", sets)
    if not isinstance(sets, Mapping) and not _is_collection(sets):
        raise InputError(f"{role} is of type {type(sets).__name__}. {_ADVICE}")
    named = dict(sets) if isinstance(sets, Mapping) else dict(enumerate(sets))
    if not named:
        raise InputError(f"{role} has no sets. {_ADVICE}")
    groups = [_members(group, f"{role}[{name!r}]") for name, group in named.items()]
    codes = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    names = object_array(named)
    try:
        rows, members = _numbered(object_array(chain.from_iterable(groups)))
    except InputError:
        name = next(n for n, group in zip(named, groups, strict=True) if not _hashable(group))
        raise InputError(
            f"{role}[{name!r}] holds a collection where a row should be. {_ADVICE}"
        ) from None
    if (absent := rows == LEFT_OUT).any():
        name = names[codes[absent.argmax()]]
        raise InputError(f"{role}[{name!r}] holds None or NaN where a row should be. Remove it.")
    cover = Cover.from_codes(rows, codes, members, names)
    if _holds_shares(members) and (members.dtype.kind != "i" or cover.incidence.nnz < len(rows)):
        raise InputError(
            f"{role} holds only numbers from 0 to 1, like a matrix M of rows by sets. Pass its "
            "sets, [np.flatnonzero(column >= 0.5) for column in M.T]."
        )
    return cover


def on_same_members(one: Cover, other: Cover) -> tuple[Cover, Cover]:
    """Both, with a row for each member of either."""
    places, members = _numbered(object_array([*one.members.tolist(), *other.members.tolist()]))
    own, others = np.split(places, [len(one.members)])
    return one.placed(own, members), other.placed(others, members)


def _members(group: Any, place: str) -> list[Any]:
    if not _is_collection(group):
        raise InputError(f"{place} is {group!r:.60}, not a set. {_ADVICE}")
    members = group.tolist() if isinstance(group, np.ndarray) else list(group)
    if not members:
        raise InputError(f"{place} is empty. Remove that set.")
    return members


def _holds_shares(members: AnyArray) -> bool:
    return all(
        isinstance(member, int | float) and 0 <= member <= 1 for member in members[:1000].tolist()
    )


def _is_collection(value: object) -> bool:
    if isinstance(value, str | bytes):
        return False
    is_listed = matrices.is_array_like(value) or isinstance(value, Set | Iterator | ValuesView)
    return is_listed and getattr(value, "ndim", 1) > 0 and not hasattr(value, "columns")


def _hashable(members: list[Any]) -> bool:
    try:
        set(members)
    except TypeError:
        return False
    return True


def _numbered(members: AnyArray) -> tuple[Ints, AnyArray]:
    return number_labels(members, "a set")
