"""Where do new rows fall, and are they still like the old ones?"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from clustergauge.data.dates import spelled_date
from clustergauge.data.options import DataOptions, Embed
from clustergauge.data.partition import group_totals
from clustergauge.data.subject import Subject
from clustergauge.data.transform import NEW_CATEGORY
from clustergauge.data.variables import EMPTY, Variable
from clustergauge.errors import InputError, Notes
from clustergauge.explaining.drift import Census, Change, Drift, drift_between
from clustergauge.explaining.model import ClusterModel, load_model
from clustergauge.explaining.names import spelled
from clustergauge.measures.interval import Interval
from clustergauge.results import Result, as_columns
from clustergauge.runtime.arrays import AnyArray, Bools, Column, Floats, Ints
from clustergauge.runtime.cluster import choose_runner

_MOVE_FIELDS = ("column", "rows that are", "then", "now")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Assignment(Result[Literal["rows", "shares", "moved"]]):
    """New rows in a model's clusters, and how they differ from the rows that it was made from.

    `to_pandas` and `to_polars` give the tables "rows", "shares" and "moved".

    Attributes
    ----------
    labels : ndarray
        The cluster of each row, with -1 for one that is empty or no data, such as totals.
    unusual : ndarray of bool
        Whether each row fits no cluster. It still has the label of the likeliest.
    remoteness : ndarray
        How far each row is from the cluster that it fits best. Above 1 it is unusual.
    drifted : bool
        Whether the shares, the unusual rows or a column have changed beyond chance.
    shares : mapping of str to array-like
        A table of each "cluster": its "name", its "size" now, its share "then" and "now", each with
        the "_low" and "_high" ends of a 95% interval, and whether it "moved".
    unusual_share : dict
        The same figures for the unusual rows.
    moved : mapping of str to array-like
        A table of each "column" that moved, with the share "then" and "now" of the "rows that are"
        above some value, in some category or empty.
    row_ids : mapping of str to array-like
        Where the rows are a file, its id columns or its row numbers, with an entry for each label.
    notes : list of str
        What was done to the input, and any doubts.
    settings : dict
        The model's method, and the rows that it was made from.
    """

    _kind = "assign"

    labels: AnyArray
    unusual: Bools
    remoteness: Floats
    drifted: bool
    shares: Mapping[str, Column]
    unusual_share: dict[str, Any]
    moved: Mapping[str, Column]
    row_ids: Mapping[str, Column]
    notes: list[str]
    settings: dict[str, Any]
    _subject: Subject
    _codes: Ints

    def _content(self) -> dict[str, Any]:
        return {
            "n": len(self.labels),
            "drifted": self.drifted,
            "shares": self.shares,
            "unusual": self.unusual_share,
            "moved": self.moved,
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        rows = {"cluster": self.labels, "unusual": self.unusual, "remoteness": self.remoteness}
        ids = {name: np.asarray(own) for name, own in self.row_ids.items() if name not in rows}
        return {"rows": ids | rows, "shares": self.shares, "moved": self.moved}


def assign(
    model: ClusterModel | str | os.PathLike[str],
    rows: Any,
    *,
    n_jobs: int | None = None,
    scheduler: Any = None,
    text: str | None = None,
    embed: Embed = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    transpose: bool = False,
    representation: str | None = None,
) -> Assignment:
    """Place new rows in a model's clusters, flag those that fit none, and report drift.

    Parameters
    ----------
    model : ClusterModel or path
        From `choose_k` or `explain`, or the file that it was saved in.
    rows : array, frame, sparse matrix, list of texts, AnnData, Dask collection or path
        Of the kind that the model was made from. A table's columns are found by name, and may have
        new categories and empty cells. One row may be a dict or a pandas Series. Large data is
        read in chunks.
    n_jobs : int, optional
        The number of threads; every core by default. Results do not depend on it.
    scheduler : str or distributed.Client, optional
        A Dask cluster on whose workers the rows are assigned.
    text : str, optional
        For a model of texts, the column that holds them. By default, the one that it was made from.
    embed : bool, str or path, optional
        A model that was made with `embed` embeds new texts unasked. This says where its sentence
        model is now, or for clusters of ready vectors, which model made those.
    sheet : str or int, optional
        The sheet to read, where the rows are a workbook.
    encoding : str, optional
        The encoding of text files, where it is not recognised.
    transpose : bool, default False
        Whether the items are the columns, and not the rows.
    representation : str, optional
        Where the rows are AnnData, the matrix to use. By default, as for the model.

    Returns
    -------
    Assignment
        The `labels`, the `unusual` rows, and whether the data has `drifted`, with the evidence.

    Examples
    --------
    >>> import clustergauge as cg
    >>> from sklearn.datasets import make_blobs
    >>> X, labels = make_blobs(600, centers=[(0, 0), (9, 1), (1, 10)], random_state=0)
    >>> model = cg.explain(X[:400], labels[:400]).model
    >>> cg.assign(model, X[400:]).drifted, cg.assign(model, X[400:] + 3).drifted
    (False, True)
    >>> cg.assign(model, [[9, 2], [50, 50]]).unusual.tolist()
    [False, True]
    """
    options, notes, subject = DataOptions.of(locals()), Notes(), Subject.of(rows, model, None)
    if isinstance(model, str | os.PathLike):
        model = load_model(model)
    if not isinstance(model, ClusterModel):
        raise InputError(
            f"model is of type {type(model).__name__}. Give the .model of a result of choose_k or "
            "explain, or the file that it was saved in."
        )
    contents, runner = model._contents, choose_runner(n_jobs, scheduler, [rows])
    assigner, then = contents.assigner, contents.baseline
    opened = assigner.reader.open(rows, options, runner, notes)
    codes, remoteness, now = assigner.place_all(opened, notes)
    if not now.clusters.sum():
        raise InputError(
            "No row has anything that the model knows. Check that it is the right file."
        )
    drift = drift_between(then, now, assigner.events)
    if contents.accuracy is not None:
        notes.add(
            f"The model gave {contents.accuracy:.1%} of the old rows their own label when they "
            "were left out. The shares then are those that it gave them."
        )
    return Assignment(
        labels=model._labels_of(codes),
        unusual=remoteness > 1,
        remoteness=remoteness,
        drifted=drift.found,
        shares=_shares(model, codes, then, now, drift.shares),
        unusual_share={"size": now.unusual, **_figures(drift.unusual, 0, then.n, now.n)},
        moved=_moved_columns(model, drift),
        row_ids=opened.ids,
        notes=list(notes),
        settings={"method": model.method, "rows_then": contents.n_rows},
        _subject=subject,
        _codes=codes,
    )


def _shares(
    model: ClusterModel, codes: Ints, then: Census, now: Census, change: Change
) -> dict[str, Column]:
    sizes, totals = group_totals(codes, model.k + 1), (then.clusters.sum(), now.clusters.sum())
    return as_columns(
        [
            {"cluster": label, "name": name, "size": sizes[at], **_figures(change, at, *totals)}
            for at, (label, name) in enumerate(model.names.items())
        ]
    )


def _figures(change: Change, at: int, n_then: int, n_now: int) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for when, share, n in (("then", change.then[at], n_then), ("now", change.now[at], n_now)):
        low, high = Interval.wilson(float(share), max(int(n), 1))
        figures |= {when: float(share), f"{when}_low": low, f"{when}_high": high}
    return figures | {"moved": bool(change.moved[at])}


def _moved_columns(model: ClusterModel, drift: Drift) -> dict[str, Column]:
    """Each by its event that changed most, the largest change first."""
    reader, events = model._contents.assigner.reader, model._contents.assigner.events
    found: dict[int, list[tuple[str, str, float, float]]] = {}
    variables = reader.variables
    for at in np.flatnonzero(drift.events.moved).tolist():
        variable, change = variables[feature := events.features[at]], drift.events
        line = variable.name, _worded(variable, events.lows[at]), change.then[at], change.now[at]
        found.setdefault(feature, []).append(line)
    for at in np.flatnonzero(drift.empty.moved).tolist():
        line = variables[at].name, EMPTY.strip("()"), drift.empty.then[at], drift.empty.now[at]
        found.setdefault(at, []).append(line)

    def size(line: tuple[str, str, float, float]) -> float:
        """Of a fall and a like rise, the rise says where the rows went."""
        return max(line[3] - line[2], 0.9 * (line[2] - line[3]))

    lines = sorted((max(own, key=size) for own in found.values()), key=size, reverse=True)
    return {name: [line[place] for line in lines] for place, name in enumerate(_MOVE_FIELDS)}


def _worded(variable: Variable, low: float) -> str:
    if variable.categories:
        code = round(low + 0.5)
        return "a new category" if code == NEW_CATEGORY else variable.categories[code]
    if below := [answer for rank, answer in variable.levels.items() if rank <= low]:
        return f"above {below[-1]}"
    if unit := variable.date_unit:
        return f"after {spelled_date(low, unit)}"
    return f"above {spelled(low, digits=5)}"
