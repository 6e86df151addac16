"""Decides which cells of text are one label or category, and which stand for an empty cell."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from clustergauge.errors import Notes
from clustergauge.formats.tables.numbers import ABSENT_WORDS

if TYPE_CHECKING:
    import polars as pl

_MERGES_LISTED = 3
_WHOLE_NUMBER = re.compile(r"([-+]?[0-9]{1,19})(\.0*)?")


def cell_counts(text: pl.Series) -> Counter[str]:
    return Counter(dict(text.alias("cell").drop_nulls().value_counts().iter_rows()))


def standard_spellings(name: str, counts: Mapping[str, int], notes: Notes) -> dict[str, str | None]:
    """For each cell of the column so named, the commonest spelling of its label, or None if it
    stands for an empty cell."""
    spellings: dict[str, list[str]] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
        spellings.setdefault(folded_label(cell), []).append(cell)
    absent = [key for key in spellings if key in ABSENT_WORDS]
    # Among codes such as EU and APAC, NA is a region or a country.
    others = [found[0].strip() for key, found in spellings.items() if key not in absent]
    if len(others) > 1 and all(re.fullmatch("[A-Z]{2,5}", label) for label in others):
        absent = [key for key in absent if key != "na"]
    if words := [spellings[key][0] for key in absent if key]:
        notes.add(f"In {name!r}, took {', '.join(map(repr, words))} to mean an empty cell.")
    merged = [found for key, found in spellings.items() if found[1:] and key not in absent]
    if merged:
        listed = "; ".join(" = ".join(map(repr, found[:4])) for found in merged[:_MERGES_LISTED])
        more = f"; and {len(merged) - _MERGES_LISTED:,} more" if merged[_MERGES_LISTED:] else ""
        notes.changed(
            f"In {name!r}, labels that differ only in case, spacing or a final point or .0 "
            f"count as one: {listed}{more}."
        )
    return {
        cell: None if key in absent else found[0].strip()
        for key, found in spellings.items()
        for cell in found
    }


def folded_label(label: str) -> str:
    """What all spellings of one label have in common."""
    folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return re.sub(r"^(-?[0-9]+)[.,]0+$|(?<=[^\W\d]{2})\.$", r"\1", folded)


def as_whole_numbers(labels: Mapping[str, str | None]) -> Mapping[str, Any]:
    """The same mapping to integers, if every label is one and no two would become the same."""
    integers: dict[str | None, int] = {}
    for label in set(filter(None, labels.values())):
        if not (match := _WHOLE_NUMBER.fullmatch(label)) or abs(int(match[1])) >= 2**63:
            return labels
        integers[label] = int(match[1])
    if len(set(integers.values())) < len(integers):
        return labels
    return {cell: integers.get(label) for cell, label in labels.items()}
