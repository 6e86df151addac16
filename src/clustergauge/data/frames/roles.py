"""Tells columns of numbers that measure something from ids, dates and labellings.

Losing a real feature is as bad as keeping an id, so a name alone or a pattern alone decides only
where it leaves no real doubt.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import polars as pl

FREE_TEXT = "names or free text"
AN_ID = "an id or row number"
A_DATE = "dates"
A_LABELLING = "another labelling"
THE_LABELS = "the same as the labels or the truth"

_PEOPLE = "customer|client|user|account|member|patient|subject|participant|respondent|record"
# After other words, as in "Visits #", the sign marks a count.
_NUMBER_SIGN = rf"(?i)\b({_PEOPLE}|order|invoice|item|ticket|case|serial|phone) ?#|\bn[°º]|№"
_COUNTED = "cell|platelet|copy|particle|wave|reynolds|total|average|mean"
_ID_NAME = re.compile(
    r"(.* )?(ids?|uuid|guid|identifier|code|zipcode|postcode|plz|sku|isbn|ssn|ean)( \d+)?|id .*"
    r"|barcode|upc|gtin"
    rf"|({_PEOPLE}|phone|telephone|invoice|row) ?(number|num|no|nr)|zip"
    r"|unnamed 0( \d+)?|index level \d+|row ?(names?|in file)"
)
# These also name real quantities, so their values must be distinct too.
_MAYBE_ID_NAME = re.compile(
    rf"(?!({_COUNTED}) number)(.* )?(no|nr|num|number|key|ref|serial)|\w+(nummer|nr)|index|idx|row|"
    rf"|((no|nr|numéro|número) (de )?)?({_PEOPLE}|cliente|invoice|order)"
    r"|c[oó]d(igo|ice) .*|code client"
    r"|phone|telephone|mobile"
    r"|\w{3,}(?<!pa)(?<!ac)(?<!lip)(?<!val)(?<!hum)(?<!cov)(?<!liqu)(?<!flu)(?<!sol)(?<!br)id"
)
_DATE_NAME = re.compile(
    r"(?!(?!valid|effective).* to date)"
    r"(.* )?(date|datum|fecha|datetime|timestamp|dob|birthday|birthdate)( .*)?"
    r"|.* (at|on|since)|(.* )?(created|updated|joined|signup|signed up|registered)|time|day"
)
_SERIAL_DAYS = (1e4, 6e4)  # a spreadsheet's, from 1927 to 2064
# From yyyymm to yyyymmddhhmmss, and Unix time from seconds to nanoseconds.
_DATE_RANGES = (
    *((19e4 * 100**n, 21e4 * 100**n) for n in range(5)),
    *((3e8 * 1000**n, 4e9 * 1000**n) for n in range(4)),
)
_METHODS = (
    r"k ?means|k ?medoids|h?dbscan|optics|gmm|ward|agglomerative|hierarchical|hclust|spectral"
    r"|birch|seurat|leiden|louvain|mean ?shift"
)
_LINKS = "(per|of|in|to|on)"
_QUALIFIERS = f"true|actual|gold|ground|pred|predicted|assigned|cluster|{_METHODS}"
_LABEL_NAME = re.compile(
    # Any word may go before these, unless it makes a quantity: "points per cluster".
    rf"((?!(n|num|number|no|count) )(?!(.* )?{_LINKS} ).* )?"
    rf"(cluster|clustering|labels?|labell?ing|segment|truth|partition|{_METHODS})( k)?( \d+)*"
    # An age group or an energy class is a feature.
    rf"|(({_QUALIFIERS}) )?(class|group|category|target|species|assignment)"
    r"|clusters|(y )?(pred|predicted|prediction)|y true"
    rf"|({_METHODS}) (k|eps|single|complete|average|clusters)( \d+)*"
    rf"|(cluster|labels?) ({_QUALIFIERS}|[a-z]|no|number|membership|assignment|index)( \d+)*"
)
# As text, a class or a group is an ordinary category unless it is plainly a clustering.
_CLUSTERING_NAME = re.compile(rf"\b(cluster|clustering|labels?|truth|segment|target|{_METHODS})\b")
_DATE_TEXT = (
    r"^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[ -]\w{3,9}[ -]\d{2,4}|\w{3,9} \d{1,2}, \d{4})"
    r"([ T]\d{1,2}:\d\d.*)?$"
)
_NUMBER_WITH_UNIT = r"^(-?[0-9][0-9.,]* ?[^0-9]{1,8}|[^ -~] ?[0-9][0-9.,]*)$"
# Chance would give this many repeats among measured values. None at all has odds of 1 in 160,000.
_REPEATS_EXPECTED = 12


def words_of(name: str) -> str:
    """`CustomerID` and `customer_id` both give "customer id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", name)
    spaced = re.sub(r"(?<=[^\x00-\u024f])(?=ID)", " ", re.sub(_NUMBER_SIGN, r"\1 no ", spaced))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(words_of(name)) is not None


def may_be_id_name(name: str) -> bool:
    return is_id_name(name) or _MAYBE_ID_NAME.fullmatch(words_of(name)) is not None


def has_label_name(name: str) -> bool:
    return _LABEL_NAME.fullmatch(words_of(name)) is not None


def role_by_name(column: pl.Series) -> str | None:
    """Why a numeric column is no feature, where its name and its values agree on that."""
    words = words_of(column.name)
    if _DATE_NAME.fullmatch(words) and _are_dates(column, serial=words not in ("time", "day")):
        return A_DATE
    if not _is_whole(column):
        # Samples are numbered 1.1, 1.2 and so on, but a "pipe ID" is an inner diameter.
        is_id = re.fullmatch(f"(({_PEOPLE}|sample|specimen|plot|item) )?id", words)
        return AN_ID if is_id and _distinct(column) >= 0.8 * column.count() else None
    # "Lines of code" and a "used promo code" flag are features.
    is_quantity = re.search(f" {_LINKS} ", words) or _extremes(column) == (0, 1)
    if _ID_NAME.fullmatch(words) and not (is_quantity and words.endswith("code")):
        return AN_ID
    if (k := re.fullmatch(r"k (\d+)", words)) and _distinct(column) == int(k[1]):
        return A_LABELLING
    if _LABEL_NAME.fullmatch(words) and _distinct(column) <= max(10, column.count() // 4):
        return A_LABELLING
    if _MAYBE_ID_NAME.fullmatch(words) and _distinct(column) >= 0.95 * column.count():
        return AN_ID
    return None


def _are_dates(column: pl.Series, *, serial: bool) -> bool:
    least, most = _extremes(column)
    # A time in seconds may well lie among the serial days or the values of yyyymm.
    ranges = (_SERIAL_DAYS, *_DATE_RANGES) if serial else _DATE_RANGES[1:]
    if any(low <= least and most <= high for low, high in ranges):
        return True
    # 07.2023 is a month.
    return bool(least > 1 and most < 13 and (column.cast(float) % 1).is_between(0.19, 0.21).all())


def role_by_values(column: pl.Series, *, is_first: bool) -> str | None:
    """Why a numeric column is no feature, whatever it is called."""
    if not _is_whole(column):
        return None
    count = column.count()
    least, most = _extremes(column)
    span = most - least + 1
    if least > 19e6 and most < 21e6 and count >= 8:
        dates = column.cast(int).cast(str).str.to_date("%Y%m%d", strict=False)
        if dates.count() == count:
            return A_DATE
    if span < 0.9 * count:
        return None
    repeats = count - _distinct(column)
    is_long = least >= 1e9 and most < 1e15 and _digits(least) == _digits(most)
    if is_long and not repeats and count >= 12 and (is_first or "number" in words_of(column.name)):
        return AN_ID
    if span == count and not repeats:
        in_order = column.drop_nulls().is_sorted()
        return AN_ID if count >= 12 or (in_order and count >= (4 if is_first else 8)) else None
    # Measured whole numbers packed this closely would repeat. Ids with gaps do not.
    expected = count + span * np.expm1(count * np.log1p(-1 / max(span, 2)))
    return AN_ID if expected >= _REPEATS_EXPECTED + 10 * repeats else None


def repeats_labels(column: pl.Series, labelings: Sequence[NDArray[Any]]) -> bool:
    """Whether a column is one of these labellings, as it is or as codes 0, 1, 2..."""
    if not labelings or not (not column.dtype.is_numeric() or _is_whole(column)):
        return False
    return any(_same_labels(column, labels) for labels in labelings if len(labels) == len(column))


def _same_labels(column: pl.Series, labels: NDArray[Any]) -> bool:
    # Nearly every column fails on its first rows, so the whole of it is seldom read.
    for rows in (200, len(column)):
        pairs = set(zip(column.head(rows).to_list(), labels[:rows].tolist(), strict=True))
        pairs = {pair for pair in pairs if None not in pair and pair[1] == pair[1]}
        cells = {cell for cell, _ in pairs}
        if not len(pairs) == len(cells) == len({label for _, label in pairs}):
            return False
    if not pairs or not column.dtype.is_numeric() or all(cell == label for cell, label in pairs):
        return bool(pairs)
    # Two groups that follow a 0/1 flag are more likely caused by it than copied from it.
    return len(cells) > 2 and min(cells) in (-1, 0, 1) and max(cells) - min(cells) < len(cells)


def _is_whole(column: pl.Series) -> bool:
    if not column.dtype.is_float():
        return column.dtype.is_integer()
    if any(cell is not None and cell % 1 for cell in column.head(20).to_list()):
        return False
    return bool((column % 1 == 0).all())


def _distinct(column: pl.Series) -> int:
    return column.n_unique() - column.has_nulls()


def _digits(number: float) -> int:
    return len(str(int(number)))


def _extremes(column: pl.Series) -> tuple[Any, Any]:
    return column.min(), column.max()


def role_of_text(text: pl.Series, labelings: Sequence[NDArray[Any]]) -> str | None:
    """Why a column of text is not even a categorical feature."""
    sample = text.drop_nulls().head(200)
    if 2 * sample.str.contains(_DATE_TEXT).sum() > len(sample):
        return A_DATE
    if is_id_name(text.name):
        return AN_ID
    distinct = _distinct(text)
    if distinct > 5 and 2 * distinct > text.count():
        return AN_ID if may_be_id_name(text.name) else FREE_TEXT
    if repeats_labels(text, labelings):
        return THE_LABELS
    return A_LABELLING if _CLUSTERING_NAME.search(words_of(text.name)) else None


def number_with_unit(text: pl.Series) -> str | None:
    """A cell such as `12.5 kg`, if most are numbers with one and the same unit or strange sign."""
    sample = text.drop_nulls().head(200)
    sample = sample.filter(sample.str.contains(_NUMBER_WITH_UNIT))
    units = sample.str.replace("-?[0-9][0-9.,]*", "")
    usual = 2 * len(sample) > min(200, text.count()) and units.n_unique() == 1
    return str(sample[0]) if usual and not may_be_id_name(text.name) else None
