"""What the report of one clustering adds where it was given as memberships."""

from collections.abc import Iterator

import numpy as np

from clustergauge.errors import counted
from clustergauge.reports import evaluation_rows as rows
from clustergauge.reports.evaluation_charts import cluster_names, evenly_ranked
from clustergauge.reports.maps import colour_of
from clustergauge.reports.views.cells import percent
from clustergauge.reports.views.charts import Blade, Profile, largest
from clustergauge.reports.views.document import Block, Chart, Heading, Table
from clustergauge.runtime.arrays import Column
from clustergauge.scoring.evaluation import Evaluation
from clustergauge.scoring.uncertainty import Uncertainty

KEY_MEASURES = ("fuzzy_silhouette", "partition_coefficient", "soft_adjusted_rand")

_IN_TEXT, _ON_PAGE = 10, 300
_BLADES, _STEPS = 25, 100
_UNCERTAIN = "a second cluster is at least half as likely as the first"


def finding(result: Evaluation) -> str:
    if (found := result._uncertainty) is None:
        return ""
    mean = f"A row's largest membership averages {_mean(found):.2f}"
    if not (count := len(found.rows)):
        return f"{mean}, and no row is uncertain."
    share = percent(count / len(found.labelled)).text
    return f"{mean}, and {counted(count, 'row is', 'rows are')} uncertain ({share}): {_UNCERTAIN}."


def tables(result: Evaluation, most: int = _IN_TEXT) -> list[Table]:
    if (found := result._uncertainty) is None or not len(found.rows):
        return []
    table = {name: column[:most] for name, column in found.table().items()}
    ids = rows.identifying_columns(result, found.rows[:most])
    columns: dict[str, Column] = {
        "cluster": cluster_names(result, table["cluster"]),
        "membership": table["membership"],
        "second cluster": cluster_names(result, table["second_cluster"]),
        "its membership": table["second_membership"],
    }
    caption = "The closest first."
    if len(found.rows) > most:
        caption += (
            f" Shown: {most} of {len(found.rows):,}. To get them all, give --save-points FILE, or "
            'in Python result.to_pandas("uncertain").'
        )
    caption += rows.counting(ids)
    return [Table("Uncertain rows", ids | columns, caption, max_rows=most, compact=True)]


def section(result: Evaluation) -> Iterator[Block]:
    for table in tables(result, _ON_PAGE):
        yield from (Heading(table.title), table)


def charts(result: Evaluation) -> Iterator[Chart]:
    if (found := result._uncertainty) is None:
        return
    given, values = found.partition, found.ranks.largest
    shown, blades = largest(given.sizes, _BLADES), []
    names, colours = cluster_names(result, given.names[shown]), colour_of(given, shown).tolist()
    for code, name, colour in zip(shown, names, colours, strict=True):
        members = given.members(code)
        members = members[np.argsort(-values[members], kind="stable")]
        ranked = evenly_ranked(values[members], given.weights_of(members), _STEPS)
        blades.append(
            Blade(name, ranked, given.sizes[code], None if code == given.noise else colour)
        )
    some = f" The {_BLADES} largest of {given.k:,} clusters are drawn." * (given.k > _BLADES)
    yield Profile(
        title="Largest memberships",
        caption="Each row is a thin bar, sorted within its cluster. At 1 the row belongs to that "
        f"cluster alone, and a shorter bar is shared with others.{some}",
        x_label="largest membership",
        y_label="cluster",
        blades=blades,
        levels={f"mean {_mean(found):.2f}": _mean(found)},
    )


def _mean(found: Uncertainty) -> float:
    weights = found.partition.weights_of(found.labelled)
    return float(np.average(found.ranks.largest[found.labelled], weights=weights))
