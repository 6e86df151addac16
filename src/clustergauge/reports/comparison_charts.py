"""The pictures of a comparison: the differences first, then the labellings themselves."""

import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from clustergauge.inference.difference import Difference
from clustergauge.reports.differences import MOST_RIVALS, differences_chart
from clustergauge.reports.maps import map_caption, map_chart
from clustergauge.reports.views.cells import format_number
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import Block, Chart, Heading, Paragraph

if TYPE_CHECKING:
    from clustergauge.scoring.comparison import Comparison

_MAPS = 6
_OTHER_MEASURES = 4
_TELLING_MEASURES = ("adjusted_rand", "dbcv", "nmi_arithmetic")


def pictures(result: "Comparison", title_of: Callable[[str], str]) -> Iterator[Block]:
    """`title_of` names a measure as it ranks."""
    leading, title = result._standings[result.measure], title_of(result.measure)
    if leading.valued:
        yield Heading("At a glance")
        yield from _differences(result, result.measure, title)
        yield _scores(result, title)
    yield from _maps(result, title)
    others = [name for name in result._standings if name != result.measure]
    others.sort(key=lambda name: name not in _TELLING_MEASURES)
    charts = (chart for name in others for chart in _differences(result, name, title_of(name)))
    if drawn := list(itertools.islice(charts, _OTHER_MEASURES)):
        yield Heading("On other measures")
        yield from drawn


def _differences(result: "Comparison", measure: str, title: str) -> Iterator[Chart]:
    found = result._differences_on(measure)
    behind = [
        Difference(d.b, d.a, title, d.better, -d.estimate, -d.high, -d.low, d.reason)
        for d in found
        if d.a == found[0].a
    ]
    if any(not difference.reason for difference in behind):
        yield differences_chart(behind)


def _scores(result: "Comparison", title: str) -> Chart:
    standings = result._standings[result.measure]
    names = standings.valued[: MOST_RIVALS + 1]
    caption = "This measure does not rank these labellings."
    if standings.decides:
        caption = f"{standings.measure.better.capitalize()} is better. The best is at the top."
    if len(names) < len(result.labelings):
        caption += f" Shown: {len(names)} of {len(result.labelings):,} labellings."
    return Intervals(
        title=f"Labellings by {title}",
        caption=caption,
        x_label=title,
        labels=[str(name) for name in names],
        values=[standings.values[name] for name in names],
        bars=True,
    )


def _maps(result: "Comparison", title: str) -> Iterator[Block]:
    standings = result._standings[result.measure]
    if (sample := result[standings.order[0]]._pictured_sample) is None:
        return
    yield Heading("Side by side")
    yield Paragraph(f"The same rows, coloured by each labelling. {map_caption(sample)}")
    for name in standings.order[:_MAPS]:
        one, value = result[name], format_number(standings.values[name])
        noise = f", {1 - one.coverage:.0%} noise in grey" if one.coverage < 1 else ""
        caption = f"k = {one.k:,}{noise}; {title}: {value}."
        yield map_chart(
            sample, sample.part_of(one._point_facts.partition), str(name), caption, small=True
        )
