"""Maps of a choice's levels and of its other candidates, side by side."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.partition import LEFT_OUT, Partition, pattern_of
from clustergauge.data.row_sample import RowSample
from clustergauge.errors import counted
from clustergauge.reports.maps import map_caption, map_chart
from clustergauge.reports.views.cells import percent
from clustergauge.reports.views.charts import Scatter
from clustergauge.reports.views.document import Block, Heading, Paragraph
from clustergauge.selection.result import Candidate, ChoiceOfK
from clustergauge.selection.sweeps import merit

_IN_A_ROW = 3
_MOST_NAMED = 12  # on a small map, more names would hide the points


def level_maps(result: ChoiceOfK) -> Iterator[Block]:
    if (sample := result._row_sample) is None:
        return
    several = len(result.levels) > 1
    whose = "The same rows, coloured by each level." if several else "The rows, by cluster."
    yield Paragraph(f"{whose} {map_caption(sample)}")
    for number, level in enumerate(result.levels, 1):
        remark = f"Level {number}{', recommended' * (number == 1)}." if several else "Recommended."
        chart = _map(sample, level, remark, small=len(result.levels) >= _IN_A_ROW)
        yield replace(chart, named=level.k <= _MOST_NAMED)


def rival_maps(result: ChoiceOfK, finalists: list[Candidate]) -> Iterator[Block]:
    """The `finalists`, or else the rules' picks. With the levels they make three maps, or six."""
    if (sample := result._row_sample) is None:
        return
    remarks = dict.fromkeys(finalists, "") or _picks(result)
    room = _IN_A_ROW * (2 if finalists else 1) - len(result.levels)
    # Candidates that part the sampled rows alike share one map.
    alike: dict[Any, list[Candidate]] = {}
    for candidate in remarks:
        alike.setdefault(_shape(candidate), []).append(candidate)
    for level in result.levels:
        alike.pop(_shape(level), None)
    yield Heading("Other candidates")
    for candidate, *others in list(alike.values())[:room]:
        names = ", ".join(dict.fromkeys(other.algorithm for other in others))
        same = f" The same here: {names}." if names else ""
        yield _map(sample, candidate, (remarks[candidate] + same).strip(), small=True)


def _picks(result: ChoiceOfK) -> Mapping[Candidate, str]:
    """In a sweep over k those that most rules picked come first, and otherwise the best."""
    is_sweep = len({one.algorithm for one in result.candidates}) == 1
    votes = Counter(rule.k for rule in result.rules.values() if is_sweep)
    pool = [one for one in result.candidates if one.k > 1]
    pool.sort(key=lambda one: (-votes[one.k], -merit(one.scores)))
    return {
        one: f"The pick of {counted(votes[one.k], 'rule')}." if votes[one.k] else "" for one in pool
    }


def _map(sample: RowSample, candidate: Candidate, remark: str, *, small: bool) -> Scatter:
    facts = [remark]
    if math.isfinite(silhouette := merit(candidate.scores)):
        facts.append(f"Silhouette {silhouette:.2f}.")
    if candidate.coverage < 1:
        facts.append(f"{percent(1 - candidate.coverage).text} noise, in grey.")
    title, caption = f"k = {candidate.k}, by {candidate.algorithm}", " ".join(facts).strip()
    return map_chart(sample, _on_map(candidate), title, caption, small)


def _shape(candidate: Candidate) -> tuple[Any, ...]:
    """Equal for candidates that differ only in how their clusters are numbered."""
    return pattern_of(candidate._map_codes), *sorted(candidate.sizes.tolist())


def _on_map(candidate: Candidate) -> Partition:
    """The sampled rows' codes. Those of no cluster are noise, the last code."""
    codes, k = candidate._map_codes, candidate.k
    if not (n_noise := np.count_nonzero(codes == LEFT_OUT)):
        return Partition(codes, candidate._names, candidate.sizes)
    names = np.append(candidate._names.astype(object), "noise")
    sizes = np.append(candidate.sizes, n_noise)
    return Partition(np.where(codes == LEFT_OUT, k, codes), names, sizes, noise=k)
