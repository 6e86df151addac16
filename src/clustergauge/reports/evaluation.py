"""How the scores of one clustering are shown."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.measures.catalog import catalog
from clustergauge.measures.declaration import Score
from clustergauge.reports import cluto_tables
from clustergauge.reports import evaluation_charts as charts
from clustergauge.reports.views.cells import format_cell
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
from clustergauge.runtime.arrays import Column, is_absent
from clustergauge.scoring.remarks import verdict

if TYPE_CHECKING:
    from clustergauge.scoring.evaluation import Evaluation

_COUNT_GROUPS = {
    "Distances inside and between clusters": ("w_in", "w_out", "n_in", "n_out"),
    "Sums of squares": ("wss", "bss"),
    "Pairs": ("pair_tp", "pair_fp", "pair_fn", "pair_tn"),
}
_KEY_MEASURES = ("silhouette", "adjusted_rand", "purity", "nmi_arithmetic", "davies_bouldin")
_LISTED_IN_ORDER = 500
_LABEL_COLUMNS = ("cluster", "class", "matched_class")


def describe(result: "Evaluation") -> Document:
    tables: list[Block] = [_clusters(result)]
    if result.features:
        tables.append(cluto_tables.feature_table(result.features))
    counts = [Paragraph(_counts(result))] if result.counts else []
    findings = verdict(result.measures, result.n, result.k, result.coverage)

    def page() -> Iterator[Block]:
        yield _key_figures(result)
        yield from _pictures(result)
        yield Heading("Clusters")
        yield from tables
        yield from charts.misplaced(result)
        yield from (Heading("Scores"), _scores(result, explained=True))
        yield from counts

    return Document(
        title="Clustering scores",
        verdict=findings + cluto_tables.similarity_verdict(result.clusters),
        headline=findings.partition(". ")[2],
        blocks=[OnPage(page, instead=[_scores(result), *tables, *counts])],
        notes=result.notes,
        settings=result.settings,
    )


def _key_figures(result: "Evaluation") -> KeyFigures:
    figures = [KeyFigure("clusters", result.k, f"from {round(result.n):,} rows")]
    if result.coverage < 1:
        figures.append(KeyFigure("noise", f"{1 - result.coverage:.1%}", "of the rows"))
    defined = {name: score for name, score in result.measures.items() if score.defined}
    ranked = dict.fromkeys([*(name for name in _KEY_MEASURES if name in defined), *defined])
    for name in list(ranked)[:4]:
        score, better = defined[name], catalog()[name].better
        remark = "" if better == "neither" else f"{better} is better"
        if score.low is not None:
            remark = f"estimate: {_span(score)}"
        figures.append(KeyFigure(name, score.value, remark))
    return KeyFigures(figures)


def _pictures(result: "Evaluation") -> Iterator[Block]:
    yield Heading("At a glance")
    drawn = 0
    for chart in charts.separation(result):
        drawn += 1
        yield chart
    heat_map = charts.heat_map(result.contingency) if result.contingency else None
    if heat_map and not heat_map.is_wide:
        drawn += 1
        yield heat_map
    if (drawn % 2 or not (drawn or heat_map)) and len(result.clusters["size"]):
        yield charts.sizes(result)  # it fills the row
    if heat_map and heat_map.is_wide:
        yield heat_map


def _scores(result: "Evaluation", explained: bool = False) -> Table:
    measures = [catalog()[name] for name in result.measures]
    scores = result.measures.values()
    columns: dict[str, Column] = {
        "measure": list(result.measures),
        "value": [score.value for score in scores],
        **_intervals(result),
        "better": [measure.better for measure in measures],
        "range": [measure.range for measure in measures],
    }
    if any(score.reason for score in scores):
        columns["undefined because"] = [score.reason for score in scores]
    if explained:
        columns["meaning"] = [measure.meaning for measure in measures]
    caption = "A value with an interval is an estimate." if _intervals(result) else ""
    return Table("Scores", columns, caption, max_rows=None)


def _intervals(result: "Evaluation") -> dict[str, Column]:
    spans = [_span(score) for score in result.measures.values()]
    return {"95% interval": spans} if any(spans) else {}


def _span(score: Score) -> str | None:
    return None if score.low is None else f"{format_cell(score.low)} to {format_cell(score.high)}"


def _clusters(result: "Evaluation") -> Table:
    """Where there are too many to list, the largest come first."""
    sizes = result.clusters["size"]
    order = np.argsort(-sizes, kind="stable") if len(sizes) > _LISTED_IN_ORDER else slice(None)
    columns: dict[str, Column] = {
        name: [_cell(name, value) for value in column[order].tolist()]
        for name, column in result.clusters.items()
    }
    if "isim" in columns:
        return cluto_tables.cluto_table(columns, result.settings["similarity"] == "graph")
    columns.pop("purity", None)  # the same as precision
    caption = ""
    if "class" in columns:
        caption = "Precision, recall and F are for the cluster's commonest class."
    if "matched_class" in columns:
        caption += " The matched class is its partner in the best one-to-one pairing."
    return Table("Clusters", columns, caption)


def _cell(column: str, value: Any) -> Any:
    if is_absent(value):
        return None
    return str(value) if column in _LABEL_COLUMNS else value


def _counts(result: "Evaluation") -> str:
    return " ".join(
        f"{title}: {', '.join(f'{name} {format_cell(result.counts[name])}' for name in names)}."
        for title, names in _COUNT_GROUPS.items()
        if names[0] in result.counts
    )
