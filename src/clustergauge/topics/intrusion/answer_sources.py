"""Reads answers from files, folders, frames and Python values."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from clustergauge.data.frames.columns import is_frame
from clustergauge.errors import InputError, Notes, listed
from clustergauge.formats.files import exists
from clustergauge.formats.intrusion import stored
from clustergauge.formats.intrusion.answers import Submission, as_submission
from clustergauge.formats.intrusion.folder import STUDY_FILES
from clustergauge.formats.intrusion.key import Key
from clustergauge.formats.tables.texts import is_table_file
from clustergauge.formats.text import decode, display_name, read_bytes
from clustergauge.topics.intrusion.answer_tables import Row, rows_of, text_of

FORMS = "the files that raters saved, or a table with the columns rater, item and answer"
_OPENS_JSON = re.compile(rb"[\xef\xbb\xbf\xfe\xff\0\s]*\{")  # after any byte-order mark


def answer_files(path: str | os.PathLike[str], notes: Notes | None = None) -> list[Path]:
    """The file itself, or a folder's answers, without the files of a study."""
    folder = Path(path).expanduser()
    if not os.path.isdir(folder):  # noqa: PTH112, never raises
        return [folder]
    visible = [
        f for f in sorted(folder.glob("[!.~]*")) if f.is_file() and f.name not in STUDY_FILES
    ]
    files = [file for file in visible if is_table_file(file)]
    if notes is not None and (others := [file.name for file in visible if file not in files]):
        notes.add(f"Passed over {listed(others)} in {folder}. Name any that holds answers.")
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
            for file in answer_files(source, self.notes):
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
        content = read_bytes(path)
        if _OPENS_JSON.match(content) or (content and path.suffix.lower() == ".json"):
            # The questionnaire saves UTF-8, whatever the encoding of the tables beside it.
            data = stored.parse(decode(content, name, encoding=None, notes=self.notes), name)
            self.submissions.append(as_submission(data, name))
        else:
            # Tests for stray rows would lose a rater called Max, or one who answers in words.
            table = read_table(
                path, encoding=self.encoding, notes=self.notes, find_strays=False, content=content
            )
            self.add(table)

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
