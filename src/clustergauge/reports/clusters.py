"""Who the clusters are, as tables, cards and a heat map, for both `explain` and `choose_k`."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.ids import FILE_ROW, POSITION
from clustergauge.errors import counted, listed, opening
from clustergauge.explaining.explanation import Explanation
from clustergauge.explaining.names import naming_traits, spelled_centre
from clustergauge.explaining.profile import Profile
from clustergauge.reports.maps import keyed_map
from clustergauge.reports.views.cells import (
    LINE_WIDTH,
    Shaded,
    Worded,
    column_width,
    format_cell,
    percent,
)
from clustergauge.reports.views.charts import HeatMap, largest
from clustergauge.reports.views.document import (
    Block,
    Card,
    Cards,
    Heading,
    OnPage,
    Paragraph,
    Table,
)
from clustergauge.results import as_records
from clustergauge.runtime.arrays import Column, Ints

_PROFILED_IN_TEXT, _PLOTTED = 20, 30
_COLUMNS_ON_A_PAGE, _COLUMNS_IN_TEXT = 24, 10
_TRAITS_ON_A_CARD, _IDS_SHOWN, _PAIRS_SHOWN = 4, 3, 6
_OPEN_CARDS = 12
_NOT_CLUSTERED = " *"


def overview(
    clusters: Explanation, title: str, more: Mapping[str, Column] | None = None, caption: str = ""
) -> Block:
    """A line for every cluster, and one for noise. `more` has further columns."""
    labels, names = list(map(str, clusters.names)), list(clusters.names.values())
    sizes, more = list(clusters.sizes.values()), more or {}
    if noise := clusters._n_rows - sum(sizes):
        labels, sizes, names = [*labels, "(noise)"], [*sizes, noise], [*names, "in no cluster"]
        more = {name: [*cells, None] for name, cells in more.items()}
    shares = [percent(size / clusters._n_rows) for size in sizes]
    columns: dict[str, Column] = {
        "cluster": labels,
        "size": sizes,
        "share": shares,
        **more,
        "name": names,
    }
    table = Table(title, columns, caption, max_rows=None, compact=True)
    # A phone shows only the first columns.
    name_first = replace(table, columns={"cluster": [], "name": []} | columns)
    return OnPage(lambda: [name_first], [table])


def descriptions(clusters: Explanation, *, brief: bool = False) -> Iterator[Block]:
    """What follows the overview. Text that is to be `brief` leaves the rows to the page."""
    in_text = [*_profile_in_text(clusters), *_rules(clusters), *_examples(clusters)]
    yield OnPage(
        lambda: _on_a_page(clusters), in_text if brief else [*in_text, *row_tables(clusters)]
    )
    yield from _mergeable(clusters)


def heat_map_chart(clusters: Explanation) -> Iterator[HeatMap]:
    profile = clusters._profile
    shown = largest(_sizes(clusters), _PLOTTED)
    if not (columns := _heat_columns(profile, shown, 12)):
        return
    shades = np.array([[cell.shade for cell in cells[:-1]] for cells in columns.values()]).T
    yield HeatMap(
        title="How each cluster differs from the rest",
        rows=[titles(clusters)[at] for at in shown],
        columns=list(columns),
        values=np.ones(shades.shape),
        shades=shades,
        texts=[[cells[at].text for cells in columns.values()] for at in range(len(shown))],
    )


def titles(clusters: Explanation) -> list[str]:
    return [f"{label}: {name}" for label, name in clusters.names.items()]


def map_blocks(clusters: Explanation, title: str = "The rows, by cluster") -> Iterator[Block]:
    if clusters._row_sample is not None:
        labels, sizes = list(map(str, clusters.names)), _sizes(clusters)
        yield keyed_map(
            clusters._row_sample, clusters._map_codes, labels, titles(clusters), sizes, title
        )


def row_tables(clusters: Explanation) -> Iterator[Table]:
    examples, border, outliers = clusters.examples, clusters.border, clusters.outliers
    far = [
        _ids(own) + f" ({count:,} in all)" * (count > len(own[:_IDS_SHOWN]))
        for own, count in zip(outliers.values(), clusters._n_outliers.tolist(), strict=True)
    ]
    columns: dict[str, Column] = {
        "cluster": list(map(str, clusters.names)),
        "nearest": [None if one is None else str(one) for one in clusters.nearest.values()],
        "typical": list(map(_ids, examples.values())),
        "on the border": list(map(_ids, border.values())),
        "outliers": far,
    }
    caption = (
        f"Rows are named by {_id_source(clusters)}. An outlier lies further from its cluster than "
        "about 99 in 100 rows do. All these rows: result.to_pandas('rows'), or --json."
    )
    yield Table("Rows to look at", columns, caption, max_rows=_PROFILED_IN_TEXT)


def _on_a_page(clusters: Explanation) -> Iterator[Block]:
    lines: dict[tuple[Any, str], list[dict[str, Any]]] = defaultdict(list)
    for line in as_records(clusters._rows):
        lines[line["cluster"], line["kind"]].append(line)
    order = np.argsort(-_sizes(clusters), kind="stable")
    caption = f"The largest first. Rows are named by {_id_source(clusters)}."
    if any(clusters.rules.values()):
        caption += " A rule's two figures come from rows that did not help to make it."
    yield Cards([_card(clusters, at, lines) for at in order.tolist()], caption, _OPEN_CARDS)
    every = np.arange(clusters.k)
    if columns := _heat_columns(clusters._profile, every, _COLUMNS_ON_A_PAGE):
        yield Heading("Heat map")
        names = {_unused("cluster", columns): [*titles(clusters), "all rows"]}
        key = "Orange is higher or commoner than in the other rows, and blue lower or rarer. "
        caption = key + _profile_caption(clusters._profile, columns)
        yield Table("Heat map", names | columns, caption, max_rows=None, is_heat_map=True)


def _card(
    clusters: Explanation, at: int, lines: Mapping[tuple[Any, str], list[dict[str, Any]]]
) -> Card:
    label, profile = list(clusters.names)[at], clusters._profile
    size, facts = clusters.sizes[label], list[tuple[str, str]]()
    if clusters._phrases and (phrases := clusters._phrases[at][:6]):
        facts.append(("Phrases", ", ".join(f"{one.text} ({one.share:.0%})" for one in phrases)))
    leading = naming_traits(profile, at)
    sure = [trait for trait in profile.telling(at) if profile.effects.is_sure[at, trait]]
    for trait in list(dict.fromkeys([*leading, *sure]))[:_TRAITS_ON_A_CARD]:
        facts.append((profile.variable(trait).name, _trait_in_full(profile, at, trait)))
    rule = clusters.rules[label]
    if rule and not rule.precision > clusters.sizes[label] / clusters._n_rows:
        facts.append(("Rule", "No short rule picks it out better than chance."))
    elif rule:
        right = f"{rule.precision:.0%} of the rows that meet it are in the cluster"
        facts.append(("Rule", f"{rule}. It finds {rule.recall:.0%} of the cluster, and {right}."))
    for kind, heading in (
        ("typical", "Typical"),
        ("border", "On the border"),
        ("outlier", "Outliers"),
    ):
        if own := lines.get((label, kind)):
            facts.append((heading, _ids([line["id"] for line in own])))
    if (nearest := clusters.nearest[label]) is not None:
        facts.append(("Nearest", f"{nearest}: {clusters.names[nearest]}"))
    twins = [b if a == label else a for a, b in clusters.mergeable if label in (a, b)]
    if twins:
        facts.append(("Could merge", f"with {listed(twins, 4)}, as no gap parts them."))
    quotes = [
        (f"{kind}: {line['id']}", line["text"])
        for kind, count in (("typical", 3), ("border", 1), ("outlier", 1))
        for line in lines.get((label, kind), [])[:count]
        if line.get("text")
    ]
    return Card(
        clusters.names[label],
        f"cluster {label} · {counted(size, 'row')} · {percent(size / clusters._n_rows).text}",
        quotes=quotes,
        facts=facts,
        colour=at,
    )


def _trait_in_full(profile: Profile, cluster: int, trait: int) -> str:
    own, overall = profile.centres[[cluster, -1], trait]
    aside = "" if profile.variable(trait).is_clustered else " Not clustered on."
    if (category := profile.category(trait)) is not None:
        lift = f" ({own / overall:.1f}\u00d7)" if own > overall else ""
        return f"{own:.0%} {category}, against {overall:.0%} overall{lift}.{aside}"
    ends = (profile.lows[cluster, trait], profile.highs[cluster, trait])
    median, everyone, low, high = (
        spelled_centre(profile, trait, one) for one in (own, overall, *ends)
    )
    spread = f" Half lie from {low} to {high}." if low != high else ""
    return f"Median {median}, against {everyone} overall.{spread}{aside}"


def _profile_in_text(clusters: Explanation) -> Iterator[Table]:
    shown, profile = largest(_sizes(clusters), _PROFILED_IN_TEXT), clusters._profile
    if not (found := _heat_columns(profile, shown, _COLUMNS_IN_TEXT)):
        return
    labels = [*(str(list(clusters.names)[at]) for at in shown), "all"]
    columns: dict[str, Column] = {_unused("cluster", found): labels}
    width = _width("cluster", labels)
    for name, cells in found.items():
        if (width := width + _width(name, cells)) > LINE_WIDTH and len(columns) > 1:
            break
        columns[name] = cells
    caption = _profile_caption(profile, dict(list(columns.items())[1:]))
    if len(shown) < clusters.k:
        caption += f" These are the {len(shown)} largest clusters; the page and the JSON have all."
    yield Table("Profile", columns, caption)


def _heat_columns(profile: Profile, clusters: Ints, most: int) -> dict[str, list[Shaded]]:
    """The most telling traits, with a cell for each of these clusters and then for all rows. A
    column of categories shows those that mark some cluster, or else its most telling one."""
    effects = profile.effects
    if not effects.size.size:
        return {}
    marks = np.where(effects.shift > 0, effects.size, 0)[clusters]
    is_category = profile.category_of >= 0
    sizes = np.where(is_category, marks.max(axis=0), effects.size[clusters].max(axis=0))
    is_aside = np.array([not one.is_clustered for one in profile.variables])[profile.variable_of]
    order = np.lexsort((-effects.size[clusters].mean(axis=0), -sizes.round(1)))
    # Each cluster's own best comes first, or that of one among many might have no column.
    firsts = [own for at in clusters[:most] for own in naming_traits(profile, at)[:1]]
    chosen, seen = list(dict.fromkeys(firsts)), set(profile.variable_of[firsts].tolist())
    for trait in order.tolist():
        if len(chosen) >= most:
            break
        is_marked = sizes[trait] >= 0.2 and len(profile.variable(trait).categories) > 2
        if trait not in chosen and (profile.variable_of[trait] not in seen or is_marked):
            chosen.append(trait)
            seen.add(profile.variable_of[trait])
    columns: dict[str, list[Shaded]] = {}
    for trait in sorted(order[np.isin(order, chosen)], key=lambda at: bool(is_aside[at])):
        variable, category = profile.variable(trait), profile.category(trait)
        name = variable.name if category is None else f"{variable.name}: {category}"
        shades = [*effects.shift[clusters, trait], 0.0]
        columns[_unused(name + _NOT_CLUSTERED * (not variable.is_clustered), columns)] = [
            Shaded(value, _centre(profile, trait, value), shade)
            for value, shade in zip(profile.centres[[*clusters, -1], trait], shades, strict=True)
        ]
    return columns


def _centre(profile: Profile, trait: int, value: float) -> str:
    if math.isnan(value):
        return ""
    return (
        f"{value:.0%}" if profile.category_of[trait] >= 0 else spelled_centre(profile, trait, value)
    )


def _profile_caption(profile: Profile, columns: Mapping[str, Any]) -> str:
    has_categories = bool((profile.category_of >= 0).any())
    kinds = ["medians"] * bool((profile.category_of < 0).any()) + ["shares"] * has_categories
    caption = f"Each cluster's {' and '.join(kinds)}, the most telling first."
    if any(name.endswith(_NOT_CLUSTERED) for name in columns):
        caption += " * Not clustered on."
    if len(columns) < len(profile.variables):
        caption += f" Shown: {len(columns)} of {len(profile.variables):,} columns."
    return caption


def _rules(clusters: Explanation) -> Iterator[Table]:
    if not any(clusters.rules.values()):
        return
    rules = list(clusters.rules.values())
    columns: dict[str, Column] = {
        "cluster": list(map(str, clusters.names)),
        "precision": [rule and _share(rule.precision) for rule in rules],
        "recall": [rule and _share(rule.recall) for rule in rules],
        "rule": [str(rule or "none found") for rule in rules],
    }
    caption = (
        "Precision: of the rows that meet the rule, those in the cluster. Recall: of the cluster, "
        "those that meet it. Both are from rows that did not help to make the rule."
    )
    yield Table("Rules", columns, caption, max_rows=_PROFILED_IN_TEXT)


def _examples(clusters: Explanation) -> Iterator[Table]:
    lines = [line for line in as_records(clusters._rows) if line["kind"] == "typical"]
    texts = {str(line["cluster"]): line.get("text") for line in reversed(lines)}
    if any(texts.values()):
        labels = list(map(str, clusters.names))
        columns = {"cluster": labels, "text": [opening(texts[one] or "", 85) for one in labels]}
        yield Table("A typical text of each", columns, max_rows=_PROFILED_IN_TEXT)


def _mergeable(clusters: Explanation) -> Iterator[Block]:
    if pairs := clusters.mergeable:
        named = "; ".join(f"{a} and {b}" for a, b in pairs[:_PAIRS_SHOWN])
        more = f"; and {len(pairs) - _PAIRS_SHOWN:,} more" * (len(pairs) > _PAIRS_SHOWN)
        text = f"No gap parts these clusters, so they could be merged: {named}{more}."
        yield OnPage(list, [Paragraph(text)])  # a page says so on the cards


def _share(value: float) -> Worded | None:
    return None if math.isnan(value) else Worded(value, f"{value:.0%}")


def _sizes(clusters: Explanation) -> Ints:
    return np.array(list(clusters.sizes.values()))


def _ids(ids: list[Any]) -> str:
    return ", ".join(map(str, ids[:_IDS_SHOWN]))


def _id_source(clusters: Explanation) -> str:
    worded = {FILE_ROW: "their row in the file", POSITION: "their position, from 0"}
    return worded.get(clusters.id_name, clusters.id_name)


def _unused(name: str, columns: Mapping[str, Any]) -> str:
    while name in columns:  # the data may have a "cluster" of its own
        name += "_"
    return name


def _width(name: str, cells: Column) -> int:
    return column_width(max(map(len, [name, *map(format_cell, cells)])))
