"""A search for k with one algorithm that the user named or gave."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from clustergauge.errors import Notes
from clustergauge.selection import every_row
from clustergauge.selection.algorithms import Algorithm, Search
from clustergauge.selection.findings import Extras, Findings
from clustergauge.selection.search import Drawn, Judge
from clustergauge.selection.stability import measure_stability
from clustergauge.selection.subject import Subject
from clustergauge.selection.tendency import unless_unclustered


def named_search(
    judge: Judge,
    algorithm: Algorithm,
    ks: Sequence[int],
    search: Search,
    extras: Extras,
    *,
    is_sweep: bool,
    open_ended: bool,
) -> tuple[Findings, list[int]]:
    """Also returns the values of k that were tried, which SenseClusters' delta rule changes."""
    whole = judge.subject
    judge = replace(judge, subject=whole.sample or whole)
    if algorithm.takes == "documents" and search.workers.remote:
        judge.notes.add(f"{algorithm.name} ran on this machine's threads, not on the workers.")
    compat, seed = judge.rule_options.compat, search.random_state
    if compat:
        drawn, end = judge.draw_until_delta(algorithm, ks, open_ended=open_ended)
        ks = range(1, len(drawn) + 1)
    else:
        drawn, end = judge.draw(algorithm, ks), None
    count = extras.n_references
    references = judge.references(algorithm, ks, count, seed) if count else None
    judgement = judge.judge(drawn, is_sweep=is_sweep, references=references, delta_end=end)
    findings = Findings.of(judgement, judge.notes)
    if 1 in ks and len(ks) > 1 and not compat:
        findings = unless_unclustered(findings, judge.subject, search)
    if extras.n_resamples:
        chosen = drawn[judgement.candidates.index(findings.chosen)].partition
        stability = measure_stability(judge, algorithm, ks, chosen, extras.n_resamples, seed)
        findings = findings.with_stability(stability)
    if whole.sample is not None:
        findings = _on_every_row(findings, drawn, whole, algorithm, judge.notes)
    return findings, list(ks)


def _on_every_row(
    findings: Findings, drawn: Sequence[Drawn], whole: Subject, algorithm: Algorithm, notes: Notes
) -> Findings:
    """What was found in the sample of a table in chunks, with labels and sizes for all of it."""
    assert whole.sample is not None
    sample = whole.sample.points
    by_centroid = algorithm.takes != "anything" and algorithm.name in ("kmeans", "ward")
    rule = every_row.by_nearest_centroid if by_centroid else every_row.by_nearest_row
    notes.add(
        f"The search, the scores and the rules used a random sample of {sample.n:,} rows. Then all "
        f"{whole.n:,} were labelled by the nearest {'centroid' if by_centroid else 'sampled row'}."
    )
    partitions, chosen = (
        [one.partition for one in drawn],
        findings.candidates.index(findings.chosen),
    )
    codes, counts = every_row.label_chunks(
        whole, rule(sample, partitions), [one.k for one in partitions], chosen
    )
    candidates = []
    for candidate, partition, sizes in zip(findings.candidates, partitions, counts, strict=True):
        clusters = sizes if partition.noise is None else np.delete(sizes, partition.noise)
        labels = (
            whole.labels_of(codes, partition.names)
            if candidate is findings.chosen
            else every_row.LabelsOnDemand(
                whole, partial(rule, sample, [partition]), partition.names
            )
        )
        coverage = float(clusters.sum() / whole.n)
        candidates.append(replace(candidate, _labels=labels, sizes=clusters, coverage=coverage))
    return findings.with_candidates(candidates)
