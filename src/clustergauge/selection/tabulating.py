"""From clusterings to the plain numbers of the ranker's table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clustergauge.data.partition import pattern_of
from clustergauge.errors import Notes
from clustergauge.measures.catalog import find_measure
from clustergauge.measures.pair_counting import beyond_chance
from clustergauge.models.family import Clustering, View
from clustergauge.models.neighbour_graph import LINKED_NEIGHBOURS
from clustergauge.runtime.arrays import Floats
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner
from clustergauge.scoring.options import ScoringOptions
from clustergauge.selection import sweeps
from clustergauge.selection.evidence import Evidence
from clustergauge.selection.features import Geometry, features_of
from clustergauge.selection.ranker import Table, Weighing, fitted_ranker, weigh
from clustergauge.tallies.agreement import pairs_together

# A sample is in random order, so its first rows are a sample too.
_SILHOUETTE_ROWS, _AGREEMENT_ROWS = 800, 1500
# Up to this many columns, valleys show so well that they settle the choice.
_FEW_COLUMNS = 3
# The share of the variance that a plane must hold for more columns to count as flat.
_FLAT = 0.9
# The lead in silhouette with which a finer clustering with gaps overrules the ranker.
_CLEARER = 0.03
# The marks of a continuum: a depth of valleys, a support, and a gain in log-likelihood a row.
_SHALLOW, _DISPUTED, _SLIGHT = 0.1, 0.6, 0.2


@dataclass(frozen=True, eq=False)
class Tabulation:
    """The table of the evidence, the clusterings that are its `rows`, and how it weighs up."""

    evidence: Evidence

    @lazy
    def rows(self) -> list[Clustering]:
        """The pool, and then whatever else may be chosen."""
        if self.evidence.options.is_automatic and self.evidence.options.ks_are_default:
            return self.evidence.pool
        return list(dict.fromkeys([*self.evidence.pool, *self.evidence.in_range]))

    @lazy
    def table(self) -> Table:
        return self.table_of(self.evidence.in_range)

    def table_of(self, eligible: Sequence[Clustering]) -> Table:
        """With only these to choose from."""
        rows, allowed = self.rows, set(eligible)
        ks, is_eligible = np.array([one.k for one in rows]), np.array([o in allowed for o in rows])
        table = Table(self.features, self._agreement, ks, is_eligible, None)
        finest = self._settled_by_gaps([one for one in rows if one in allowed], table)
        if finest is not None:
            return replace(table, finest=rows.index(finest))
        better = self._plainly_better(table)
        return table if better is None else replace(table, finest=better, is_plainly_better=True)

    def _plainly_better(self, table: Table) -> int | None:
        """A finer clustering than the ranker's, with a higher silhouette and gaps at all borders.
        The ranker misses it where clusters have hardly more rows than it counts neighbours."""
        evidence, silhouettes = self.evidence, self.features["silhouette"]
        if not table.eligible.any():
            return None
        choice = weigh(table, fitted_ranker()).levels[0]
        if choice >= len(silhouettes):  # it is outside the pool, and so has no features
            return None
        pool, view = slice(len(silhouettes)), evidence.view_of(self.rows[choice])
        is_rival = (table.ks[pool] > table.ks[choice]) & table.eligible[pool]
        is_rival &= table.ks[pool] * 2 * LINKED_NEIGHBOURS >= evidence.sample.data.n
        rivals = np.flatnonzero(is_rival & (silhouettes > silhouettes[choice] + _CLEARER))
        for at in rivals[np.argsort(-silhouettes[rivals].round(9), kind="stable")].tolist():
            if evidence.view_of(self.rows[at]) is view and evidence.shows_gaps(self.rows[at]):
                return int(at)
        return None

    def _settled_by_gaps(self, eligible: Sequence[Clustering], table: Table) -> Clustering | None:
        """The most informative with gaps at all borders, where that beats the ranker: in a few
        columns, and in more for bent shapes that lie nearly flat, which the ranker would cut."""
        evidence = self.evidence
        variances = evidence.sample.views[0].rows.var(axis=0)
        is_plain = len(variances) <= _FEW_COLUMNS
        if not is_plain and variances[:2].sum() < _FLAT * variances.sum():
            return None
        ranked = sorted(eligible, key=evidence.information, reverse=True)
        finest = next(filter(evidence.shows_gaps, ranked), None)
        if is_plain or finest is None:
            return finest
        would_cut = table.ks[weigh(table, fitted_ranker()).levels[0]] >= finest.k
        return finest if would_cut and evidence.is_bent(finest) else None

    @lazy
    def _agreement(self) -> Floats:
        return _agreement_between(self.rows, self.evidence.options.threads)

    @lazy
    def features(self) -> dict[str, Floats]:
        views = {one: self.evidence.view_of(one) for one in self.evidence.pool}
        return _features_of_pool(views, self._agreement, self.evidence.options.threads)

    @lazy
    def weighing(self) -> Weighing:
        return weigh(self.table, fitted_ranker())

    @property
    def best_of_each_family(self) -> list[Clustering]:
        """Of those that may be chosen, in the order of the families."""
        eligible = np.flatnonzero(self.table.eligible) if self.evidence.in_range else ()
        by_support = sorted(eligible, key=lambda at: (self.weighing.supports[at].round(9), -at))
        best = {self.rows[at].algorithm: self.rows[at] for at in by_support}
        return [best[one.name] for one in self.evidence.options.families if one.name in best]

    @property
    def is_continuum(self) -> bool:
        """Whether the rows are one mass: the likely clusterings have no valleys and disagree, and
        in some view none fits much better than a single Gaussian."""
        weighing, features = self.weighing, self.features
        best = weighing.supports[: len(self.evidence.pool)].max()
        has_valleys = weighing.chances @ features["depth"] > _SHALLOW
        if has_valleys or best > _DISPUTED or self.evidence.has_gaps:
            return False
        views = np.array([self.evidence.view_of(one).name for one in self.evidence.pool])
        return any(features["tied gain"][views == name].max() < _SLIGHT for name in set(views))


def _agreement_between(clusterings: Sequence[Clustering], threads: Runner) -> Floats:
    """The adjusted Rand index of every two."""
    codes = [one.partition.codes[:_AGREEMENT_ROWS] for one in clusterings]
    together, n = pairs_together(codes, threads), len(codes[0])
    own = np.diag(together)
    beyond, most = beyond_chance(together, own[:, None], own, n * (n - 1) / 2)
    return np.asarray(np.divide(beyond, most, out=np.ones_like(most), where=most > 0))


def _features_of_pool(
    view_of: Mapping[Clustering, View], agreement: Floats, threads: Runner
) -> dict[str, Floats]:
    """`view_of` has the pool, in order, each with the view that it is judged in."""
    pool, measured = list(view_of), dict[Clustering, dict[str, float]]()
    for view in dict.fromkeys(view_of.values()):
        measured |= _measured([one for one in pool if view_of[one] is view], view, threads)
    return features_of(
        [measured[one] for one in pool],
        agreement[: len(pool), : len(pool)],
        np.array([view.name for view in view_of.values()]),
        np.array([one.algorithm for one in pool]),
        np.array([one.family.follows_density for one in pool]),
        _classes_borne_out(pool),
    )


def _classes_borne_out(pool: Sequence[Clustering]) -> int | None:
    """The k of the lowest BIC, unless it is the largest that was tried."""
    fits = [one for one in pool if one.algorithm == "latent_class"]
    best = min(fits, key=lambda one: one.bic or 0.0, default=None)
    return best.k if best is not None and any(one.k > best.k for one in fits) else None


def _measured(
    clusterings: Sequence[Clustering], view: View, threads: Runner
) -> dict[Clustering, dict[str, float]]:
    """Families often agree exactly, and a partition is measured only once."""
    shapes = {one: pattern_of(one.partition.codes) for one in clusterings}
    unlike = {shape: one.partition for one, shape in shapes.items()}
    codes = [partition.codes for partition in unlike.values()]
    each = threads.map(Geometry(view).measure, codes, "Weighing the evidence")
    measured = dict(zip(unlike, each, strict=True))
    first = np.arange(min(view.data.n, _SILHOUETTE_ROWS))
    scores = sweeps.score_partitions(
        view.data.take(first),
        {shape: partition.take(first) for shape, partition in unlike.items()},
        [find_measure("silhouette")],
        ScoringOptions(threads),
        Notes(),
    )
    return {
        one: measured[shape] | {"silhouette": max(sweeps.merit(scores[shape]), -1.0)}
        for one, shape in shapes.items()
    }
