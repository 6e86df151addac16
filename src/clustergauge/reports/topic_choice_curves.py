"""Charts and a table of figures over the number of topics, for a search and for a comparison."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from clustergauge.measures.interval import CONFIDENCE
from clustergauge.reports.views.charts import Curves, Group, Line, Scatter
from clustergauge.reports.views.document import Block, Chart, Heading, Table
from clustergauge.runtime.arrays import AnyArray
from clustergauge.topics.over_k import CRITERIA

ByK = Mapping[str, AnyArray]

BANDS = f"Bands are {CONFIDENCE:.0%} intervals over the runs."
_CRITERIA = {
    "cao_juan": ("Cao Juan 2009", "The mean cosine of two topics."),
    "arun": ("Arun 2010", "How far the topics' sizes are from their singular values."),
    "deveaud": ("Deveaud 2014", "The mean divergence of two topics."),
}


def known(table: ByK, name: str) -> bool:
    return name in table and bool(np.isfinite(table[name]).any())


def curve(
    table: ByK, name: str, title: str, caption: str, ks: Sequence[int] = (), small: bool = False
) -> Chart:
    """The first of `ks` is marked as the answer, and the rest as other levels."""

    def finite(column: str) -> dict[int, float]:
        pairs = zip(table["k"].tolist(), table.get(column, ()), strict=False)
        return {k: float(value) for k, value in pairs if np.isfinite(value)}

    values = finite(name)
    return Curves(
        title=title,
        caption=caption,
        x_label="number of topics",
        y_label=name,
        small=small,
        lines=[Line(name, values, finite(f"{name}_low"), finite(f"{name}_high"))],
        pick={"recommended": ks[0]} if ks and ks[0] in values else {},
        marks={f"level {n}": k for n, k in enumerate(ks[1:], 2) if k in values},
    )


def trade_off(table: ByK, coherence: str, chosen: int | None = None) -> Iterator[Chart]:
    if not (known(table, coherence) and known(table, "exclusivity")):
        return
    x, y, ks = table[coherence], table["exclusivity"], table["k"]
    groups = [
        Group(name, x[own], y[own], colour, [str(k) for k in ks[own]])
        for colour, name in enumerate(("number of topics", "recommended"))
        if (own := np.isfinite(x + y) & ((ks == chosen) == colour)).any()
    ]
    yield Scatter(
        title="Coherence against exclusivity, by number of topics",
        caption="Each point is the mean of the runs with that many topics. Upper right is better, "
        "but exclusivity tends to fall as topics are added, whatever their quality.",
        x_label=coherence,
        y_label="exclusivity",
        groups=groups,
    )


def criteria_charts(table: ByK, ks: Sequence[int] = ()) -> Iterator[Block]:
    yield Heading("ldatuning's criteria")
    for name, k in _picks(table).items():
        title, meaning = _CRITERIA[name]
        caption = f"{meaning} {CRITERIA[name].capitalize()} is better: best at {k}."
        yield curve(table, name, title, caption, ks[:1], small=True)


def criteria_sentence(table: ByK) -> str:
    picks = [f"{_CRITERIA[name][0]} at {k}" for name, k in _picks(table).items()]
    return f"ldatuning's criteria are best: {', '.join(picks)}." if picks else ""


def _picks(table: ByK) -> dict[str, int]:
    return {
        name: int(table["k"][np.nanargmax(table[name] * (1 if better == "higher" else -1))])
        for name, better in CRITERIA.items()
        if known(table, name) and len(table["k"]) > 1
    }


def figures_table(table: ByK, title: str, names: Sequence[str], caption: str) -> Table:
    columns = {name: table[name] for name in ("k", *names) if known(table, name)}
    return Table(title, columns, caption.strip(), max_rows=None, compact=True)
