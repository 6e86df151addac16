"""Two covers of the same rows, from sets or from files."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.cover import Cover, as_cover, on_same_members
from clustergauge.data.labels import label_column, number_labels
from clustergauge.data.partition import LEFT_OUT
from clustergauge.data.specs import file_and_part, listed_columns
from clustergauge.data.spellings import as_whole_numbers
from clustergauge.data.tables import ChunkedTable, find_columns, is_frame
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.formats.files import display_name
from clustergauge.formats.readers import read_table
from clustergauge.formats.sets import may_hold_sets, read_sets
from clustergauge.formats.tables.table import Table


def read_covers(truth: Any, cover: Any, encoding: str | None, notes: Notes) -> tuple[Cover, Cover]:
    """Both, with a row for each member of either."""
    given = {"truth": truth, "cover": cover}
    own = [read_cover(sets, role, encoding, notes) for role, sets in given.items()]
    if any(isinstance(sets, str | os.PathLike) for sets in given.values()):
        own = _spelled_alike(own)
    both = on_same_members(*own)
    if len(both[0].members) == sum(len(one.members) for one in own):
        true, found = (one.members[:1].tolist()[0] for one in own)
        raise InputError(
            f"truth and cover have no row in common: one has {true!r}, the other {found!r}. "
            "Use the same ids, of the same type, in both."
        )
    for role, one in zip(given, both, strict=True):
        if len(absent := one.members[one.sets_per_member == 0]):
            notes.changed(
                f"{counted(len(absent), 'row is', 'rows are')} in no set of {role} "
                f"({listed(absent, 5)}). Each counts as standing alone there."
            )
    return both


def read_cover(sets: Any, role: str, encoding: str | None, notes: Notes) -> Cover:
    """From what `as_cover` takes, a file of sets, or a table with a line per row and set."""
    if is_frame(sets):
        table = ChunkedTable.of(sets)
        return _of_table(table.whole(table.columns), "", role, notes)
    if not isinstance(sets, str | os.PathLike):
        return as_cover(sets, role)
    file, columns = file_and_part(os.fspath(sets))
    file, columns = (file, columns) if file else (columns, "")
    name = display_name(file)
    if columns or not may_hold_sets(file):
        return _of_table(read_table(file, encoding=encoding, notes=notes), columns, name, notes)
    return as_cover(read_sets(file, encoding=encoding, notes=notes), name)


def _of_table(table: Table, columns: str, role: str, notes: Notes) -> Cover:
    own = table.frame.columns
    names = find_columns(table, listed_columns(columns, own) or own)
    if len(names) != 2 or not table.frame.height:
        advice = (
            f"Name them, as in {role}:{own[0]},{own[-1]}. A file with a set a line ends in .txt."
            if table.origin.file and len(own) > 2
            else "Give just those, with a line for each row in each set."
        )
        raise InputError(
            f"{role} has {counted(table.frame.height, 'line')} of {listed(names)}. A table of "
            f"sets has two columns, the row's id and then its set. {advice}"
        )
    notes.add(f"In {role}, {names[0]!r} is the row and {names[1]!r} its set.")
    rows, members = number_labels(table.as_spelled(names[0]).to_numpy(), role)
    sets, set_names = number_labels(label_column(table, names[1], notes), role)
    if (rows == LEFT_OUT).any():
        row, lines = int(rows.argmin()), table.origin.rows
        place = f"row {row} (counted from 0)" if lines is None else f"line {lines[row]}"
        raise InputError(f"{role} has no {names[0]!r} at {place}. Fill it in, or remove the line.")
    if not (in_set := sets != LEFT_OUT).any():
        raise InputError(f"{role} has no sets: its column {names[1]!r} is empty.")
    used_rows, rows = np.unique(rows, return_inverse=True)
    used_sets, sets = np.unique(sets[in_set], return_inverse=True)
    return Cover.from_codes(rows[in_set], sets, members[used_rows], set_names[used_sets])


def _spelled_alike(covers: list[Cover]) -> list[Cover]:
    """A file cannot tell 7 from "7", so ids are compared as text, or as numbers if all are."""
    texts = [list(map(str, one.members.tolist())) for one in covers]
    meant = as_whole_numbers({text: text for own in texts for text in own})
    return [
        replace(one, members=np.array([meant[text] for text in own], object))
        for one, own in zip(covers, texts, strict=True)
    ]
