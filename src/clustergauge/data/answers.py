"""Raters' answers to an intrusion study, from files, folders, tables and Python values."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from clustergauge.data.specs import file_and_part
from clustergauge.data.tables import as_polars, is_frame
from clustergauge.errors import InputError, Notes, counted, listed, unknown_name
from clustergauge.formats.files import StrPath, display_name, exists, read_bytes
from clustergauge.formats.intrusion import (
    STUDY_FILES,
    Item,
    Key,
    Submission,
    as_submission,
    check_version,
    parse_json,
)
from clustergauge.formats.readers import is_table_file, read_table
from clustergauge.formats.tables.layout import looks_like_unit
from clustergauge.formats.tables.table import Table
from clustergauge.formats.text import decode
from clustergauge.runtime.arrays import Ints, is_absent

_FORMS = "the files that raters saved, or a table with the columns rater, item and answer"
_OPENS_JSON = re.compile(rb"[\xef\xbb\xbf\xfe\xff\0\s]*\{")  # after any byte-order mark
_NUMBERED = re.compile(r"(?:option[ _]?)?([0-9]{1,9})(?:[.,]0+)?", re.IGNORECASE)
_NO_ANSWER = {"", "na", "n/a", "nan", "null", "none", "-", "skip", "skipped"}
_TOTAL = re.compile("((grand )?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)
# Each in order of preference, without case or punctuation. Platforms put "Input." before the
# columns of tasks.csv, and "Answer." before what the rater gave.
_COLUMN_NAMES = {
    "rater": ("rater", "raterid", "workerid", "worker", "prolificpid", "participantid",
              "participant", "annotator", "annotatorid"),
    "item": ("item", "itemid", "inputitem"),
    "answer": ("answer", "answeranswer", "answeranswerlabel", "outputanswer", "choice", "response"),
}  # fmt: skip


@dataclass(frozen=True)
class Answers:
    """For each answer, the positions of its rater in `names`, its item, and the option chosen.

    `paths` are the files and folders that were named.
    """

    names: list[str]
    raters: Ints
    items: Ints
    choices: Ints
    automatic: bool = False
    paths: Sequence[StrPath] = ()

    @classmethod
    def of(cls, choices: Mapping[tuple[str, int], int], automatic: bool = False) -> "Answers":
        """From the option that each rater chose for each item."""
        names = sorted({rater for rater, _ in choices})
        numbers = {name: number for number, name in enumerate(names)}
        rows = sorted((numbers[rater], item, choice) for (rater, item), choice in choices.items())
        raters, items, chosen = np.array(rows, np.int64).reshape(-1, 3).T
        return cls(names, raters, items, chosen, automatic)


@dataclass(frozen=True)
class _Entry:
    """One answer as it was given. `place` says where, for messages."""

    rater: str
    item: str
    answer: Any
    place: str
    study: str | None = None


def automatic_answers(key: Key) -> Answers | None:
    """The automatic rater's, which a key holds if the study was made with texts."""
    picks = {("automatic", n): i.automatic - 1 for n, i in enumerate(key.items) if i.automatic}
    return Answers.of(picks, automatic=True) if picks else None


def prepare_answers(
    source: Any, key: Key, *, exclude: Any, sheet: str | None, encoding: str | None, notes: Notes
) -> Answers:
    """Of a rater's answers to one item the last counts: by time saved, or else by row."""
    reader = _Reader(key, sheet, encoding, notes)
    reader.read(source)
    spellings: dict[str, str] = {}
    choices: dict[tuple[str, int], int] = {}
    repeated = changed = blank = 0
    for entry in [*_saved_entries(reader.submissions, key, notes), *reader.entries]:
        number = _item_number(entry, key, reader.item_numbers)
        choice = _choice(entry, key.items[number])
        if choice is None:
            blank += 1
            continue
        cell = spellings.setdefault(entry.rater.casefold(), entry.rater), number
        repeated += cell in choices
        changed += choices.get(cell, choice) != choice
        choices[cell] = choice
    if blank:
        notes.add(f"Left out {counted(blank, 'blank answer')}.")
    if repeated:
        notes.add(
            f"{counted(repeated, 'answer')} repeated an earlier one by the same rater to the same "
            f"item ({changed:,} with another choice). Only the latest counts."
        )
    if excluded := _named_raters(exclude, spellings):
        notes.add(f"Left out the answers of {', '.join(sorted(excluded))}, as asked.")
        choices = {cell: choice for cell, choice in choices.items() if cell[0] not in excluded}
    if not choices:
        raise InputError(f"There are no answers to score. Give {_FORMS}.")
    return replace(Answers.of(choices), paths=reader.paths)


def answer_files(path: StrPath, notes: Notes | None = None) -> list[Path]:
    """The file itself, or a folder's answers, without the files of a study."""
    folder = Path(path).expanduser()
    if not (exists(folder) and folder.is_dir()):
        return [folder]
    visible = [
        f for f in sorted(folder.glob("[!.~]*")) if f.is_file() and f.name not in STUDY_FILES
    ]
    files = [file for file in visible if is_table_file(file)]
    if notes is not None and (others := [file.name for file in visible if file not in files]):
        notes.add(f"Passed over {listed(others)} in {folder}. Name any that holds answers.")
    if not files:
        raise InputError(f"The folder {folder} holds no answers. Give {_FORMS}.")
    return files


class _Reader:
    """Gathers the questionnaire's `submissions`, and the `entries` of tables and Python values."""

    def __init__(self, key: Key, sheet: str | None, encoding: str | None, notes: Notes) -> None:
        self.item_numbers = {item.id.lower(): n for n, item in enumerate(key.items)}
        self.submissions: list[Submission] = []
        self.entries: list[_Entry] = []
        self.paths: list[StrPath] = []
        self._sheet, self._encoding, self._notes = sheet, encoding, notes

    def read(self, source: Any) -> None:
        if isinstance(source, str | os.PathLike):
            self.paths.append(source)
            self._read_path(source)
        elif is_frame(source):
            self._read_table(Table(as_polars(source)))
        elif isinstance(source, Mapping):
            self._read_mapping(source)
        elif isinstance(source, list | tuple) and len(source) == 3 and self._is_item(source[1]):
            self._add(*source)
        elif isinstance(source, Iterable) and not isinstance(source, bytes):
            for part in source:
                self.read(part)
        else:
            raise _unreadable(source)

    def _read_path(self, path: StrPath) -> None:
        file, sheet = file_and_part(str(Path(path).expanduser()))
        if file:
            self._read_file(Path(file), sheet or self._sheet)
        else:
            for found in answer_files(path, self._notes):
                self._read_file(found, None)

    def _read_file(self, path: Path, sheet: str | None) -> None:
        name, content, notes = display_name(path), read_bytes(path), self._notes
        if _OPENS_JSON.match(content) or (content and path.suffix.lower() == ".json"):
            # The questionnaire saves UTF-8, whatever the encoding of the tables beside it.
            data = parse_json(decode(content, name, encoding=None, notes=notes), name)
            self.submissions.append(as_submission(data, name))
            return
        # Tests for stray rows would lose a rater called Max, or one who answers in words.
        table = read_table(
            path,
            sheet=sheet,
            encoding=self._encoding,
            notes=notes,
            find_strays=False,
            content=content,
        )
        self._read_table(table)

    def _read_table(self, table: Table) -> None:
        self.entries += _table_entries(table, self.item_numbers, self._notes)

    def _read_mapping(self, source: Mapping[Any, Any]) -> None:
        if "format" in source:
            self.submissions.append(as_submission(source, f"entry {len(self.submissions)}"))
            return
        if not set(_COLUMN_NAMES) <= set(source):
            raise _unreadable(source)
        columns = [np.atleast_1d(np.array(source[name], object)) for name in _COLUMN_NAMES]
        if len({len(column) for column in columns}) > 1:
            raise InputError("The columns rater, item and answer differ in length.")
        for cells in zip(*columns, strict=True):
            self._add(*cells)

    def _add(self, rater: Any, item: Any, answer: Any) -> None:
        place = f"answer {len(self.entries)} (counting from 0)"
        if not _text_of(rater):
            raise InputError(f"There is no rater in {place}.")
        self.entries.append(_Entry(_text_of(rater), _text_of(item), answer, place))

    def _is_item(self, value: Any) -> bool:
        """Tells (rater, item, answer) from three files."""
        if not isinstance(value, str):
            return False
        return value.lower() in self.item_numbers or (value.isalnum() and not exists(value))


def _unreadable(source: Any) -> InputError:
    return InputError(f"Cannot read answers from {source!r:.60}. Give {_FORMS}.")


def _table_entries(table: Table, item_numbers: Mapping[str, int], notes: Notes) -> Iterator[_Entry]:
    """A row for each answer, or a row for each rater with the items' ids as the header."""
    frame, origin = table.frame, table.origin
    name = origin.file or "the table of answers"
    if not origin.has_header and frame.width == 3 and _text_of(frame[0, 1]).lower() in item_numbers:
        notes.add(f"Took the columns of {name} as rater, item and answer.")
        frame = frame.rename(dict(zip(frame.columns, _COLUMN_NAMES, strict=True)))
    columns = {re.sub(r"[\W_]", "", column.casefold()): column for column in frame.columns}
    roles = {
        role: column
        for role, aliases in _COLUMN_NAMES.items()
        if (column := next((columns[alias] for alias in aliases if alias in columns), None))
    }
    item_columns = [column for column in frame.columns if column.strip().lower() in item_numbers]
    needed, sole_rater = ["rater"] if item_columns else list(_COLUMN_NAMES), ""
    if "rater" not in roles and "answer" in roles and "option1" in columns and origin.file:
        notes.add("A copy of the tasks with a column of answers counts as one rater's.")
        needed.remove("rater")
        sole_rater = str(Path(name).with_suffix(""))
    if missing := [role for role in needed if role not in roles]:
        header = listed(frame.columns) if origin.has_header else "no header"
        raise InputError(
            f"There is no column {missing[0]!r} in {name}, which has {header}. Give the columns "
            "rater, item and answer (the option's number)."
        )
    for number, row in enumerate(frame.iter_rows(named=True)):
        cells, place = {key: _text_of(cell) for key, cell in row.items()}, origin.place(number)
        if _is_stray(cells, item_numbers):
            notes.add(f"Left out {place}: totals, units or a header, not answers.")
            continue
        if version := cells.get(columns.get("formatversion", "")):
            check_version(int(version) if re.fullmatch("[0-9]{1,9}", version) else 0, name)
        study = cells.get(columns.get("study", "")) or None
        rater = sole_rater or cells[roles["rater"]]
        given = [(item, cells[item]) for item in item_columns]
        for item, answer in given or [(cells[roles["item"]], cells[roles["answer"]])]:
            if rater and item:
                yield _Entry(rater, item, answer, place, study)
            elif answer:
                raise InputError(f"The answer in {place} has no {'item' if rater else 'rater'}.")


def _is_stray(cells: Mapping[str, str], item_numbers: Mapping[str, int]) -> bool:
    texts = [text for text in cells.values() if text]
    if not texts or any(text.lower() in item_numbers and text not in cells for text in texts):
        return False
    return bool(_TOTAL.fullmatch(texts[0])) or all(looks_like_unit(t) or t in cells for t in texts)


def _saved_entries(submissions: Sequence[Submission], key: Key, notes: Notes) -> Iterator[_Entry]:
    """Files are one rater's if they bear one name, or continue each other in one sitting."""
    submissions = sorted(submissions, key=lambda submission: submission.saved)
    for submission in submissions:
        _check_study(submission.study, key, submission.source)
    sittings = defaultdict(set)
    for submission, rater in zip(submissions, _raters_of(submissions, notes), strict=True):
        sittings[rater.casefold()].add(submission.sitting)
        if len(sittings[rater.casefold()]) == 2:
            notes.warn(
                f"Files from several sittings bear the name {rater}, and count as one rater's. If "
                'they are different people, change "rater" in one file.'
            )
        for item, answer in submission.answers.items():
            yield _Entry(rater, _text_of(item), answer, submission.source)


def _raters_of(submissions: Sequence[Submission], notes: Notes) -> list[str]:
    """Whose each file is, given in order of time. A rater goes by the last name that they typed."""
    last_named = {file.sitting: file for file in submissions if file.sitting and file.rater}
    following = {sitting: (file, file.rater) for sitting, file in last_named.items()}
    raters = []
    for file in reversed(submissions):
        later, rater = following.get(file.sitting, (file, file.rater or file.sitting))
        if file.sitting and file.rater:
            rater = rater if _is_one_rater(file, later, notes) else file.rater
            following[file.sitting] = file, rater
        raters.append(rater)
    return raters[::-1]


def _is_one_rater(earlier: Submission, later: Submission, notes: Notes) -> bool:
    """The questionnaire of release 0.1 let a second rater go on in the first one's sitting."""
    if earlier.rater.casefold() in map(str.casefold, [later.rater, *later.former_names]):
        return True
    both = f"{earlier.rater} and {later.rater} saved from one sitting"
    same = sum(later.answers.get(item) == answer for item, answer in earlier.answers.items())
    if same == len(earlier.answers):
        notes.warn(
            f"{both}, and no answer was changed, so they count as one rater. If they are different "
            f'people, change "sitting" in {later.source}.'
        )
        return True
    notes.warn(
        f"{both}, and count as two raters, but {later.rater} may have inherited the "
        f'{counted(same, "answer")} that they share. If they are one person, change "rater" in '
        f"{earlier.source}."
    )
    return False


def _check_study(study: str, key: Key, place: str) -> None:
    if study.lower() != key.study.lower():
        raise InputError(
            f"The answers in {place} belong to another study ({study[:40]}, not {key.study}). "
            "Score them with that study's key, or leave them out."
        )


def _item_number(entry: _Entry, key: Key, item_numbers: Mapping[str, int]) -> int:
    if (number := item_numbers.get(entry.item.strip().lower())) is not None:
        return number
    if entry.study is not None:
        _check_study(entry.study, key, entry.place)
    raise InputError(
        f"The item {entry.item[:40]!r} in {entry.place} is not in this study. It is mistyped, or "
        "the answers belong to another study and need its key."
    )


def _choice(entry: _Entry, item: Item) -> int | None:
    """The option's position, from its number or else its words. None if there is no answer."""
    text = _text_of(entry.answer)
    if (numbered := _NUMBERED.fullmatch(text)) and 1 <= int(numbered[1]) <= len(item.options):
        return int(numbered[1]) - 1
    for fold in (str, lambda words: normalize("NFKC", words).casefold().removeprefix("'")):
        if fold(text) in (options := [fold(option) for option in item.options]):
            return options.index(fold(text))
    if text.casefold() in _NO_ANSWER:
        return None
    raise InputError(
        f"The answer {text[:40]!r} in {entry.place} is no option of the item {item.id}. "
        f"Give the option's number, from 1 to {len(item.options)}."
    )


def _named_raters(names: Any, spellings: Mapping[str, str]) -> set[str]:
    """One name or several, in any letter case."""
    several = isinstance(names, Iterable) and not isinstance(names, str)
    typed = [_text_of(name) for name in (names if several else [names]) if name is not None]
    if unknown := [name for name in typed if name.casefold() not in spellings]:
        raise unknown_name("rater", unknown[0], spellings.values())
    return {spellings[name.casefold()] for name in typed}


def _text_of(cell: Any) -> str:
    """A cell as it was typed: the 3.0 of a column with gaps is "3", and a gap is ""."""
    if is_absent(cell):
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
