"""Computes the Dask collections of one call so that their rows stay paired.

The order of a frame's rows need not repeat: after a shuffle or a merge, it follows the order in
which tasks happened to run. So such collections are computed once, together, and then kept: on
the workers, or else in a temporary file.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from clustergauge.data.chunks import Spill
from clustergauge.errors import InputError, Notes
from clustergauge.runtime.cluster import ClusterRunner, is_dask
from clustergauge.runtime.threads import Runner

Kind = Literal["array", "bag", "frame", "series"]

# The tasks of a shuffle on disk, which each append a partition's rows to shared files.
_APPENDING_TASKS = "shuffle-partition-"


@dataclass(frozen=True, eq=False)
class Partitions:
    """A Dask collection, as items that a task receives as its partitions of whole rows."""

    kind: Kind
    parts: list[Any]
    runner: Runner


def kind_of(value: object) -> Kind | None:
    """None for anything but a Dask collection of rows, such as a delayed value."""
    if not (is_dask(value) and hasattr(type(value), "to_delayed")):
        return None
    if hasattr(type(value), "map_blocks"):
        return "array"
    ndim = getattr(value, "ndim", None)
    return "bag" if ndim is None else "series" if ndim == 1 else "frame"


def computed_together(given: Mapping[str, Any], runner: Runner, notes: Notes) -> dict[str, Any]:
    """`given`, with `Partitions` in place of each Dask collection."""
    kinds = {role: kind for role, value in given.items() if (kind := kind_of(value))}
    collections = {role: _in_whole_rows(given[role], role) for role in kinds}
    parts = {
        role: runner.adopt(np.ravel(collection.to_delayed()).tolist())
        for role, collection in collections.items()
        if kinds[role] == "array" and _is_repeatable(collection)
    }
    if others := {role: one for role, one in collections.items() if role not in parts}:
        graph, keys = _one_graph(others)
        kept = _kept(_with_stable_shuffles(graph), keys, runner)
        if _reorders_rows(graph):
            _warn_of_separate_shuffles(kept, runner, notes)
        parts |= kept
    return {
        **given,
        **{role: Partitions(kind, parts[role], runner) for role, kind in kinds.items()},
    }


def _in_whole_rows(collection: Any, role: str) -> Any:
    if kind_of(collection) != "array" or collection.ndim == 1:
        return collection
    if collection.ndim != 2:
        each = "row of numbers per point" if role == "X" else "label a row"
        raise InputError(f"{role} has the shape {collection.shape}. Give one {each}.")
    return collection.rechunk({1: -1})


def _is_repeatable(array: Any) -> bool:
    """An array's rows have fixed places, unless they come from a frame's."""
    return not (np.isnan(array.shape[0]) or _reorders_rows(array.__dask_graph__()))


def _reorders_rows(graph: Iterable[Any]) -> bool:
    names = {str(key[0] if isinstance(key, tuple) else key) for key in graph}
    return any("shuffle" in name or "join" in name for name in names)


def _one_graph(collections: Mapping[str, Any]) -> tuple[dict[Any, Any], dict[str, list[Any]]]:
    """All tasks, and each collection's keys. Frames are optimised as one: each alone would get
    its own copy of the steps that they share."""
    from dask.base import collections_to_expr
    from dask.core import flatten

    graph: dict[Any, Any] = {}
    keys = {}
    frames = {role: one for role, one in collections.items() if kind_of(one) in ("frame", "series")}
    if frames:
        expression = collections_to_expr(list(frames.values())).optimize()
        graph |= expression.__dask_graph__()
        keys = dict(zip(frames, expression.__dask_keys__(), strict=True))
    for role, collection in collections.items():
        if role not in frames:
            graph |= collection.__dask_graph__()
            keys[role] = collection.__dask_keys__()
    return graph, {role: list(flatten(keys[role])) for role in collections}


def _with_stable_shuffles(graph: dict[Any, Any]) -> dict[Any, Any]:
    """Each partition waits for the one before it to be appended, so that every copy of a shuffle
    gives one order. Arrays made from a frame each bring their own copy."""
    return graph | {
        key: (_after, (key[0], key[1] - 1), task)
        for key, task in graph.items()
        if isinstance(key, tuple) and str(key[0]).startswith(_APPENDING_TASKS) and key[1]
    }


def _after(earlier: object, value: Any) -> Any:
    return value


def _kept(
    graph: dict[Any, Any], keys: Mapping[str, list[Any]], runner: Runner
) -> dict[str, list[Any]]:
    every = list(dict.fromkeys(key for own in keys.values() for key in own))
    if isinstance(runner, ClusterRunner):
        items = runner.client.get(graph, every, sync=False)
    else:
        from dask import threaded

        spill = Spill()
        spilling = {("spill", n): (spill.put, (_listed, key)) for n, key in enumerate(every)}
        items = threaded.get(graph | spilling, list(spilling), num_workers=runner.workers)
    item_of = dict(zip(every, items, strict=True))
    return {role: [item_of[key] for key in own] for role, own in keys.items()}


def _listed(partition: Any) -> Any:
    """A bag's partition may be an iterator."""
    return partition if hasattr(partition, "__len__") else list(partition)


def _warn_of_separate_shuffles(kept: Mapping[str, list[Any]], runner: Runner, notes: Notes) -> None:
    if len(kept) < 2:
        return
    (first, expected), *others = (
        (role, list(runner.map(len, parts, "Reading"))) for role, parts in kept.items()
    )
    for role, lengths in others:
        if lengths != expected and sum(lengths) == sum(expected):
            notes.warn(
                f"{first} and {role} are partitioned differently after a shuffle or a merge, so "
                "their rows may not be in one order. To be sure, pass one Dask frame as X and "
                f"name its column of {role}."
            )
