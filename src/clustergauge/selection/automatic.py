"""A search with `algorithm="auto"`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from clustergauge.data.k_range import describe_k_values
from clustergauge.data.partition import Partition
from clustergauge.data.rows import Rows
from clustergauge.errors import InputError, Notes, counted
from clustergauge.models.sweep import Fit
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.runtime.threads import one_blas_thread
from clustergauge.selection import every_row
from clustergauge.selection.algorithms import Algorithm, Search, find_algorithm
from clustergauge.selection.auto.proposals import Proposal, label_every_row, labeller, refit
from clustergauge.selection.auto.sample import FEWEST_ROWS, MOST_COLUMNS, MOST_ROWS, Sample
from clustergauge.selection.auto.verdict import Inquiry
from clustergauge.selection.findings import Extras, Findings
from clustergauge.selection.result import Candidate
from clustergauge.selection.search import Drawn, Judge
from clustergauge.selection.stability import measure_stability
from clustergauge.selection.subject import Subject
from clustergauge.selection.tendency import METRICS, has_enough_rows, inquiry_into, tendency_of

_LARGEST_K = 200
_FAMILIES = ("kmeans", "gmm", "hdbscan", "single", "graph")


def auto_or_kmeans(subject: Subject, notes: Notes) -> str:
    """The name of what can run on this table. Where that is not "auto", a note says why."""
    if (metric := subject.points.metric.name) not in METRICS:
        why = f"auto works on Euclidean distances or angles, and the metric is {metric!r}"
    elif not has_enough_rows(subject):
        why = f"under {FEWEST_ROWS} different rows are too few to test for gaps, or for k = 1"
    else:
        return "auto"
    notes.add(f"Only kmeans was tried: {why}.")
    return "kmeans"


@one_blas_thread()
def choose_automatically(
    judge: Judge,
    ks: Sequence[int],
    search: Search,
    extras: Extras,
) -> Findings:
    """Search on a sample, then label every row."""
    subject = judge.subject
    if ks[-1] > _LARGEST_K:
        raise InputError(
            f"auto searches up to k = {_LARGEST_K}, and k goes up to {ks[-1]:,}. Narrow the "
            "range, or name an algorithm such as kmeans."
        )
    inquiry = inquiry_into(subject.points, ks, search)
    if not inquiry.in_range():
        raise InputError(
            f"auto found no partition with k = {describe_k_values(ks)}. Try smaller k."
        )
    verdict, sample = inquiry.verdict(), inquiry.sample
    chosen = verdict.chosen
    swept = "gmm" if chosen.algorithm == "gmm" else "kmeans"
    sweep = sorted(inquiry.in_range(swept), key=lambda proposal: proposal.k) or [chosen]
    rivals = [_best_of(inquiry, family) for family in _FAMILIES]
    others = dict.fromkeys([chosen, *verdict.runners_up.values(), *filter(None, rivals)])
    listed = [*sweep, *(proposal for proposal in others if proposal not in sweep)]
    if subject.points.is_chunked:
        labels, sampled = None, labeller(sample, listed)(sample.given)
    else:
        labels = label_every_row(sample, listed, search.runner)
        sampled = labels[:, sample.places]

    rows = replace(subject.points, values=sample.given)
    on_sample = replace(judge, subject=Subject(rows.n, None, rows))
    drawn = [
        Drawn(proposal.algorithm, _partition(own), proposal.bic)
        for proposal, own in zip(listed, sampled, strict=True)
    ]
    references = None
    if extras.n_references:
        method = find_algorithm(swept, search)
        references = on_sample.references(method, ks, extras.n_references, search.random_state)
    judgement = on_sample.judge(
        drawn[: len(sweep)], is_sweep=False, references=references, also=drawn[len(sweep) :]
    )
    if labels is None:
        extended = _in_chunks(subject, sample, listed, chosen)
    else:
        extended = (
            (subject.labels_of(one.codes, one.names), one.sizes) for one in map(_partition, labels)
        )
    candidates = {
        proposal: _on_every_row(scored, *own, proposal, inquiry)
        for proposal, scored, own in zip(listed, judgement.candidates, extended, strict=True)
    }
    findings = Findings(
        list(candidates.values()),
        candidates[chosen],
        verdict.reason,
        verdict.doubt,
        judgement.rules,
        judgement.curves,
        {name: candidates[proposal] for name, proposal in verdict.runners_up.items()},
        tendency_of(inquiry, inquiry.has_gaps),
    )
    _explain(judge, inquiry, findings)
    if not extras.n_resamples:
        return findings
    on_rows = replace(judge, subject=Subject(len(sample.rows), None, Rows(sample.rows)))
    method = Algorithm(chosen.algorithm, partial(_refit, chosen, search.random_state), "dense")
    best = findings.chosen
    places = sample.places if subject.rows is None else subject.rows[sample.places]
    in_sample = Partition(best.labels[places].astype(np.int32), best._names, best.sizes)
    return findings.with_stability(
        measure_stability(on_rows, method, ks, in_sample, extras.n_resamples, search.random_state)
    )


def _best_of(inquiry: Inquiry, family: str) -> Proposal | None:
    """The family's finest partition with gaps, or failing that its coarsest."""
    own = [proposal for proposal in inquiry.in_range(family) if proposal.k > 1]
    return inquiry.first_with_gaps(own) or min(own, key=lambda p: p.k, default=None)


def _partition(labels: Ints) -> Partition:
    """The clusters are numbered from 0, even if one of the sample's has no row in the data."""
    partition = Partition.from_codes(labels, np.arange(labels.max() + 1))
    return replace(partition, names=np.arange(partition.k))


def _in_chunks(
    subject: Subject, sample: Sample, proposals: Sequence[Proposal], chosen: Proposal
) -> Iterator[tuple[AnyArray | every_row.LabelsOnDemand, Ints]]:
    """Each proposal's labels and sizes. Its clusters are numbered as `_partition` does."""
    codes, counts = every_row.label_chunks(
        subject, labeller(sample, proposals), [p.k for p in proposals], proposals.index(chosen)
    )
    for proposal, sizes in zip(proposals, counts, strict=True):
        names = np.cumsum(sizes > 0) - 1
        if proposal is chosen:
            yield subject.labels_of(codes, names), sizes[sizes > 0]
        else:
            its_labeller = partial(labeller, sample, [proposal])
            yield every_row.LabelsOnDemand(subject, its_labeller, names), sizes[sizes > 0]


def _on_every_row(
    scored: Candidate,
    labels: AnyArray | every_row.LabelsOnDemand,
    sizes: Ints,
    proposal: Proposal,
    inquiry: Inquiry,
) -> Candidate:
    return replace(
        scored,
        k=len(sizes),
        _labels=labels,
        sizes=sizes,
        _names=np.arange(len(sizes)),
        scores={"information": inquiry.gaps.information(proposal), **scored.scores},
        gaps=inquiry.first_with_gaps([proposal]) is not None,
    )


def _refit(like: Proposal, random_state: int, rows: Floats, ks: Sequence[int]) -> dict[int, Fit]:
    shuffled = np.random.default_rng(random_state).permutation(len(rows))
    found = refit(like, rows[shuffled], ks, random_state)
    return {k: Fit(labels[shuffled.argsort()]) for k, labels in found.items()}


def _explain(judge: Judge, inquiry: Inquiry, findings: Findings) -> None:
    n, width = inquiry.sample.values.shape
    if n > MOST_ROWS:
        judge.notes.add(
            f"The search, the scores and the rules used a random sample of {MOST_ROWS:,} rows. "
            f"Then all {n:,} were labelled."
        )
    if copies := min(n, MOST_ROWS) - len(inquiry.sample.rows):
        judge.notes.add(f"The search and the scores left out {counted(copies, 'copied row')}.")
    if width > MOST_COLUMNS:
        judge.notes.add(
            f"The search used the first {inquiry.sample.rows.shape[1]} principal components of "
            f"the {width:,} columns."
        )
    own, top = findings.chosen.scores["silhouette"], findings.rules["silhouette"]
    if findings.chosen.gaps and top.k and top.scores[top.k] > own + 0.05:
        cut = [c for c in findings.candidates if c.k == top.k and c.gaps is False]
        if any(candidate.scores["silhouette"] == top.scores[top.k] for candidate in cut):
            judge.notes.add(
                f"The silhouette prefers {cut[0].algorithm} with k = {top.k} "
                f"({top.scores[top.k]:.2f} against {own:.2f}). It favours round clusters, and "
                "some of those have no gap between them."
            )
