"""Runs a family over k, scores its partitions, and applies the rules to the curves they make."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.documents.vectors import Documents
from clustergauge.data.k_range import MAX_VALUES, describe_k_values
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.errors import InputError, Notes
from clustergauge.inference import policy
from clustergauge.measures.catalog import find_measure
from clustergauge.measures.cluto import criterion_values
from clustergauge.measures.declaration import Measure
from clustergauge.models.family import Clustering, Family, View
from clustergauge.rules import senseclusters
from clustergauge.rules.bends import gain_ratio
from clustergauge.rules.choice import Curve, RuleChoice, best, no_answer
from clustergauge.rules.criteria import Curves
from clustergauge.rules.panel import apply_rules
from clustergauge.runtime.progress import Progress
from clustergauge.scoring.options import ScoringOptions
from clustergauge.scoring.panel import Scored, score_labelings
from clustergauge.selection.options import SearchOptions
from clustergauge.selection.references import gap_references
from clustergauge.tallies.documents import document_distances
from clustergauge.tallies.pairs import point_silhouettes

Key = TypeVar("Key")

# Each holds several numbers a row until its pass ends.
_PARTITIONS_PER_PASS = 50
_UNEVEN_COVERAGE = "the candidates leave out different rows; pass noise= to compare them anyway"


@dataclass(frozen=True, eq=False)
class ScoredSweep:
    """Each clustering's `scores`, and what the `rules` made of them and of the `curves`.

    `by_k` holds the clustering that stands for each k: of several, the best by silhouette or, of
    mixtures, by BIC. There are no curves without a criterion, or where the clusterings leave out
    different rows.
    """

    scores: Mapping[Clustering, Mapping[str, float]]
    by_k: Mapping[int, Clustering]
    rules: dict[str, RuleChoice]
    curves: Curves | None


def run_sweep(family: Family, view: View, ks: Sequence[int], notes: Notes) -> list[Clustering]:
    """The clusterings of each of the family's variants."""
    found = [pair for variant in family.variants() for pair in variant.sweep(view, ks).items()]
    for _, clustering in found:
        notes.add(*clustering.notes)
    if missed := [k for k, clustering in found if clustering.k != k]:
        notes.add(
            f"For k = {describe_k_values(missed)}, {family.name} made another number of "
            "clusters. Each result counts under the number that it has."
        )
    return [clustering for _, clustering in found]


def sweep_as_senseclusters(
    family: Family, view: View, options: SearchOptions, notes: Notes
) -> tuple[list[Clustering], int | None]:
    """Sweep until that program's delta rule stops. Also returns the k at which it did, if so."""
    assert options.criterion is not None
    senseclusters.check_curve(options.criterion, list(options.ks))
    limit = min(view.data.n, MAX_VALUES) if options.ks_are_default else options.ks[-1]
    found = run_sweep(family, view, options.ks, notes)
    while True:
        curve = senseclusters.printed(_criterion_curve(view.data, found, options))
        end = senseclusters.end_of_sweep(curve, options.criterion, options.rules.delta)
        if end is not None or len(found) >= limit:
            return found[:end], end
        further = range(len(found) + 1, min(2 * len(found), limit) + 1)
        found += run_sweep(family, view, further, notes)


def reference_curves(
    family: Family, data: Dataset, ks: Sequence[int], options: SearchOptions
) -> dict[int, list[float]]:
    """For the gap statistic: the criterion that the family reaches on data without clusters."""
    assert options.n_references is not None
    values = defaultdict(list)
    with Progress("Clustering references for gap", options.n_references) as progress:
        for reference in gap_references(data, options.n_references, options.random_state):
            found = family.sweep(View(reference), [k for k in ks if k <= reference.n])
            for k, value in _criterion_curve(reference, found.values(), options).items():
                values[k].append(value)
            progress.advance()
    return dict(values)


def score_sweep(
    data: Dataset,
    sweep: Mapping[Clustering, Partition],
    others: Mapping[Clustering, Partition],
    options: SearchOptions,
    notes: Notes,
    *,
    references: Mapping[int, Sequence[float]] | None,
    delta_end: int | None,
) -> ScoredSweep:
    """The partitions are of `data`. `others` are scored too, but no rule reads them."""
    comparable = options.scoring.noise is not None or _cover_the_same_rows(sweep.values())
    ranked = [m for m in options.measures if comparable or m.name == "silhouette"]
    scores = score_partitions(data, {**sweep, **others}, ranked, options.scoring, notes)
    for clustering, own in scores.items():
        own |= {} if clustering.bic is None else {"bic": clustering.bic}
    best_first = sorted(sweep, key=lambda one: -merit(scores[one]) if one.bic is None else one.bic)
    by_k = {sweep[one].n_clusters: one for one in reversed(best_first)}
    by_k = {k: by_k[k] for k in sorted(by_k) if k}
    if not by_k:
        raise InputError("Every candidate calls every row noise, so there is none to choose.")

    rules = {m.name: no_answer(m.name, _UNEVEN_COVERAGE) for m in options.measures}
    directions = {m.name: m.better == "higher" for m in ranked}
    directions |= {} if next(iter(sweep)).bic is None else {"bic": False}
    for name, higher in directions.items():
        rules[name] = _best_value(name, {k: scores[one][name] for k, one in by_k.items()}, higher)
    rules = without_advice(rules, by_k)
    if not comparable:
        notes.add(
            "The candidates leave out different rows, so they were ranked by the silhouette "
            "alone, with 0 for each noise row. Pass noise= to apply the other rules too."
        )
    if not comparable or options.criterion is None:
        return ScoredSweep(scores, by_k, rules, None)
    curves, from_one = _curves(data, {k: sweep[one] for k, one in by_k.items()}, options)
    if not curves.values:
        return ScoredSweep(scores, by_k, rules, None)
    curves = replace(curves, references=references)
    if options.rules.compat:
        curves = senseclusters.as_printed(curves, delta_end, notes)
    ratio = gain_ratio(from_one, curves.criterion)
    rules = {ratio.name: ratio} | rules | apply_rules(curves, options.rules)
    return ScoredSweep(scores, by_k, without_advice(rules, by_k), curves)


def score_partitions(
    data: Dataset,
    partitions: Mapping[Key, Partition],
    measures: Sequence[Measure],
    options: ScoringOptions,
    notes: Notes,
) -> dict[Key, dict[str, float]]:
    """Each partition's scores for ranking. One pass over the data serves many partitions."""
    found: dict[Key, dict[str, float]] = {key: {} for key in partitions}
    if (documents := data.documents) and any(m.name == "silhouette" for m in measures):
        measures = [measure for measure in measures if measure.name != "silhouette"]
        task = partial(_silhouette_of_documents, documents, options)
        values = options.runner.map(task, list(partitions.values()), "Silhouettes")
        found = {key: {"silhouette": v} for key, v in zip(partitions, values, strict=True)}
    keys = list(partitions) if measures else []
    for start in range(0, len(keys), _PARTITIONS_PER_PASS):
        batch = keys[start : start + _PARTITIONS_PER_PASS]
        labelings: dict[Any, Partition] = {at: partitions[key] for at, key in enumerate(batch)}
        dataset = Dataset(data.n, points=data.vectors, labelings=labelings)
        for at, scored in score_labelings(dataset, measures, options).items():
            found[batch[at]] |= {one.name: scored.ranking_score(one.name) for one in measures}
            _note_estimates(scored, measures, notes)
    for key, scores in found.items():
        if "silhouette" in scores:  # a row without a label earns no more than noise does
            scores["silhouette"] *= partitions[key].n / data.n
    return found


def merit(scores: Mapping[str, float]) -> float:
    """The silhouette, with an undefined one below all others."""
    silhouette = scores.get("silhouette", math.nan)
    return -math.inf if math.isnan(silhouette) else silhouette


def _criterion_curve(data: Dataset, found: Iterable[Clustering], options: SearchOptions) -> Curve:
    """Empty if none was found, as when a family seeks peaks in a reference that has none."""
    by_k = {one.k: one.partition for one in found if one.k}
    return _curves(data, by_k, options)[0].values if by_k else {}


def _curves(
    data: Dataset, by_k: Mapping[int, Partition], options: SearchOptions
) -> tuple[Curves, Curve]:
    """The curves for the rules, and the criterion's with k = 1 added if they start at 2.

    The partitions must cover the same rows. Knowing k = 1 lets the recommendation be 2.
    """
    criterion, scoring = options.criterion, options.scoring
    assert criterion is not None
    counted = {k: partition.with_noise(scoring.internal_noise) for k, partition in by_k.items()}
    first = next(iter(counted.values()))
    whole = Partition.from_codes(np.minimum(first.codes, 0), np.zeros(1, int))
    counted = {1: whole} | counted
    found: dict[str, Curve] = {}
    if (documents := data.documents) is not None:
        values = {k: criterion_values(documents, part.codes) for k, part in counted.items()}
        found = {name: {k: values[k][name] for k in values} for name in values[1]}
        total = float(documents.self_similarity[whole.codes == 0].sum())
        found["wss"] = {k: _remainder(total, i1) for k, i1 in found["i1"].items()}
    if data.points is not None and criterion.name == "wss":
        with_noise = replace(scoring, noise="cluster")
        scores = score_partitions(data, counted, [find_measure("wss")], with_noise, Notes())
        found["wss"] = {k: scores[k]["wss"] for k in scores}

    def curve(name: str, ks: Iterable[int] = by_k) -> Curve:
        known = found.get(name, {})
        return {k: known[k] for k in sorted(ks) if math.isfinite(known.get(k, math.nan))}

    curves = Curves(
        criterion,
        curve(criterion.name),
        n=int(whole.n),
        n_features=data.n_features,
        within=curve("wss"),
        total=curve("wss", [1]).get(1),
        h1=curve("h1"),
    )
    return curves, curve(criterion.name, counted if 2 in by_k else by_k)


def _cover_the_same_rows(partitions: Iterable[Partition]) -> bool:
    masks = (partition.with_noise("drop").codes == LEFT_OUT for partition in partitions)
    first = next(masks)
    return all(np.array_equal(first, mask) for mask in masks)


def _best_value(name: str, scores: Curve, higher: bool) -> RuleChoice:
    defined = {k: score for k, score in scores.items() if k > 1 or not math.isnan(score)}
    return best(name, defined, higher=higher, lowest=1 if name == "bic" else 2)


def lowest_bic(clusterings: Iterable[Clustering], *, like: Clustering) -> RuleChoice:
    """Only mixtures of one family in one view can be compared."""
    own = [one for one in clusterings if (one.algorithm, one.view) == (like.algorithm, like.view)]
    bics = {one.k: one.bic for one in own[::-1] if one.bic is not None}
    return best("bic", dict(sorted(bics.items())), higher=False, lowest=2)


def without_advice(rules: dict[str, RuleChoice], ks: Collection[int]) -> dict[str, RuleChoice]:
    """Whoever asks for one k has no range to widen."""
    remark = "the only k that was tried"
    edged = {name: replace(rule, warning=remark) for name, rule in rules.items() if rule.warning}
    return rules if len(ks) > 1 else rules | edged


def _note_estimates(scored: Scored, measures: Sequence[Measure], notes: Notes) -> None:
    tolerance = scored.options.tolerance or policy.DEFAULT_TOLERANCE
    for name in (name for name, score in scored.scores.items() if score.certain):
        notes.add(f"{name} is only an upper bound. For exact values, pass exact=True (--exact).")
    if names := [n for n, s in scored.scores.items() if s.low != s.high and not s.certain]:
        notes.add(
            f"Estimated from samples of the rows, to within {tolerance:g} at 95% confidence: "
            f"{', '.join(names)}. For exact values, pass exact=True (--exact)."
        )
    if not scored.estimates.within_tolerance:
        notes.add(f"Some estimates did not come within {tolerance:g} at the largest sample.")
    for measure in measures if scored.estimates.spares_pairs else ():
        is_left_out = not scored.scores[measure.name].defined
        if is_left_out and (reason := policy.cannot_estimate(measure.needs)):
            notes.add(f"{measure.name} was left out: {reason}.")


def _silhouette_of_documents(
    documents: Documents, options: ScoringOptions, given: Partition
) -> float:
    """As `ranking_score` gives it, but from similarities, which is quicker and serves graphs."""
    partition = given.with_noise(options.internal_noise)
    if not 1 < partition.k < partition.n:
        return math.nan
    each = point_silhouettes(document_distances(documents, partition), partition.sizes)
    return float(each.sum() / (given.n if options.noise is None else partition.n))


def _remainder(total: float, part: float) -> float:
    """Clusters of identical rows have no scatter, whatever the rounding."""
    return total - part if total - part > 1e-12 * total else 0.0
