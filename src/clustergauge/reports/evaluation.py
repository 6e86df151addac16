"""How the scores of one clustering are shown."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.errors import listed
from clustergauge.measures.catalog import catalog
from clustergauge.measures.declaration import Score
from clustergauge.reports import deduplication, memberships
from clustergauge.reports import evaluation_charts as charts
from clustergauge.reports import evaluation_rows as rows
from clustergauge.reports import evaluation_verdict as verdict
from clustergauge.reports.views.cells import format_cell, percent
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
from clustergauge.runtime.arrays import Column, Ints, is_absent
from clustergauge.scoring.breakdown import Columns
from clustergauge.scoring.evaluation import Evaluation

_COUNT_GROUPS = {
    "Distances inside and between clusters": ("w_in", "w_out", "n_in", "n_out"),
    "Sums of squares": ("wss", "bss"),
    "Pairs": ("pair_tp", "pair_fp", "pair_fn", "pair_tn"),
}
_KEY_MEASURES = ("silhouette", "adjusted_rand", "purity", "nmi_arithmetic", "davies_bouldin")
_SPANS = {
    "95% interval": "A value with an interval is an estimate.",
    "certain range": "A value with a range is its upper end, and the exact value lies within it.",
}
_LISTED_IN_ORDER, _MOST_TO_SORT = 500, 1000
_JUDGING_COLUMNS = ("silhouette", "isim", "precision", "f_measure")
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
    if result._linkage is not None:
        return deduplication.describe(
            result, scores_table(result.measures), scores_table(result.measures, explained=True)
        )
    features = [_feature_table(result)] if result.features else []
    counts = [Paragraph(_counts(result))] if result.counts else []
    findings = verdict.findings(result)

    def page() -> Iterator[Block]:
        yield _key_figures(result)
        if columns := verdict.measured_on(result.settings):
            yield Paragraph(columns)
        yield from _pictures(result)
        yield from (Heading("Clusters"), _clusters_to_sort(result))
        yield from features
        yield from memberships.section(result)
        yield from rows.wrong(result)
        yield from rows.misplaced(result)
        yield from (Heading("Scores"), scores_table(result.measures, explained=True))
        yield from counts

    sureness, uncertain = memberships.finding(result), memberships.tables(result)
    sentences = [verdict.opening(result), findings, sureness, *verdict.caveats(result)]
    return Document(
        title=verdict.titled("Clustering scores", result._subject),
        verdict=" ".join(filter(None, sentences)) + _similarity_verdict(result.clusters),
        headline=findings or sureness,
        blocks=[
            OnPage(
                page,
                instead=[
                    scores_table(result.measures),
                    cluster_table(result),
                    *features,
                    *uncertain,
                    *counts,
                ],
            )
        ],
        notes=result.notes,
        settings=result.settings,
        plot_blocks=[OnPage(lambda: memberships.charts(result))],
    )


def _key_figures(result: Evaluation) -> KeyFigures:
    figures = [KeyFigure("clusters", result.k, f"from {round(result.n):,} rows")]
    if result.coverage < 1:
        figures.append(KeyFigure("noise", percent(1 - result.coverage), "of the rows"))
    defined = {name: score for name, score in result.measures.items() if score.defined}
    leading = (*memberships.KEY_MEASURES, *_KEY_MEASURES)
    ranked = dict.fromkeys([*(name for name in leading if name in defined), *defined])
    for name in list(ranked)[:4]:
        score, better = defined[name], catalog()[name].better
        remark = "" if better == "neither" else f"{better} is better"
        if score.low is not None:
            remark = f"{'for certain' if score.certain else 'estimate'}: {_span(score)}"
        figures.append(KeyFigure(name, score.value, remark))
    return KeyFigures(figures)


def _pictures(result: Evaluation) -> Iterator[Block]:
    yield Heading("At a glance")
    drawn = 0
    for chart in (*memberships.charts(result), *charts.separation(result)):
        drawn += 1
        yield chart
    heat_map = charts.heat_map(result) if result.contingency else None
    if heat_map and not heat_map.is_wide:
        drawn += 1
        yield heat_map
    if (drawn % 2 or not (drawn or heat_map)) and len(result.clusters["size"]):
        yield charts.sizes(result)  # it fills the row
    if heat_map and heat_map.is_wide:
        yield heat_map


def scores_table(by_name: Mapping[str, Score], explained: bool = False) -> Table:
    measures = [catalog()[name] for name in by_name]
    scores = by_name.values()
    columns: dict[str, Column] = {
        "measure": list(by_name),
        "value": [score.value for score in scores],
        **_intervals(scores),
        "better": [measure.better for measure in measures],
        "range": [measure.range for measure in measures],
    }
    if any(score.reason for score in scores):
        columns["undefined because"] = [score.reason for score in scores]
    if explained:
        columns["meaning"] = [measure.meaning for measure in measures]
    caption = " ".join(text for title, text in _SPANS.items() if title in columns)
    return Table("Scores", columns, caption, max_rows=None)


def _intervals(scores: Collection[Score]) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for title, certain in zip(_SPANS, (False, True), strict=True):
        spans = [_span(s) if s.certain == certain else None for s in scores]
        columns |= {title: spans} if any(spans) else {}
    return columns


def _span(score: Score) -> str | None:
    return None if score.low is None else f"{format_cell(score.low)} to {format_cell(score.high)}"


def _clusters_to_sort(result: Evaluation) -> Table:
    """All of them, or else the largest and the worst, so that sorting finds either."""
    clusters, k = result.clusters, len(result.clusters["size"])
    if k <= _MOST_TO_SORT:
        return replace(cluster_table(result), max_rows=k)
    judged = [name for name in _JUDGING_COLUMNS if name in clusters]
    keys = [-clusters["size"], *(clusters[name] for name in judged)]
    ends = [np.argsort(key, kind="stable")[: _MOST_TO_SORT // len(keys)] for key in keys]
    table = cluster_table(result, np.unique(ends))
    worst = f", and the lowest in {listed(judged)}" if judged else ""
    shown = f"Shown: {table.n_rows:,} of {k:,} clusters, the largest{worst}. The JSON has all."
    return replace(table, caption=f"{shown} {table.caption}".strip(), max_rows=table.n_rows)


def cluster_table(result: Evaluation, chosen: Ints | None = None) -> Table:
    """Where there are many, the largest come first."""
    sizes = result.clusters["size"]
    order = np.arange(len(sizes)) if chosen is None else chosen
    if len(sizes) > _LISTED_IN_ORDER:
        order = order[np.argsort(-sizes[order], kind="stable")]
    columns: dict[str, Column] = {
        name: [_cell(name, value) for value in column[order].tolist()]
        for name, column in result.clusters.items()
    }
    columns["cluster"] = charts.cluster_names(result, result.clusters["cluster"][order])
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


def _feature_table(result: Evaluation) -> Table:
    labels, *features = result.features.values()
    clusters = charts.cluster_names(result, labels)
    lines: dict[tuple[str, str], list[str]] = {}
    for cluster, kind, name, share, lacking in zip(clusters, *features, strict=True):
        entry = f"{'(' + name + ')' if lacking else name} {share:.1%}"
        lines.setdefault((cluster, kind), []).append(entry)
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
