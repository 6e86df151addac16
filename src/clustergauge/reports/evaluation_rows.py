"""The rows that fit one clustering worst: by their true class, and by their silhouette."""

from collections.abc import Iterator

import numpy as np

from clustergauge.data.partition import LEFT_OUT
from clustergauge.errors import counted
from clustergauge.reports.evaluation_charts import cluster_names, is_sampled, silhouettes_of
from clustergauge.reports.views.document import Block, Heading, Paragraph, Table
from clustergauge.runtime.arrays import Column, Ints
from clustergauge.scoring.evaluation import Evaluation

_MISPLACED_ROWS = 15
_WRONG_ROWS, _WRONG_ROWS_OF_A_CLUSTER = 300, 100
_TO_GET_ALL = 'To get them all, give --save-points FILE, or in Python result.to_pandas("points").'


def wrong(result: Evaluation) -> Iterator[Block]:
    """The rows that are not of their cluster's commonest class, the least pure cluster first."""
    rows = result._rows
    if (truth := rows.truth) is None or rows.commonest is None:
        return
    title, given = "Rows in the wrong cluster", rows.partition
    yield Heading(title)
    if not len(found := np.flatnonzero(rows.is_wrong)):
        yield Paragraph("Every clustered row is of its cluster's commonest class.")
        return
    judged = np.flatnonzero((given.codes != LEFT_OUT) & (truth.codes != LEFT_OUT))
    codes = given.codes[found]
    weights = np.bincount(codes, given.weights_of(found), given.k)
    totals = np.bincount(given.codes[judged], given.weights_of(judged), given.k)
    shares = weights[codes] / totals[codes]
    order = np.lexsort((codes, -weights[codes], -shares))
    found, codes = found[order], codes[order]
    starts = np.flatnonzero(np.diff(codes, prepend=LEFT_OUT))
    places = np.arange(len(codes)) - np.repeat(starts, np.diff(starts, append=len(codes)))
    most = _WRONG_ROWS if len(found) <= _WRONG_ROWS else _WRONG_ROWS_OF_A_CLUSTER
    shown = found[places < most][:_WRONG_ROWS]
    ids = identifying_columns(result, shown)
    commonest = _classes(result, rows.commonest[given.codes[shown]])
    columns: dict[str, Column] = {
        "cluster": cluster_names(result, given.names[given.codes[shown]]),
        "true class": _classes(result, truth.codes[shown]),
        "cluster's class": commonest,
    }
    n_judged = int(np.count_nonzero(given.codes[judged] == codes[0]))
    besides = "" if given.noise is None else ", noise aside"
    yield Paragraph(
        f"{counted(len(found), 'row is', 'rows are')} not of the cluster's commonest class"
        f"{besides}. The least pure cluster comes first: in cluster {columns['cluster'][0]}, "
        f"{np.count_nonzero(codes == codes[0]):,} of "
        f"{counted(n_judged, 'row')} "
        f"are not {commonest[0]}."
    )
    some = f"Shown: {len(shown):,}, and at most {most} from a cluster. " * (len(shown) < len(found))
    caption = f"{some}{_TO_GET_ALL} Its column 'wrong' marks them.{counting(ids)}"
    yield Table(title, ids | columns, caption, compact=True)


def misplaced(result: Evaluation) -> Iterator[Block]:
    if not (silhouettes := silhouettes_of(result)):
        return
    rows, (measured, values, neighbours, _) = result._rows, silhouettes
    if is_sampled(result):  # a row may have been drawn twice
        measured, firsts = np.unique(measured, return_index=True)
        values, neighbours = values[firsts], neighbours[firsts]
    worst = np.argsort(values, kind="stable")[:_MISPLACED_ROWS]
    names, kept = rows.partition.names, measured[worst]
    ids = identifying_columns(result, kept)
    columns: dict[str, Column] = {
        "cluster": cluster_names(result, names[rows.partition.codes[kept]]),
        "nearest other cluster": cluster_names(result, names[neighbours[worst]]),
        "silhouette": values[worst],
    }
    if (truth := rows.truth) is not None:
        columns["true class"] = _classes(result, truth.codes[kept])
    negative = int(np.count_nonzero(values < 0))
    caption = (
        f"{negative:,} of the {counted(len(values), 'row')} measured "
        f"{'has' if negative == 1 else 'have'} a negative silhouette: on average, another cluster "
        "lies nearer than their own."
        if negative
        else "No row lies nearer to another cluster than to its own. These come closest."
    )
    if is_sampled(result):
        caption = f"Only a sample was measured, so other rows may fit worse. {caption}"
    if negative > len(worst) and rows.silhouettes is not None:
        caption += f" {_TO_GET_ALL}"
    if rows.truth is not None:
        caption += " This list goes by distances alone, so a row's class may well be right."
    title = "Rows most likely misplaced"
    yield Heading(title)
    yield Table(title, ids | columns, caption + counting(ids))


def _classes(result: Evaluation, codes: Ints) -> list[str | None]:
    assert result._rows.truth is not None
    return [None if code == LEFT_OUT else str(result._rows.truth.names[code]) for code in codes]


def identifying_columns(result: Evaluation, scored_rows: Ints) -> dict[str, Column]:
    """The columns by which a reader finds these rows in the input."""
    ids, rows = result.row_ids, result._rows
    places = scored_rows if rows.kept is None else rows.kept[scored_rows]
    if not ids and rows.report and rows.report.documents.row_names is not None:
        ids = {"name": rows.report.documents.row_names}
    ids = ids or {"row": range(rows.n_rows)}
    return {name: [str(column[n]) for n in places.tolist()] for name, column in ids.items()}


def counting(ids: dict[str, Column]) -> str:
    return " Rows are counted from 0." if "row" in ids else ""
