"""Finds other labellings among the features by their values: a few codes that split or merge the
groups of a known labelling, as one method gives them at several settings."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.data.summaries import NumberSummary, VectorSummary
from clustergauge.data.survey import Survey
from clustergauge.runtime.arrays import Ints

_MOST_CODES = 200
_ROWS_PER_CODE = 4
_FEWEST_ROWS = 30
_MOST_COLUMNS = 100
_MOST_ROWS = 5_000
_NESTED = 0.8
_SETTING = re.compile(r"[\W_]*[0-9]+(?:[._][0-9]+)?")


def other_labellings(
    survey: Survey, used: Sequence[str], known: Sequence[str], labelings: Sequence[Partition]
) -> tuple[list[str], list[str]]:
    """The `used` columns that surely are labellings, and those that may be. The `known` columns
    and the `labelings` are such already.

    It is sure of a series: columns whose names differ only in a number, that have different
    numbers of codes, and most of which nest with a labelling. Ratings have the same range.
    """
    # Where nothing is measured, the clusters were made from such codes, and must follow them.
    if not ((known or labelings) and any(_is_measured(name, survey) for name in used)):
        return [], []
    found = (name for name in used if _has_codes(name, survey))
    if not 0 < len(coded := list(itertools.islice(found, _MOST_COLUMNS + 1))) <= _MOST_COLUMNS:
        return [], []
    step = -(-len(survey.sample_rows) // _MOST_ROWS)

    def codes_of(name: str) -> Ints:
        ranks = survey.sample[name].gather_every(step).rank("dense").fill_null(0)
        return ranks.to_numpy().astype(np.intp)

    in_use = [groups.codes_at(survey.sample_rows[::step]) + 1 for groups in labelings]
    anchors = in_use + [codes_of(name) for name in known if _has_codes(name, survey)]
    codes = {name: codes_of(name) for name in coded} if anchors else {}
    nested = {name for name, own in codes.items() if any(_nest(own, one) for one in anchors)}
    series: dict[str, list[str]] = {}
    for name in (*codes, *(name for name in known if _has_codes(name, survey))):
        series.setdefault(_SETTING.sub("", name), []).append(name)
    sure = [
        name
        for names in series.values()
        if _is_series(names, nested | set(known), survey)
        for name in names
        if name in codes
    ]
    # Two groups that follow a flag are more likely caused by it.
    rest = [name for name in codes if name not in sure and survey.distinct(name) > 2]
    return sure, [name for name in rest if any(_nest(codes[name], one) for one in in_use)]


def _is_series(names: list[str], nested: set[str], survey: Survey) -> bool:
    sizes = {survey.distinct(name) for name in names}
    return 2 * len(sizes) > len(names) > 1 and 2 * len(nested.intersection(names)) > len(names)


def _has_codes(name: str, survey: Survey) -> bool:
    """Whether it counts up from -1, 0 or 1, with no gaps and not far."""
    numbers = survey.summaries[name]
    if not (isinstance(numbers, NumberSummary) and numbers.is_whole and numbers.n >= _FEWEST_ROWS):
        return False
    span = numbers.high - numbers.low + 1
    is_short = 2 <= span <= min(_MOST_CODES, numbers.n / _ROWS_PER_CODE)
    return numbers.low in (-1, 0, 1) and is_short and survey.distinct(name) == span


def _is_measured(name: str, survey: Survey) -> bool:
    numbers = survey.numbers(name)
    return not numbers.is_whole if numbers else isinstance(survey.summaries[name], VectorSummary)


def _nest(first: Ints, second: Ints) -> bool:
    """Whether either gives the other: Goodman and Kruskal's lambda, the share of the wrong
    guesses of one that knowing the other mends."""
    second = np.unique(second, return_inverse=True)[1]
    if second.max() * _ROWS_PER_CODE > len(second):
        return False
    counts = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(counts, (first, second), 1)
    for table in (counts, counts.T):
        blind = table.sum(axis=0).max()
        if table.max(axis=1).sum() - blind >= _NESTED * (len(first) - blind) > 0:
            return True
    return False
