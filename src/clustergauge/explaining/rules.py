"""For each cluster of a table, a rule of a few conditions that picks it out."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from clustergauge.data.dates import roundest_date, spelled_date
from clustergauge.data.variables import Variable, Variables
from clustergauge.explaining.names import spelled
from clustergauge.explaining.profile import effects_of, traits_of
from clustergauge.explaining.sample import folds_of
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.runtime.lazy import lazy

_LEAST_FIRST_RECALL_WEIGHT = 4.0
_MOST_COLUMNS_TRIED, _MOST_CATEGORIES_NAMED = 8, 3
_LEAST_GAIN = 0.015  # in F1, for a condition to earn its place
_TESTED_FOLDS = (0, 1)
_FEWEST_TO_LEARN_FROM = 3


@dataclass(frozen=True)
class Condition:
    """One condition of a `Rule`. A row whose cell is empty does not meet it.

    Attributes
    ----------
    column : str
    operator : {"<=", ">", "in", "not in"}
    value : float, str or list of str
        A bound in the column's own units, a date as text, or some of its categories or ordered
        answers.
    """

    column: str
    operator: Literal["<=", ">", "in", "not in"]
    value: float | str | list[str]

    def __str__(self) -> str:
        if not isinstance(value := self.value, list):
            bound = value if isinstance(value, str) else spelled(value, digits=12)
            return f"{self.column} {self.operator} {bound}"
        either = f"({' or '.join(value)})" if len(value) > 1 else " ".join(value)
        return f"{self.column} is {'not ' * (self.operator == 'not in')}{either}"


@dataclass(frozen=True)
class Rule:
    """At most three conditions that pick out one cluster. It prints as they would be read.

    Attributes
    ----------
    conditions : list of Condition
        All must hold.
    precision : float
        The share of the rows that meet the rule that are in the cluster. NaN if none does.
    recall : float
        The share of the cluster's rows that meet the rule.
    n_tested : int
        The cluster's rows among those on which both were measured. None of those made the rule.
    """

    conditions: list[Condition]
    precision: float
    recall: float
    n_tested: int

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions))

    def to_dict(self) -> dict[str, Any]:
        """Its fields, and its `text`."""
        return {"text": str(self), **asdict(self)}


class _Cut(NamedTuple):
    """A condition on the values as they are coded: a bound, or some categories."""

    column: int
    operator: Literal["<=", ">", "in"]
    value: Any

    def holds(self, values: Floats) -> Bools:
        cells = values[:, self.column]
        if self.operator == "in":
            return np.isin(cells, self.value)
        return np.asarray(cells <= self.value if self.operator == "<=" else cells > self.value)


def _meets(cuts: list[_Cut], values: Floats) -> Bools:
    meets = np.ones(len(values), bool)
    for cut in cuts:
        meets &= cut.holds(values)
    return meets


@dataclass(frozen=True, eq=False)
class _Learner:
    variables: Variables
    weights: Floats
    _sorted_columns: dict[int, tuple[Ints, Floats]] = field(default_factory=dict)

    @lazy
    def _by_column(self) -> Floats:
        return np.asfortranarray(self.variables.values)

    def rule(self, is_member: Bools, columns: Sequence[int]) -> list[_Cut]:
        """Greedily, and then each condition is sought again beside the others."""
        gains, cuts = self.weights * is_member, list[_Cut]()
        # Early conditions keep most of the cluster, since later ones can only take rows away. The
        # rarer it is, the more a thin slice through it would tempt them.
        first = max(_LEAST_FIRST_RECALL_WEIGHT, self.weights.sum() / gains.sum() / 2)
        for recall_weight in (first, math.sqrt(first), 1.0):
            cuts += self._best(gains, cuts, columns, recall_weight)
        for _ in range(2):
            for cut in list(cuts):
                others = [one for one in cuts if one is not cut]
                better = others + self._best(gains, others, columns, 1.0)
                earns = self._f1(gains, better) >= self._f1(gains, others) + _LEAST_GAIN
                cuts = better if earns else others
        return sorted(cuts, key=lambda cut: (columns.index(cut.column), cut.operator != ">"))

    def _f1(self, gains: Floats, cuts: list[_Cut]) -> float:
        meets = _meets(cuts, self._by_column)
        return float(2 * (gains * meets).sum() / (gains.sum() + (self.weights * meets).sum()))

    def _best(
        self, gains: Floats, cuts: list[_Cut], columns: Sequence[int], recall_weight: float
    ) -> list[_Cut]:
        """The further condition with the best F score, if any parts the rows that are left."""
        meets, missed = _meets(cuts, self._by_column), recall_weight * gains.sum()
        found = [
            (self._by_categories if self.variables.columns[at].categories else self._by_bound)(
                at, meets, gains, missed
            )
            for at in columns
        ]
        best = max(found, key=lambda one: round(one[0], 12))
        return [] if best[1] is None else [best[1]]

    def _sorted(self, column: int) -> tuple[Ints, Floats]:
        """Its rows that are not empty, in the order of their cells, and those cells."""
        if column not in self._sorted_columns:
            cells = self._by_column[:, column]
            known = np.argsort(cells)[: np.count_nonzero(~np.isnan(cells))]
            self._sorted_columns[column] = known, cells[known]
        return self._sorted_columns[column]

    def _by_bound(
        self, column: int, meets: Bools, gains: Floats, missed: float
    ) -> tuple[float, _Cut | None]:
        order, cells = self._sorted(column)
        kept = np.flatnonzero(meets.take(order))  # quicker than a mask that has no pattern
        order, cells = order.take(kept), cells.take(kept)
        if not len(gaps := np.flatnonzero(cells[1:] > cells[:-1])):
            return 0.0, None
        hits, sizes = gains.take(order).cumsum(), self.weights.take(order).cumsum()
        hits_below, sizes_below = hits.take(gaps), sizes.take(gaps)
        below = hits_below / (missed + sizes_below)
        above = (hits[-1] - hits_below) / (missed + sizes[-1] - sizes_below)
        scores = below if below.max() >= above.max() else above
        at = gaps[scores.argmax()]
        low, high = float(cells[at]), float(cells[at + 1])
        unit = self.variables.columns[column].date_unit
        bound = roundest_date(low, low / 2 + high / 2, unit) if unit else _roundest(low, high)
        return float(scores.max()), _Cut(column, "<=" if scores is below else ">", bound)

    def _by_categories(
        self, column: int, meets: Bools, gains: Floats, missed: float
    ) -> tuple[float, _Cut | None]:
        cells, width = self._by_column[:, column], len(self.variables.columns[column].categories)
        rows = np.flatnonzero(meets & ~np.isnan(cells))
        hits, sizes = (
            np.bincount(cells[rows].astype(np.intp), one[rows], width)
            for one in (gains, self.weights)
        )
        order = np.argsort(-hits / np.maximum(sizes, 1e-300), kind="stable")
        counts = np.arange(1, width)
        scores = np.cumsum(hits[order])[:-1] / (missed + np.cumsum(sizes[order])[:-1])
        scores *= np.minimum(counts, width - counts) <= _MOST_CATEGORIES_NAMED
        if not scores.any():
            return 0.0, None
        return float(scores.max()), _Cut(column, "in", np.sort(order[: scores.argmax() + 1]))


def rules_of(variables: Variables, codes: Ints, weights: Floats, k: int) -> list[Rule | None]:
    """Three fifths of these rows, which come in random order, make the rules, and the rest test
    them. A cluster has none if it is too small, or if no condition earns its place. One that fails
    its test is still given, since to choose by the test would flatter the others' figures."""
    if not variables.columns:
        return [None] * k
    is_tested = np.isin(folds_of(codes), _TESTED_FOLDS)
    made, tested = np.flatnonzero(~is_tested), np.flatnonzero(is_tested)
    if not len(made):
        return [None] * k
    learner = _Learner(variables.take(made), weights[made])
    effects = effects_of(learner.variables, codes[made], weights[made], k)
    variable_of, rules = traits_of(variables)[0], list[Rule | None]()
    is_clustered = np.array([variable.is_clustered for variable in variables.columns])
    is_open = (is_clustered | ~is_clustered.any())[variable_of]
    held_out = variables.values[tested]
    for cluster in range(k):
        is_member, is_hit = codes[made] == cluster, codes[tested] == cluster
        order = np.argsort(-effects.size[cluster], kind="stable")
        columns = list(dict.fromkeys(variable_of[order[is_open[order]]].tolist()))
        cuts = []
        if is_member.sum() >= _FEWEST_TO_LEARN_FROM and is_hit.any():
            cuts = learner.rule(is_member, columns[:_MOST_COLUMNS_TRIED])
        rules.append(_tested(cuts, variables.columns, held_out, is_hit, weights[tested]))
    return rules


def _tested(
    cuts: list[_Cut], columns: list[Variable], values: Floats, is_hit: Bools, weights: Floats
) -> Rule | None:
    if not cuts:
        return None
    meets = _meets(cuts, values)
    found, chosen = weights[meets & is_hit].sum(), weights[meets].sum()
    precision = float(found / chosen) if chosen else math.nan
    conditions = [_condition(cut, columns[cut.column]) for cut in cuts]
    return Rule(conditions, precision, float(found / weights[is_hit].sum()), int(is_hit.sum()))


def _condition(cut: _Cut, variable: Variable) -> Condition:
    if variable.levels:
        ranks = np.array(list(variable.levels))[:, None]
        holds = cut._replace(column=0).holds(ranks)
        answers = [one for one, is_in in zip(variable.levels.values(), holds, strict=True) if is_in]
        return Condition(variable.name, "in", answers)
    if cut.operator != "in":
        unit = variable.date_unit
        bound = spelled_date(cut.value, unit) if unit else cut.value
        return Condition(variable.name, cut.operator, bound)
    named = [variable.categories[at] for at in cut.value]
    others = [category for category in variable.categories if category not in named]
    if len(others) < len(named):
        return Condition(variable.name, "not in", others)
    return Condition(variable.name, "in", named)


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to just under `high`, near their middle."""
    middle, gap = low / 2 + high / 2, high - low
    first = -math.floor(math.log10(max(abs(low), abs(high)))) - 1
    for decimals in range(first, first + 17):
        bound = round(middle, decimals) + 0.0
        if abs(bound - middle) <= gap / 4:
            whole = math.floor(bound)
            return float(whole) if low % 1 == high % 1 == 0 and whole >= low else bound
    return low
