"""How the agreement of several labellings is shown."""

import math
from collections.abc import Iterator

import numpy as np

from clustergauge.errors import counted
from clustergauge.reports.evaluation_verdict import how_well, measured_on, titled, two_places
from clustergauge.reports.maps import map_caption, map_chart
from clustergauge.reports.splits import splits_chart
from clustergauge.reports.views.charts import HeatMap, Intervals
from clustergauge.reports.views.document import Block, Document, Heading, OnPage, Paragraph, Table
from clustergauge.runtime.arrays import Column
from clustergauge.scoring.agreement import Agreement
from clustergauge.selection.stability import DISSOLVED, STABLE

_UNSURE_ROW = 0.5
_MOST_PRINTED, _MOST_DRAWN = 6, 24
_HEADERS = {
    "with_others": "with the others",
    "with_consensus": "with consensus",
    "with_next": "with next",
}


def describe(result: Agreement) -> Document:
    blocks: list[Block] = [OnPage(lambda: _pictures(result)), Heading("Labellings")]
    blocks.append(_labelings_table(result))
    if len(result.names) <= _MOST_PRINTED:
        side, *columns = result._table("matrix").items()
        matrix = {"": list(map(str, side[1])), **{name or " ": cells for name, cells in columns}}
        blocks.append(OnPage(list, [Table("Adjusted Rand of each pair", matrix)]))
    caption = (
        "Stability is a cluster's Jaccard overlap with the most similar cluster of a labelling, "
        f"on average. From {STABLE} it counts as stable, and up to {DISSOLVED} as dissolved."
    )
    blocks += [Heading("Consensus"), Table("Clusters of the consensus", result.clusters, caption)]
    blocks.append(OnPage(lambda: _consensus_pictures(result)))
    title, verdict = titled("Agreement", result._subject), list(_verdict(result))
    return Document(title, " ".join(verdict), blocks, result.notes, result.settings, verdict[0])


def _verdict(result: Agreement) -> Iterator[str]:
    names, matrix = result.names, result.matrix
    subject = f"The {len(names):,} labellings"
    if (matrix == 1).all():
        yield f"{subject} are one and the same clustering, with {counted(result.k, 'cluster')}."
        return
    band = f"agree {how_well(result.mean)}"
    index = "adjusted Rand" if len(names) == 2 else "mean adjusted Rand"
    yield f"{subject} {band} ({index} {two_places(result.mean)}; 1 is identical, 0 is chance)."
    if len(names) > 2:
        a, b = np.unravel_index(np.nanargmin(matrix), matrix.shape)
        typical = names[np.nanargmax(result.labelings["with_others"])]
        yield (
            f"The most typical is {typical}, and the furthest apart are {names[a]} and "
            f"{names[b]} ({two_places(matrix[a, b])})."
        )
    stable = int((result.cluster_stability >= STABLE).sum())
    unsure = int((result.row_stability < _UNSURE_ROW).sum())
    yield (
        f"Their consensus has {counted(result.k, 'cluster')}, of which {stable:,} "
        f"{'is' if stable == 1 else 'are'} stable."
    )
    if unsure:
        yield (
            f"{unsure:,} of {len(result.consensus):,} rows {'is' if unsure == 1 else 'are'} "
            f"unsure, with a stability below {_UNSURE_ROW}."
        )
    if standings := result._standings:
        best, measure = standings.valued[0], standings.measure.name
        place, value = names.index(best), standings.values[best]
        as_ranked = "" if value == result.labelings[measure][place] else " with noise as 0"
        tied = sum(math.isclose(other, value) for other in standings.values.values()) - 1
        level = f", level with {counted(tied, 'other')}" if tied else ""
        yield (
            f"By {measure}{as_ranked}, {best} comes first ({value:.2f}, "
            f"k = {result.labelings['k'][place]:,}){level}."
        )


def _differ_in_k(result: Agreement) -> bool:
    return len(set(result.labelings["k"])) > 1


def _labelings_table(result: Agreement) -> Table:
    order, columns = np.argsort(result.labelings["k"], kind="stable"), dict(result.labelings)
    if columns["coverage"].min() == 1:
        del columns["coverage"]
    if not _differ_in_k(result):
        del columns["with_next"]
    shown: dict[str, Column] = {_HEADERS.get(n, n): cells[order] for n, cells in columns.items()}
    shown["labeling"] = list(map(str, shown["labeling"]))
    if "with next" in shown:
        shown["with next"] = [*shown["with next"][:-1], None]
    caption = 'The columns "with ..." hold the adjusted Rand index.'
    if result.scores:
        caption += f" {measured_on(result.settings)}"
    return Table("Labellings, by their number of clusters", shown, caption.strip(), max_rows=60)


def _pictures(result: Agreement) -> Iterator[Block]:
    """The first is the plot: the splits, unless every labelling has the same k."""
    yield Heading("At a glance")
    charts = [splits_chart(result), _matrix_chart(result)]
    yield from charts if _differ_in_k(result) else reversed(charts)


def _matrix_chart(result: Agreement) -> HeatMap:
    order = np.argsort(result.labelings["k"], kind="stable")
    shown = order[np.linspace(0, len(order) - 1, min(len(order), _MOST_DRAWN)).round().astype(int)]
    names, values = [str(result.names[at]) for at in shown], result.matrix[np.ix_(shown, shown)]
    caption = "1 is identical, and 0, an empty cell, is what chance gives."
    if len(shown) < len(order):
        caption += f" Shown: {len(shown)} of {len(order):,} labellings."
    values, places = np.nan_to_num(values), 2 if len(shown) <= 12 else 1
    rounded = np.where(values < 1, np.minimum(values.round(places), 1 - 0.1**places), 1)
    return HeatMap(
        title="Adjusted Rand of each pair",
        caption=caption,
        rows=names,
        columns=names,
        values=rounded,
        shades=values.clip(0, 1),
    )


def _consensus_pictures(result: Agreement) -> Iterator[Block]:
    if len(stability := result.cluster_stability[:_MOST_DRAWN]):
        more = f" Shown: the {_MOST_DRAWN} largest." * (result.k > _MOST_DRAWN)
        yield Intervals(
            title="Stability of the consensus's clusters",
            caption=f"A cluster at 1 is the same in every labelling.{more}",
            x_label="mean Jaccard overlap",
            labels=list(map(str, range(len(stability)))),
            values=stability,
            flagged=(stability < STABLE).tolist(),
            span=(0, 1),
            levels={"stable": STABLE},
            bars=True,
        )
    if result._map:
        sample, partition = result._map
        yield map_chart(sample, partition, "The consensus", map_caption(sample))
    if result.scores:
        scores = ", ".join(f"{name} {value:.4g}" for name, value in result.scores.items())
        yield Paragraph(f"The consensus itself scores: {scores.replace(' nan', ' undefined')}.")
