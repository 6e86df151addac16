"""How the scores of a deduplication are shown."""

import math
from collections.abc import Iterator
from typing import Any

from clustergauge.data.ids import FILE_ROW, POSITION
from clustergauge.errors import counted, listed
from clustergauge.reports import evaluation_verdict as verdict
from clustergauge.reports.views.cells import format_cell
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import (
    Block,
    Document,
    Heading,
    KeyFigure,
    KeyFigures,
    OnPage,
    Table,
)
from clustergauge.runtime.arrays import Column
from clustergauge.scoring.breakdown import Columns
from clustergauge.scoring.evaluation import Evaluation
from clustergauge.scoring.record_linkage import MEASURES, LinkageErrors

_IN_TEXT, _ON_PAGE = 5, 100
_PARTS_SHOWN, _IDS_SHOWN = 4, 4
_IDS = {POSITION: "Rows are counted from 0.", FILE_ROW: "The ids are lines of the file."}


def describe(result: Evaluation, scores: Table, explained: Table) -> Document:
    """`scores` and `explained` are the table of measures, for text and for a page."""
    errors = result._linkage
    assert errors is not None
    defined = [name for name in MEASURES if name in result and result.measures[name].defined]

    def page() -> Iterator[Block]:
        leading = [name for name in defined if name.endswith(("precision", "recall"))]
        yield KeyFigures([KeyFigure(name, result[name], "higher is better") for name in leading])
        if defined:
            yield from (Heading("At a glance"), _bars(result, defined))
        for table in _tables(errors, _ON_PAGE):
            yield from (Heading(table.title), table)
        yield from (Heading("Scores"), explained)

    # Where noise was scored as one group, the pairs alone would mislead.
    is_doubtful = result._hints.rand_as_singletons is not None
    findings = [verdict.findings(result)] * is_doubtful + [_pairs(errors)]
    sentences = [*findings, _extent(errors), *verdict.caveats(result)]
    return Document(
        title=verdict.titled("Deduplication", result._subject),
        verdict=" ".join(sentences),
        headline=findings[0],
        blocks=[OnPage(page, instead=[scores, *_tables(errors, _IN_TEXT)])],
        notes=result.notes,
        settings=result.settings,
    )


def _pairs(errors: LinkageErrors) -> str:
    p = errors.pairs
    right = "No records were merged"
    if p.same_cluster:
        right = (
            f"Of {_pairs_of(p.same_cluster, 'merged')}, {_share(p.both, p.same_cluster)} are true "
            "duplicates (pair precision)"
        )
    if not p.same_class:
        return f"{right}, and the truth has no duplicates."
    return (
        f"{right}, and of {_pairs_of(p.same_class, 'true')}, {_share(p.both, p.same_class)} were "
        "found (pair recall)."
    )


def _pairs_of(count: float, kind: str) -> str:
    return f"{format_cell(count)} {kind} {'pair' if count == 1 else 'pairs'}"


def _share(part: float, whole: float) -> str:
    """It reads 100% only if nothing is wrong."""
    share = part / whole
    return f"{math.floor(share * 1e5) / 1e5:.3%}" if 0.9995 <= share < 1 else f"{share:.1%}"


def _extent(errors: LinkageErrors) -> str:
    return (
        f"{counted(round(errors.n), 'record')} of "
        f"{counted(errors.n_classes, 'entity', 'entities')} lie in "
        f"{counted(errors.n_clusters, 'cluster')}: "
        f"{counted(errors.n_merges, 'cluster merges', 'clusters merge')} different entities, and "
        f"{counted(errors.n_splits, 'entity is', 'entities are')} split."
    )


def _bars(result: Evaluation, names: list[str]) -> Intervals:
    return Intervals(
        title="Precision and recall",
        caption="Wrong merges lower precision, and wrong splits lower recall. Pairs weigh large "
        "clusters most. BCubed weighs records equally, those without a duplicate too.",
        x_label="score",
        labels=names,
        values=[result[name] for name in names],
        span=(0, 1),
        bars=True,
    )


def _tables(errors: LinkageErrors, most: int) -> Iterator[Table]:
    ids = _IDS.get(errors.id_name, f"The ids are from {errors.id_name!r}.")
    merges = "Worst merges", errors.merges, errors.n_merges, ("cluster", "entities", "wrong")
    splits = "Worst splits", errors.splits, errors.n_splits, ("entity", "clusters", "missed")
    for part, (title, table, total, headings) in (("entity", merges), ("cluster", splits)):
        some = f" Shown: {most} of {total:,}." * (total > most)
        caption = f"Each bracket holds the records of one {part}. {ids}{some}"
        if total:
            yield Table(title, _columns(table, headings, most), caption, most, compact=True)


def _columns(table: Columns, headings: tuple[str, str, str], most: int) -> dict[str, Column]:
    names, sizes, n_parts, pairs, ids = (column[:most].tolist() for column in table.values())
    return {
        headings[0]: [str(name) for name in names],
        "records": sizes,
        headings[1]: n_parts,
        f"{headings[2]} pairs": pairs,
        "ids": [_bracketed(*one) for one in zip(ids, n_parts, strict=True)],
    }


def _bracketed(groups: list[list[Any]], n_parts: int) -> str:
    shown = [
        f"[{listed(ids[:_IDS_SHOWN])}{', …' * (len(ids) > _IDS_SHOWN)}]"
        for ids in groups[:_PARTS_SHOWN]
    ]
    return " ".join(shown) + f" and {n_parts - len(shown):,} more" * (n_parts > len(shown))
