"""How a comparison is shown."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.errors import InputError, counted, listed
from clustergauge.inference.difference import Difference
from clustergauge.inference.paired import CONCERNS, CONCERNS_RUNS
from clustergauge.reports.differences import (
    MOST_RIVALS,
    differences_chart,
    outcome_of,
    with_interval,
)
from clustergauge.reports.evaluation_verdict import measured_on, titled
from clustergauge.reports.maps import map_caption, map_chart
from clustergauge.reports.runs import cautions, rests_on, spread_chart, spread_table
from clustergauge.reports.views.cells import format_number, percent
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import (
    Block,
    Chart,
    Document,
    Heading,
    OnPage,
    Paragraph,
    Table,
)
from clustergauge.runtime.arrays import Column
from clustergauge.scoring.comparison import Comparison
from clustergauge.scoring.noise_hints import AS_SINGLETONS
from clustergauge.scoring.remarks import LEAST_COVERAGE_FOR_GAPS
from clustergauge.scoring.standings import Standings

_NOISE_AS_ZERO = "silhouette, noise as 0"
_MOST_MEASURES_SIDE_BY_SIDE = 7
_MOST_NAMED = 3
_CLEAR_LEAD_IN_DENSITY = 0.2
_MAPS = 6
_OTHER_MEASURES = 4
_TELLING_MEASURES = ("adjusted_rand", "dbcv", "nmi_arithmetic")
_ONE_RUN = (
    "Each difference rests on one run of each labelling. To compare methods that depend on a seed, "
    "give several runs of each: a list of labellings in Python, or --runs."
)


def describe(result: Comparison) -> Document:
    leading = result._standings[result.measure]
    differences = result._differences_on(result.measure)
    pictures = OnPage(lambda: _pictures(result))
    scores = "Mean scores over the runs" if result._varies else "Scores"
    blocks: list[Block] = [pictures, Heading("Scores"), _score_table(result, scores)]
    if result._varies:
        blocks.append(spread_table(leading, _title(result, result.measure)))
    if differences:
        blocks.append(
            _difference_table(f"Differences in {_title(result, result.measure)}", differences)
        )
    if by_measure := _top_two_by_measure(result):
        titled_ones = [replace(d, measure=_title(result, d.measure)) for d in by_measure]
        blocks.append(_difference_table("The best two on the other measures", titled_ones, True))
    if shared := result.shared:
        rows = counted(round(next(iter(shared.labelings.values())).n), "row")
        blocks.append(
            _score_table(shared, f"{scores} on the {rows} that these labellings all cluster")
        )
    if any(not d.reason for d in (*differences, *by_measure)):
        blocks.append(Paragraph(CONCERNS_RUNS if result._varies else f"{CONCERNS} {_ONE_RUN}"))
    headline, *rest = _verdict(result, leading, differences)
    notes = [*_notes(result, leading), *_absences(result, [*differences, *by_measure])]
    notes += cautions(result._n_runs) if result._varies else ()
    title, verdict = titled("Clusterings compared", result._subject), " ".join([headline, *rest])
    return Document(title, verdict, blocks, notes, result.settings, headline)


def _verdict(result: Comparison, leading: Standings, found: list[Difference]) -> Iterator[str]:
    if not leading.decides:
        yield "No measure ranks these labellings."
        return
    best, title = leading.valued[0], _title(result, result.measure)
    score = format_number(leading.values[best])
    if (n_runs := result._n_runs[best]) > 1:
        score = f"{score}, the mean of {n_runs:,} runs"
    rivals = [d.b for d in found if d.a == best and d.too_close_to_call]
    dissent = _dissent(result, leading)
    but = f", but {dissent}" if dissent else ""
    if not found:
        yield f"Only {best} has a value of {title}: {score}."
    elif found[0].reason:
        yield f"By {title}, {best} comes first ({score}), with no interval to say how surely{but}."
    elif rivals:
        yield (
            f"Too close to call: by {title}, {best} comes first ({score}), but cannot be told "
            f"apart from {listed(rivals, _MOST_NAMED)}."
        )
        if dissent:
            yield f"Of the other measures, {dissent}."
    else:
        yield f"By {title}, the best is {best} ({score}){but}."
        gap = f"The difference in {title}" if dissent else "The difference"
        yield f"{gap} from {found[0].b} is {with_interval(found[0])}."
        yield rests_on(best, found[0].b, result._n_runs)
    if leading.swayed_by_k:
        yield f"But {title} changes with the number of clusters, which differs here."
    if (coverage := result[best].coverage) < 0.5:
        yield f"But {best} leaves {1 - coverage:.0%} of the rows as noise."
    if found:
        yield from _on_shared_rows(result, found[0])
    if denser := _denser_rivals(result, leading):
        density = result._standings["dbcv"].values
        yield (
            f"The density view disagrees: dbcv prefers {denser[0]} ({density[denser[0]]:.2f} "
            f"against {density[best]:.2f}). The silhouette favours round clusters, and dbcv those "
            "of any shape that gaps part."
        )
    yield from _noise_doubts(result)


def _on_shared_rows(result: Comparison, top: Difference) -> Iterator[str]:
    try:
        pair = result._restricted([top.a, top.b])
    except InputError:
        return
    if pair and not (shared := pair.difference(top.a, top.b, top.measure)).reason:
        rows = counted(round(pair[top.a].n), "row")
        call = f"it is {outcome_of(shared)}" if shared.too_close_to_call else outcome_of(shared)
        yield f"On the {rows} that both {top.a} and {top.b} cluster, {call}."


def _dissent(result: Comparison, leading: Standings) -> str:
    """A clause on the other measures that put another labelling above the best, beyond doubt."""
    best = leading.valued[0]
    by_rival: dict[Any, list[str]] = {}
    for name, one in result._standings.items():
        is_rival = one.decides and not one.swayed_by_k and (rival := one.valued[0]) != best
        if is_rival and result.difference(rival, best, name).winner is not None:
            by_rival.setdefault(rival, []).append(_title(result, name))
    for rival in _denser_rivals(result, leading)[:1]:
        by_rival.setdefault(rival, []).append("dbcv")
    clauses = [
        f"{' and '.join(names) if len(names) == 2 else listed(names, _MOST_NAMED)} clearly "
        f"{'favours' if len(names) == 1 else 'favour'} {rival}"
        for rival, names in itertools.islice(by_rival.items(), _MOST_NAMED)
    ]
    over = f" over {best}" if clauses and len(result.labelings) > 2 else ""
    return ", and ".join(clauses) + over


def _denser_rivals(result: Comparison, leading: Standings) -> list[Any]:
    """Those that dbcv, which has no interval, puts far ahead of the best by silhouette."""
    density = result._standings.get("dbcv")
    if leading.measure.name != "silhouette" or density is None or not density.decides:
        return []
    least = max(density.values[leading.valued[0]] + _CLEAR_LEAD_IN_DENSITY, 0)
    return [
        name
        for name in density.valued
        if density.values[name] > least and result[name].coverage >= LEAST_COVERAGE_FOR_GAPS
    ]


def _noise_doubts(result: Comparison) -> Iterator[str]:
    hints = {name: one._hints for name, one in result.labelings.items()}
    if names := [name for name, one in hints.items() if one.rand_as_singletons is not None]:
        yield (
            f"The noise of {listed(names, _MOST_NAMED)} counts as one group, but looks like "
            f"records that matched no other. If so, pass {AS_SINGLETONS}."
        )
    for name in [name for name, one in hints.items() if one.unmarked is not None][:1]:
        yield (
            f"Cluster {hints[name].unmarked} of {name} looks like noise, which would lower its "
            "scores: see the notes."
        )


def _score_table(result: Comparison, title: str) -> Table:
    """Best first. A long panel is turned on its side."""
    names = result._standings[result.measure].order
    columns = result._scores(names) | {"labeling": list(map(str, names))}
    shown: dict[str, Column] = {}
    for name, column in columns.items():
        standings = result._standings.get(name)
        if standings.valued if standings else name != "coverage" or np.min(column) < 1:
            shown[name] = column
        if standings and standings.valued and _title(result, name) != name:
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


def _difference_table(title: str, found: Sequence[Difference], with_measure: bool = False) -> Table:
    columns: dict[str, Column] = {"measure": [d.measure for d in found]} if with_measure else {}
    columns |= {
        "first": [str(d.a) for d in found],
        "second": [str(d.b) for d in found],
        "call": [_call(d) for d in found],  # before the numbers, so that a phone shows it
        "difference": [d.estimate for d in found],
        "95% low": [None if d.reason else d.low for d in found],
        "95% high": [None if d.reason else d.high for d in found],
    }
    return Table(title, columns, max_rows=None if with_measure else 40)


def _call(difference: Difference) -> str:
    if difference.reason:
        return "no interval"
    return outcome_of(difference) if difference.too_close_to_call else "first is better"


def _top_two_by_measure(result: Comparison) -> list[Difference]:
    return [
        result.difference(one.valued[0], one.valued[1], name)
        for name, one in result._standings.items()
        if name != result.measure and one.decides and len(one.valued) > 1
    ]


def _notes(result: Comparison, leading: Standings) -> Iterator[str]:
    """Of many labellings, only the leaders' own notes are shown."""
    hidden = {note for name in leading.order[_MOST_NAMED:] for note in result._own_notes[name]}
    yield from (note for note in result.notes if note not in hidden)
    if hidden:
        yield f"{counted(len(hidden), 'note')} on the other labellings: see .notes, or the JSON."


def _absences(result: Comparison, shown: Sequence[Difference]) -> Iterator[str]:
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


def _title(result: Comparison, measure: str) -> str:
    """The measure's name, as it ranks."""
    standings = result._standings[measure]
    adjusted = any(standings.values[name] != result[name][measure] for name in standings.valued)
    return f"{measure} with noise as 0" if adjusted else measure


def _pictures(result: Comparison) -> Iterator[Block]:
    """The differences first, then the labellings themselves."""
    leading, title = result._standings[result.measure], _title(result, result.measure)
    rows = counted(round(max(one.n for one in result.labelings.values())), "row")
    about = f"Compared on {rows}: {listed(result.labelings, 8)}. {measured_on(result.settings)}"
    yield Paragraph(about.strip())
    if leading.valued:
        yield Heading("At a glance")
        yield from _difference_charts(result, result.measure)
        yield _score_chart(result, title)
    yield from _maps(result, title)
    others = [name for name in result._standings if name != result.measure]
    others.sort(key=lambda name: name not in _TELLING_MEASURES)
    charts = (chart for name in others for chart in _difference_charts(result, name))
    if drawn := list(itertools.islice(charts, _OTHER_MEASURES)):
        yield Heading("On other measures")
        yield from drawn


def _difference_charts(result: Comparison, measure: str) -> Iterator[Chart]:
    found, title = result._differences_on(measure), _title(result, measure)
    behind = [
        Difference(d.b, d.a, title, d.better, -d.estimate, -d.high, -d.low, d.reason)
        for d in found
        if d.a == found[0].a
    ]
    if any(not difference.reason for difference in behind):
        yield differences_chart(behind)


def _score_chart(result: Comparison, title: str) -> Chart:
    standings = result._standings[result.measure]
    names = standings.valued[: MOST_RIVALS + 1]
    caption = "This measure does not rank these labellings."
    if standings.decides:
        caption = f"{standings.measure.better.capitalize()} is better. The best is at the top."
    if len(names) < len(result.labelings):
        caption += f" Shown: {len(names)} of {len(result.labelings):,} labellings."
    if result._varies:
        return spread_chart(standings, title, caption)
    return Intervals(
        title=f"Labellings by {title}",
        caption=caption,
        x_label=title,
        labels=[str(name) for name in names],
        values=[standings.values[name] for name in names],
        bars=True,
    )


def _maps(result: Comparison, title: str) -> Iterator[Block]:
    standings = result._standings[result.measure]
    if (sample := result[standings.order[0]]._rows.sample_to_draw) is None:
        return
    yield Heading("Side by side")
    coloured_by = "each method's median run" if result._varies else "each labelling"
    yield Paragraph(f"The same rows, coloured by {coloured_by}. {map_caption(sample)}")
    for name in standings.order[:_MAPS]:
        one, value = result[name], format_number(standings.values[name])
        noise = f", {percent(1 - one.coverage).text} noise in grey" if one.coverage < 1 else ""
        caption = f"k = {one.k:,}{noise}; {'mean ' * result._varies}{title}: {value}."
        yield map_chart(sample, sample.part_of(one._rows.partition), str(name), caption, small=True)
