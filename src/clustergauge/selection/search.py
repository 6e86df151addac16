"""The one search for k, whether by "auto", by one algorithm or among ready labellings."""

import contextlib
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import Partition
from clustergauge.data.prepare import prepare, with_unit_vectors
from clustergauge.data.row_sample import RowSample
from clustergauge.data.subject import Subject
from clustergauge.errors import InputError, Notes
from clustergauge.models.family import Clustering, Family
from clustergauge.rules.recommendation import Decision
from clustergauge.runtime.arrays import AnyArray
from clustergauge.runtime.threads import Runner, one_blas_thread
from clustergauge.selection import labelling, remarks, sample
from clustergauge.selection.decision import decide, shortlist, tendency
from clustergauge.selection.evidence import Evidence
from clustergauge.selection.explained import explained
from clustergauge.selection.means import means_of
from clustergauge.selection.options import SearchOptions
from clustergauge.selection.repeats import warn_of_repeated_column
from clustergauge.selection.result import ChoiceOfK
from clustergauge.selection.sample import Sample
from clustergauge.selection.settling import settled, widened
from clustergauge.selection.stability import measure_stability
from clustergauge.selection.sweeps import lowest_bic

# Kaufman and Rousseeuw's least silhouette for any structure.
_STRUCTURE = 0.25
# Fits to so few cells are mostly Python, so threads would only wait for one another.
_MOST_CELLS_FOR_ONE_THREAD = 4000


def search(X: Any, options: SearchOptions) -> ChoiceOfK:
    """Sample, cluster each view with each family, gather evidence, decide, and label every row."""
    # A user's estimator keeps its threads. Our own fits are small, and spread over ours.
    with contextlib.nullcontext() if isinstance(options.algorithm, Family) else one_blas_thread():
        dataset, held, evidence = gather(X, options)
        decision = decide(evidence)
        while (wider := _with_more_ks(evidence, decision, held)) is not None:
            evidence, decision = wider, decide(wider)
        return _result(dataset, held, evidence, decision, Subject.of(X, None, None))


def gather(X: Any, options: SearchOptions) -> tuple[Dataset, Dataset, Evidence]:
    """The dataset, as much of it as is held in memory, and the evidence, yet to be worked out."""
    notes = Notes()
    dataset, held = _read(X, options, notes)
    options = settled(options, dataset, held, notes)
    if options.is_automatic and not options.workers.remote and _is_tiny(dataset):
        options = replace(options, workers=Runner(), threads=Runner())
    return dataset, held, Evidence(_sample(dataset, held, options), options, notes)


def _is_tiny(dataset: Dataset) -> bool:
    if not dataset.has_coordinates:
        return False
    return dataset.n * max(dataset.vectors.d, 10) <= _MOST_CELLS_FOR_ONE_THREAD


def _with_more_ks(
    evidence: Evidence, decision: Decision[Clustering], held: Dataset
) -> Evidence | None:
    """Where the rules decide and no k was given, the range doubles while they point past it."""
    options = widened(evidence.options, held)
    if options is None or decision.choice.k == 1:
        return None
    top, rule = evidence.ks[-1], evidence.scored(evidence.clusterings).rules["silhouette"]
    is_rising = rule.k is not None and rule.k >= 0.9 * top and rule.scores[rule.k] >= _STRUCTURE
    if decision.choice.k < top and not is_rising:
        return None
    return Evidence(evidence.sample, options, evidence.notes)


def _read(X: Any, options: SearchOptions, notes: Notes) -> tuple[Dataset, Dataset]:
    if X is None:
        raise InputError("X is None. Give the data, or for a curve alone use stopping_rules.")
    reading = replace(options.data, prefers_numbers=not options.weighs_categories)
    by_angle = options.by_angle
    if by_angle:
        _check_angles(options)
        reading = replace(reading, metric="cosine")
    chooses_algorithm = options.algorithm in (None, "auto") and not options.labelings
    dataset = prepare(
        X,
        reading,
        runner=options.workers,
        notes=notes,
        labelings=options.labelings,
        by_angle=by_angle or chooses_algorithm,
        # Others' clusterings were, or will be, made from the numbers alone.
        all_kinds=not (by_angle or options.labelings or isinstance(options.algorithm, Family)),
        describes=True,
    ).with_local_labels()
    held = sample.fetch(dataset, options.random_state)
    is_whole = held.n == dataset.n
    if held.documents is not None:
        _check_angles(options)
    elif by_angle:
        if options.labelings and not is_whole:
            raise InputError(
                "CLUTO's criteria need all rows at once, and these are read in chunks. Load "
                "them first, or leave out the criterion and the weighting."
            )
        held = with_unit_vectors(held, reading, notes)
    return held if is_whole else dataset, held


def _check_angles(options: SearchOptions) -> None:
    if options.data.metric is not None and options.data.distance.name != "cosine":
        raise InputError(
            f"metric is {options.data.metric!r}, but documents and CLUTO's methods are compared by "
            "angle. Leave it out, or for a table use kmeans, ward or gmm and the criterion wss."
        )


def _sample(dataset: Dataset, held: Dataset, options: SearchOptions) -> Sample:
    if options.by_ranker:  # only rows in memory can have unit vectors
        data = held if held.documents else dataset
        return Sample.bounded(data, options.random_state, transforms=options.transforms)
    return Sample.as_given(dataset if options.labelings else held)


def _result(
    dataset: Dataset,
    held: Dataset,
    evidence: Evidence,
    decision: Decision[Clustering],
    subject: Subject,
) -> ChoiceOfK:
    options, notes, chosen = evidence.options, evidence.notes, decision.choice
    sweep, others = shortlist(evidence, decision)
    listed, scored = [*sweep, *others], evidence.scored(sweep, others)
    if decision.warning:
        notes.warn(decision.warning)
    scores, separated = dict(scored.scores), {}
    if options.by_ranker:
        separated = {one: evidence.is_separated(one) for one in listed}
        scores = {one: {"information": evidence.information(one), **scores[one]} for one in listed}
        remarks.note_rankers_search(dataset, evidence, chosen, scored)

    on_sample, rules = evidence.partitions(listed), scored.rules
    if options.is_automatic and chosen.algorithm == "gmm":
        rules = rules | {"bic": lowest_bic(evidence.pool, like=chosen)}
    on_every_row = labelling.label_every_row(dataset, evidence, on_sample, chosen)
    reasons = decision.levels
    is_sampled = evidence.sample.data.n < dataset.n
    by_model = {one for one in reasons if is_sampled or one.view.projection is not None}
    row_sample = RowSample.for_maps(dataset, on_every_row[chosen])
    candidates = labelling.make_candidates(dataset, on_every_row, row_sample, scores, separated)
    candidates |= {one: replace(candidates[one], reason=why) for one, why in reasons.items()}
    clusters = {"cluster": candidates[chosen]._names, "size": candidates[chosen].sizes}
    if options.n_resamples:
        jaccard, resampled = measure_stability(chosen, on_sample[chosen], evidence)
        clusters["stability"] = _by_cluster(jaccard, on_sample[chosen], on_every_row[chosen])
        rules = rules | resampled
    if is_sampled and not options.by_ranker:
        remarks.note_fetched_sample(dataset, held, chosen, notes)
    if not options.labelings:
        warn_of_repeated_column(dataset, on_every_row[chosen], notes)
    remarks.note_limits(dataset, held, decision, candidates[chosen].k, evidence)
    described = next((one for one in reasons if one.k > 1), chosen)
    offered = {one: candidates[one] for one in reasons}
    recipes, explanation = explained(dataset, offered, on_every_row, by_model, options, notes)
    candidates |= {one: replace(candidates[one], _recipe=own) for one, own in recipes.items()}
    settings = options.settings(held, evidence.ks)
    if explanation is not None:
        explanation = replace(
            explanation,
            notes=list(notes),
            settings=settings,
            _subject=subject,
            _row_sample=row_sample,
            _map_codes=candidates[described]._map_codes,
        )
    return ChoiceOfK(
        reason=decision.reason,
        confidence=decision.confidence,
        levels=[candidates[one] for one in reasons],
        rules=rules,
        candidates=list(candidates.values()),
        tendency=tendency(evidence),
        clusters=clusters,
        notes=list(notes),
        settings=settings,
        row_ids=dataset.ids,
        unlabelled_rows=dataset.rows_without_label(on_every_row[chosen]),
        _deciding_rule=decision.rule,
        _curves=scored.curves,
        _row_sample=row_sample,
        _means=means_of(dataset, on_every_row[described], candidates[described]._names),
        _subject=subject,
        _explanation=explanation,
    )


def _by_cluster(values: AnyArray, sampled: Partition, whole: Partition) -> AnyArray:
    """Values for the sample's clusters, with NaN for any cluster that only other rows fell in."""
    if sampled.k == whole.k:
        return values
    by_name = dict(zip(sampled.with_noise("drop").names.tolist(), values, strict=True))
    return np.array([by_name.get(name, np.nan) for name in whole.with_noise("drop").names.tolist()])
