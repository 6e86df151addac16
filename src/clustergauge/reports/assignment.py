"""How an assignment describes itself: whether the new rows have drifted, and the evidence."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from clustergauge.errors import counted, listed
from clustergauge.explaining.assign import Assignment
from clustergauge.reports.views.cells import Worded, percent
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import (
    Block,
    Document,
    Heading,
    KeyFigure,
    KeyFigures,
    OnPage,
    Paragraph,
    Table,
)
from clustergauge.results import as_records
from clustergauge.runtime.arrays import Column

_MOST_NAMED, _MOST_CHARTED, _MOST_ROWS_LISTED = 3, 30, 10
# With fewer rows, even a share that moves by ten points will often go unseen.
_FEW_ROWS = 200


def describe(result: Assignment) -> Document:
    headline, rest = _verdict(result)
    blocks = [
        Paragraph(_subject(result)),
        OnPage(lambda: _key_figures(result)),
        Heading("Shares then and now"),
        OnPage(lambda: _chart(result)),
        _shares(result),
        *_moved(result),
        *_unusual_rows(result),
    ]
    verdict = f"{headline} {rest}"
    return Document(
        "Where do the new rows fall?",
        verdict,
        blocks,
        result.notes,
        result.settings,
        headline=headline,
    )


def _n_assigned(result: Assignment) -> int:
    return int(np.sum(result.shares["size"]))


def _verdict(result: Assignment) -> tuple[str, str]:
    rows, unusual = counted(_n_assigned(result), "row"), result.unusual_share
    fit = f"{counted(unusual['size'], 'row fits', 'rows fit')} no cluster"
    fit += f": {percent(unusual['now']).text}, against {percent(unusual['then']).text} of the old."
    fit = fit if unusual["size"] else "Every row fits a cluster."
    if not result.drifted:
        few = " With so few rows, only a large change would show." * (
            _n_assigned(result) < _FEW_ROWS
        )
        rest = f"No cluster's share and no column has clearly changed. {fit}{few}"
        return f"{rows} assigned, with no sign of drift.", rest
    moves = [line for line in as_records(result.shares) if line["moved"]]
    moves.sort(key=lambda line: -abs(line["now"] - line["then"]))
    sentences = list(map(_move, moves[:_MOST_NAMED]))
    if names := list(result.moved["column"]):
        sentences.append(f"{counted(len(names), 'column')} moved: {listed(names, _MOST_NAMED)}.")
    sentences.append(fit)
    if unusual["moved"]:
        sentences.append(
            "The clusters may no longer describe the data, so consider making them again."
        )
    return f"{rows} assigned. They have drifted from the old rows.", " ".join(sentences)


def _move(line: Mapping[str, Any]) -> str:
    decimals = int(abs(line["now"] - line["then"]) < 0.03)
    then, now = (f"{line[when]:.{decimals}%}" for when in ("then", "now"))
    name = "" if line["name"] == f"cluster {line['cluster']}" else f" ({line['name']})"
    return f"Cluster {line['cluster']}{name} went from {then} to {now} of the rows."


def _subject(result: Assignment) -> str:
    subject, then = result._subject, counted(result.settings["rows_then"], "row")
    model = f"The model in {subject.labels}" if subject.labels else "The model"
    where = f"The new rows are those of {subject.data}. " if subject.data else ""
    return f"{where}{model} was made from {then}, and assigns by {result.settings['method']}."


def _key_figures(result: Assignment) -> Iterator[KeyFigures]:
    unusual, shares = result.unusual_share, result.shares
    yield KeyFigures(
        [
            KeyFigure("rows assigned", _n_assigned(result)),
            KeyFigure("shares that moved", f"{sum(shares['moved'])} of {len(shares['moved'])}"),
            KeyFigure("columns that moved", len(result.moved["column"])),
            KeyFigure(
                "unusual rows", percent(unusual["now"]), f"{percent(unusual['then']).text} then"
            ),
        ]
    )


def _chart(result: Assignment) -> Iterator[Intervals]:
    lines = as_records(result.shares)
    lines.sort(key=lambda line: (not line["moved"], -line["now"]))
    shown = [(line, when) for line in lines[: _MOST_CHARTED // 2] for when in ("then", "now")]
    some = (
        f" Shown: {len(shown) // 2} of {len(lines)} clusters."
        if len(shown) < 2 * len(lines)
        else ""
    )
    values, lows, highs = (
        [100 * line[when + end] for line, when in shown] for end in ("", "_low", "_high")
    )
    yield Intervals(
        title="Each cluster's share",
        caption=f"Grey is then, and orange a share that has moved. Lines are 95% intervals.{some}",
        x_label="% of the rows",
        labels=[f"cluster {line['cluster']}, {when}" for line, when in shown],
        values=values,
        low=lows,
        high=highs,
        strong=[when == "now" for _, when in shown],
        flagged=[when == "now" and line["moved"] for line, when in shown],
        span=[0],
    )


def _shares(result: Assignment) -> Table:
    unusual = {"cluster": "(unusual)", "name": "fit no cluster, yet are counted in one"}
    lines = as_records(result.shares)
    if len(lines) > Table.max_rows:  # type: ignore[operator]
        lines.sort(key=lambda line: not line["moved"])
    lines.append(unusual | result.unusual_share)
    columns: dict[str, Column] = {
        "cluster": [str(line["cluster"]) for line in lines],
        "rows": [line["size"] for line in lines],
        **{when: [_with_interval(line, when) for line in lines] for when in ("then", "now")},
        "moved": [("up" if one["now"] > one["then"] else "down") * one["moved"] for one in lines],
        "name": [line["name"] for line in lines],
    }
    return Table(
        "Shares then and now", columns, "In brackets: 95% intervals.", warning_columns=["moved"]
    )


def _with_interval(line: Mapping[str, Any], when: str) -> Worded:
    low, high = (100 * line[f"{when}_{end}"] for end in ("low", "high"))
    return Worded(line[when], f"{line[when]:.1%} ({low:.1f}-{high:.1f})")


def _moved(result: Assignment) -> Iterator[Block]:
    if len(result.moved["column"]):
        shares = {when: list(map(percent, result.moved[when])) for when in ("then", "now")}
        yield Heading("Columns that moved")
        caption = "For each column, the share of the rows that changed most."
        yield Table("Columns that moved", {**result.moved, **shares}, caption, max_rows=15)


def _unusual_rows(result: Assignment) -> Iterator[Block]:
    if not len(rows := np.flatnonzero(result.unusual)):
        return
    count, rows = (
        len(rows),
        rows[np.argsort(-result.remoteness[rows], kind="stable")[:_MOST_ROWS_LISTED]],
    )
    ids = {name: [str(own[row]) for row in rows.tolist()] for name, own in result.row_ids.items()}
    remoteness = result.remoteness[rows].tolist()
    columns: dict[str, Column] = {
        **(ids or {"position": list(map(str, rows))}),
        "nearest cluster": [
            "none" if code < 0 else str(label)
            for code, label in zip(result._codes[rows], result.labels[rows], strict=True)
        ],
        "remoteness": [
            Worded(one, f"{one:,.2f}" if one < 1e6 else "far beyond") for one in remoteness
        ],
    }
    some = f"The {len(rows)} furthest of {count:,}. " if count > len(rows) else ""
    yield Heading("Unusual rows")
    caption = (
        f"{some}Remoteness is a row's distance from the cluster that it fits best, where 1 is as "
        "far as usual rows go. For every row's flag: --save-labels FILE, or result.unusual."
    )
    yield Table("Unusual rows", columns, caption)
