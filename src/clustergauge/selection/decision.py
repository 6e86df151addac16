"""Chooses one clustering, with its other levels and its confidence, from the evidence alone.

The ranker decides for "auto" and for the families that follow density. For any other algorithm,
and for ready labellings, the rules decide. The test for k = 1 may overrule either.
"""

from collections.abc import Sequence
from dataclasses import replace

from clustergauge.models.family import Clustering
from clustergauge.rules.recommendation import Confidence, Decision
from clustergauge.selection.by_ranker import decide_by_ranker
from clustergauge.selection.by_rules import decide_by_rules
from clustergauge.selection.evidence import Evidence
from clustergauge.selection.result import Tendency
from clustergauge.selection.tabulating import Tabulation
from clustergauge.selection.unclustered import SIGNIFICANCE

# The p-values under which a split is suggestive and k = 1 is borderline, and from which it is sure.
_SUGGESTIVE, _BORDERLINE, _UNREMARKABLE = 0.05, 0.15, 0.5
# With fewer rows than these, the test misses much, and too much for its silence to be clear.
_FEW_ROWS, _AMPLE_ROWS = 100, 200
_CONTINUUM = (
    "The rows are unevenly spread, but shade into each other: they thin out nowhere, and methods "
    "disagree on where to cut."
)
_SPLITS = (
    "If the rows must be split, this is the best way, though its borders are arbitrary.",
    "This is another way to split the rows, with borders as arbitrary.",
)


def decide(evidence: Evidence) -> Decision[Clustering]:
    by_ranker, tabulation = evidence.options.by_ranker, Tabulation(evidence)
    decision = decide_by_ranker(tabulation) if by_ranker else decide_by_rules(evidence)
    if (test := tendency(evidence)) is None:
        return decision
    is_continuum = by_ranker and decision.choice.k > 1 and tabulation.is_continuum
    if test.clustered and not is_continuum:
        return decision
    finding = _CONTINUUM if test.clustered else _unclustered(evidence)
    stands = by_ranker and not is_continuum and _is_suggestive(evidence, decision)
    if stands or 1 not in evidence.ks:
        reason = f"{decision.reason} But there may be no clusters at all. {finding}"
        return replace(decision, reason=reason, confidence="weak")
    splits = [one for one in decision.levels if one.k > 1]
    return Decision(
        next(one for one in evidence.clusterings if one.k == 1),
        finding,
        confidence=_confidence_in_one(evidence),
        other_levels=list(zip(splits, _SPLITS, strict=False)),
        finalists=decision.finalists,
    )


def _is_suggestive(evidence: Evidence, decision: Decision[Clustering]) -> bool:
    """Whether a split should stand though the test falls short, as it often does on few rows."""
    if decision.choice.k == 1:
        return False
    has_few_rows = evidence.sample.data.n < _FEW_ROWS
    has_gaps = evidence.shows_gaps(decision.choice)
    if has_few_rows and has_gaps and decision.confidence != "weak":
        return True
    return evidence.p_value < (_BORDERLINE if has_few_rows or has_gaps else _SUGGESTIVE)


def tendency(evidence: Evidence) -> Tendency | None:
    """The test for k = 1. Where the rules decide, it is made only if k = 1 is one of several."""
    if not (evidence.options.by_ranker or _can_overrule_rules(evidence)):
        return None
    beats_references, gaps = evidence.p_value < SIGNIFICANCE, None
    if evidence.options.by_ranker or (evidence.has_table and not beats_references):
        gaps = evidence.has_gaps
    return Tendency(bool(gaps) or beats_references, gaps, evidence.p_value, evidence.hopkins)


def shortlist(
    evidence: Evidence, decision: Decision[Clustering]
) -> tuple[Sequence[Clustering], Sequence[Clustering]]:
    """The clusterings to report: a sweep over k for the rules to read, and any others.

    Where the ranker decided, those are the levels and each family's best.
    """
    options = evidence.options
    if not options.by_ranker:
        return evidence.clusterings, ()
    levels, view, family = list(decision.levels), evidence.sample.views[0], options.families[0]
    least_preferred_first = [*evidence.clusterings[::-1], *evidence.in_range[::-1], *levels]
    by_k = {
        one.k: one
        for one in least_preferred_first
        if one.algorithm == family.name and one.k in options.ks and evidence.view_of(one) is view
    }
    sweep = [by_k[k] for k in sorted(by_k)] or levels[:1]
    others = [*levels, *decision.finalists]
    return sweep, [one for one in dict.fromkeys(others) if one not in sweep]


def _can_overrule_rules(evidence: Evidence) -> bool:
    options = evidence.options
    if options.labelings or options.rules.compat or len(options.ks) < 2 or 1 not in options.ks:
        return False
    return evidence.can_test_for_one_cluster


def _unclustered(evidence: Evidence) -> str:
    p = f"p = {evidence.p_value:.2g}"
    if not evidence.has_table:
        return f"The documents divide no better than with their words shuffled among them ({p})."
    if evidence.p_value < _BORDERLINE:
        return (
            "No firm gap parts the rows. They divide a little better than similar data without "
            f"clusters does, but that could be chance ({p})."
        )
    return (
        "No firm gap parts the rows, and they divide no better than similar data without clusters "
        f"does ({p})."
    )


def _confidence_in_one(evidence: Evidence) -> Confidence:
    if evidence.p_value < _BORDERLINE:
        return "weak"
    is_clear = evidence.p_value >= _UNREMARKABLE and evidence.sample.data.n >= _AMPLE_ROWS
    return "clear" if is_clear and not evidence.has_gaps else "likely"
