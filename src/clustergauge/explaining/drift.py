"""Whether new rows are like the old: in their clusters' shares, in how many fit no cluster, and
column by column. Each question is whether an event is as common now as it was then."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from clustergauge.data.transform import NEW_CATEGORY
from clustergauge.data.variables import MOST_UNNAMED, Variable
from clustergauge.runtime.arrays import Bools, Floats, Ints

# The chances of a false alarm from each source. Together they stay under 7%.
_SHARES_LEVEL, _UNUSUAL_LEVEL, _COLUMNS_LEVEL = 0.048, 0.005, 0.01
# With enough rows any change is certain. One counts only if it is also this large, in points or as
# a ratio.
_LEAST_SHARE_CHANGE, _LEAST_COLUMN_CHANGE = (0.02, 1.25), (0.05, np.inf)
_LEAST_UNUSUAL_RATIO = 2
_DECILES, _QUARTILES = np.arange(1, 10) / 10, np.arange(1, 4) / 4
_FEWEST_IN_A_CATEGORY, _MOST_CATEGORIES = 5, 30
_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Events:
    """Each is that a row's entry for one of `features` lies above `lows` and up to `highs`."""

    features: Ints
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, values: Floats, variables: list[Variable]) -> "Events":
        """Being above each decile, in each common category, or in a category never seen."""
        levels = _DECILES if len(variables) <= MOST_UNNAMED else _QUARTILES
        ordered, bounds = np.sort(values.T, axis=1), list[tuple[int, float, float]]()
        for at, (variable, cells) in enumerate(zip(variables, ordered, strict=True)):
            cells = cells[: np.searchsorted(cells, np.nan)]
            if variable.categories:
                counts = np.bincount(cells[cells >= 0].astype(np.intp))
                common = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
                codes = [NEW_CATEGORY, *common[counts[common] >= _FEWEST_IN_A_CATEGORY]]
                bounds += [(at, code - 0.5, code + 0.5) for code in codes]
            elif len(cells):
                cuts = np.unique(cells[(levels * len(cells)).astype(np.intp)])
                # Halfway to the next value, a cut cannot be crossed by rounding.
                nexts = cells[np.searchsorted(cells, cuts, "right").clip(max=len(cells) - 1)]
                bounds += [(at, cut, np.inf) for cut in (cuts / 2 + nexts / 2).tolist()]
        features, lows, highs = np.array(bounds).reshape(-1, 3).T
        return cls(features.astype(np.intp), lows, highs)

    def suit(self, variables: list[Variable]) -> bool:
        """Whether each is of one of these, and of one of its categories if it has any."""
        return all(
            feature in range(len(variables))
            and np.isfinite(low)
            and (not (own := variables[feature].categories) or -2 < low + 0.5 <= len(own) - 1)
            for feature, low, _ in zip(self.features.tolist(), self.lows, self.highs, strict=True)
        )

    def counts(self, values: Floats) -> Ints:
        found = np.zeros(len(self.features), np.int64)
        is_closed = np.isfinite(self.highs)
        step = max(64, _CELLS_AT_ONCE // max(len(found), 1))
        for at in range(0, len(values), step):
            cells = np.ascontiguousarray(values[at : at + step].T)[self.features]
            found += np.count_nonzero(cells > self.lows[:, None], axis=1)
            found[is_closed] -= np.count_nonzero(cells[is_closed] > self.highs[is_closed, None], 1)
        return found


@dataclass(frozen=True, eq=False)
class Census:
    """Of `n` rows: how many fell in each cluster, fitted none, had each event, and had each
    feature empty. Those of pieces add up."""

    n: int
    clusters: Ints
    unusual: int
    events: Ints
    empty: Ints

    @classmethod
    def of(
        cls, codes: Ints, k: int, is_unusual: Bools, events: Events, features: Floats | None
    ) -> "Census":
        features = np.empty((len(codes), 0)) if features is None else features
        clusters = np.bincount(codes[codes >= 0], minlength=k)[:k]
        empty = np.isnan(features).sum(axis=0)
        return cls(len(codes), clusters, int(is_unusual.sum()), events.counts(features), empty)

    def __add__(self, other: "Census") -> "Census":
        return Census(**{name: own + getattr(other, name) for name, own in vars(self).items()})


class Change(NamedTuple):
    """Of some events: their shares `then` and `now`, and whether each has `moved`."""

    then: Floats
    now: Floats
    moved: Bools


class Drift(NamedTuple):
    shares: Change
    unusual: Change
    events: Change
    empty: Change

    @property
    def found(self) -> bool:
        return any(change.moved.any() for change in self)


def drift_between(then: Census, now: Census, events: Events) -> Drift:
    k = len(then.clusters)
    # Two clusters' shares are one question.
    level = _SHARES_LEVEL / (k if k > 2 else 1)
    sizes = (then.clusters.sum(), now.clusters.sum())
    shares = _change(then.clusters, now.clusters, *sizes, level, _LEAST_SHARE_CHANGE)

    least = (np.inf, _LEAST_UNUSUAL_RATIO)
    unusual = _change([then.unusual], [now.unusual], then.n, now.n, 2 * _UNUSUAL_LEVEL, least)
    unusual = unusual._replace(moved=unusual.moved & (unusual.now > unusual.then))

    level = _COLUMNS_LEVEL / max(
        len(then.events) + int(np.count_nonzero(then.empty + now.empty)), 1
    )
    n_then, n_now = ((one.n - one.empty)[events.features] for one in (then, now))
    moves = _change(then.events, now.events, n_then, n_now, level, _LEAST_COLUMN_CHANGE)
    empty = _change(then.empty, now.empty, then.n, now.n, level, _LEAST_COLUMN_CHANGE)
    return Drift(shares, unusual, moves, empty)


def _change(
    then: Any, now: Any, n_then: Any, n_now: Any, level: float, least: tuple[float, float]
) -> Change:
    """By Fisher's exact test, with the mid-p value, which keeps to its level."""
    from scipy.stats import hypergeom

    then, now, n_then, n_now = np.broadcast_arrays(then, now, n_then, n_now)
    with np.errstate(all="ignore"):
        before, after = then / n_then, now / n_now
        ratios = np.maximum(before / after, after / before)
    is_large = (np.abs(after - before) >= least[0]) | (
        ratios >= least[1] if least[1] < np.inf else False
    )
    p_values, at = np.ones(len(then)), np.flatnonzero(is_large)
    # Drawing the old rows, of which there are few, keeps the sums short.
    law = hypergeom(n_then[at] + n_now[at], then[at] + now[at], n_then[at])
    tails = np.minimum(law.cdf(then[at]), law.sf(then[at] - 1)) - law.pmf(then[at]) / 2
    p_values[at] = np.clip(2 * tails, 0, 1)
    return Change(before, after, p_values < level)
