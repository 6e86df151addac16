"""How the result of a search for k describes itself: the answer, its clusters, the other levels."""

import math
from collections.abc import Iterator

from clustergauge.errors import counted
from clustergauge.reports.choice_evidence import (
    are_labellings,
    asked_blocks,
    deciding_blocks,
    deciding_charts,
    detail_blocks,
)
from clustergauge.reports.choice_maps import level_maps
from clustergauge.reports.clusters import descriptions, map_blocks, overview, row_tables
from clustergauge.reports.explanation import features_in_words
from clustergauge.reports.recommendation import CLUSTERERS, HOW_SURE
from clustergauge.reports.views.cells import Worded, percent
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
from clustergauge.selection.result import Candidate, ChoiceOfK
from clustergauge.selection.stability import DISSOLVED, STABLE

_HOW_SURE_OF_NO_CLUSTERS = {
    "clear": "The evidence shows one group.",
    "likely": "The data looks like one group, but faint clusters are possible.",
    "weak": "This is borderline, not settled: there may be clusters that the data cannot prove.",
}
_MOST_SIZES_LISTED = 6


def describe(result: ChoiceOfK) -> Document:
    no_clusters = _finds_no_clusters(result)
    answer = "no clusters" if no_clusters else f"by {_algorithm_in_words(result)}"
    headline = f"Recommended: k = {result.k}, {answer}. Confidence: {result.confidence}."
    how_sure = (_HOW_SURE_OF_NO_CLUSTERS if no_clusters else HOW_SURE)[result.confidence]
    blocks = [
        Paragraph(_subject(result)),
        OnPage(lambda: _key_figures(result)),
        *_clusters(result),
        *_levels(result),
        *deciding_blocks(result),
        *asked_blocks(result),
    ]
    return Document(
        "How many clusters?",
        f"{headline} {how_sure} {result.reason}",
        blocks,
        result.notes,
        result.settings,
        headline=headline,
        details=[*_rows(result), *detail_blocks(result)],
        plot_blocks=[OnPage(lambda: deciding_charts(result))],
    )


def _algorithm_in_words(result: ChoiceOfK) -> str:
    """A user's own algorithm or labelling keeps its name."""
    name = result.algorithm
    return name if are_labellings(result) else CLUSTERERS.get(name, name)


def _ks_tried(result: ChoiceOfK) -> list[int]:
    return sorted({*result.settings.get("k", ()), *(one.k for one in result.candidates)})


def _finds_no_clusters(result: ChoiceOfK) -> bool:
    """As against k = 1 for want of any other candidate."""
    by_test = result.tendency is not None and not result.tendency.clustered
    return result.k == 1 and (by_test or len(_ks_tried(result)) > 1)


def _subject(result: ChoiceOfK) -> str:
    rows, sample = counted(_rows_in_use(result), "row"), result._row_sample
    if len(result.unlabelled_rows):
        rows = f"{_rows_in_use(result):,} of {counted(len(result.labels), 'row')}"
    rows += f" of {result._subject.data}" if result._subject.data else ""
    if result._explanation is not None:
        rows += features_in_words(result._explanation)
    elif sample is not None and sample.points.has_coordinates:
        rows += f" and {counted(sample.points.d, 'feature')}"
    ks = _ks_tried(result)
    tried = f"k = {ks[0]}" if len(ks) == 1 else f"k from {ks[0]} to {ks[-1]}"
    if are_labellings(result):
        tried = f"{counted(len(result.candidates), 'ready labelling')}, with {tried}"
    elif 1 < len(ks) <= ks[-1] - ks[0]:
        tried = f"{len(ks)} values of {tried}"
    is_reworded = result.k > 1 and _algorithm_in_words(result) != result.algorithm
    return f"Based on {rows}. Tried: {tried}." + f" Algorithm: {result.algorithm}." * is_reworded


def _key_figures(result: ChoiceOfK) -> Iterator[KeyFigures]:
    if result.k == 1:
        return
    chosen, n_rows = result._chosen, _rows_in_use(result)
    figures = [
        KeyFigure("clusters", result.k, f"by {result.algorithm}"),
        KeyFigure("confidence", result.confidence, "of clear, likely and weak"),
        KeyFigure("largest", percent(chosen.sizes.max() / n_rows), "of the rows"),
        KeyFigure("smallest", percent(chosen.sizes.min() / n_rows), "of the rows"),
    ]
    if (n_noise := n_rows - chosen.sizes.sum()) > 0:
        figures.append(KeyFigure("noise", percent(n_noise / n_rows), "of the rows"))
    if "stability" in result.clusters:
        stable = int((result.clusters["stability"] >= STABLE).sum())
        figures.append(KeyFigure("stable clusters", f"{stable} of {result.k}", "on other rows"))
    yield KeyFigures(figures)


def _rows_in_use(result: ChoiceOfK) -> int:
    return len(result.labels) - len(result.unlabelled_rows)


def _clusters(result: ChoiceOfK) -> Iterator[Block]:
    title, more, caption = "The clusters" if result.k > 1 else "The best split", {}, ""
    yield Heading(title)
    if result.k == 1 and len(result.levels) > 1:
        split = result.levels[1]
        yield Paragraph(
            f"If you must segment anyway, take level 2: k = {split.k}, by {split.algorithm}. "
            "The evidence does not show that its groups are real."
        )
    if result.k > 1 and "stability" in result.clusters:
        more = {"stability": list(map(_stability, result.clusters["stability"]))}
        caption = "Stability: the overlap with a cluster found afresh in half the rows."
    if result._explanation is not None:
        yield overview(result._explanation, title, more, caption)
        yield from descriptions(result._explanation, brief=True)
    elif result.k > 1:
        yield Table(title, {**result.clusters, **more}, caption)


def _rows(result: ChoiceOfK) -> Iterator[Block]:
    """A page has them on its cards."""
    if result._explanation is not None:
        yield OnPage(list, list(row_tables(result._explanation)))


def _stability(value: float) -> Worded:
    if math.isnan(value):
        return Worded(value, "not tested")
    reading = "stable" if value >= STABLE else "doubtful" if value > DISSOLVED else "dissolves"
    return Worded(value, f"{reading} {value:.2f}")


def _levels(result: ChoiceOfK) -> Iterator[Block]:
    others = result.levels[1:]
    if (explanation := result._explanation) is not None:
        yield Heading("Map")
        level = next((level for level in result.levels if level.k > 1), result._chosen)
        yield OnPage(lambda: map_blocks(explanation, f"k = {level.k}, by {level.algorithm}"))
    if others or explanation is None:
        yield Heading("The levels" if others else "Map")
        yield OnPage(lambda: level_maps(result))
    if not others:
        return
    columns: dict[str, Column] = {
        "level": list(range(2, len(others) + 2)),
        "k": [level.k for level in others],
        "algorithm": [level.algorithm for level in others],
        "cluster sizes": [_sizes(level) for level in others],
        "why": [level.reason for level in others],
    }
    caption = "For level 2's labels: --level 2 --save-labels FILE, or result.levels[1].labels."
    yield Table("Other levels", columns, caption)


def _sizes(level: Candidate) -> str:
    """Each after its label, or for many clusters just the range."""
    if level.k > _MOST_SIZES_LISTED:
        low, high = level.sizes.min(), level.sizes.max()
        text = f"{low:,} to {high:,} each" if low < high else f"{low:,} each"
    else:
        pairs = zip(level._names.tolist(), level.sizes.tolist(), strict=True)
        text = "; ".join(f"{name}: {size:,}" for name, size in pairs)
    return text + f"; {percent(1 - level.coverage).text} noise" * (level.coverage < 1)
