"""How the scores of one clustering are shown."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from clustergauge.errors import counted
from clustergauge.measures.catalog import catalog
from clustergauge.measures.declaration import Score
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
from clustergauge.scoring.breakdown import Columns
from clustergauge.scoring.evaluation import Evaluation
from clustergauge.scoring.remarks import FAIR_SILHOUETTE, POOR_SILHOUETTE

# The silhouette's bands are Kaufman and Rousseeuw's (1990). Both scales are rules of thumb.
_SEPARATION = (
    (0.7, "are well separated"),
    (FAIR_SILHOUETTE, "are fairly well separated"),
    (POOR_SILHOUETTE, "are only weakly separated"),
    (-np.inf, "touch, overlap or are not round"),
)
_AGREEMENT = (
    (1.0, "match the true classes exactly"),
    (0.9, "agree closely with the true classes"),
    (0.65, "agree fairly well with the true classes"),
    (0.3, "agree in part with the true classes"),
    (0.05, "agree little with the true classes"),
    (-np.inf, "agree with the true classes hardly better than chance"),
)
_COUNT_GROUPS = {
    "Distances inside and between clusters": ("w_in", "w_out", "n_in", "n_out"),
    "Sums of squares": ("wss", "bss"),
    "Pairs": ("pair_tp", "pair_fp", "pair_fn", "pair_tn"),
}
_KEY_MEASURES = ("silhouette", "adjusted_rand", "purity", "nmi_arithmetic", "davies_bouldin")
_LISTED_IN_ORDER = 500
_LABEL_COLUMNS = ("cluster", "class", "matched_class")
_CLUTO_HEADINGS = {
    "isim": "ISim",
    "isdev": "ISdev",
    "esim": "ESim",
    "esdev": "ESdev",
    "cluto_entropy": "Entpy",
    "purity": "Purty",
}
# The general table's columns against classes, for which CLUTO's two stand in.
_REPLACED_BY_CLUTO = ("precision", "recall", "f_measure", "entropy")


def describe(result: Evaluation) -> Document:
    tables: list[Block] = [_clusters(result)]
    if result.features:
        tables.append(_feature_table(result.features))
    counts = [Paragraph(_counts(result))] if result.counts else []
    findings = _verdict(result)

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
        verdict=findings + _similarity_verdict(result.clusters),
        headline=findings.partition(". ")[2],
        blocks=[OnPage(page, instead=[_scores(result), *tables, *counts])],
        notes=result.notes,
        settings=result.settings,
    )


def _verdict(result: Evaluation) -> str:
    scores, n, k, coverage = result.measures, result.n, result.k, result.coverage
    noise = f", with {1 - coverage:.1%} of the rows as noise" if coverage < 1 else ""
    findings = [
        f"{next(text for least, text in bands if scores[name].value >= least)} "
        f"({title} {scores[name].value:.2f})"
        for name, title, bands in (
            ("silhouette", "silhouette", _SEPARATION),
            ("adjusted_rand", "adjusted Rand", _AGREEMENT),
        )
        if name in scores and scores[name].defined
    ]
    rows = counted(round(n), "row") if n % 1 == 0 and n >= k else f"Rows of total weight {n:,.6g}"
    opening = f"{rows} in {counted(k, 'cluster')}{noise}."
    return f"{opening} The clusters {' and '.join(findings)}." if findings else opening


def _key_figures(result: Evaluation) -> KeyFigures:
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


def _pictures(result: Evaluation) -> Iterator[Block]:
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


def _scores(result: Evaluation, explained: bool = False) -> Table:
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


def _intervals(result: Evaluation) -> dict[str, Column]:
    spans = [_span(score) for score in result.measures.values()]
    return {"95% interval": spans} if any(spans) else {}


def _span(score: Score) -> str | None:
    return None if score.low is None else f"{format_cell(score.low)} to {format_cell(score.high)}"


def _clusters(result: Evaluation) -> Table:
    """Where there are too many to list, the largest come first."""
    sizes = result.clusters["size"]
    order = np.argsort(-sizes, kind="stable") if len(sizes) > _LISTED_IN_ORDER else slice(None)
    columns: dict[str, Column] = {
        name: [_cell(name, value) for value in column[order].tolist()]
        for name, column in result.clusters.items()
    }
    if "isim" in columns:
        return _cluto_table(columns, result.settings["similarity"] == "graph")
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


def _counts(result: Evaluation) -> str:
    return " ".join(
        f"{title}: {', '.join(f'{name} {format_cell(result.counts[name])}' for name in names)}."
        for title, names in _COUNT_GROUPS.items()
        if names[0] in result.counts
    )


def _similarity_verdict(clusters: Columns) -> str:
    if "isim" not in clusters:
        return ""
    known = np.isfinite(clusters["isim"] + clusters["esim"])
    if not known.any():
        return ""
    inside, outside = (
        np.average(clusters[name][known], weights=clusters["size"][known])
        for name in ("isim", "esim")
    )
    return (
        f" A document's mean similarity is {inside:.3f} to its own cluster "
        f"and {outside:.3f} to the rest."
    )


def _cluto_table(given: dict[str, Column], is_graph: bool) -> Table:
    """The table of clusters under the headings that CLUTO's users know."""
    columns = {
        _CLUTO_HEADINGS.get(name, name): column
        for name, column in given.items()
        if name not in _REPLACED_BY_CLUTO or "purity" not in given
    }
    caption = (
        "ISim and ESim are the mean similarity to the cluster's own documents "
        f"({'without' if is_graph else 'with'} each one's similarity to itself) and to all "
        "others. ISdev and ESdev are their standard deviations."
    )
    if "Purty" in columns:
        caption += " Entpy is 0 for a cluster of one class; Purty is the commonest class's share."
    return Table("Clusters", columns, caption)


def _feature_table(features: Columns) -> Table:
    lines: dict[tuple[str, str], list[str]] = {}
    for cluster, kind, name, share, lacking in zip(*features.values(), strict=True):
        entry = f"{'(' + name + ')' if lacking else name} {share:.1%}"
        lines.setdefault((str(cluster), kind), []).append(entry)
    columns: dict[str, Column] = {
        "cluster": [cluster for cluster, _ in lines],
        "kind": [kind for _, kind in lines],
        "features": [", ".join(entries) for entries in lines.values()],
    }
    caption = (
        "Descriptive: share of the similarity within the cluster. Discriminating: share of its "
        "difference from the rest. Brackets mark a feature that stands out by being low."
    )
    return Table("Features", columns, caption, max_rows=80)
