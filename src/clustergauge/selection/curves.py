"""Measures the partitions of a search, and lines the values up as curves over k."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.documents.vectors import Documents
from clustergauge.data.partition import Partition
from clustergauge.errors import Notes
from clustergauge.inference import policy
from clustergauge.measures.catalog import find_measure
from clustergauge.measures.cluto import criterion_values
from clustergauge.measures.declaration import Measure
from clustergauge.measures.silhouettes import point_silhouettes
from clustergauge.rules.choice import Curve
from clustergauge.rules.criteria import Criterion
from clustergauge.rules.panel import Curves
from clustergauge.scoring.options import Options
from clustergauge.scoring.panel import Scored, score_labelings
from clustergauge.selection.subject import Subject
from clustergauge.tallies.documents.neighbours import document_distances

# Each holds several numbers a row until its pass ends.
_PARTITIONS_PER_PASS = 50


def measure_all(
    subject: Subject,
    partitions: Mapping[Any, Partition],
    measures: Sequence[Measure],
    options: Options,
    notes: Notes,
) -> dict[Any, dict[str, float]]:
    """Each partition's scores for ranking. One pass over the data serves many partitions."""
    found: dict[Any, dict[str, float]] = {key: {} for key in partitions}
    if (documents := subject.documents) and any(m.name == "silhouette" for m in measures):
        measures = [measure for measure in measures if measure.name != "silhouette"]
        task = partial(_silhouette_of_documents, documents, options)
        values = options.runner.map(task, list(partitions.values()), "Silhouettes")
        found = {key: {"silhouette": v} for key, v in zip(partitions, values, strict=True)}
    keys = list(partitions) if measures else []
    for start in range(0, len(keys), _PARTITIONS_PER_PASS):
        batch = {key: partitions[key] for key in keys[start : start + _PARTITIONS_PER_PASS]}
        dataset = Dataset(subject.n, points=subject.points, labelings=batch)
        for key, scored in score_labelings(dataset, measures, options).items():
            found[key] |= {measure.name: scored.ranking_score(measure.name) for measure in measures}
            _note_estimates(scored, measures, notes)
    for key, scores in found.items():
        if "silhouette" in scores:  # a row without a label earns no more than noise does
            scores["silhouette"] *= partitions[key].n / subject.n
    return found


def curves_of(
    subject: Subject, by_k: Mapping[int, Partition], criterion: Criterion, options: Options
) -> tuple[Curves, Curve]:
    """The curves for the rules, and the criterion's with k = 1 added if they start at 2.

    The partitions must cover the same rows. Knowing k = 1 lets the recommendation be 2.
    """
    counted = {k: partition.with_noise(options.internal_noise) for k, partition in by_k.items()}
    first = next(iter(counted.values()))
    whole = Partition.from_codes(np.minimum(first.codes, 0), np.zeros(1, int))
    counted = {1: whole} | counted
    found: dict[str, Curve] = {}
    if (documents := subject.documents) is not None:
        values = {k: criterion_values(documents, part.codes) for k, part in counted.items()}
        found = {name: {k: values[k][name] for k in values} for name in values[1]}
        total = float(documents.self_similarity[whole.codes == 0].sum())
        found["wss"] = {k: _remainder(total, i1) for k, i1 in found["i1"].items()}
    if subject.table is not None and criterion.name == "wss":
        scores = measure_all(
            subject, counted, [find_measure("wss")], replace(options, noise="cluster"), Notes()
        )
        found["wss"] = {k: scores[k]["wss"] for k in scores}

    def curve(name: str, ks: Iterable[int] = by_k) -> Curve:
        known = found.get(name, {})
        return {k: known[k] for k in sorted(ks) if math.isfinite(known.get(k, math.nan))}

    curves = Curves(
        criterion,
        curve(criterion.name),
        n=int(whole.n),
        n_features=subject.n_features,
        within=curve("wss"),
        total=curve("wss", [1]).get(1),
        h1=curve("h1"),
    )
    return curves, curve(criterion.name, counted if 2 in by_k else by_k)


def _note_estimates(scored: Scored, measures: Sequence[Measure], notes: Notes) -> None:
    tolerance = scored.options.tolerance or policy.DEFAULT_TOLERANCE
    if names := [n for n, score in scored.scores.items() if score.low != score.high]:
        notes.add(
            f"Estimated from samples of the rows, to within {tolerance:g} at 95% confidence: "
            f"{', '.join(names)}. For exact values, pass exact=True (--exact)."
        )
    if not scored.estimates.within_tolerance:
        notes.add(f"Some estimates did not come within {tolerance:g} at the largest sample.")
    for measure in measures if scored.spares_pairs else ():
        if reason := policy.cannot_estimate(measure.needs):
            notes.add(f"{measure.name} was left out: {reason}.")


def _silhouette_of_documents(documents: Documents, options: Options, given: Partition) -> float:
    """As `ranking_score` gives it, but from similarities, which is quicker and serves graphs."""
    partition = given.with_noise(options.internal_noise)
    if not 1 < partition.k < partition.n:
        return math.nan
    each = point_silhouettes(document_distances(documents, partition), partition.sizes)
    return float(each.sum() / (given.n if options.noise is None else partition.n))


def _remainder(total: float, part: float) -> float:
    """Clusters of identical rows have no scatter, whatever the rounding."""
    return total - part if total - part > 1e-12 * total else 0.0
