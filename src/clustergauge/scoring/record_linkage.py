"""A labelling as a deduplication: when it is one, and its worst wrong merges and splits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from clustergauge.data import roles
from clustergauge.data.dataset import Dataset
from clustergauge.data.ids import FILE_ROW, POSITION
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.tables import column_of, is_frame, names_of
from clustergauge.errors import InputError
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.scoring.breakdown import Columns
from clustergauge.scoring.options import default_panel
from clustergauge.scoring.panel import Scored
from clustergauge.tallies.contingency import PairCounts, contingency_of

MEASURES = (
    *("pair_precision", "pair_recall", "pair_f1"),
    *("bcubed_precision", "bcubed_recall", "bcubed_f"),
)
_FEWEST_ENTITIES, _MOST_ROWS_PER_ENTITY, _MOST_ENTITIES_PER_CLUSTER = 20, 5, 4
_WORST, _MOST_PARTS, _MOST_IDS = 100, 10, 10


@dataclass(frozen=True, eq=False)
class LinkageErrors:
    """`merges` and `splits` hold the worst of `n_merges` and `n_splits`, with ids from the column
    `id_name`. `n_clusters` and `n_classes` count what the rows with both fall into."""

    merges: Columns
    splits: Columns
    n_merges: int
    n_splits: int
    id_name: str
    n_clusters: int
    n_classes: int
    n: float
    pairs: PairCounts

    def content(self) -> dict[str, Any]:
        names = ("n_merges", "n_splits", "id_name", "merges", "splits")
        return {"deduplication": {name: getattr(self, name) for name in names}}


class _Side(NamedTuple):
    """The clusters or the classes, with the code in `partition` of each cell of their table."""

    partition: Partition
    cells: Ints


def keywords_for(asked: bool | None, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that change when a deduplication is asked for."""
    if asked not in (None, True, False):
        raise InputError(f"deduplication is {asked!r}. Give True or False, or leave it out.")
    if not asked:
        return {}
    if keywords["truth"] is None:
        raise InputError("A deduplication is judged by the true entities. Pass truth (--truth).")
    named = keywords["measures"]
    return {
        "measures": [*MEASURES, "adjusted_rand"] if named is None else named,
        "noise": keywords["noise"] or "singletons",
    }


def panel(dataset: Dataset, asked: bool | None) -> list[str]:
    leading = MEASURES if asked is None and _looks_like_one(dataset) else ()
    return [*leading, *default_panel(dataset)]


def errors_of(scored: Scored, asked: bool | None, *given: Any) -> LinkageErrors | None:
    """If this is a deduplication. `given` is X, the labels and the truth, which may have ids."""
    dataset, classes = scored.dataset, scored.dataset.truth
    is_found = asked is None and "pair_precision" in scored.scores and _looks_like_one(dataset)
    if classes is None or not (asked or is_found):
        return None
    clusters = scored.partition.with_noise(scored.options.external_noise)
    table = scored.external or contingency_of(clusters, classes, scored.options.runner)
    if not table.n:
        return None
    found = _Side(clusters, table.cluster_codes[table.rows])
    true = _Side(classes, table.class_codes[table.columns])
    id_name, ids = _record_ids(dataset, given)
    counts = table.counts.astype(np.int64) if table.whole_numbers else table.counts
    n_merges, merges = _worst(found, true, counts, dataset, ids)
    n_splits, splits = _worst(true, found, counts, dataset, ids)
    return LinkageErrors(
        dict(zip(("cluster", "size", "classes", "wrong_pairs", "ids"), merges, strict=True)),
        dict(zip(("class", "size", "clusters", "missed_pairs", "ids"), splits, strict=True)),
        *(n_merges, n_splits, id_name, *table.shape, table.n, table.pairs),
    )


def _looks_like_one(dataset: Dataset) -> bool:
    """Many small classes, and about as many clusters, once noise rows stand alone."""
    truth, (given, *_) = dataset.truth, dataset.labelings.values()
    if truth is None or dataset.documents is not None or dataset.memberships is not None:
        return False
    are_small = truth.k >= _FEWEST_ENTITIES and truth.n_rows <= _MOST_ROWS_PER_ENTITY * truth.k
    return are_small and truth.k <= _MOST_ENTITIES_PER_CLUSTER * (given.k + given.noise_size)


def _record_ids(dataset: Dataset, given: tuple[Any, ...]) -> tuple[str, Any]:
    """A name, and an id for each of the user's rows: a column's, an index's, or else a number."""
    X, columns = given[0], dict(dataset.ids)
    if is_frame(X):
        columns = {name: column_of(X, name) for name in names_of(X) if roles.may_be_id_name(name)}
    for name in sorted(columns, key=lambda name: name == FILE_ROW):
        if name not in dataset.label_columns and columns[name].n_unique() == dataset.n_rows:
            return name, columns[name]
    for index in (part.index for part in given if hasattr(part, "reindex_like")):
        if len(index) == dataset.n_rows and not np.array_equal(index, np.arange(len(index))):
            return str(index.name or "index"), index
    return POSITION, range(dataset.n_rows)


def _worst(
    whole: _Side, parts: _Side, counts: Floats | Ints, dataset: Dataset, ids: Any
) -> tuple[int, list[AnyArray]]:
    """How many groups of `whole` hold several of `parts`, and the columns of those with the most
    pairs of rows across parts."""
    k = whole.partition.k
    n_parts, sizes = np.bincount(whole.cells, minlength=k), np.bincount(whole.cells, counts, k)
    pairs = (sizes * sizes - np.bincount(whole.cells, np.square(counts, dtype=float), k)) / 2
    mixed = np.flatnonzero(n_parts > 1)
    worst = mixed[np.argsort(-pairs[mixed], kind="stable")[:_WORST]]
    own, others = whole.partition.codes, parts.partition.codes
    rows = np.flatnonzero(np.isin(own, worst) & (others != LEFT_OUT))
    rows = rows[np.argsort(own[rows], kind="stable")]
    starts, ends = (np.searchsorted(own[rows], worst, side) for side in ("left", "right"))
    listed = np.empty(len(worst), object)
    for place, members in enumerate(rows[a:b] for a, b in zip(starts, ends, strict=True)):
        groups = _largest_groups(members, others[members])
        listed[place] = [[ids[n] for n in dataset.user_rows(g).tolist()] for g in groups]
    kind = counts.dtype if pairs.max() < 2**62 else float
    names = whole.partition.names[worst]
    return len(mixed), [
        names,
        sizes[worst].astype(kind),
        n_parts[worst],
        pairs[worst].astype(kind),
        listed,
    ]


def _largest_groups(rows: Ints, codes: Ints) -> list[Ints]:
    """The first rows of each."""
    present, firsts, sizes = np.unique(codes, return_index=True, return_counts=True)
    return [
        rows[codes == code][:_MOST_IDS]
        for code in present[np.lexsort((firsts, -sizes))[:_MOST_PARTS]]
    ]
