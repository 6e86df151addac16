"""The test for k = 1, which "auto" and named algorithms share."""

import math
from collections.abc import Sequence
from dataclasses import replace

from clustergauge.data.rows import Rows
from clustergauge.runtime.threads import one_blas_thread
from clustergauge.selection.algorithms import Search
from clustergauge.selection.auto import unclustered
from clustergauge.selection.auto.sample import FEWEST_ROWS, Sample
from clustergauge.selection.auto.verdict import Inquiry
from clustergauge.selection.findings import Findings
from clustergauge.selection.hopkins import hopkins_of
from clustergauge.selection.result import Tendency
from clustergauge.selection.subject import Subject

METRICS = ("euclidean", "sqeuclidean", "cosine")


def has_enough_rows(subject: Subject) -> bool:
    return subject.count_distinct(FEWEST_ROWS) == FEWEST_ROWS


@one_blas_thread()
def unless_unclustered(findings: Findings, subject: Subject, search: Search) -> Findings:
    """Overrule a named algorithm's recommendation if the data has no clusters."""
    points, documents = subject.table, subject.documents
    whole = next((candidate for candidate in findings.candidates if candidate.k == 1), None)
    if whole is None or subject.is_graph or not has_enough_rows(subject):
        return findings
    if points is None:
        assert documents is not None
        chance = unclustered.p_value_of_documents(documents, search.random_state, search.runner)
        tendency = Tendency(chance < unclustered.SIGNIFICANCE, None, chance, math.nan)
        reason = (
            "The documents divide no better than they do with their words shuffled among them "
            f"(p = {chance:.2g})."
        )
    elif points.is_sparse or points.metric.name not in (*METRICS, "manhattan"):
        return findings
    else:
        inquiry = inquiry_into(points, [1], search)
        tendency = tendency_of(inquiry, None if inquiry.beats_references else inquiry.has_gaps)
        reason = "" if tendency.clustered else inquiry.verdict().reason
    if tendency.clustered:
        return replace(findings, tendency=tendency)
    return replace(findings, chosen=whole, reason=reason, doubt=None, tendency=tendency)


def inquiry_into(points: Rows, ks: Sequence[int], search: Search) -> Inquiry:
    sample = Sample.of(points.values, search.random_state, by_angle=points.metric.name == "cosine")
    return Inquiry(sample, ks, search.random_state, search.runner, workers=search.workers)


def tendency_of(inquiry: Inquiry, gaps: bool | None) -> Tendency:
    sample = inquiry.sample
    hopkins = hopkins_of(sample.columns, None, inquiry.random_state, inquiry.runner)
    return Tendency(bool(gaps) or inquiry.beats_references, gaps, inquiry.p_value, hopkins)
