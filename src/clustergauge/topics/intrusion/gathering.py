"""Settles on one answer for each rater and item."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from clustergauge.errors import InputError, Notes, counted, unknown_name
from clustergauge.formats.intrusion.answers import Submission
from clustergauge.formats.intrusion.key import Item, Key
from clustergauge.runtime.arrays import Ints
from clustergauge.topics.intrusion.answer_sources import FORMS, Sources
from clustergauge.topics.intrusion.answer_tables import Row, text_of

_NUMBERED = re.compile(r"(?:option[ _]?)?([0-9]{1,9})(?:[.,]0+)?", re.IGNORECASE)
_NO_ANSWER = {"", "na", "n/a", "nan", "null", "none", "-", "skip", "skipped"}


@dataclass(frozen=True)
class Responses:
    """For each answer, the positions of its rater in `names`, its item, and the option chosen."""

    names: list[str]
    raters: Ints
    items: Ints
    choices: Ints

    @classmethod
    def of(cls, chosen: Mapping[tuple[str, int], int]) -> "Responses":
        names = sorted({rater for rater, _ in chosen})
        numbers = {name: number for number, name in enumerate(names)}
        rows = sorted((numbers[rater], item, choice) for (rater, item), choice in chosen.items())
        raters, items, choices = np.array(rows, np.int64).reshape(-1, 3).T
        return cls(names, raters, items, choices)

    @classmethod
    def automatic(cls, key: Key) -> "Responses":
        picks = {n: item.automatic - 1 for n, item in enumerate(key.items) if item.automatic}
        return cls.of({("automatic", n): pick for n, pick in picks.items()})


def gather(
    answers: Any, key: Key, exclude: Sequence[str], encoding: str | None, notes: Notes
) -> Responses:
    """Of a rater's answers to one item the last counts: by time saved, or else by row."""
    found = Sources(key, {item.id.lower(): n for n, item in enumerate(key.items)}, encoding, notes)
    found.add(answers)
    spellings: dict[str, str] = {}
    chosen: dict[tuple[str, int], int] = {}
    repeated = changed = blank = 0
    for row in [*_saved_rows(found.submissions, key, notes), *found.rows]:
        number = _item_number(row, key, found.item_ids)
        choice = _choice(row, key.items[number])
        if choice is None:
            blank += 1
            continue
        cell = spellings.setdefault(row.rater.casefold(), row.rater), number
        repeated += cell in chosen
        changed += chosen.get(cell, choice) != choice
        chosen[cell] = choice
    if blank:
        notes.add(f"Left out {counted(blank, 'blank answer')}.")
    if repeated:
        notes.add(
            f"{counted(repeated, 'answer')} repeated an earlier one by the same rater to the same "
            f"item ({changed:,} with another choice). Only the latest counts."
        )
    for name in exclude:
        if name.casefold() not in spellings:
            raise unknown_name("rater", name, spellings.values())
    if left_out := {spellings[name.casefold()] for name in exclude}:
        notes.add(f"Left out the answers of {', '.join(sorted(left_out))}, as asked.")
        chosen = {cell: choice for cell, choice in chosen.items() if cell[0] not in left_out}
    if not chosen:
        raise InputError(f"There are no answers to score. Give {FORMS}.")
    return Responses.of(chosen)


def _saved_rows(submissions: list[Submission], key: Key, notes: Notes) -> Iterator[Row]:
    """Files are one rater's if they come from one sitting, or bear one name."""
    submissions = sorted(submissions, key=lambda submission: submission.saved)
    names = {s.sitting: s.rater for s in submissions if s.sitting and s.rater}
    sittings = defaultdict(set)
    for submission in submissions:
        _check_study(submission.study, key, submission.source)
        rater = names.get(submission.sitting, submission.rater or submission.sitting)
        sittings[rater.casefold()].add(submission.sitting)
        if submission.rater and submission.rater.casefold() != rater.casefold():
            notes.warn(
                f"{submission.rater} and {rater} saved from one sitting, so they count as one "
                "rater. Between raters, choose Start again in the questionnaire."
            )
        if len(sittings[rater.casefold()]) == 2:
            notes.warn(
                f"Files from several sittings bear the name {rater}, and count as one rater's. If "
                'they are different people, change "rater" in one file.'
            )
        for item, answer in submission.answers.items():
            yield Row(rater, text_of(item), answer, submission.source)


def _check_study(study: str, key: Key, place: str) -> None:
    if study.lower() != key.study.lower():
        raise InputError(
            f"The answers in {place} belong to another study ({study[:40]}, not {key.study}). "
            "Score them with that study's key, or leave them out."
        )


def _item_number(row: Row, key: Key, item_ids: Mapping[str, int]) -> int:
    if row.study is not None and row.item.strip().lower() not in item_ids:
        _check_study(row.study, key, row.place)
    number = item_ids.get(row.item.strip().lower())
    if number is None:
        raise InputError(
            f"The item {row.item[:40]!r} in {row.place} is not in this study. It is mistyped, or "
            "the answers belong to another study and need its key."
        )
    return number


def _choice(row: Row, item: Item) -> int | None:
    """The option's position, from its number or else its words. None if there is no answer."""
    text = text_of(row.answer)
    if (numbered := _NUMBERED.fullmatch(text)) and 1 <= int(numbered[1]) <= len(item.options):
        return int(numbered[1]) - 1
    for fold in (str, lambda words: normalize("NFKC", words).casefold().removeprefix("'")):
        if fold(text) in (options := [fold(option) for option in item.options]):
            return options.index(fold(text))
    if text.casefold() in _NO_ANSWER:
        return None
    raise InputError(
        f"The answer {text[:40]!r} in {row.place} is no option of the item {item.id}. "
        f"Give the option's number, from 1 to {len(item.options)}."
    )
