"""Reads answers from a table, as a spreadsheet, a form or a crowd platform lays it out."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clustergauge.data.frames.columns import as_polars
from clustergauge.errors import InputError, Notes, listed
from clustergauge.formats.intrusion.stored import check_version
from clustergauge.formats.tables.layout import looks_like_unit
from clustergauge.formats.tables.origin import origin_of
from clustergauge.runtime.arrays import is_absent

# Each in order of preference, without case or punctuation. Platforms put "Input." before the
# columns of tasks.csv, and "Answer." before what the rater gave.
_NAMES = {
    "rater": ("rater", "raterid", "workerid", "worker", "prolificpid", "participantid",
              "participant", "annotator", "annotatorid"),
    "item": ("item", "itemid", "inputitem"),
    "answer": ("answer", "answeranswer", "answeranswerlabel", "outputanswer", "choice", "response"),
}  # fmt: skip


@dataclass(frozen=True)
class Row:
    """One answer as it was given. `place` says where, for messages."""

    rater: str
    item: str
    answer: Any
    place: str
    study: str | None = None


def rows_of(table: Any, item_ids: Mapping[str, int], notes: Notes) -> Iterator[Row]:
    """A row for each answer, or a row for each rater with the items' ids as the header."""
    origin, frame = origin_of(table), as_polars(table)
    name = origin.file or "the table of answers"
    if not origin.has_header and frame.width == 3 and text_of(frame[0, 1]).lower() in item_ids:
        notes.add(f"Took the columns of {name} as rater, item and answer.")
        frame = frame.rename(dict(zip(frame.columns, _NAMES, strict=True)))
    columns = {re.sub(r"[\W_]", "", column.casefold()): column for column in frame.columns}
    found = {
        role: next((columns[alias] for alias in aliases if alias in columns), None)
        for role, aliases in _NAMES.items()
    }
    as_header = [column for column in frame.columns if column.strip().lower() in item_ids]
    needed = ["rater"] if as_header else list(_NAMES)
    if not found["rater"] and found["answer"] and "option1" in columns and origin.file:
        notes.add("A copy of the tasks with a column of answers counts as one rater's.")
        needed.remove("rater")
    if missing := [role for role in needed if not found[role]]:
        header = listed(frame.columns) if origin.has_header else "no header"
        raise InputError(
            f"There is no column {missing[0]!r} in {name}, which has {header}. Give the columns "
            "rater, item and answer (the option's number)."
        )
    for number, cells in enumerate(frame.iter_rows(named=True)):
        place = origin.place(number)
        if _is_stray(cells, item_ids):
            notes.add(f"Left out {place}: totals, units or a header, not answers.")
            continue
        given = {role: text_of(cells[column]) for role, column in found.items() if column}
        if version := text_of(cells.get(columns.get("formatversion", ""))):
            check_version(int(version) if re.fullmatch("[0-9]{1,9}", version) else 0, name)
        study = text_of(cells.get(columns.get("study", ""))) or None
        rater = given.get("rater", str(Path(name).with_suffix("")) if "rater" not in needed else "")
        pairs = [(item, text_of(cells[item])) for item in as_header]
        for item, answer in pairs or [(given["item"], given["answer"])]:
            if answer and not (rater and item):
                raise InputError(f"The answer in {place} has no {'item' if rater else 'rater'}.")
            if rater and item:
                yield Row(rater, item, answer, place, study)


def _is_stray(cells: Mapping[str, Any], item_ids: Mapping[str, int]) -> bool:
    texts = [text for text in map(text_of, cells.values()) if text]
    if not texts or any(text.lower() in item_ids and text not in cells for text in texts):
        return False
    is_total = re.fullmatch("(?i)((grand )?totals?|sum|summe|gesamt|mean|average):?", texts[0])
    return bool(is_total) or all(looks_like_unit(t) or t in cells for t in texts)


def text_of(cell: Any) -> str:
    """A cell as it was typed: the 3.0 of a column with gaps is "3", and a gap is ""."""
    if is_absent(cell):
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
