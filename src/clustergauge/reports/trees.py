"""How the scores of a hierarchy, and its best cut, are shown."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from clustergauge.errors import counted
from clustergauge.reports import evaluation_charts as charts
from clustergauge.reports import evaluation_verdict as verdict
from clustergauge.reports.evaluation import cluster_table, scores_table
from clustergauge.reports.views.charts import Branch, Curves, Dendrogram, Line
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
from clustergauge.runtime.arrays import Column
from clustergauge.scoring.trees import TreeEvaluation

_USUAL_LEAVES, _MOST_LEAVES = 30, 60
_CUTS_IN_TEXT = 5
# A sliver is below both: this share of the largest cluster, and these rows.
_SLIVER_SHARE, _SLIVER_ROWS = 0.1, 10


def describe(result: TreeEvaluation) -> Document:
    cut = result.evaluation
    scores = result.measures | cut.measures
    caption = f"Those after {list(result.measures)[-1]} are of the best cut."

    def page() -> Iterator[Block]:
        yield _key_figures(result)
        if columns := verdict.measured_on(result.settings):
            yield Paragraph(columns)
        yield from (Heading("At a glance"), _dendrogram(result))
        if len(result.cuts["k"]) > 1:
            yield _curves(result)
        if cut.contingency:
            yield charts.heat_map(cut)
        yield from (Heading("The best cut"), cluster_table(cut))
        yield Heading("Cuts")
        yield from _cuts(result, None)
        yield from (Heading("Scores"), _captioned(scores_table(scores, explained=True), caption))

    text = [_captioned(scores_table(scores), caption), cluster_table(cut)]
    method, headline = result.settings["linkage"], _headline(result)
    subject = replace(cut._subject, labels=method and f"{method} linkage")
    sentences = [headline, verdict.findings(cut), *verdict.caveats(cut), *_of_the_tree(result)]
    return Document(
        title=verdict.titled("Tree", subject),
        verdict=" ".join(filter(None, sentences)),
        headline=headline,
        blocks=[OnPage(page, instead=[*text, *_cuts(result, _CUTS_IN_TEXT)])],
        notes=result.notes,
        settings=result.settings,
    )


def _captioned(table: Table, caption: str) -> Table:
    return replace(table, caption=f"{caption} {table.caption}".strip())


def _headline(result: TreeEvaluation) -> str:
    rows = counted(result.n, "row")
    if result.k == 1:
        return f"No cut that was tried parts the {rows}."
    cut = f"at height {_height(result)}"
    if result.cuts["only_outliers"].all():
        apart = counted(result.n - int(result.evaluation.clusters["size"].max()), "row")
        return (
            f"No cut that was tried gives two sizeable clusters: the best, {cut}, only sets "
            f"{apart} of {result.n:,} apart."
        )
    which = "best cut" if len(result.cuts["k"]) > 1 else "cut"
    return f"The {which}, {cut}, parts the {rows} into {result.k} clusters{_slivers(result)}."


def _slivers(result: TreeEvaluation) -> str:
    """Stray rows join a tree last, so a bare count of clusters can overstate the groups."""
    sizes = result.evaluation.clusters["size"]
    tiny = sizes[(sizes < _SLIVER_SHARE * sizes.max()) & (sizes < _SLIVER_ROWS)]
    if not len(tiny):
        return ""
    rows = counted(int(tiny.sum()), "row")
    if len(tiny) == 1:
        return f", one of which holds only {rows}"
    return f", {len(tiny)} of which hold only {rows} between them"


def _height(result: TreeEvaluation) -> str:
    """With enough digits that a cut at the height as printed gives the same clusters."""
    low, high = result._tree.gap(result.k)
    texts = (f"{float(f'{result.height:.{digits}g}'):,.15g}" for digits in range(3, 16))
    return next((t for t in texts if low < float(t.replace(",", "")) < high), repr(result.height))


def _of_the_tree(result: TreeEvaluation) -> Iterator[str]:
    defined = {name: score.value for name, score in result.measures.items() if score.defined}
    if (value := defined.get("cophenetic_correlation")) is not None:
        yield f"The whole tree has a cophenetic correlation of {value:.2f} with the distances."
    if (value := defined.get("dendrogram_purity")) is not None:
        yield f"Its dendrogram purity is {value:.2f}, where 1 means that each class is a branch."


def _key_figures(result: TreeEvaluation) -> KeyFigures:
    figures = [KeyFigure("clusters", result.k, f"from {counted(result.n, 'row')}")]
    if result.k > 1:
        figures.append(KeyFigure("height", result.height, "of the cut"))
        figures.append(KeyFigure("silhouette", result["silhouette"], "of the cut"))
    figures += [
        KeyFigure(name.replace("_", " "), score.value, "of the tree; higher is better")
        for name, score in result.measures.items()
        if score.defined
    ]
    return KeyFigures(figures)


def _cuts(result: TreeEvaluation, most: int | None) -> list[Table]:
    """All in order, or else the best few."""
    cuts, title = result.cuts, "Cuts"
    order = np.arange(len(cuts["k"]))
    if most is not None and len(order) > most:
        order = np.lexsort((-cuts["silhouette"], cuts["only_outliers"]))[:most]
        title = f"The best {most} of {len(cuts['k'])} cuts"
    columns: dict[str, Column] = {
        name.replace("_", " ") if name.startswith(("height", "only")) else name: column[order]
        for name, column in cuts.items()
        if name != "only_outliers" or column[order].any()
    }
    caption = "Any height between the merges below and above gives the same clusters."
    return [Table(title, columns, caption, max_rows=None, compact=True)] if len(order) else []


def _curves(result: TreeEvaluation) -> Curves:
    cuts, ks = result.cuts, result.cuts["k"].tolist()
    names = [name for name in ("silhouette", "adjusted_rand") if name in cuts]
    caption = "The silhouette chooses the cut. Higher is better."
    if (cuts["silhouette"] > cuts["silhouette"][ks.index(result.k)]).any():
        caption += " The cuts that score higher only set outliers apart, and are passed over."
    return Curves(
        title="Scores of each cut",
        caption=caption,
        x_label="clusters",
        y_label="score" if names[1:] else "silhouette",
        lines=[Line(name, dict(zip(ks, cuts[name].tolist(), strict=True))) for name in names],
        pick={"best cut": result.k},
    )


def _dendrogram(result: TreeEvaluation) -> Dendrogram:
    """Only the highest merges are drawn, so it reads alike for any number of rows."""
    tree, n = result._tree, result.n
    n_leaves = n if n <= _MOST_LEAVES else min(max(_USUAL_LEAVES, 2 * result.k), _MOST_LEAVES)
    merges = tree.from_the_top[: n_leaves - 1]
    tips = np.setdiff1d(tree.children[merges], merges + n)
    tips = tips[np.argsort(tree.starts[tips])].tolist()
    heights, clusters = np.append(np.zeros(n), tree.heights), tree.cut(result.k)[tree.leaves]

    def colour(node: int) -> int | None:
        first, last = clusters[[tree.starts[node], tree.starts[node] + tree.sizes[node] - 1]]
        return int(first) if first == last else None

    places, links = {tip: float(place) for place, tip in enumerate(tips)}, []
    for merge in np.sort(merges).tolist():
        node, children = n + merge, tree.children[merge].tolist()
        places[node] = (places[children[0]] + places[children[1]]) / 2
        top = heights[node]
        links.append(Branch([(top, places[child]) for child in children], colour(node)))
        links += [Branch([(heights[c], places[c]), (top, places[c])], colour(c)) for c in children]
    wedges = [
        Branch([(0, place - 0.38), (heights[tip], place), (0, place + 0.38)], colour(tip))
        for place, tip in enumerate(tips)
        if tip >= n
    ]
    sizes = np.bincount(clusters).tolist()
    folded = f" Only the top {len(merges)} merges are drawn; a wedge is a whole branch."
    return Dendrogram(
        title="The tree and its best cut",
        caption="Branches join at their height, and have their cluster's colour."
        + folded * bool(wedges),
        x_label="height",
        leaves=[_leaf_name(result, tip) for tip in tips],
        links=links,
        wedges=wedges,
        levels={f"cut at {_height(result)}": result.height} if result.k > 1 else {},
        groups={f"{code}: {counted(size, 'row')}": code for code, size in enumerate(sizes)},
    )


def _leaf_name(result: TreeEvaluation, node: int) -> str:
    if node >= result.n:
        return counted(int(result._tree.sizes[node]), "row")
    name = result._row_names[node]
    return f"#{name}" if isinstance(name, int | np.integer) else str(name)
