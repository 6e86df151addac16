"""Tells columns that measure something from ids, dates and labellings.

Losing a real feature is as bad as keeping an id, so a name alone or a pattern alone decides only
where it leaves no real doubt.
"""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from clustergauge.data.summaries import NumberSummary, TextSummary
from clustergauge.data.survey import Survey

if TYPE_CHECKING:
    import polars as pl

FREE_TEXT = "names or free text"
AN_ID = "an id or row number"
A_DATE = "dates"
A_LABELLING = "another labelling"
THE_LABELS = "the same as the labels or the truth"

_PEOPLE = "customer|client|user|account|member|patient|subject|participant|respondent|record"
# After other words, as in "Visits #", the sign marks a count.
_NUMBER_SIGN = re.compile(
    rf"(?i)\b({_PEOPLE}|order|invoice|item|ticket|case|serial|phone) ?#|\bn[°º]|№"
)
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
)
# "id" also ends ordinary words, such as thyroid. Without a break before it, it marks an id only
# after a word for what a row can be, or over numbers as long as serial numbers.
_RECORDS = (
    f"{_PEOPLE}|cust|subj|person|employee|emp|student|player|visitor|author|owner|contact|household"
    "|order|invoice|transaction|payment|purchase|booking|ticket|case|claim|loan|policy|contract"
    "|item|product|prod|article|store|shop|company|business|vendor|supplier|entity|object|unit"
    "|sample|specimen|cell|gene|plot|site|station|sensor|device|vehicle|location|school|study"
    "|session|visit|event|trip|job|task|game|match|team|movie|film|song|track|book|video|image"
    "|photo|doc|document|file|page|post|message|tweet|review|response|row|node|obs|seq|unique"
)
_RECORD_ID = re.compile(rf"\w*({_RECORDS})id")
_ENDS_IN_ID = re.compile(r"\w{3,}id")
_SERIAL_LEAST, _SERIAL_MOST = 1e5, 1e7  # six digits throughout, or eight somewhere
# Samples are numbered 1.1, 1.2 and so on, but a "pipe ID" is an inner diameter.
_FRACTIONAL_ID_NAME = re.compile(f"(({_PEOPLE}|sample|specimen|plot|item) )?id")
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
_K_NAME = re.compile(r"k (\d+)")
_NAMES = (
    _DATE_NAME,
    _ID_NAME,
    _MAYBE_ID_NAME,
    _ENDS_IN_ID,
    _FRACTIONAL_ID_NAME,
    _LABEL_NAME,
    _K_NAME,
)
_ANY_NAME = re.compile("|".join(f"(?:{name.pattern})" for name in _NAMES))
# As text, a class or a group is an ordinary category unless it is plainly a clustering.
_CLUSTERING_NAME = re.compile(rf"\b(cluster|clustering|labels?|truth|segment|target|{_METHODS})\b")
_DATE_TEXT = re.compile(
    r"(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[ -]\w{3,9}[ -]\d{2,4}|\w{3,9} \d{1,2}, \d{4})"
    r"([ T]\d{1,2}:\d\d.*)?"
)
_NUMBER_WITH_UNIT = re.compile(r"-?[0-9][0-9.,]* ?[^0-9]{1,8}|[^ -~] ?[0-9][0-9.,]*")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|(?<=[^\x00-\u024f])(?=ID)")
_NUMBER = re.compile("[1-9][0-9]*")
_WORD = re.compile(r"[^\W_]+")
# Chance would give this many repeats among measured values. None at all has odds of 1 in 160,000.
_REPEATS_EXPECTED = 12


def words_of(name: str) -> str:
    """`CustomerID` and `customer_id` both give "customer id"."""
    spaced = _NUMBER_SIGN.sub(r"\1 no ", _WORD_BREAK.sub(" ", name))
    return " ".join(_WORD.findall(spaced.casefold()))


def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(words_of(name)) is not None


def may_be_id_name(name: str) -> bool:
    words = words_of(name)
    return any(pattern.fullmatch(words) for pattern in (_ID_NAME, _MAYBE_ID_NAME, _RECORD_ID))


def has_label_name(name: str) -> bool:
    return _LABEL_NAME.fullmatch(words_of(name)) is not None


def may_be_the_answer(name: str) -> bool:
    """Whether a column of categories is named like the classes that a search should find by
    itself. A bare "category" is more often a product's."""
    return has_label_name(name) and words_of(name) != "category"


def role_by_name(name: str, numbers: NumberSummary, survey: Survey) -> str | None:
    """Why a numeric column is no feature, where its name and its values agree on that."""
    if not _is_telling(_NUMBER.sub("1", name)):
        return None
    words, count = words_of(name), numbers.n
    if _DATE_NAME.fullmatch(words) and _are_dates(name, numbers, survey):
        return A_DATE
    if not numbers.is_whole:
        is_id = _FRACTIONAL_ID_NAME.fullmatch(words) and survey.distinct(name) >= 0.8 * count
        return AN_ID if is_id else None
    # "Lines of code" and a "used promo code" flag are features.
    is_quantity = re.search(f" {_LINKS} ", words) or (numbers.low, numbers.high) == (0, 1)
    if _ID_NAME.fullmatch(words) and not (is_quantity and words.endswith("code")):
        return AN_ID
    if (k := _K_NAME.fullmatch(words)) and survey.distinct(name) == int(k[1]):
        return A_LABELLING
    if _LABEL_NAME.fullmatch(words) and survey.distinct(name) <= max(10, count // 4):
        return A_LABELLING
    are_serial = numbers.low >= _SERIAL_LEAST or numbers.high >= _SERIAL_MOST
    may_be_id = may_be_id_name(name) or (are_serial and _ENDS_IN_ID.fullmatch(words))
    return AN_ID if may_be_id and survey.distinct(name) >= 0.95 * count else None


@functools.lru_cache(maxsize=1024)
def _is_telling(name: str) -> bool:
    """Whether any rule knows the name. Columns that differ only in a number share one answer."""
    return _ANY_NAME.fullmatch(words_of(name)) is not None


def _are_dates(name: str, numbers: NumberSummary, survey: Survey) -> bool:
    # A time in seconds may well lie among the serial days or the values of yyyymm.
    is_time = words_of(name) in ("time", "day")
    ranges = _DATE_RANGES[1:] if is_time else (_SERIAL_DAYS, *_DATE_RANGES)
    if any(low <= numbers.low and numbers.high <= high for low, high in ranges):
        return True
    return numbers.low > 1 and numbers.high < 13 and survey.holds(name, _are_months)


def _are_months(column: pl.Series) -> bool:
    """07.2023 is a month."""
    return (column.cast(float) % 1).is_between(0.19, 0.21).all()


def role_by_values(name: str, numbers: NumberSummary, survey: Survey) -> str | None:
    """Why a numeric column is no feature, whatever it is called."""
    if not numbers.is_whole:
        return None
    count, low, high = numbers.n, numbers.low, numbers.high
    if low > 19e6 and high < 21e6 and count >= 8 and survey.holds(name, _are_days):
        return A_DATE
    if (span := high - low + 1) < 0.9 * count:
        return None
    is_first = name == survey.first_column
    # Measured whole numbers packed this closely would repeat. Ids with gaps do not.
    expected = count + span * math.expm1(count * math.log1p(-1 / max(span, 2)))
    is_long = low >= 1e9 and high < 1e15 and len(str(int(low))) == len(str(int(high)))
    is_serial = is_long and count >= 12 and (is_first or "number" in words_of(name))
    if not (is_serial or span == count or expected >= _REPEATS_EXPECTED):
        return None
    repeats = count - survey.distinct(name)
    if is_serial and not repeats:
        return AN_ID
    if span == count and not repeats:
        fewest_in_order = 4 if is_first else 8
        is_id = count >= 12 or (count >= fewest_in_order and survey.holds(name, _is_sorted))
        return AN_ID if is_id else None
    return AN_ID if expected >= _REPEATS_EXPECTED + 10 * repeats else None


def _are_days(column: pl.Series) -> bool:
    days = column.unique().cast(int).cast(str).str.to_date("%Y%m%d", strict=False)
    return not days.has_nulls()


def _is_sorted(column: pl.Series) -> bool:
    return column.is_sorted()


def is_copy_of_labels(label_of: dict[Any, Any]) -> bool:
    """Whether cells that match a labelling one to one are it, as it is or as codes 0, 1, 2..."""
    if all(isinstance(cell, str) or cell == label for cell, label in label_of.items()):
        return True
    # Two groups that follow a 0/1 flag are more likely caused by it than copied from it.
    low, high = min(label_of), max(label_of)
    return len(label_of) > 2 and low in (-1, 0, 1) and high - low < len(label_of)


def role_of_text(name: str, text: TextSummary, repeats_labels: Callable[[str], bool]) -> str | None:
    """Why a column of text is not even a categorical feature."""
    if 2 * sum(map(bool, map(_DATE_TEXT.fullmatch, text.first_cells))) > len(text.first_cells):
        return A_DATE
    if is_id_name(name):
        return AN_ID
    if text.is_mostly_distinct:
        return AN_ID if may_be_id_name(name) else FREE_TEXT
    if repeats_labels(name):
        return THE_LABELS
    return A_LABELLING if _CLUSTERING_NAME.search(words_of(name)) else None


def number_with_unit(name: str, text: TextSummary) -> str | None:
    """A cell such as `12.5 kg`, if most are numbers with one and the same unit or strange sign."""
    cells = list(filter(_NUMBER_WITH_UNIT.fullmatch, text.first_cells))
    units = {re.sub("-?[0-9][0-9.,]*", "", cell, count=1) for cell in cells}
    is_usual = 2 * len(cells) > len(text.first_cells) and len(units) == 1
    return cells[0] if is_usual and not may_be_id_name(name) else None
