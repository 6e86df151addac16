"""What sets each cluster apart, in the table's own columns and units."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from clustergauge.data.variables import Variable, Variables
from clustergauge.explaining.sample import members_of
from clustergauge.runtime.arrays import Bools, Column, Floats, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner

MOST_LINES = 100  # of one cluster, in the table

# Of two columns that set a cluster apart as well, the one in which it is high or low says more.
_NARROWING_WEIGHT = 0.85
_CHANCE = 0.05
_FEWEST_IN_A_CATEGORY = 3
_VALUES_PER_TASK = 1 << 21


@dataclass(frozen=True, eq=False)
class Effects:
    """A row for each cluster and a column for each trait, against all other rows.

    `shift` is Cliff's delta: the chance that a row of the cluster is higher than another row, less
    the chance that it is lower. For a category that is the difference between the two shares.
    `narrowing` is from 0 to 1: how far the cluster's ranks keep together, as those of a cluster in
    the middle do. `is_sure` marks the effects that random labels would not reach.
    """

    shift: Floats
    narrowing: Floats
    is_sure: Bools

    @lazy
    def size(self) -> Floats:
        return np.asarray(np.maximum(np.abs(self.shift), _NARROWING_WEIGHT * self.narrowing))

    @lazy
    def is_middling(self) -> Bools:
        return np.asarray(np.abs(self.shift) < np.minimum(0.5, 0.7 * self.narrowing))


@dataclass(frozen=True, eq=False)
class Profile:
    """A trait is a column of numbers, or one category of a column: `variable_of` has its column,
    and `category_of` its category or -1.

    The figures have a row for each cluster, and a last one for all rows. `centres` are medians or
    shares, and `lows` and `highs` the quartiles.
    """

    variables: list[Variable]
    variable_of: Ints
    category_of: Ints
    centres: Floats
    lows: Floats
    highs: Floats
    means: Floats
    effects: Effects
    are_counts: Bools

    def variable(self, trait: int) -> Variable:
        return self.variables[int(self.variable_of[trait])]

    def category(self, trait: int) -> str | None:
        at = self.category_of[trait]
        return None if at < 0 else self.variable(trait).categories[at]

    def direction(self, cluster: int, trait: int) -> str:
        shift = self.effects.shift[cluster, trait]
        if self.category_of[trait] >= 0:
            return "more" if shift >= 0 else "less"
        return (
            "mid" if self.effects.is_middling[cluster, trait] else ("low", "high")[int(shift >= 0)]
        )

    def ranked(self, cluster: int) -> Ints:
        """A cluster's traits by effect. Of a flag's two, the one that it has comes first."""
        sizes, shifts = self.effects.size[cluster], self.effects.shift[cluster]
        return np.lexsort((-shifts, -sizes.round(12)))

    def telling(self, cluster: int) -> list[int]:
        """As `ranked`, with one trait for each column. A category that a cluster has says more
        than one that it lacks."""
        sizes, shifts = self.effects.size[cluster], self.effects.shift[cluster]
        lacks = (self.category_of >= 0) & (shifts < 0)
        order = np.argsort(-sizes * np.where(lacks, 0.7, 1), kind="stable")
        firsts = np.unique(self.variable_of[order], return_index=True)[1]
        chosen: list[int] = order[np.sort(firsts)].tolist()
        return chosen

    def table(self, labels: list[Any]) -> dict[str, Column]:
        """A line for each cluster and trait, the largest effect first within a cluster."""
        ranked = [self.ranked(cluster)[:MOST_LINES] for cluster in range(len(labels))]
        clusters = np.repeat(np.arange(len(labels)), list(map(len, ranked)))
        traits = np.concatenate(ranked)
        is_category, at = self.category_of[traits] >= 0, (clusters, traits)
        centres, overall = self.centres[at], self.centres[-1, traits]
        with np.errstate(all="ignore"):
            lifts = np.where(is_category, centres / overall, np.nan)
        return {
            "cluster": [labels[cluster] for cluster in clusters],
            "column": [self.variable(trait).name for trait in traits],
            "category": [self.category(trait) for trait in traits],
            "clustered": [self.variable(trait).is_clustered for trait in traits],
            "direction": list(map(self.direction, clusters.tolist(), traits)),
            "effect": self.effects.size[at],
            "median": np.where(is_category, np.nan, centres),
            "q1": self.lows[at],
            "q3": self.highs[at],
            "mean": self.means[at],
            "share": np.where(is_category, centres, np.nan),
            "overall": overall,
            "lift": lifts,
        }


def profile_of(
    variables: Variables, codes: Ints, is_counted: Bools | None, effects: Effects, runner: Runner
) -> Profile:
    """Of all these rows. Only those that are `is_counted` make the overall figures."""
    k, (variable_of, category_of) = len(effects.shift), traits_of(variables)
    figures = np.full((4, k + 1, len(variable_of)), np.nan)
    overall = slice(None) if is_counted is None else np.flatnonzero(is_counted)
    numbers = np.flatnonzero(category_of < 0)
    values = variables.values
    values = values if len(numbers) == values.shape[1] else values[:, variable_of[numbers]]
    tasks, places = [], []
    for group, rows in enumerate([*members_of(codes, k), overall]):
        n_rows = len(codes) if isinstance(rows, slice) else len(rows)
        step = max(_VALUES_PER_TASK // max(n_rows, 1), 4)
        for at in range(0, len(numbers) if n_rows else 0, step):
            tasks.append((values[:, at : at + step], rows))
            places.append((group, numbers[at : at + step]))
    for (group, traits), found in zip(
        places, runner.map(_summary, tasks, "Profiling"), strict=True
    ):
        figures[:, group, traits] = found
    for at in np.unique(variable_of[category_of >= 0]):
        cells, width = variables.values[:, at], len(variables.columns[at].categories)
        counts = _cross_table(cells, codes, k, width)
        everywhere = _cross_table(cells[overall], 0 * codes[overall], 1, width)[:1]
        figures[1][:, variable_of == at] = _shares(np.vstack([counts[:k], everywhere]))
    first = variables.values[:1000, variable_of]
    are_counts = ((first >= 0) & (first % 1 == 0) | np.isnan(first)).all(axis=0)
    lows, centres, highs, means = figures
    return Profile(
        variables.columns,
        variable_of,
        category_of,
        centres,
        lows,
        highs,
        means,
        effects,
        are_counts,
    )


def traits_of(variables: Variables) -> tuple[Ints, Ints]:
    counts = np.array([len(variable.categories) for variable in variables.columns], np.intp)
    categories = [np.arange(count) if count else [-1] for count in counts]
    variable_of = np.repeat(np.arange(len(counts)), np.maximum(counts, 1))
    return variable_of, np.concatenate([variable_of[:0], *categories])


def effects_of(variables: Variables, codes: Ints, weights: Floats, k: int) -> Effects:
    """Rows with a negative code count among the others. Each stands for its weight of rows."""
    from scipy.sparse import csr_array
    from scipy.special import chdtr

    variable_of, category_of = traits_of(variables)
    shift, narrowing = np.zeros((2, k, len(variable_of)))
    is_sure = np.zeros(shift.shape, bool)
    chance = _CHANCE / max(shift.size, 1)
    enough = bonferroni_z(shift.size)
    rows = np.flatnonzero(codes >= 0)
    members = csr_array((np.ones(len(rows)), (codes[rows], rows)), (k, len(codes)))
    numbers, step = np.flatnonzero(category_of < 0), max(1, _VALUES_PER_TASK // 4 // len(codes))
    with np.errstate(all="ignore"):
        for at in range(0, len(numbers), step):
            traits = numbers[at : at + step]
            cells = np.ascontiguousarray(variables.values[:, variable_of[traits]].T)
            ranks, ties, mass = (one.T for one in _mid_ranks(cells, weights))
            own, counts = members @ mass, members @ (mass > 0).astype(float)
            mean = members @ (mass * ranks) / own
            variance = members @ (mass * (ranks**2 + ties**2 / 12)) / own - mean**2
            width = np.sqrt(12 * variance * counts / (counts - 1)).clip(1e-12, 1)
            rest = np.where(own < 1 - 1e-9, 1 - own, np.nan)
            shift[:, traits] = (2 * mean - 1) / rest
            narrowing[:, traits] = (1 - width) / rest
            error = np.sqrt((1 / counts + 1 / ((mass > 0).sum(axis=0) - counts)) / 3)
            # Normal values have so small a variance more often than ranks do, so this is cautious.
            is_narrow = chdtr(counts - 1, (counts - 1) * width**2) < chance
            narrowing[:, traits] *= is_narrow
            is_sure[:, traits] = (np.abs(shift[:, traits]) > enough * error) | is_narrow
        for at in np.unique(variable_of[category_of >= 0]):
            cells, width = variables.values[:, at], len(variables.columns[at].categories)
            counts = _cross_table(cells, codes, k, width)
            mass = _cross_table(cells, codes, k, width, weights)
            own = variable_of == at
            shift[:, own] = _shares(mass[:k]) - _shares(mass.sum(axis=0) - mass[:k])
            sizes = counts[:k].sum(axis=1, keepdims=True)
            evidence = deviance(counts[:k], sizes, counts.sum(axis=0), counts.sum())
            is_sure[:, own] = evidence > enough**2
            is_sure[:, own] &= (counts[:k] >= _FEWEST_IN_A_CATEGORY) | (shift[:, own] < 0)
    return Effects(np.nan_to_num(shift).clip(-1, 1), np.nan_to_num(narrowing).clip(0, 1), is_sure)


def _mid_ranks(cells: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """For each cell of each line: the share of the line's weight that lies below it, with half of
    what is tied with it; the share that is tied; and its own. Empty cells weigh nothing."""
    order = np.argsort(cells, axis=1)
    ordered = np.take_along_axis(cells, order, axis=1)
    mass = np.where(np.isnan(ordered), 0, weights[order])
    mass /= mass.sum(axis=1, keepdims=True).clip(min=1e-300)
    above = np.cumsum(mass, axis=1)
    changes = np.pad(ordered[:, 1:] != ordered[:, :-1], ((0, 0), (1, 1)), constant_values=True)
    starts = np.maximum.accumulate(np.where(changes[:, :-1], above - mass, 0), axis=1)
    ends = np.minimum.accumulate(np.where(changes[:, 1:], above, 1)[:, ::-1], axis=1)[:, ::-1]
    found = np.empty((3, *cells.shape))
    for own, values in zip(found, ((starts + ends) / 2, ends - starts, mass), strict=True):
        np.put_along_axis(own, order, values, axis=1)
    return found[0], found[1], found[2]


def _cross_table(
    cells: Floats, codes: Ints, k: int, width: int, weights: Floats | None = None
) -> Floats:
    """A row for each cluster and a last for the other rows, and a column for each category."""
    is_known = ~np.isnan(cells)
    places = np.where(codes < 0, k, codes)[is_known] * width + cells[is_known].astype(np.intp)
    counts = np.bincount(places, None if weights is None else weights[is_known], (k + 1) * width)
    return counts.reshape(k + 1, width).astype(float)


def _shares(counts: Floats) -> Floats:
    totals = counts.sum(axis=1, keepdims=True)
    return np.asarray(counts / np.where(totals > 0, totals, np.nan))


def deviance(counts: Floats, size: Any, everywhere: Floats, n: Any) -> Floats:
    """The G statistic, for so many cases among `size` rows against `everywhere` among all `n`."""

    def terms(*parts: Any) -> Any:
        return sum(part * np.log(np.maximum(part, 1)) for part in parts)

    cells = terms(counts, size - counts, everywhere - counts, n - size - everywhere + counts, n)
    return np.asarray(2 * (cells - terms(size, n - size, everywhere, n - everywhere)))


def bonferroni_z(n_tries: int) -> float:
    """The z-score that chance seldom reaches in so many tries."""
    return NormalDist().inv_cdf(1 - _CHANCE / 2 / max(n_tries, 1))


def _summary(task: tuple[Floats, Ints | slice]) -> Floats:
    """The quartiles and the mean of each column, among some rows."""
    values, rows = task
    cells = np.array(values[rows].T, np.float64, order="C")
    cells.sort(axis=1)  # NaN goes last
    counts = np.full(len(cells), cells.shape[1])
    gappy = np.flatnonzero(np.isnan(cells[:, -1]))
    counts[gappy] -= np.isnan(cells[gappy]).sum(axis=1)
    places = np.maximum(counts - 1, 0)[:, None] * np.array([0.25, 0.5, 0.75])
    below, above = (
        np.take_along_axis(cells, end(places).astype(np.intp), axis=1)
        for end in (np.floor, np.ceil)
    )
    quartiles = below + (above - below) * (places % 1)
    cells[gappy] = np.nan_to_num(cells[gappy])
    with np.errstate(all="ignore"):
        return np.vstack([quartiles.T, cells.sum(axis=1) / counts])
