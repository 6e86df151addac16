"""Scores labellings on a list of measures, sharing every pass that they can."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import Partition
from clustergauge.inference import policy
from clustergauge.inference.estimates import Estimates
from clustergauge.measures import requirements
from clustergauge.measures.declaration import Measure, Score, score_of
from clustergauge.runtime.arrays import Floats
from clustergauge.scoring.options import ScoringOptions
from clustergauge.tallies.contingency import Contingency, contingency_of
from clustergauge.tallies.internal import InternalTallies, gather_point_distances
from clustergauge.tallies.soft import SoftTallies


@dataclass(frozen=True, eq=False)
class Scored:
    """One labelling of a dataset, as given, with its tallies and its scores on `measures`."""

    dataset: Dataset
    partition: Partition
    measures: Sequence[Measure]
    options: ScoringOptions
    estimates: Estimates
    external: Contingency | None
    scores: dict[str, Score]
    soft: SoftTallies | None = None

    @property
    def internal(self) -> InternalTallies:
        return self.estimates.tallies

    def ranking_score(self, name: str) -> float:
        """The value to rank by: unless a policy was chosen, a noise row's silhouette is 0."""
        value = self.scores[name].value
        counts_noise = name == "silhouette" and self.options.noise is None
        return value * self.partition.coverage if counts_noise else value


def score_labelings(
    dataset: Dataset, measures: Sequence[Measure], options: ScoringOptions
) -> dict[Any, Scored]:
    """Score every labelling of the dataset. Those that need the same pass share it."""
    internal = [measure for measure in measures if measure.kind == "internal"]
    has_external = len(internal) < len(measures)
    estimates = _estimates_if_due(dataset, internal, options)
    estimates = _with_exact_passes(estimates, internal)
    scored = {}
    for name, partition in dataset.labelings.items():
        table = _contingency(dataset, partition, options) if has_external else None
        scores = {m.name: _score(m, estimates[name], table, options) for m in measures}
        scored[name] = Scored(dataset, partition, measures, options, estimates[name], table, scores)
    return scored


def ranking_scores(
    dataset: Dataset, measures: Sequence[Measure], options: ScoringOptions
) -> Floats:
    """The values to rank by, in a row for each labelling and a column for each measure."""
    scored = score_labelings(dataset, measures, options).values()
    return np.array([[one.ranking_score(measure.name) for measure in measures] for one in scored])


def _estimates_if_due(
    dataset: Dataset, internal: Sequence[Measure], options: ScoringOptions
) -> dict[Any, Estimates]:
    """Each labelling's tallies, with estimates of the `internal` measures if any are called for."""
    tallies = {}
    for name, given in dataset.labelings.items():
        clustered = given.with_noise(options.internal_noise) if internal else given
        tallies[name] = InternalTallies(
            dataset.points,
            clustered,
            options.runner,
            dataset.graph,
            options.sigma,
            dataset.documents,
            n_noise=given.n - clustered.n,
        )
    if not (internal and tallies) or options.exact:
        return {name: Estimates(one) for name, one in tallies.items()}
    work = policy.exact_work(
        dataset.points, [t.partition for t in tallies.values()], options.runner
    )
    return {
        name: policy.estimate_if_due(
            one,
            [measure for measure in internal if not requirements.obstacle(measure, one)],
            work,
            tolerance=options.tolerance,
            random_state=options.random_state,
        )
        for name, one in tallies.items()
    }


def _with_exact_passes(
    estimates: Mapping[Any, Estimates], internal: Sequence[Measure]
) -> dict[Any, Estimates]:
    """Make the passes for what was not estimated, once for all labellings with the same needs."""
    sharing: dict[frozenset[str], list[Any]] = {}
    for name, one in estimates.items():
        pending = [m for m in internal if m.name not in one.all_scores and not _obstacle(m, one)]
        sharing.setdefault(frozenset().union(*(m.needs for m in pending)), []).append(name)
    done = dict(estimates)
    for needs, names in sharing.items():
        first = done[names[0]].tallies
        meets_rows_often = policy.visits_pairs(needs) or "ordered" in needs
        if meets_rows_often and first.data and first.data.is_chunked and not first.runner.remote:
            on_disk = first.data.on_disk()  # or the files would be read again for every block
            for name in names:
                done[name] = replace(done[name], tallies=replace(done[name].tallies, data=on_disk))
        gather_point_distances([done[name].tallies for name in names], needs)
    return done


def _contingency(dataset: Dataset, given: Partition, options: ScoringOptions) -> Contingency | None:
    if dataset.truth is None:
        return None
    clusters = given.with_noise(options.external_noise)
    whole_truth = dataset.whole_truth or dataset.truth
    return replace(
        contingency_of(clusters, dataset.truth, options.runner, options.base),
        noise_code=given.noise if options.noise is None else None,
        n_empty=whole_truth.n - dataset.truth.n,
        n_classes_given=whole_truth.k,
    )


def _obstacle(
    measure: Measure, estimates: Estimates, table: Contingency | None = None
) -> str | None:
    """Why the measure is undefined, where that is known without computing it."""
    if measure.kind == "external":
        return (
            "it needs the true classes" if table is None else requirements.obstacle(measure, table)
        )
    reason = requirements.obstacle(measure, estimates.tallies)
    if reason or measure.name in estimates.all_scores:
        return reason
    if reason := requirements.past_limit(measure.needs, estimates.tallies.partition):
        return reason
    return policy.cannot_estimate(measure.needs) if estimates.spares_pairs else None


def _score(
    measure: Measure, estimates: Estimates, table: Contingency | None, options: ScoringOptions
) -> Score:
    if reason := _obstacle(measure, estimates, table):
        return Score(math.nan, reason)
    tallies = estimates.tallies if measure.kind == "internal" else table
    score = estimates.all_scores.get(measure.name) or score_of(measure, tallies)
    # Whoever gives a tolerance reads an interval, even if it turned out to have no width.
    expects_interval = options.tolerance is not None and policy.can_estimate(measure.needs)
    if expects_interval and score.defined and score.low is None:
        return replace(score, low=score.value, high=score.value)
    return score
