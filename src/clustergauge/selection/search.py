"""The steps of a search for k: draw partitions, judge them, and recommend one."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data.k_range import MAX_VALUES, describe_k_values
from clustergauge.data.labels import as_label_column, encode_labels
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.errors import InputError, Notes, counted
from clustergauge.measures.declaration import Measure
from clustergauge.rules import panel, recommendation, senseclusters
from clustergauge.rules.choice import Curve, RuleChoice, best, no_answer
from clustergauge.rules.criteria import Criterion
from clustergauge.rules.recommendation import Recommendation
from clustergauge.runtime.progress import Progress
from clustergauge.scoring.options import Options
from clustergauge.selection.algorithms import Algorithm, unclustered_like
from clustergauge.selection.curves import curves_of, measure_all
from clustergauge.selection.result import Candidate
from clustergauge.selection.subject import Subject

_UNEVEN_COVERAGE = "the candidates leave out different rows; pass noise= to compare them anyway"


@dataclass(frozen=True, eq=False)
class Drawn:
    """A partition of the subject's rows, before it is judged."""

    algorithm: str
    partition: Partition
    bic: float | None = None

    @property
    def k(self) -> int:
        return self.partition.n_clusters


@dataclass(frozen=True, eq=False)
class Judgement:
    """`by_k` holds the candidate that stands for each k: of several, the best by silhouette."""

    candidates: list[Candidate]
    by_k: dict[int, Candidate]
    rules: dict[str, RuleChoice]
    curves: panel.Curves | None
    choice: Recommendation


@dataclass(frozen=True)
class Judge:
    """What stays the same through one search. Without coordinates there is no `criterion`."""

    subject: Subject
    criterion: Criterion | None
    measures: Sequence[Measure]
    options: Options
    rule_options: panel.RuleOptions
    noise_label: object
    notes: Notes

    def draw(self, algorithm: Algorithm, ks: Sequence[int]) -> list[Drawn]:
        drawn, missed = [], []
        for k, fit in algorithm.fit(self.subject, ks).items():
            role = f"The result of {algorithm.name} for k = {k}"
            labels = as_label_column(fit.labels, role)
            if len(labels) != self.subject.n:
                raise InputError(
                    f"{role} has {counted(len(labels), 'label')}, but it was given "
                    f"{counted(self.subject.n, 'row')}. Return one label a row."
                )
            partition = encode_labels(labels, role, self.notes)
            if partition.n != self.subject.n:
                raise InputError(f"{role} has missing labels. Mark unclustered rows with -1.")
            if algorithm.takes == "anything":
                partition = partition.with_noise_label(self.noise_label)
            drawn.append(Drawn(algorithm.name, partition, fit.bic))
            missed += [k] * (drawn[-1].k != k)
        if missed:
            self.notes.add(
                f"For k = {describe_k_values(missed)}, {algorithm.name} made another number of "
                "clusters. Each result counts under the number that it has."
            )
        return drawn

    def draw_until_delta(
        self, algorithm: Algorithm, ks: Sequence[int], *, open_ended: bool
    ) -> tuple[list[Drawn], int | None]:
        """Sweep as SenseClusters does. Returns the k at which its delta rule stopped, if it did."""
        assert self.criterion is not None
        panel.check_for_senseclusters(self.criterion, list(ks))
        limit = min(self.subject.n, MAX_VALUES) if open_ended else ks[-1]
        drawn = self.draw(algorithm, ks)
        while True:
            curve = senseclusters.printed(self._criterion_curve(drawn))
            end = senseclusters.end_of_sweep(curve, self.criterion, self.rule_options.delta)
            if end is not None or len(drawn) >= limit:
                return drawn[:end], end
            drawn += self.draw(algorithm, range(len(drawn) + 1, min(2 * len(drawn), limit) + 1))

    def references(
        self, algorithm: Algorithm, ks: Sequence[int], count: int, random_state: int
    ) -> dict[int, list[float]]:
        """The criterion that the algorithm reaches on data without clusters."""
        values = defaultdict(list)
        with Progress("Clustering references for gap", count) as progress:
            for reference in unclustered_like(self.subject, count, random_state):
                judge = replace(self, subject=reference, notes=Notes())
                drawn = judge.draw(algorithm, [k for k in ks if k <= reference.n])
                for k, value in judge._criterion_curve(drawn).items():
                    values[k].append(value)
                progress.advance()
        return dict(values)

    def judge(
        self,
        drawn: Sequence[Drawn],
        *,
        is_sweep: bool,
        references: Mapping[int, Sequence[float]] | None = None,
        delta_end: int | None = None,
        also: Sequence[Drawn] = (),
    ) -> Judgement:
        """Those in `also` are scored in the same pass, but take no part in the rules."""
        comparable = self.options.noise is not None or _cover_the_same_rows(drawn)
        ranked = [m for m in self.measures if comparable or m.name == "silhouette"]
        candidates = self._candidates([*drawn, *also], ranked)
        # Of several with one k the last wins, so the best and then the first given come last.
        order = sorted(range(len(drawn)), key=lambda at: (drawn[at].k, candidates[at]._merit, -at))
        place_of = {drawn[at].k: at for at in order if drawn[at].k}
        if not place_of:
            raise InputError("Every candidate calls every row noise, so there is none to choose.")
        by_k = {k: candidates[at] for k, at in place_of.items()}

        rules = {m.name: no_answer(m.name, _UNEVEN_COVERAGE) for m in self.measures}
        rules |= {m.name: _best_value(m.name, by_k, m.better == "higher") for m in ranked}
        if drawn[0].bic is not None:
            rules["bic"] = _best_value("bic", by_k, higher=False)
        silhouette = rules.get("silhouette") or no_answer("silhouette", "it was not computed")
        choice, curves = recommendation.from_silhouette(silhouette), None
        if not comparable:
            self.notes.add(
                "The candidates leave out different rows, so they were ranked by the silhouette "
                "alone, with 0 for each noise row. Pass noise= to apply the other rules too."
            )
        elif self.criterion is not None:
            partitions = {k: drawn[at].partition for k, at in place_of.items()}
            curves, from_one = curves_of(self.subject, partitions, self.criterion, self.options)
            curves = replace(curves, references=references) if curves.values else None
        if curves is not None:
            if self.rule_options.compat:
                curves = panel.as_senseclusters_reads(curves, delta_end, self.notes)
            ratio = recommendation.gain_ratio(from_one, curves.criterion)
            rules = {ratio.name: ratio} | rules | panel.apply_rules(curves, self.rule_options)
            if self.rule_options.compat:
                choice = panel.senseclusters_answer(rules)
            elif "bic" in rules and rules["bic"].k and self.subject.documents is None:
                choice = recommendation.from_bic(rules["bic"])
            elif not silhouette.scores:
                choice = recommendation.from_curve(ratio, curves.criterion)
            elif is_sweep:
                topical = self.subject.documents is not None or self.subject.points.is_sparse
                choice = recommendation.from_sweep(
                    ratio, silhouette, curves.criterion, topical=topical
                )
        return Judgement(candidates, by_k, rules, curves, choice)

    def _criterion_curve(self, drawn: Sequence[Drawn]) -> Curve:
        assert self.criterion is not None
        partitions = {one.k: one.partition for one in drawn if one.k}
        return curves_of(self.subject, partitions, self.criterion, self.options)[0].values

    def _candidates(self, drawn: Sequence[Drawn], measures: Sequence[Measure]) -> list[Candidate]:
        partitions = {at: one.partition for at, one in enumerate(drawn)}
        measured = measure_all(self.subject, partitions, measures, self.options, self.notes)
        candidates = []
        for at, one in enumerate(drawn):
            partition, scores = one.partition, measured[at]
            clusters = partition.with_noise("drop")
            candidates.append(
                Candidate(
                    one.algorithm,
                    one.k,
                    self.subject.labels_of(partition.codes, partition.names),
                    clusters.sizes,
                    clusters.n / self.subject.n,
                    scores if one.bic is None else scores | {"bic": one.bic},
                    clusters.names,
                )
            )
        return candidates


def _cover_the_same_rows(drawn: Sequence[Drawn]) -> bool:
    masks = (one.partition.with_noise("drop").codes == LEFT_OUT for one in drawn)
    first = next(masks)
    return all(np.array_equal(first, mask) for mask in masks)


def _best_value(name: str, by_k: Mapping[int, Candidate], higher: bool) -> RuleChoice:
    scores: dict[int, Any] = {k: candidate.scores[name] for k, candidate in by_k.items()}
    if math.isnan(scores.get(1, 0)):
        del scores[1]
    return best(name, scores, higher=higher, lowest=1 if name == "bic" else 2)
