"""Partitions of the sample from every family, and how each extends to all rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from clustergauge.models import centres
from clustergauge.models.hierarchies import density_levels, graph_levels
from clustergauge.models.mixtures import Mixture, fit_mixture, quadratic_terms
from clustergauge.models.neighbours import Neighbours
from clustergauge.models.ward import ward
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.runtime.threads import Runner
from clustergauge.selection.auto.sample import Sample
from clustergauge.selection.every_row import Labeller, blocks
from clustergauge.tallies.distances.forms import SQUARED
from clustergauge.tallies.distances.metric import coordinate_strips, nearest_queries

MIXTURE_COLUMNS = 10
_WARD_ROWS = 2000
_KMEANS_ROUNDS = 50
_TREE_SEARCH_COLUMNS = 6

Levels = Callable[[Neighbours, Sequence[int]], dict[int, Ints]]
_HIERARCHIES: tuple[tuple[str, Levels], ...] = (
    ("hdbscan", partial(density_levels, smoothing=5)),
    ("hdbscan", partial(density_levels, smoothing=15)),
    ("single", partial(density_levels, smoothing=1)),
    ("graph", graph_levels),
)


@dataclass(frozen=True, eq=False)
class Proposal:
    """`labels` run from 0 to k - 1. `model` is the centres or the mixture behind them, and
    `levels` the hierarchy that they were cut from."""

    algorithm: str
    labels: Ints
    model: Floats | Mixture | None = None
    levels: Levels | None = None

    @lazy
    def k(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def bic(self) -> float | None:
        return self.model.bic if isinstance(self.model, Mixture) else None


def propose(
    graph: Neighbours, ks: Sequence[int], random_state: int, runner: Runner
) -> list[Proposal]:
    """What is proposed for one k does not depend on which others are asked for."""
    several = [k for k in ks if k > 1]
    tasks = [partial(_from_hierarchy, graph, several, *family) for family in _HIERARCHIES]
    tasks += _centre_fits(graph, ks, random_state)
    found = list(runner.map(lambda task: task(), tasks, "Drawing candidates"))
    in_order = found[len(_HIERARCHIES) :] + found[: len(_HIERARCHIES)]  # the simplest wins a tie
    return [proposal for some in in_order for proposal in some]


def refit(like: Proposal, rows: Floats, ks: Sequence[int], random_state: int) -> dict[int, Ints]:
    """The algorithm behind a proposal, run on other rows."""
    graph = Neighbours.of(rows)
    if like.levels is not None:
        return like.levels(graph, ks)
    fits = _centre_fits(graph, ks, random_state, mixtures=like.algorithm == "gmm")
    return {k: fit()[-1].labels for k, fit in zip(ks, fits, strict=True)}


def _from_hierarchy(
    graph: Neighbours, ks: Sequence[int], name: str, levels: Levels
) -> list[Proposal]:
    return [Proposal(name, labels, levels=levels) for labels in levels(graph, ks).values()]


def _centre_fits(
    graph: Neighbours, ks: Sequence[int], random_state: int, mixtures: bool = True
) -> list[partial[list[Proposal]]]:
    """For each k: k-means from Ward's partition and from a random start, then a mixture."""
    usual = graph.usual  # far-off rows would each take a centre, and spoil every k
    rows = graph.rows[usual]
    seeded = rows[: max(_WARD_ROWS, max(ks))]
    starts = ward(seeded, [min(k, len(seeded)) for k in ks])
    terms = quadratic_terms(graph.rows[:, :MIXTURE_COLUMNS])
    usual_terms = terms[usual]

    def fit(k: int) -> list[Proposal]:
        from_ward = centres.means_of(seeded, starts[min(k, len(seeded))].labels)
        at_random = centres.spread_out(rows, k, np.random.default_rng([random_state, k]))
        runs = (centres.lloyd(rows, start, _KMEANS_ROUNDS) for start in (from_ward, at_random))
        means = min(runs, key=lambda run: run[0])[1]
        used, labels = np.unique(centres.nearest_centre(graph.rows, means), return_inverse=True)
        found = [Proposal("kmeans", labels, means[used])]
        if mixtures:
            mixture = fit_mixture(rows[:, :MIXTURE_COLUMNS], usual_terms, labels[usual])
            used, labels = np.unique(mixture.predict(terms), return_inverse=True)
            found += [Proposal("gmm", labels, Mixture(mixture.weights[used], mixture.bic))]
        return found

    return [partial(fit, k) for k in ks]


def labeller(sample: Sample, proposals: Sequence[Proposal]) -> Labeller:
    """Labels rows for each proposal: by its model, or else as the nearest sampled row."""
    view = sample.view
    by_neighbour = any(proposal.model is None for proposal in proposals)
    by_mixture = any(proposal.bic is not None for proposal in proposals)
    find_nearest = nearest_among(view.locate(sample.given)) if by_neighbour else None

    def label(given: Floats) -> Ints:
        rows = view.locate(given)
        nearest = find_nearest(rows) if find_nearest else None
        terms = quadratic_terms(rows[:, :MIXTURE_COLUMNS]) if by_mixture else rows
        labels = np.empty((len(proposals), len(rows)), np.int32)
        for proposal, own in zip(proposals, labels, strict=True):
            if proposal.model is None:
                own[:] = proposal.labels[nearest]
            elif isinstance(proposal.model, Mixture):
                own[:] = proposal.model.predict(terms)
            else:
                own[:] = centres.nearest_centre(rows, proposal.model)
        return labels

    return label


def label_every_row(sample: Sample, proposals: Sequence[Proposal], runner: Runner) -> Ints:
    """A row of labels for each proposal, for data in memory."""
    label = labeller(sample, proposals)
    labels = np.empty((len(proposals), len(sample.values)), np.int32)

    def fill(block: slice) -> None:
        labels[:, block] = label(sample.values[block])

    runner.run(fill, blocks(len(sample.values)), "Labelling every row")
    return labels


def nearest_among(known: Floats) -> Callable[[Floats], Ints]:
    """A function that gives, for any rows, the place of the nearest of `known`."""
    if known.shape[1] <= _TREE_SEARCH_COLUMNS:
        from scipy.spatial import KDTree

        tree = KDTree(known)
        return lambda rows: np.asarray(tree.query(rows)[1])
    return lambda rows: nearest_queries(coordinate_strips(rows, known, SQUARED))
