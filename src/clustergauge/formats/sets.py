"""Files of sets: a set a line, as SNAP and most programs for communities write them, or JSON."""

import json
import re
from typing import Any

from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import StrPath, display_name, plain_suffix
from clustergauge.formats.readers import is_data_file
from clustergauge.formats.text import read_text


def may_hold_sets(path: StrPath) -> bool:
    """Going by its name."""
    return plain_suffix(path) == ".json" or not is_data_file(path)


def read_sets(path: StrPath, *, encoding: str | None, notes: Notes) -> Any:
    """The sets in JSON, or a list of ids for each line, by its number from 1.

    Tabs part the ids of a file that has any, so that they may hold spaces. Otherwise commas or
    spaces do. Blank lines, and those that start with #, are skipped.
    """
    text = read_text(path, encoding=encoding, notes=notes)
    if plain_suffix(path) == ".json":
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{display_name(path)} is not JSON: {error}.") from None
    lines = {
        number: line
        for number, line in enumerate(map(str.strip, text.split("\n")), 1)
        if line and not line.startswith("#")
    }
    marks = (mark for mark in "\t," if any(mark in line for line in lines.values()))
    between = re.compile(rf"\s*{next(marks, ' ')}\s*")
    return {number: list(filter(None, between.split(line))) for number, line in lines.items()}
