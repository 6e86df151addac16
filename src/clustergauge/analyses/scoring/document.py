"""How the scores of one clustering are shown."""

from typing import TYPE_CHECKING, Any

from clustergauge.analyses.scoring import documents
from clustergauge.analyses.scoring.remarks import verdict
from clustergauge.measures.catalog import catalog
from clustergauge.views.cells import format_cell
from clustergauge.views.document import Block, Column, Document, Paragraph, Table

if TYPE_CHECKING:
    from clustergauge.analyses.scoring.evaluation import Evaluation

_COUNT_GROUPS = {
    "Distances inside and between clusters": ("w_in", "w_out", "n_in", "n_out"),
    "Sums of squares": ("wss", "bss"),
    "Pairs": ("pair_tp", "pair_fp", "pair_fn", "pair_tn"),
}
_LABEL_COLUMNS = ("cluster", "class", "matched_class")


def describe(result: "Evaluation") -> Document:
    blocks: list[Block] = [_scores(result), _clusters(result)]
    if result.features:
        blocks.append(documents.feature_table(result.features))
    if result.counts:
        blocks.append(Paragraph(_counts(result)))
    return Document(
        title="Clustering scores",
        verdict=verdict(result.measures, result.n, result.k, result.coverage)
        + documents.similarity_verdict(result.clusters),
        blocks=blocks,
        notes=result.notes,
        settings=result.settings,
    )


def _scores(result: "Evaluation") -> Table:
    measures = [catalog()[name] for name in result.measures]
    scores = result.measures.values()
    columns: dict[str, Column] = {
        "measure": list(result.measures),
        "value": [score.value for score in scores],
        "better": [measure.better for measure in measures],
        "range": [measure.range for measure in measures],
    }
    if any(score.reason for score in scores):
        columns["undefined because"] = [score.reason for score in scores]
    return Table("Scores", columns, max_rows=None)


def _clusters(result: "Evaluation") -> Table:
    columns: dict[str, Column] = {
        name: [_cell(name, value) for value in column.tolist()]
        for name, column in result.clusters.items()
    }
    if "isim" in columns:
        return documents.cluto_table(columns, result.settings["similarity"] == "graph")
    columns.pop("purity", None)  # the same as precision
    caption = ""
    if "class" in columns:
        caption = "Precision, recall and F are for the cluster's commonest class."
    if "matched_class" in columns:
        caption += " The matched class is its partner in the best one-to-one pairing."
    return Table("Clusters", columns, caption)


def _cell(column: str, value: Any) -> Any:
    if value is None or value != value:
        return None
    return str(value) if column in _LABEL_COLUMNS else value


def _counts(result: "Evaluation") -> str:
    return " ".join(
        f"{title}: {', '.join(f'{name} {format_cell(result.counts[name])}' for name in names)}."
        for title, names in _COUNT_GROUPS.items()
        if names[0] in result.counts
    )
