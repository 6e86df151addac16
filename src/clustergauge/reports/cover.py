"""How the scores of overlapping sets are shown."""

from collections.abc import Iterator

import numpy as np

from clustergauge.errors import counted
from clustergauge.reports.evaluation import scores_table
from clustergauge.reports.evaluation_verdict import agreement_in_words, titled, two_places
from clustergauge.reports.views.cells import percent
from clustergauge.reports.views.charts import Group, HeatMap, Scatter, largest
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
from clustergauge.scoring.cover import CoverEvaluation

_KEY_MEASURES = ("omega_index", "overlapping_nmi", "extended_bcubed_f")
_IN_TEXT, _ON_PAGE, _HEAT_MAP_SIDE, _MOST_DOTS = 10, 500, 25, 2000


def describe(result: CoverEvaluation) -> Document:
    def page() -> Iterator[Block]:
        figures = [KeyFigure("sets", result.k, f"against {len(result.true_sets['set']):,} true")]
        for name in (name for name in _KEY_MEASURES if name in result):
            figures.append(KeyFigure(name, result[name], "higher is better"))
        yield KeyFigures(figures)
        yield from (Heading("At a glance"), _heat_map(result), _by_size(result))
        for table in _tables(result, _ON_PAGE):
            yield from (Heading(table.title), table)
        yield from (Heading("Scores"), scores_table(result.measures, explained=True))

    finding = _finding(result)
    in_text = [scores_table(result.measures), *_tables(result, _IN_TEXT)]
    return Document(
        title=titled("Overlapping sets", result._subject),
        verdict=f"{finding} {_extent(result)}".strip(),
        headline=finding,
        blocks=[OnPage(page, instead=in_text)],
        notes=result.notes,
        settings=result.settings,
    )


def _finding(result: CoverEvaluation) -> str:
    if "omega_index" not in result or not result.measures["omega_index"].defined:
        return ""
    omega = result["omega_index"]
    # Omega sees only pairs, so it is 1 for some sets that differ.
    are_same = all((table["f_measure"] == 1).all() for table in (result.sets, result.true_sets))
    words = agreement_in_words(omega if are_same else min(omega, 0.99), "sets")
    return f"The sets {words} (Omega {two_places(omega)})."


def _extent(result: CoverEvaluation) -> str:
    t = result._overlaps
    found, true = (
        percent(float(np.mean(one.sets_per_member > 1))).text for one in (t.cover, t.truth)
    )
    return (
        f"{counted(result.k, 'set')} against {counted(t.truth.k, 'true one')}, on "
        f"{counted(result.n, 'row')}. {found} of the rows are in several found sets, and "
        f"{true} in several true ones."
    )


def _tables(result: CoverEvaluation, most: int) -> list[Table]:
    return [
        _matches("Found sets", result.sets, "true", most),
        _matches("True sets", result.true_sets, "found", most),
    ]


def _matches(title: str, sets: Columns, other: str, most: int) -> Table:
    order = np.lexsort((-sets["size"], sets["f_measure"]))[:most]
    columns: dict[str, Column] = {name: column[order].tolist() for name, column in sets.items()}
    for name in ("set", "match"):
        columns[name] = [None if label is None else str(label) for label in columns[name]]
    some = f" Shown: {most:,} of {len(sets['set']):,}." * (len(sets["set"]) > most)
    caption = f"The worst matched first. A set's match is the {other} set with the highest F.{some}"
    return Table(title, columns, caption, max_rows=most)


def _heat_map(result: CoverEvaluation) -> HeatMap:
    """True sets follow the found ones that they resemble, so that agreement is a diagonal."""
    t = result._overlaps
    rows = largest(t.cover.sizes, _HEAT_MAP_SIDE)
    shared = t.shared_rows.tocsr()[rows].toarray()
    f_measures = 2 * shared / np.add.outer(t.cover.sizes[rows], t.truth.sizes)
    others = np.argsort(-shared.sum(axis=0), kind="stable")[:_HEAT_MAP_SIDE]
    columns = list(dict.fromkeys([*f_measures.argmax(axis=1), *others]))[:_HEAT_MAP_SIDE]
    caption = (
        "Each cell counts the rows that a found set shares with a true one, and is darker the "
        "more alike the two are. A row may count in several cells."
    )
    if (len(rows), len(columns)) != (t.cover.k, t.truth.k):
        caption += f" Shown: the {len(rows)} largest found sets, and the true ones nearest to them."
    return HeatMap(
        title="Found sets against true ones",
        caption=caption,
        x_label="true set",
        y_label="found set",
        rows=[str(name) for name in t.cover.names[rows]],
        columns=[str(name) for name in t.truth.names[columns]],
        values=shared[:, columns],
        shades=f_measures[:, columns],
    )


def _by_size(result: CoverEvaluation) -> Scatter:
    groups, caption = [], "A low true set was missed. A low found set matches no true one."
    for colour, (name, sets) in enumerate((("found", result.sets), ("true", result.true_sets))):
        step = -(-len(sets["size"]) // _MOST_DOTS)
        groups.append(Group(name, sets["size"][::step], sets["f_measure"][::step], colour))
        caption += f" One {name} set in {step:,} is drawn." * (step > 1)
    return Scatter(
        title="Each set's best match",
        caption=caption,
        x_label="rows in the set",
        y_label="F with its best match",
        groups=groups,
    )
