"""Scores labellings on a list of measures, sharing every pass that they can."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from clustergauge.errors import InputError
from clustergauge.inputs.dataset import Dataset
from clustergauge.inputs.partition import NoisePolicy, Partition, check_noise_policy
from clustergauge.measures import requirements
from clustergauge.measures.declaration import Measure, Score, Undefined
from clustergauge.runtime.threads import Runner, runner_for
from clustergauge.tallies.contingency import Contingency, contingency_of
from clustergauge.tallies.internal import InternalTallies, gather_point_distances


@dataclass(frozen=True)
class Options:
    runner: Runner
    noise: NoisePolicy | None = None
    base: float = math.e
    sigma: float | None = None

    @property
    def internal_noise(self) -> NoisePolicy:
        return self.noise or "drop"

    @property
    def external_noise(self) -> NoisePolicy:
        """Kept as one group, so that discarding hard rows earns nothing."""
        return self.noise or "cluster"


def check_options(
    *,
    n_jobs: int | None = None,
    noise: str | None = None,
    base: float = math.e,
    sigma: float | None = None,
) -> Options:
    if not (isinstance(base, numbers.Real) and 1 < base < math.inf):
        raise InputError(f"base is {base!r}. Give a number above 1, such as 2 for bits.")
    if sigma is not None and not (isinstance(sigma, numbers.Real) and 0 < sigma < math.inf):
        raise InputError(f"sigma is {sigma!r}. Give a positive distance, or leave it out.")
    return Options(runner_for(n_jobs), check_noise_policy(noise), base, sigma)


@dataclass(eq=False)
class Scored:
    """One labelling, as given, with its tallies and scores."""

    partition: Partition
    options: Options
    internal: InternalTallies
    external: Contingency | None
    scores: dict[str, Score] = field(default_factory=dict)

    def ranking_score(self, name: str) -> float:
        """The value to rank by: unless a policy was chosen, a noise row's silhouette is 0."""
        value = self.scores[name].value
        counts_noise = name == "silhouette" and self.options.noise is None
        return value * self.partition.coverage if counts_noise else value

    def obstacle(self, measure: Measure) -> str | None:
        if measure.kind == "internal":
            return requirements.internal_obstacle(measure.needs, self.internal)
        if self.external is None:
            return "it needs the true classes"
        return requirements.external_obstacle(measure.needs, self.external)

    def score(self, measure: Measure) -> Score:
        if reason := self.obstacle(measure):
            return Score.undefined(reason)
        try:
            tallies = self.internal if measure.kind == "internal" else self.external
            return Score(float(measure.formula(tallies)))
        except Undefined as undefined:
            return Score.undefined(str(undefined))


def score_labelings(
    dataset: Dataset, measures: Sequence[Measure], options: Options
) -> dict[Any, Scored]:
    scored = {
        name: _with_tallies(partition, dataset, measures, options)
        for name, partition in dataset.labelings.items()
    }
    sharing: dict[frozenset[str], list[InternalTallies]] = {}
    for one in scored.values():
        usable = [m for m in measures if m.kind == "internal" and not one.obstacle(m)]
        needs = frozenset(need for measure in usable for need in measure.needs)
        sharing.setdefault(needs, []).append(one.internal)
    for needs, labelings in sharing.items():
        gather_point_distances(labelings, needs)
    for one in scored.values():
        one.scores = {measure.name: one.score(measure) for measure in measures}
    return scored


def _with_tallies(
    partition: Partition, dataset: Dataset, measures: Sequence[Measure], options: Options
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
    return Scored(partition, options, internal, external)
