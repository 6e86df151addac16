"""Labellings scored on the rows that all of them put in a cluster."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.errors import InputError, Notes, counted
from clustergauge.inference.intervals import Intervals
from clustergauge.scoring.panel import score_labelings
from clustergauge.scoring.request import Outcome


def on_shared_rows(
    held: Intervals, names: Sequence[Any], settings: dict[str, Any]
) -> Outcome | None:
    """None if the labellings cluster the same rows, so that there is nothing to restrict."""
    given = {name: held.dataset.labelings[name] for name in names}
    clustered = [one.with_noise("drop").codes >= 0 for one in given.values()]
    if all(np.array_equal(rows, clustered[0]) for rows in clustered):
        return None
    shared = np.logical_and.reduce(clustered)
    if not shared.any():
        raise InputError("The labellings share no clustered row. Compare them on all rows.")
    if held.data_changed:
        raise InputError("X has been changed in place since it was compared. Compare again.")
    dataset = replace(held.dataset, labelings={name: p.only(shared) for name, p in given.items()})
    scored = score_labelings(dataset, held.measures, held.options)
    rows = counted(round(dataset.labelings[names[0]].n), "row")
    notes = Notes([f"Only the {rows} that no labelling leaves as noise or unlabelled count."])
    return Outcome(dataset, held.measures, held.options, scored, notes, settings)
