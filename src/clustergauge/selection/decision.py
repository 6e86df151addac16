"""Chooses one clustering, as a pure function of the table of evidence.

Two groups of rows are different clusters if a valley of density parts them, so "auto" takes the
most informative clustering in which that holds for every two neighbours. So do the families that
follow density. For any other algorithm, and for ready labellings, the rules decide.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from clustergauge.models.family import Clustering
from clustergauge.rules.recommendation import Decision
from clustergauge.selection.by_rules import decide_by_rules, nothing_in_range
from clustergauge.selection.evidence import Evidence
from clustergauge.selection.options import DEFAULT_KS
from clustergauge.selection.result import Tendency
from clustergauge.selection.separation import THRESHOLDS, Thresholds
from clustergauge.selection.unclustered import SIGNIFICANCE

# With more columns, a mixture with full covariances tends to part a core from its halo.
_FEW_COLUMNS = 4
# Factors on the thresholds: for a valley that falls just short, and for one that nothing backs.
_NEAR_MISS, _ON_ITS_OWN = 0.8, 1.25
# A coarser level keeps at least this share of the rows with most of their finer cluster.
_NESTED = 0.95


def decide(evidence: Evidence, thresholds: Thresholds = THRESHOLDS) -> Decision[Clustering]:
    if evidence.options.by_separation:
        return _by_separation(evidence, working_thresholds(evidence, thresholds))
    decision, test = decide_by_rules(evidence), tendency(evidence, thresholds)
    if test is None or test.clustered:
        return decision
    whole = next(one for one in evidence.clusterings if one.k == 1)
    reason = _lumpiness(evidence)
    if not evidence.has_table:
        reason = (
            "The documents divide no better than they do with their words shuffled among them "
            f"(p = {test.p_value:.2g})."
        )
    return replace(decision, choice=whole, reason=reason, doubt=None)


def tendency(evidence: Evidence, thresholds: Thresholds = THRESHOLDS) -> Tendency | None:
    """The test for k = 1. Where the rules decide, it is made only if k = 1 is one of several."""
    options = evidence.options
    if not (options.by_separation or _can_overrule_rules(evidence)):
        return None
    separated = None
    if options.by_separation or (evidence.has_table and not _beats_references(evidence)):
        separated = _finest_anywhere(evidence, working_thresholds(evidence, thresholds)) is not None
    clustered = bool(separated) or _beats_references(evidence)
    return Tendency(clustered, separated, evidence.p_value, evidence.hopkins)


def working_thresholds(evidence: Evidence, thresholds: Thresholds = THRESHOLDS) -> Thresholds:
    """Where nothing else speaks for clusters, a narrow pass along an axis is not believed."""
    strict = replace(thresholds, axis=thresholds.axis * _ON_ITS_OWN)
    clustered = _beats_references(evidence) or _finest_anywhere(evidence, strict)
    return thresholds if clustered else strict


def shortlist(
    evidence: Evidence, decision: Decision[Clustering]
) -> tuple[Sequence[Clustering], Sequence[Clustering]]:
    """The clusterings to report: a sweep over k for the rules to read, and any others.

    After a search by separation those are the choice, its runners-up and each family's best.
    """
    if not evidence.options.by_separation:
        return evidence.clusterings, ()
    chosen, limits = decision.choice, working_thresholds(evidence)
    if evidence.options.is_automatic:
        swept = evidence.in_range("gmm" if chosen.algorithm == "gmm" else "kmeans")
    else:  # one variant stands for each k
        swept = list({one.k: one for one in [*evidence.in_range()[::-1], chosen]}.values())
    sweep = sorted(swept, key=lambda one: one.k) or [chosen]
    others = [chosen, *dict(decision.other_levels)]
    for family in evidence.options.families if evidence.options.is_automatic else ():
        own = [one for one in evidence.in_range(family.name) if one.k > 1]
        if own:
            others.append(_first_separated(evidence, own, limits) or min(own, key=lambda c: c.k))
    return sweep, [one for one in dict.fromkeys(others) if one not in sweep]


def _can_overrule_rules(evidence: Evidence) -> bool:
    options = evidence.options
    if options.labelings or options.rules.compat or len(options.ks) < 2 or 1 not in options.ks:
        return False
    return evidence.can_test_for_one_cluster


def _by_separation(evidence: Evidence, limits: Thresholds) -> Decision[Clustering]:
    if not evidence.in_range():
        raise nothing_in_range(evidence)
    parted = _first_separated(evidence, evidence.in_range(), limits)
    anywhere = _finest_anywhere(evidence, limits)
    if parted is None:
        decision = _without_valleys(evidence, elsewhere=anywhere is not None)
    else:
        decision = _with_valleys(evidence, parted, limits)
    chosen, top, doubt = decision.choice, max(evidence.ks), None
    if anywhere is not None and anywhere.k not in evidence.ks:
        doubt = f"Gaps part the data into {anywhere.k} clusters, outside the range of k."
    elif chosen.k == top and (chosen is not parted or top >= DEFAULT_KS[-1]):
        doubt = f"The recommended k = {top} is at the top of the range; try larger k."
    return replace(decision, doubt=doubt if len(evidence.ks) > 1 else None)


def _with_valleys(
    evidence: Evidence, parted: Clustering, limits: Thresholds
) -> Decision[Clustering]:
    tied = _best_tied_mixture(evidence)
    if tied and tied.k > parted.k and _hides_more(evidence, parted, tied):
        reason = (
            "Overlapping clusters of one shape fit the data best (the lowest BIC). Gaps part "
            f"only {parted.k} groups of them."
        )
        return Decision(tied, reason, other_levels=[(parted, "Gaps part these.")])
    eased = replace(limits, axis=limits.axis * _NEAR_MISS, contact=limits.contact * _NEAR_MISS)
    finer = (one for one in evidence.in_range() if one.k > parted.k)
    levels = {
        "It has wider gaps.": _coarser_level(evidence, parted, limits),
        "It falls just short of a gap.": _first_separated(evidence, finer, eased),
    }
    return Decision(
        parted,
        "It is the finest candidate in which a gap parts every two neighbouring clusters.",
        other_levels=[(level, why) for why, level in levels.items() if level is not None],
    )


def _without_valleys(evidence: Evidence, *, elsewhere: bool) -> Decision[Clustering]:
    """`elsewhere` says that valleys part a clustering which may not be chosen."""
    finding = _lumpiness(evidence)
    if elsewhere:
        whose = "" if evidence.options.is_automatic else f" of {evidence.options.algorithm}"
        finding = f"No candidate{whose} in the range of k has gaps between all its clusters."
    several = [one for one in evidence.in_range() if one.k > 1]
    if not several or (1 in evidence.ks and not elsewhere and not _beats_references(evidence)):
        return Decision(next(one for one in evidence.ranked if one.k == 1), finding)
    mixtures = [one for one in several if one.bic is not None]
    if (chosen := _best_tied_mixture(evidence)) is not None:
        merit = "Clusters of one shape fit it best (the lowest BIC)."
    elif mixtures and evidence.n_dimensions <= _FEW_COLUMNS:
        chosen = min(mixtures, key=lambda one: one.bic or 0.0)
        merit = "This mixture fits it best (the lowest BIC)."
    else:
        by_means = [one for one in several if one.algorithm == "kmeans"] or several
        chosen = by_means[int(np.argmax(evidence.quick_silhouettes(by_means)))]
        merit = "This k has the best silhouette."
    return Decision(chosen, f"{finding} {merit}")


def _lumpiness(evidence: Evidence) -> str:
    """What the test for k = 1 says of data without a valley."""
    p_text = "p < 0.001" if evidence.p_value < 0.001 else f"p = {evidence.p_value:.2g}"
    than = f"lumpier than unclustered data with the same correlation and skew ({p_text})"
    if _beats_references(evidence):
        return (
            f"No gap parts the data, but it is {than}: its groups overlap, or it is one bent cloud."
        )
    return f"No gap parts the data, and it is no {than}."


def _best_tied_mixture(evidence: Evidence) -> Clustering | None:
    """The best k-means by BIC, if clusters of one shape beat mixtures of free shapes.

    With many columns, groups that overlap too much for a valley still show in the likelihood.
    """
    by_means = [one for one in evidence.in_range("kmeans") if one.k > 1]
    if evidence.n_dimensions <= _FEW_COLUMNS or not by_means:
        return None
    best = by_means[int(np.argmin(evidence.tied_bics(by_means)))]
    rival = min(one.bic for one in evidence.clusterings if one.bic is not None)
    return best if evidence.leading_tied_bic(best) < rival else None


def _hides_more(evidence: Evidence, parted: Clustering, finer: Clustering) -> bool:
    """Whether the cluster that `finer` divides most is solid, yet fails the test for k = 1."""
    shared = evidence.shared_rows(parted, finer)
    divided = int((shared.sum(axis=1) - shared.max(axis=1)).argmax())
    return evidence.is_solid(parted) and evidence.p_value_within(parted, divided) < SIGNIFICANCE


def _coarser_level(evidence: Evidence, chosen: Clustering, limits: Thresholds) -> Clustering | None:
    """Any union of clusters has valleys too. It is a level only if its silhouette is better."""

    def is_nested(coarser: Clustering) -> bool:
        shared = evidence.shared_rows(chosen, coarser)
        return bool(shared.max(axis=1).sum() >= _NESTED * shared.sum())

    nested = [one for one in evidence.in_range() if 1 < one.k < chosen.k and is_nested(one)]
    each_k = ([one for one in nested if one.k == k] for k in sorted({one.k for one in nested}))
    levels = [level for same in each_k if (level := _first_separated(evidence, same, limits))]
    if not levels:
        return None
    best = int(np.argmax(evidence.quick_silhouettes([chosen, *levels])))
    return levels[best - 1] if best else None


def _finest_anywhere(evidence: Evidence, limits: Thresholds) -> Clustering | None:
    """The first separated clustering at any k: of the search, or else of any automatic family."""
    if evidence.options.by_separation and (
        own := _first_separated(evidence, evidence.ranked, limits)
    ):
        return own
    return _first_separated(evidence.automatic, evidence.automatic.ranked, limits)


def _first_separated(
    evidence: Evidence, clusterings: Iterable[Clustering], limits: Thresholds
) -> Clustering | None:
    return next((one for one in clusterings if evidence.is_separated(one, limits)), None)


def _beats_references(evidence: Evidence) -> bool:
    return evidence.p_value < SIGNIFICANCE
