"""Decides, column by column, what is a feature, and says why the rest is not."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from clustergauge.data import codes, ordinal, roles
from clustergauge.data.dates import are_iso_dates
from clustergauge.data.options import Missing
from clustergauge.data.partition import Partition
from clustergauge.data.spellings import as_whole_numbers, folded_label, standard_spellings
from clustergauge.data.summaries import Digits, NumberSummary, TextSummary, VectorSummary
from clustergauge.data.survey import Survey
from clustergauge.data.transform import EMPTY_CATEGORY, MOST_INDICATORS, Encoding
from clustergauge.errors import NO_FEATURES, InputError, Notes, counted, listed
from clustergauge.formats.tables.numbers import describe_mistyped
from clustergauge.formats.tables.table import STORED_INDEX
from clustergauge.runtime.lazy import lazy

Kind: TypeAlias = Literal["numeric", "ordinal", "categorical", "text", "id"]

_IGNORED = "as asked"
_NOT_ASKED = "not among the columns asked for"
_LABELS = "in use as labels or truth"
_WEIGHTS = "in use as weights"
_CATEGORIES = "categories, which only the metric 'gower' can use"
_UNASKED_CATEGORIES = "categories, which this algorithm uses only if --columns names them"
_CONSTANT = "the same in every row"
_MANY_CATEGORIES = "too many different categories"
_KIND_BY_REASON: dict[str | None, Kind] = {
    None: "categorical",
    roles.AN_ID: "id",
    roles.FREE_TEXT: "text",
    roles.A_LABELLING: "categorical",
    roles.THE_LABELS: "categorical",
    _LABELS: "categorical",
    STORED_INDEX: "id",
}
_MOST_MISTYPED = 0.1
_MOST_MIXED_VALUES = 8
_MOST_IN_ADVICE = 4


@dataclass(frozen=True)
class Schema:
    """The kind of every column of a table, in its order; dates and vectors are numeric.

    `left_out` says why a column is no feature, and `levels` has those of each ordinal column,
    lowest first.
    """

    kinds: dict[str, Kind]
    left_out: dict[str, str]
    levels: dict[str, list[str]]


def choose_columns(
    survey: Survey,
    notes: Notes,
    *,
    asked: Sequence[str] | None,
    ignored: Collection[str],
    label_names: Collection[str],
    weights_name: str | None,
    labelings: Sequence[Partition],
    missing: Missing | None,
    by_gower: bool,
    all_kinds: bool,
    prefers_numbers: bool,
) -> tuple[Schema, Encoding]:
    """Columns that are `asked` for are used whatever they seem to be. `label_names` are those in
    use as labels or truth, and a copy of any of the `labelings` is no feature either.

    Categories are features `by_gower` or with `all_kinds`, which also ranks ordered answers.
    """
    in_use = dict.fromkeys(label_names, _LABELS) | (
        {weights_name: _WEIGHTS} if weights_name else {}
    )
    names = [name for name in survey.table.dtypes if name not in in_use] if asked is None else asked
    choice = _Choice(survey, notes, labelings, asked is not None, missing, by_gower, all_kinds)
    choice.left_out = {name: _IGNORED for name in names if name in ignored}
    for name in names:
        if name not in ignored:
            choice.consider(name)
    if asked is None:
        choice.settle_codes(label_names)
    choice.settle_categories(prefers_numbers)
    choice.fall_back_on_patterns(len(names))
    encoding = choice.encoding()
    _note_columns(encoding, choice.left_out, notes)
    _note_kinds(encoding, notes, by_default=all_kinds and not by_gower and asked is None)
    unconsidered = survey.table.dtypes.keys() - names
    reasons = {name: in_use.get(name, _NOT_ASKED) for name in sorted(unconsidered)}
    return _schema(survey, reasons | choice.left_out, encoding), encoding


def _schema(survey: Survey, left_out: dict[str, str], encoding: Encoding) -> Schema:
    import polars as pl

    dtypes = survey.table.dtypes
    kinds: dict[str, Kind] = dict.fromkeys(dtypes, "numeric")
    levels = {}
    for name in (*left_out, *encoding.categories):
        summary, dtype, reason = survey.summaries[name], dtypes[name], left_out.get(name)
        if isinstance(dtype, pl.Enum) and reason != roles.AN_ID:
            kinds[name], levels[name] = "ordinal", dtype.categories.to_list()
        elif reason is None or reason in _KIND_BY_REASON:
            kinds[name] = _KIND_BY_REASON[reason]
        elif not (
            survey.numbers(name) or isinstance(summary, VectorSummary) or dtype.is_temporal()
        ):
            is_category = isinstance(summary, TextSummary) and not summary.is_mostly_distinct
            kinds[name] = "categorical" if is_category else "text"
    for name, ranks in encoding.ranks.items():
        kinds[name], levels[name] = "ordinal", list(ranks)
    return Schema(kinds, left_out, levels)


@dataclass(eq=False)
class _Choice:
    survey: Survey
    notes: Notes
    labelings: Sequence[Partition]
    asked: bool
    missing: Missing | None
    by_gower: bool
    all_kinds: bool
    used: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    patterned: list[str] = field(default_factory=list)  # left out only for their values
    categories: dict[str, dict[str, int]] = field(default_factory=dict)  # with their counts
    ranks: dict[str, dict[str, float]] = field(default_factory=dict)
    vector_lengths: dict[str, int] = field(default_factory=dict)
    written_dates: list[str] = field(default_factory=list)

    def consider(self, name: str) -> None:
        summary, dtype = self.survey.summaries[name], self.survey.table.dtypes[name]
        if not self.asked and name in (aside := self.survey.table.origin.aside):
            self.left_out[name] = aside[name]
        elif not summary.n:
            self._refuse(name, "empty")
        elif isinstance(summary, NumberSummary):
            self._consider_numbers(name, summary)
        elif isinstance(summary, TextSummary):
            self._consider_cells(name, summary)
        elif isinstance(summary, VectorSummary) and len(summary.lengths) == 1 and summary.numbers.n:
            self._consider_vectors(name, summary)
        elif dtype.is_temporal() and self.asked:
            self.used.append(name)
        elif dtype.is_temporal():
            self.left_out[name] = roles.A_DATE
        elif hasattr(dtype, "inner"):
            self._refuse(name, "lists that are not vectors of one length")
        else:
            self._refuse(name, "neither numbers nor text")

    def _refuse(self, name: str, reason: str) -> None:
        if self.asked:
            raise InputError(f"Column {name!r} cannot be a feature: it is {reason}.")
        self.left_out[name] = reason

    def _consider_vectors(self, name: str, vectors: VectorSummary) -> None:
        """Quantised embeddings fit in bytes, where the ids of tokens or products do not."""
        are_integers = self.survey.table.dtypes[name].inner.is_integer()  # type: ignore[attr-defined]
        are_bytes = -128 <= vectors.numbers.low <= vectors.numbers.high <= 255
        if are_integers and not (are_bytes or self.asked):
            self.left_out[name] = "lists of large whole numbers, which may be ids"
        else:
            [self.vector_lengths[name]] = vectors.lengths
            self.used.append(name)

    def _consider_numbers(self, name: str, numbers: NumberSummary) -> None:
        if self.asked:
            self.used.append(name)
        elif reason := roles.role_by_name(name, numbers, self.survey):
            self.left_out[name] = reason
        elif self._is_mostly_empty(name, numbers.n):
            return
        elif reason := self._pattern_in(name, numbers):
            self.left_out[name] = reason
            self.patterned.append(name)
        else:
            self.used.append(name)

    def _pattern_in(self, name: str, numbers: NumberSummary) -> str | None:
        if numbers.low == numbers.high:
            return _CONSTANT
        if numbers.is_whole and self._repeats_labels(name):
            return roles.THE_LABELS
        return roles.role_by_values(name, numbers, self.survey)

    def _repeats_labels(self, name: str) -> bool:
        for labelling, cleared in zip(self.labelings, self._cleared, strict=True):
            pairing = name not in cleared and self.survey.pairing(name, labelling)
            if pairing and roles.is_copy_of_labels(pairing):
                return True
        return False

    @lazy
    def _cleared(self) -> list[set[str]]:
        return [self.survey.unlike(labelling) for labelling in self.labelings]

    def _is_mostly_empty(self, name: str, n_filled: int) -> bool:
        n_rows = self.survey.n_rows
        if self.asked or self.missing is not None or 2 * n_filled >= n_rows:
            return False
        self.left_out[name] = "mostly empty"
        self.notes.warn(
            f"Column {name!r} is empty in {n_rows - n_filled:,} of {n_rows:,} rows, "
            "so it was left out, not those rows. To use it, set missing to 'impute' or 'drop'."
        )
        return True

    def _consider_cells(self, name: str, text: TextSummary) -> None:
        """Text may still be numbers: with mistyped cells, leading zeros, or as TRUE and FALSE."""
        numbers, digits = self.survey.numbers(name), text.digits
        if self.asked and are_iso_dates(text.first_cells):
            self.written_dates.append(name)
            self.used.append(name)
        elif numbers is None:
            self._consider_text(name, text)
        elif digits and digits.first_mistyped and self._is_scale(name, text):
            self._consider_categories(name)  # as in "1 - Poor", 2, 3, 4, "5 - Excellent"
        elif digits and not self.asked and _is_code(numbers, digits):
            self.left_out[name] = roles.AN_ID
        elif digits and digits.first_mistyped:
            self._consider_mistyped(name, text, numbers, digits)
        else:
            self._consider_numbers(name, numbers)

    def _is_scale(self, name: str, text: TextSummary) -> bool:
        if not self.all_kinds or len(set(text.first_cells)) > ordinal.MOST_ANSWERS:
            return False
        spellings = standard_spellings(name, self.survey.cell_counts(name), Notes())
        return ordinal.is_scale(set(filter(None, spellings.values())))

    def _consider_mistyped(
        self, name: str, text: TextSummary, numbers: NumberSummary, digits: Digits
    ) -> None:
        table, rows = self.survey.table, digits.mistyped_rows
        fault = describe_mistyped(name, str(digits.first_mistyped), rows, table.origin)
        # A few values, such as 1, 2 and "3 or more", are categories.
        is_varied = len(set(text.first_cells)) > _MOST_MIXED_VALUES
        may_be_text = not self.asked or (self.all_kinds and not is_varied)
        if may_be_text and len(rows) > max(1, _MOST_MISTYPED * table.n_rows):
            self._consider_text(name, text, is_varied)
            if name in self.left_out and not roles.may_be_id_name(name):
                self.left_out[name] = "a mix of numbers and text"
                self.notes.warn(
                    f"{fault} With so many, the column was left out. "
                    "Correct them, or name it among the columns to use."
                )
            return
        self._consider_numbers(name, numbers)
        if name not in self.left_out:
            if self.missing == "error":
                raise InputError(f"{fault} Correct it, or leave the column out.")
            self.notes.warn(f"{fault} Such cells count as empty.")

    def _consider_text(self, name: str, text: TextSummary, seems_numeric: bool = False) -> None:
        if self.asked and not (self.by_gower or self.all_kinds):
            raise InputError(
                f"Column {name!r} holds text, such as {text.first_cells[0][:40]!r}, not "
                "numbers. Leave it out, or use the metric 'gower', which compares categories."
            )
        reason = None if self.asked else roles.role_of_text(name, text, self._repeats_labels)
        example = roles.number_with_unit(name, text)
        if reason is None and (self.asked or self.by_gower):
            self._consider_categories(name)
        elif reason is None and self.all_kinds and roles.may_be_the_answer(name):
            self.left_out[name] = roles.A_LABELLING
        elif (
            reason is None
            and self.all_kinds
            and (self._is_ordered(name) or not (example or seems_numeric))
        ):
            self._consider_categories(name)
        elif example:
            self.left_out[name] = "numbers with text attached"
            self.notes.warn(
                f"Column {name!r} was left out, since its numbers have text attached, as "
                f"in {example!r}. Remove that to use it. If it looks garbled, give --encoding."
            )
        else:
            self.left_out[name] = reason or _CATEGORIES

    def _consider_categories(self, name: str) -> None:
        counts = self.survey.cell_counts(name)
        spellings = standard_spellings(name, counts, self.notes)
        ranks = as_whole_numbers(spellings)
        by_rank = {ranks[cell]: label for cell, label in spellings.items() if label}
        sizes = Counter[str | None]()
        for cell, label in spellings.items():
            sizes[label] += counts[cell]
        if not self.asked and len(by_rank) < 2:
            self.left_out[name] = _CONSTANT
        elif not self._is_mostly_empty(name, sizes.total() - sizes[None]):
            self.categories[name] = {label: sizes[label] for _, label in sorted(by_rank.items())}
            self.used.append(name)

    def _is_ordered(self, name: str) -> bool:
        import polars as pl

        return isinstance(self.survey.table.dtypes[name], pl.Enum)

    def settle_codes(self, label_names: Collection[str]) -> None:
        """Other labellings under names that say nothing, which takes all columns to see."""
        known = [
            n for n, why in self.left_out.items() if why in (roles.A_LABELLING, roles.THE_LABELS)
        ]
        sure, doubtful = codes.other_labellings(
            self.survey, self.used, [*label_names, *known], self.labelings
        )
        for name in sure:
            self.used.remove(name)
            self.left_out[name] = roles.A_LABELLING
        if doubtful:
            self.notes.warn(
                f"The few whole numbers in {listed(doubtful)} all but follow the labels, as "
                f"another labelling would, and so raise the scores. If they are one, "
                f"{advice_to_ignore(doubtful)}."
            )

    def settle_categories(self, prefers_numbers: bool) -> None:
        """Rank the ordered answers, which takes all columns, and fit the rest for indicators."""
        if not self.all_kinds:
            return
        worded = {name: own for name, own in self.categories.items() if not self._is_ordered(name)}
        by_words = ordinal.ranks_by_column(worded)
        for name in list(self.categories):
            if name in by_words or name not in worded:
                self._rank(name, by_words.get(name) or self._declared_ranks(name))
        has_numbers = len(self.used) > len(self.categories)
        for name in [] if self.by_gower else list(self.categories):
            if prefers_numbers and has_numbers and not self.asked:
                self._withdraw(name, _UNASKED_CATEGORIES)
            else:
                self._fit_for_indicators(name)

    def _declared_ranks(self, name: str) -> dict[str, float]:
        levels = self.survey.table.dtypes[name].categories  # type: ignore[attr-defined]
        return {level: place + 1.0 for place, level in enumerate(levels)}

    def _rank(self, name: str, ranks: dict[str, float]) -> None:
        self.ranks[name], ranked = ranks, set(map(folded_label, ranks))
        for answer in self.categories.pop(name):
            if folded_label(answer) not in ranked:
                self.notes.add(f"Among ordered answers, {answer!r} counts as empty.")

    def _fit_for_indicators(self, name: str) -> None:
        counts = self.categories[name]
        if not self.asked and max(counts.values()) == 1:  # too few rows to have shown as free text
            self._withdraw(name, roles.FREE_TEXT)
            return
        # Nobody asked for the column, so it should cost no rows.
        if self.missing is None and (n_empty := self.survey.n_rows - sum(counts.values())):
            counts[EMPTY_CATEGORY] = n_empty
        if len(counts) <= MOST_INDICATORS:
            return
        rare = sorted(counts.values(), reverse=True)[MOST_INDICATORS - 1 :]
        if 2 * sum(rare) <= sum(counts.values()):
            self.notes.add(f"In {name!r}, the {len(rare):,} rarest categories count as one.")
        elif self.asked:
            raise InputError(
                f"Column {name!r} holds text with {len(counts):,} different values, too many to "
                "weigh as categories. Leave it out, or use the metric 'gower'."
            )
        else:
            self._withdraw(name, _MANY_CATEGORIES)

    def _withdraw(self, name: str, reason: str) -> None:
        del self.categories[name]
        self.used.remove(name)
        self.left_out[name] = reason

    def fall_back_on_patterns(self, n_considered: int) -> None:
        """With nothing else in the table, what looked like a pattern must be the data."""
        varying = [name for name in self.patterned if self.left_out[name] != _CONSTANT]
        if not self.used and (len(self.patterned) == n_considered or not varying):
            self.used = varying or self.patterned
            for name in self.used:
                del self.left_out[name]

    def encoding(self) -> Encoding:
        import polars as pl

        dtypes, styles = self.survey.table.dtypes, self.survey.styles
        kinds = {type(dtypes[name]) for name in self.used if name not in self.vector_lengths}
        kinds |= {type(dtypes[name].inner) for name in self.vector_lengths}  # type: ignore[attr-defined]
        others = [n for n in self.used if type(self.survey.summaries[n]) is not NumberSummary]
        units = {n: getattr(dtypes[n], "time_unit", "d") for n in others if dtypes[n].is_temporal()}
        units |= dict.fromkeys(self.written_dates, "us")
        return Encoding(
            self.used,
            {name: styles.get(name) for name in others if dtypes[name] == pl.String},
            {name: list(counts) for name, counts in self.categories.items()},
            self.vector_lengths,
            units,
            "float32" if kinds == {pl.Float32} else "float64",
            self.ranks,
            [name for name in units if dtypes[name] not in (pl.Time, pl.Duration)],
        )


def _is_code(numbers: NumberSummary, digits: Digits) -> bool:
    """Padded or very long digits are a code, but 01 to 12 or 00 to 23 may be months or hours."""
    if digits.first_mistyped:
        looks_coded = digits.has_leading_zeros
    else:
        is_overlong = max(-numbers.low, numbers.high) >= 2**63
        looks_coded = digits.are_integers and (digits.has_leading_zeros or is_overlong)
    if looks_coded and 0 < 5 * digits.padded.total() < numbers.n:
        # Codes are padded to one width. A stray zero before one amount is not.
        return 10 * digits.widths[next(iter(digits.padded))] >= 9 * numbers.n
    return looks_coded and max(digits.widths) > 2


def _note_columns(encoding: Encoding, why_left_out: Mapping[str, str], notes: Notes) -> None:
    """Say which columns are features and why the others are not, or refuse if none is."""
    reasons: dict[str, list[str]] = {}
    for name, reason in why_left_out.items():
        reasons.setdefault(reason, []).append(name)
    left_out = "; ".join(f"{listed(names)} ({reason})" for reason, names in reasons.items())
    if not (used := encoding.feature_names):
        why = f"Left out {left_out}." if left_out else "It has only the labels."
        advice = "Name the ones to use with --columns (columns= in Python)."
        if texts := reasons.get(roles.FREE_TEXT):
            advice = (
                f"To cluster or score documents, give --text {shlex.quote(texts[-1])} (in Python, "
                "pass that column as X). Or name the features with --columns (columns=)."
            )
        raise InputError(f"{NO_FEATURES} {why} {advice}")
    notes.add(f"Used {counted(len(used), 'column')}: {listed(used)}.")
    if left_out:
        (notes.changed if reasons.keys() - {_IGNORED} else notes.add)(f"Left out {left_out}.")


def _note_kinds(encoding: Encoding, notes: Notes, *, by_default: bool) -> None:
    if categories := encoding.categories:
        text = f"Compared as categories: {listed(categories)}."
        if by_default and len(encoding.columns) > len(categories):
            each, them = ("Each", "them") if len(categories) > 1 else ("It", "it")
            text += (
                f" {each} weighs about as much as a column of numbers. To leave {them} out, "
                f"{advice_to_ignore(categories)}."
            )
        notes.add(text)
    if gappy := [name for name in categories if EMPTY_CATEGORY in categories[name]]:
        notes.add(f"Empty cells count as a category of their own in {listed(gappy)}.")
    by_order: dict[str, list[str]] = {}
    for name, ranks in encoding.ranks.items():
        order = listed(
            answer if f"{answer} ".startswith(f"{rank:g} ") else f"{rank:g} = {answer}"
            for answer, rank in ranks.items()
        )
        by_order.setdefault(order, []).append(name)
    if by_order:
        order, names = max(by_order.items(), key=lambda item: len(item[0]))
        example = order if len(by_order) == 1 else f"in {names[0]}, {order}"
        notes.add(f"Ranked as ordered answers: {listed(encoding.ranks)} ({example}).")


def advice_to_ignore(names: Collection[str]) -> str:
    if len(names) > _MOST_IN_ADVICE:
        return "name them with --ignore (ignore= in Python)"
    keyword = list(names) if len(names) > 1 else next(iter(names))
    return f"give --ignore {shlex.quote(','.join(names))} (ignore={keyword!r} in Python)"
