"""How a comparison is shown."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.errors import InputError, counted, listed
from clustergauge.inference.difference import Difference
from clustergauge.inference.intervals import CONCERNS
from clustergauge.reports import comparison_charts as charts
from clustergauge.reports.differences import outcome_of, with_interval
from clustergauge.reports.views.cells import format_number
from clustergauge.reports.views.document import Block, Document, Heading, OnPage, Paragraph, Table
from clustergauge.runtime.arrays import Column
from clustergauge.scoring.standings import Standings

if TYPE_CHECKING:
    from clustergauge.scoring.comparison import Comparison

_NOISE_AS_ZERO = "silhouette, noise as 0"
_MOST_MEASURES_SIDE_BY_SIDE = 7
_MOST_NAMED = 3
_CLEAR_LEAD_IN_DENSITY = 0.2


def describe(result: "Comparison") -> Document:
    leading = result._standings[result.measure]
    differences = result._differences_on(result.measure)
    pictures = OnPage(
        lambda: charts.pictures(result, lambda name: _title(result, result._standings[name]))
    )
    blocks: list[Block] = [pictures, Heading("Scores"), _scores(result, "Scores")]
    if differences:
        blocks.append(_differences(f"Differences in {_title(result, leading)}", differences))
    if by_measure := _top_two_by_measure(result):
        blocks.append(_differences("The best two on the other measures", by_measure, True))
    if shared := result.shared:
        rows = counted(round(next(iter(shared.labelings.values())).n), "row")
        blocks.append(_scores(shared, f"Scores on the {rows} that these labellings all cluster"))
    if any(not d.reason for d in (*differences, *by_measure)):
        blocks.append(Paragraph(CONCERNS))
    verdict = " ".join(_verdict(result, leading, differences))
    notes = [*_notes(result, leading), *_absences(result, [*differences, *by_measure])]
    return Document("Clusterings compared", verdict, blocks, notes, result.settings)


def _verdict(result: "Comparison", leading: Standings, found: list[Difference]) -> Iterator[str]:
    if not leading.decides:
        yield "No measure ranks these labellings."
        return
    best, title = leading.valued[0], _title(result, leading)
    score = format_number(leading.values[best])
    rivals = [d.b for d in found if d.a == best and d.too_close_to_call]
    if not found:
        yield f"Only {best} has a value of {title}: {score}."
    elif found[0].reason:
        yield f"By {title}, {best} comes first ({score}), with no interval to say how surely."
    elif rivals:
        yield (
            f"Too close to call: by {title}, {best} comes first ({score}), but cannot be told "
            f"apart from {listed(rivals, _MOST_NAMED)}."
        )
    else:
        gap = f"The difference from {found[0].b} is {with_interval(found[0])}."
        yield f"By {title}, the best is {best} ({score}). {gap}"
    if leading.swayed_by_k:
        yield f"But {title} changes with the number of clusters, which differs here."
    if (coverage := result[best].coverage) < 0.5:
        yield f"But {best} leaves {1 - coverage:.0%} of the rows as noise."
    if found:
        yield from _on_shared_rows(result, found[0])
    yield from _density_view(result, leading)


def _on_shared_rows(result: "Comparison", top: Difference) -> Iterator[str]:
    try:
        pair = result._restricted([top.a, top.b])
    except InputError:
        return
    if pair and not (shared := pair.difference(top.a, top.b, top.measure)).reason:
        rows = counted(round(pair[top.a].n), "row")
        call = f"it is {outcome_of(shared)}" if shared.too_close_to_call else outcome_of(shared)
        yield f"On the {rows} that both {top.a} and {top.b} cluster, {call}."


def _density_view(result: "Comparison", leading: Standings) -> Iterator[str]:
    density, best = result._standings.get("dbcv"), leading.valued[0]
    if leading.measure.name != "silhouette" or density is None or not density.decides:
        return
    favourite = density.valued[0]
    top, own = density.values[favourite], density.values[best]
    if top > 0 and top - own > _CLEAR_LEAD_IN_DENSITY:
        yield (
            f"The density view disagrees: dbcv prefers {favourite} ({top:.2f} against {own:.2f}). "
            "The silhouette favours round clusters, so trust dbcv if yours need not be round."
        )


def _scores(result: "Comparison", title: str) -> Table:
    """Best first. A long panel is turned on its side."""
    names = result._standings[result.measure].order
    columns = result._scores(names) | {"labeling": list(map(str, names))}
    shown: dict[str, Column] = {}
    for name, column in columns.items():
        standings = result._standings.get(name)
        if standings.valued if standings else name != "coverage" or np.min(column) < 1:
            shown[name] = column
        if standings and standings.valued and _title(result, standings) != name:
            shown[_NOISE_AS_ZERO] = np.array([standings.values[one] for one in names])
    lower = [n for n, s in result._standings.items() if s.measure.better == "lower" and n in shown]
    caption = f"Lower is better for {', '.join(lower)}." if lower else ""
    if len(result._standings) <= max(_MOST_MEASURES_SIDE_BY_SIDE, len(names)):
        return Table(title, shown, caption)
    labels = shown.pop("labeling")
    turned: dict[str, Column] = {"": list(shown)}
    for place, label in enumerate(labels):
        turned[label or " "] = [column[place] for column in shown.values()]
    return Table(title, turned, caption, max_rows=None)


def _differences(title: str, found: Sequence[Difference], with_measure: bool = False) -> Table:
    columns: dict[str, Column] = {"measure": [d.measure for d in found]} if with_measure else {}
    columns |= {
        "first": [str(d.a) for d in found],
        "second": [str(d.b) for d in found],
        "difference": [d.estimate for d in found],
        "95% low": [None if d.reason else d.low for d in found],
        "95% high": [None if d.reason else d.high for d in found],
        "call": [_call(d) for d in found],
    }
    return Table(title, columns, max_rows=None if with_measure else 40)


def _call(difference: Difference) -> str:
    if difference.reason:
        return "no interval"
    return outcome_of(difference) if difference.too_close_to_call else "first is better"


def _top_two_by_measure(result: "Comparison") -> list[Difference]:
    return [
        result.difference(one.valued[0], one.valued[1], name)
        for name, one in result._standings.items()
        if name != result.measure and one.decides and len(one.valued) > 1
    ]


def _notes(result: "Comparison", leading: Standings) -> Iterator[str]:
    """Of many labellings, only the leaders' own notes are shown."""
    hidden = {note for name in leading.order[_MOST_NAMED:] for note in result._own_notes[name]}
    yield from (note for note in result.notes if note not in hidden)
    if hidden:
        yield f"{counted(len(hidden), 'note')} on the other labellings: see .notes, or the JSON."


def _absences(result: "Comparison", shown: Sequence[Difference]) -> Iterator[str]:
    """Why values and intervals are missing, each reason once."""
    undefined: dict[str, dict[Any, list[str]]] = {}
    for name, evaluation in result.labelings.items():
        for measure, score in evaluation.measures.items():
            if math.isnan(score.value):
                undefined.setdefault(str(score.reason), {}).setdefault(name, []).append(measure)
    for reason, measures in undefined.items():
        for lacking in dict.fromkeys(map(tuple, measures.values())):
            names = [name for name, own in measures.items() if tuple(own) == lacking]
            yield f"No value of {listed(lacking)} for {listed(names)}: {reason}."
    for why in dict.fromkeys(d.reason for d in shown if d.reason):
        without = dict.fromkeys(d.measure for d in shown if d.reason == why)
        yield f"No interval for {listed(without)}: {why}."


def _title(result: "Comparison", standings: Standings) -> str:
    name = standings.measure.name
    adjusted = any(standings.values[one] != result[one][name] for one in standings.valued)
    return f"{name} with noise as 0" if adjusted else name
