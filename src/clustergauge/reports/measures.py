"""The catalog of measures, for people to read."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

from clustergauge.measures.declaration import MeasureInfo
from clustergauge.reports.views.document import Document, Paragraph, Table
from clustergauge.results import FORMAT_VERSION

_KINDS = {
    "internal": "from the data alone",
    "external": "against known classes",
    "membership": "of soft clusterings",
    "cover": "against known sets",
    "tree": "of trees",
    "graph": "of graphs",
    "topic": "of topic models",
}

_INTRODUCTION = """\
# Measures

<!-- Generated: clustergauge measures --markdown > docs/measures.md -->

Each measure of a clustering is a function of its name, such as `cg.silhouette(X, labels)` or
`cg.purity(truth, labels)`, and a name for `measures=` and `--measures`. Those of
[memberships](guides/memberships.md) and of [overlapping sets](guides/overlapping.md) take these in
place of labels. "Compares k" says whether
its values for different numbers of clusters may be set against each other. The name in brackets
is where the measure, or this form of it, is defined. Those of [trees](guides/trees.md) and
[graphs](guides/graphs.md) come only from `evaluate_tree` and `evaluate_graph`.
"""


def overview(measures: Sequence[MeasureInfo]) -> Document:
    tables = [
        Table(
            title,
            {
                "measure": [measure.name for measure in family],
                "better": [measure.better for measure in family],
                "range": [measure.range for measure in family],
                "compares k": [measure.compares_k for measure in family],
            },
            max_rows=None,
        )
        for title, family in _families(measures)
    ]
    return Document("Measures", "`clustergauge measures NAME` says what one means.", tables)


def entry(measure: MeasureInfo) -> Document:
    better = "Neither direction" if measure.better == "neither" else measure.better.capitalize()
    facts = [
        f"{better} is better.",
        f"Range: {measure.range}.",
        f"It {'can' if measure.compares_k else 'cannot'} compare different numbers of clusters.",
        f"Options: {', '.join(measure.options)}." if measure.options else "",
        f"Source: {measure.source}.",
    ]
    title = f"{measure.name} ({_KINDS[measure.kind]})"
    return Document(title, measure.meaning, [Paragraph(" ".join(filter(None, facts)))])


def as_dict(measures: Sequence[MeasureInfo]) -> dict[str, Any]:
    entries = {
        m.name: {f.name: getattr(m, f.name) for f in fields(MeasureInfo) if f.name != "name"}
        for m in measures
    }
    return {"format_version": FORMAT_VERSION, "kind": "measures", "measures": entries}


def as_markdown(measures: Sequence[MeasureInfo]) -> str:
    lines = [_INTRODUCTION]
    for title, family in _families(measures):
        lines += [f"## {title}\n", "| measure | better | range | compares k | meaning |"]
        lines.append("|---|---|---|---|---|")
        for m in family:
            options = f" Options: {', '.join(f'`{o}`' for o in m.options)}." if m.options else ""
            cells = [f"`{m.name}`", m.better, m.range, "yes" if m.compares_k else "no"]
            cells.append(f"{m.meaning}{options} ({m.source})")
            lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
        lines.append("")
    return "\n".join(lines)


def _families(measures: Sequence[MeasureInfo]) -> Iterator[tuple[str, list[MeasureInfo]]]:
    for (kind, family), members in itertools.groupby(measures, lambda m: (m.kind, m.family)):
        yield f"{family} ({_KINDS[kind]})", list(members)
