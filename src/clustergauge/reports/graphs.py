"""How the scores of a graph's communities are shown."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from clustergauge.errors import counted, listed
from clustergauge.reports import evaluation_charts as charts
from clustergauge.reports import evaluation_verdict as verdict
from clustergauge.reports.evaluation import cluster_table, scores_table
from clustergauge.reports.views.cells import percent
from clustergauge.reports.views.charts import Group, Intervals, Scatter
from clustergauge.reports.views.document import (
    Block,
    Chart,
    Document,
    Heading,
    KeyFigure,
    KeyFigures,
    OnPage,
    Table,
)
from clustergauge.scoring.graphs import GraphEvaluation

_MOST_BARS, _MOST_DOTS, _MOST_ON_PAGE = 25, 3000, 1000
_CONDUCTANCE = "Conductance is low where few of a community's edges lead out of it."


def describe(result: GraphEvaluation) -> Document:
    def page() -> Iterator[Block]:
        yield _key_figures(result)
        yield Heading("At a glance")
        if np.isfinite(result.clusters["conductance"]).any():
            yield _conductances(result)
        if result.contingency:
            yield charts.heat_map(result)
        yield from (Heading("Communities"), _communities(result, _MOST_ON_PAGE))
        yield from (Heading("Scores"), scores_table(result.measures, explained=True))

    finding = _finding(result)
    sentences = [finding, _connectedness(result), verdict.findings(result, "communities")]
    return Document(
        title=verdict.titled("Communities", result._subject),
        verdict=" ".join(filter(None, [*sentences, *verdict.caveats(result), _about(result)])),
        headline=finding,
        blocks=[OnPage(page, instead=[scores_table(result.measures), _communities(result, 40)])],
        notes=result.notes,
        settings=result.settings,
    )


def _finding(result: GraphEvaluation) -> str:
    defined = {name: score.value for name, score in result.measures.items() if score.defined}
    communities = counted(result.k, "community", "communities")
    if "modularity" not in defined:
        return f"The nodes are in {communities}."
    value, resolution = defined["modularity"], result.settings["resolution"]
    subject = "The one community has" if result.k == 1 else f"The {communities} have"
    has = f"{subject} a modularity of {value:.2f}"
    if resolution != 1:
        return f"{has} at a resolution of {resolution:g}."
    name = _coverage(result)
    if name not in defined or result.k == 1:
        return f"{has}."
    return (
        f"{has}: {defined[name]:.0%} of the {'weight is' if result.weighted else 'edges are'} "
        f"inside them, against {defined[name] - value:.0%} if edges fell at random."
    )


def _coverage(result: GraphEvaluation) -> str:
    """The one that goes with the modularity."""
    return "weighted_coverage" if result.weighted else "coverage"


def _connectedness(result: GraphEvaluation) -> str:
    broken = result.clusters["cluster"][~result.clusters["connected"]]
    if not len(broken):
        return "Each is connected." if result.k > 1 else ""
    if len(broken) == 1:
        return f"Community {listed(broken)} is not connected."
    return f"{len(broken):,} communities are not connected: those labelled {listed(broken, 5)}."


def _about(result: GraphEvaluation) -> str:
    kind = f"{'weighted, ' * result.weighted}{'un' * (not result.directed)}directed edge"
    noise = f"; {percent(1 - result.coverage).text} of the nodes are noise" * (result.coverage < 1)
    nodes = counted(int(result.n), "node")
    return f"The graph has {nodes} and {counted(result.n_edges, kind)}{noise}."


def _key_figures(result: GraphEvaluation) -> KeyFigures:
    remarks = {
        "modularity": "higher is better",
        _coverage(result): f"share of {'weight' if result.weighted else 'edges'} inside",
        "mean_conductance": "lower is better",
        "adjusted_rand": "against the truth",
    }
    figures = [KeyFigure("communities", result.k, f"of {counted(int(result.n), 'node')}")]
    figures += [
        KeyFigure(name, result[name], remark)
        for name, remark in remarks.items()
        if name in result.measures and result.measures[name].defined
    ]
    return KeyFigures(figures)


def _communities(result: GraphEvaluation, most: int) -> Table:
    """Where there are many, the largest come first."""
    sizes = result.clusters["size"]
    largest = np.argsort(-sizes, kind="stable")[:most] if len(sizes) > most else None
    table = cluster_table(result, largest)
    columns = {"community" if n == "cluster" else n: cells for n, cells in table.columns.items()}
    shown = f"Shown: the {most:,} largest of {len(sizes):,}. " * (largest is not None)
    by_weight = (
        " It goes by their weights, while the columns of edges are counts." * result.weighted
    )
    caption = f"{shown}{_CONDUCTANCE}{by_weight} {table.caption}".strip()
    return replace(table, title="Communities", columns=columns, caption=caption, max_rows=most)


def _conductances(result: GraphEvaluation) -> Chart:
    clusters, title = result.clusters, "Conductance of each community"
    values, connected = clusters["conductance"], clusters["connected"]
    if len(values) <= _MOST_BARS:
        order = np.argsort(values, kind="stable")
        names = charts.cluster_names(result, clusters["cluster"][order])
        sizes = (counted(size, "node") for size in clusters["size"][order].tolist())
        return Intervals(
            title=title,
            caption=_CONDUCTANCE + " Orange ones are not connected." * (not connected.all()),
            x_label="conductance (lower is better)",
            labels=[f"{name} ({size})" for name, size in zip(names, sizes, strict=True)],
            values=values[order],
            flagged=(~connected[order]).tolist(),
            span=(0, 1),
            bars=True,
        )
    shown = np.argsort(-clusters["size"], kind="stable")[:_MOST_DOTS]
    parts = {"connected": shown[connected[shown]], "not connected": shown[~connected[shown]]}
    return Scatter(
        title=title,
        caption=_CONDUCTANCE + f" Shown: the {_MOST_DOTS:,} largest." * (len(values) > _MOST_DOTS),
        x_label="nodes in the community",
        y_label="conductance",
        groups=[
            Group(name, clusters["size"][part], values[part], colour)
            for colour, (name, part) in enumerate(parts.items())
            if len(part)
        ],
    )
