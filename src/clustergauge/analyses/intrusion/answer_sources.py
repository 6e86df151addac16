"""Reads answers from files, folders, frames and Python values."""

import codecs
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from clustergauge.analyses.intrusion.answer_tables import Row, rows_of, text_of
from clustergauge.errors import InputError, Notes
from clustergauge.formats.intrusion import stored
from clustergauge.formats.intrusion.answers import Submission, as_submission
from clustergauge.formats.intrusion.folder import STUDY_FILES
from clustergauge.formats.intrusion.key import Key
from clustergauge.formats.paths import exists
from clustergauge.formats.tables.texts import is_table_file
from clustergauge.formats.text import display_name, read_bytes
from clustergauge.inputs.frames.columns import is_frame

FORMS = "the files that raters saved, or a table with the columns rater, item and answer"


def answer_files(path: str | os.PathLike[str]) -> list[Path]:
    """The file itself, or a folder's answers, without the files of a study."""
    folder = Path(path).expanduser()
    if not os.path.isdir(folder):  # noqa: PTH112, never raises
        return [folder]
    files = [
        file
        for file in sorted(folder.glob("[!.~]*"))
        if (file.suffix.lower() == ".json" or is_table_file(file)) and file.name not in STUDY_FILES
    ]
    if not files:
        raise InputError(f"The folder {folder} holds no answers. Give {FORMS}.")
    return files


@dataclass
class Sources:
    key: Key
    item_ids: Mapping[str, int]
    encoding: str | None
    notes: Notes
    submissions: list[Submission] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def add(self, source: Any) -> None:
        if isinstance(source, str | os.PathLike):
            for file in answer_files(source):
                self._add_file(file)
        elif is_frame(source):
            self.rows += rows_of(source, self.item_ids, self.notes)
        elif isinstance(source, Mapping):
            self._add_mapping(source)
        elif isinstance(source, list | tuple) and len(source) == 3 and self._is_item(source[1]):
            self._add_answer(*source)
        elif isinstance(source, Iterable) and not isinstance(source, bytes):
            for part in source:
                self.add(part)
        else:
            raise InputError(f"Cannot read answers from {source!r:.60}. Give {FORMS}.")

    def _add_file(self, path: Path) -> None:
        from clustergauge.formats.tables.reading import read_table

        name = display_name(path)
        # Standard input can be read only once, so it is taken for a table.
        content = read_bytes(path).removeprefix(codecs.BOM_UTF8) if path.is_file() else b""
        if content.lstrip().startswith(b"{") or (content and path.suffix.lower() == ".json"):
            data = stored.parse(content.decode(errors="replace"), name)
            self.submissions.append(as_submission(data, name))
        else:
            self.add(read_table(path, encoding=self.encoding, notes=self.notes))

    def _add_mapping(self, source: Mapping[Any, Any]) -> None:
        if "format" in source:
            self.submissions.append(as_submission(source, f"entry {len(self.submissions)}"))
            return
        if not {"rater", "item", "answer"} <= set(source):
            raise InputError(f"Cannot read answers from {source!r:.60}. Give {FORMS}.")
        cells = [np.atleast_1d(np.array(source[n], object)) for n in ("rater", "item", "answer")]
        if len({len(column) for column in cells}) > 1:
            raise InputError("The columns rater, item and answer differ in length.")
        for answer in zip(*cells, strict=True):
            self._add_answer(*answer)

    def _add_answer(self, rater: Any, item: Any, answer: Any) -> None:
        place = f"answer {len(self.rows)} (counting from 0)"
        if not text_of(rater):
            raise InputError(f"There is no rater in {place}.")
        self.rows.append(Row(text_of(rater), text_of(item), answer, place))

    def _is_item(self, value: Any) -> bool:
        """Tells (rater, item, answer) from three files."""
        is_code = isinstance(value, str) and value.isalnum() and not exists(value)
        return is_code or (isinstance(value, str) and value.lower() in self.item_ids)
