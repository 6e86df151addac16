"""Scores labellings on a list of measures, sharing every pass that they can."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import Partition
from clustergauge.inference import policy
from clustergauge.inference.estimate import Estimates, estimate
from clustergauge.measures import requirements
from clustergauge.measures.declaration import Measure, Score, Undefined
from clustergauge.runtime.arrays import Floats
from clustergauge.scoring.options import ScoringOptions
from clustergauge.tallies.distances.forms import SQUARED
from clustergauge.tallies.external.contingency import Contingency, contingency_of
from clustergauge.tallies.internal import InternalTallies, gather_point_distances


@dataclass(eq=False)
class Scored:
    """One labelling of a dataset, as given, with its tallies and its scores on `measures`."""

    dataset: Dataset
    partition: Partition
    measures: Sequence[Measure]
    options: ScoringOptions
    internal: InternalTallies
    external: Contingency | None
    scores: dict[str, Score] = field(default_factory=dict)
    estimates: Estimates = field(default_factory=Estimates)
    spares_pairs: bool = False  # whether visiting every pair of rows is ruled out

    def ranking_score(self, name: str) -> float:
        """The value to rank by: unless a policy was chosen, a noise row's silhouette is 0."""
        value = self.scores[name].value
        counts_noise = name == "silhouette" and self.options.noise is None
        return value * self.partition.coverage if counts_noise else value

    def obstacle(self, measure: Measure) -> str | None:
        """Why the measure is undefined, where that is known without computing it."""
        if measure.kind == "internal":
            reason = requirements.internal_obstacle(measure.needs, self.internal)
            return reason or (policy.cannot_estimate(measure.needs) if self.spares_pairs else None)
        if self.external is None:
            return "it needs the true classes"
        return requirements.external_obstacle(measure.needs, self.external)

    def score(self, measure: Measure) -> Score:
        if reason := self.obstacle(measure):
            return Score(math.nan, reason)
        tallies = self.internal if measure.kind == "internal" else self.external
        estimated = self.estimates.scores.get(measure.name)
        try:
            found = estimated or Score(float(measure.formula(tallies)))
        except Undefined as undefined:
            return Score(math.nan, str(undefined))
        # Whoever gives a tolerance reads an interval, even if it turned out to have no width.
        expects_interval = self.options.tolerance is not None and measure.needs & policy.ESTIMABLE
        if expects_interval and found.defined and found.low is None:
            return replace(found, low=found.value, high=found.value)
        return found

    def pending(self) -> list[Measure]:
        """The internal measures that can be computed and have no estimate."""
        return [
            measure
            for measure in self.measures
            if measure.kind == "internal"
            and measure.name not in self.estimates.scores
            and not self.obstacle(measure)
        ]


def score_labelings(
    dataset: Dataset, measures: Sequence[Measure], options: ScoringOptions
) -> dict[Any, Scored]:
    """Score every labelling of the dataset. Those that need the same pass share it."""
    scored = {
        name: _with_tallies(partition, dataset, measures, options)
        for name, partition in dataset.labelings.items()
    }
    sharing: dict[frozenset[str], list[InternalTallies]] = {}
    for one in scored.values():
        _estimate_if_due(one)
        needs = frozenset(need for measure in one.pending() for need in measure.needs)
        sharing.setdefault(needs, []).append(one.internal)
    for needs, labelings in sharing.items():
        if policy.visits_pairs(needs) or "ordered" in needs:
            _cache_chunks_on_disk(labelings)
        gather_point_distances(labelings, needs)
    for one in scored.values():
        one.scores = {measure.name: one.score(measure) for measure in measures}
    return scored


def ranking_scores(
    dataset: Dataset, measures: Sequence[Measure], options: ScoringOptions
) -> Floats:
    """The values to rank by, in a row for each labelling and a column for each measure."""
    scored = score_labelings(dataset, measures, options).values()
    return np.array([[one.ranking_score(measure.name) for measure in measures] for one in scored])


def _estimate_if_due(one: Scored) -> None:
    tallies, options = one.internal, one.options
    if options.exact or tallies.data is None or not tallies.data.has_coordinates:
        return
    too_much = policy.too_much_work(
        tallies.points, int(tallies.partition.group_starts[-1]), tallies.runner
    )
    if options.tolerance is None and not too_much:
        return
    wanted = [m for m in one.pending() if m.needs and m.needs <= policy.ESTIMABLE]
    if tallies.graph is not None:
        wanted = [measure for measure in wanted if "affinities" not in measure.needs]
    in_closed_form = tallies.distance.form == SQUARED and not tallies.points.is_chunked
    if in_closed_form and not any("affinities" in measure.needs for measure in wanted):
        wanted = []
    tolerance = options.tolerance or policy.DEFAULT_TOLERANCE
    one.estimates = estimate(tallies, wanted, tolerance, options.random_state)
    one.spares_pairs = too_much or bool(one.estimates.scores)


def _cache_chunks_on_disk(labelings: Sequence[InternalTallies]) -> None:
    """A pass over pairs meets each row many times, so local files are not read for each."""
    points = labelings[0].data
    if points and points.is_chunked and not labelings[0].runner.remote:
        on_disk = points.on_disk()
        for tallies in labelings:
            tallies.data = on_disk


def _with_tallies(
    partition: Partition, dataset: Dataset, measures: Sequence[Measure], options: ScoringOptions
) -> Scored:
    kinds = {measure.kind for measure in measures}
    clustered = partition.with_noise(options.internal_noise) if "internal" in kinds else partition
    internal = InternalTallies(
        dataset.points, clustered, options.runner, dataset.graph, options.sigma, dataset.documents
    )
    internal.n_noise = partition.n - clustered.n
    external = None
    if dataset.truth is not None and "external" in kinds:
        clusters = partition.with_noise(options.external_noise)
        whole_truth = dataset.whole_truth or dataset.truth
        external = replace(
            contingency_of(clusters, dataset.truth, options.runner, options.base),
            noise_code=partition.noise if options.noise is None else None,
            n_empty=whole_truth.n - dataset.truth.n,
            n_classes_given=whole_truth.k,
        )
    return Scored(dataset, partition, measures, options, internal, external)
