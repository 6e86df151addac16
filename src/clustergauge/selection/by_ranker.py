"""The decision for "auto" and the families that follow density, and its reasons in words."""

from clustergauge.measures.set_matching import purity
from clustergauge.models.family import Clustering
from clustergauge.rules.confidence import lowered
from clustergauge.rules.recommendation import Confidence, Decision
from clustergauge.selection.by_rules import nothing_in_range
from clustergauge.selection.evidence import Evidence
from clustergauge.selection.features import KINDS
from clustergauge.selection.ranker import ALIKE, Weighing, fitted_ranker, weigh
from clustergauge.selection.tabulating import Tabulation
from clustergauge.selection.views import DESCRIPTIONS
from clustergauge.tallies.contingency import contingency_of

_WHAT_COUNTED = {
    "borders": "the borders between its clusters",
    "agreement": "the agreement between methods",
    "stability": "its stability",
    "likelihood": "its fit to the data",
    "sizes": "the number and sizes of its clusters",
}
# A second kind of evidence is named if it has this share of the first one's lead.
_WORTH_NAMING = 0.4
# The shares of rows that stay with most of their finer cluster, for a split and for a strict one.
_NESTED, _WHOLLY_NESTED = 0.85, 0.95
# The least support, and the least share of the chances that falls on the same k.
_CLEAR, _LIKELY = (0.8, 0.45), (0.68, 0.35)
_UNANIMOUS, _LIKELY_WITH_GAPS, _BEYOND_DOUBT = 0.95, 0.1, 0.001
# A clustering whose support is this little behind does about as well.
_TIED = 0.015


def decide_by_ranker(tabulation: Tabulation) -> Decision[Clustering]:
    evidence = tabulation.evidence
    if not evidence.in_range:
        whole = [one for one in evidence.clusterings if one.k == 1 and 1 in evidence.ks]
        if not whole:
            raise nothing_in_range(evidence)
        return Decision(whole[0], "It is the only candidate.", confidence="weak")
    weighing = tabulation.weighing
    chosen, *others = (tabulation.rows[place] for place in weighing.levels)
    coarser = _with_wider_gaps(tabulation, chosen)
    if coarser is not None and all(one.k >= chosen.k for one in others):
        others = [coarser, *others[:1]]
    doubt, confidence = _doubt(tabulation), _confidence(tabulation, chosen)
    reason = _reason(tabulation, chosen) + (_about_ties(weighing) if confidence == "weak" else "")
    is_fixed = len(evidence.ks) == 1  # whoever asks for one k needs no warning
    return Decision(
        chosen,
        f"{reason} {doubt}" if doubt and is_fixed else reason,
        None if is_fixed else doubt,
        confidence=lowered(confidence) if doubt else confidence,
        other_levels=[(one, _reason_for_level(evidence, one, chosen)) for one in others],
        finalists=tabulation.best_of_each_family if evidence.options.is_automatic else (),
    )


def _with_wider_gaps(tabulation: Tabulation, chosen: Clustering) -> Clustering | None:
    """Any union of parted clusters is parted too. It is a level only if its silhouette is better,
    and then it is one however sure the ranker is."""
    evidence = tabulation.evidence
    silhouettes = dict(zip(evidence.pool, tabulation.features["silhouette"], strict=True))
    if chosen not in silhouettes or not evidence.is_separated(chosen):
        return None
    rivals = [
        one
        for one in evidence.in_range
        if one.k < chosen.k and one.view is chosen.view
        if silhouettes.get(one, -1) > silhouettes[chosen]
    ]
    rivals.sort(key=lambda one: -round(silhouettes[one], 9))
    nested = (one for one in rivals if _share_nested(evidence, chosen, one) >= _WHOLLY_NESTED)
    return next(filter(evidence.is_separated, nested), None)


def _share_nested(evidence: Evidence, finer: Clustering, coarser: Clustering) -> float:
    """The share of the rows that stay with most of their finer cluster."""
    return purity(contingency_of(finer.partition, coarser.partition, evidence.options.threads))


def _confidence(tabulation: Tabulation, chosen: Clustering) -> Confidence:
    """Of the clusters and of their number alike."""
    evidence, weighing = tabulation.evidence, tabulation.weighing
    support, share = weighing.supports[weighing.levels[0]], weighing.share_of_k(weighing.levels[0])
    is_firm = support >= _UNANIMOUS or (support >= _CLEAR[0] and share >= _CLEAR[1])
    if is_firm and evidence.is_separated(chosen):
        return "clear" if evidence.p_value < _BEYOND_DOUBT or evidence.has_gaps else "likely"
    if weighing.basis == "gaps" and share >= _LIKELY_WITH_GAPS:
        return "likely"
    return "likely" if support >= _LIKELY[0] and share >= _LIKELY[1] else "weak"


def _doubt(tabulation: Tabulation) -> str | None:
    """Whether the range of k kept the search from a better answer."""
    evidence = tabulation.evidence
    if evidence.options.ks_are_default:
        return None
    free = tabulation.rows[weigh(tabulation.table_of(evidence.pool), fitted_ranker()).levels[0]]
    if free.k in evidence.ks:
        return None
    return f"The evidence favours {free.k} clusters, outside the range of k."


def _reason(tabulation: Tabulation, chosen: Clustering) -> str:
    weighing = tabulation.weighing
    if weighing.table.is_plainly_better:
        return "A gap parts every two neighbouring clusters, and its silhouette beats coarser ones."
    if weighing.basis == "gaps":
        return "It is the finest candidate in which a gap parts every two neighbouring clusters."
    count = int(weighing.table.eligible.sum())
    reason = f"It is the best supported of {count:,} candidates"
    if count == 1:
        reason = "It is the only candidate"
    elif weighing.basis == "detail":
        reason = "It has nearly as much support as a split in two, and it tells more"
    elif kinds := _leading_kinds(weighing):
        reason += f", chiefly for {' and '.join(_WHAT_COUNTED[kind] for kind in kinds)}"
    return f"{reason}.{_about_gaps(tabulation.evidence, chosen)}"


def _about_ties(weighing: Weighing) -> str:
    table, place, supports = weighing.table, weighing.levels[0], weighing.supports
    tied = table.eligible & (supports >= supports[place] - _TIED)
    ks = table.ks[tied & (table.agreement[place] >= ALIKE)]
    if weighing.basis != "support" or ks.min() == ks.max():
        return ""
    firm = "The main clusters are firm, but their" if supports[place] >= _LIKELY[0] else "Their"
    return f" {firm} exact number is a tie: k from {ks.min()} to {ks.max()} does about as well."


def _leading_kinds(weighing: Weighing) -> list[str]:
    """The kinds of evidence that put the choice furthest ahead of its rivals, if any does."""
    leads = dict.fromkeys(_WHAT_COUNTED, 0.0)
    for feature, lead in weighing.leads(weighing.levels[0]).items():
        leads[next((k for k, words in KINDS.items() if feature.startswith(words)), "sizes")] += lead
    ranked = sorted(leads, key=lambda kind: -leads[kind])[:2]
    return [kind for kind in ranked if leads[kind] > max(0, _WORTH_NAMING * leads[ranked[0]])]


def _about_gaps(evidence: Evidence, clustering: Clustering) -> str:
    """Nothing, where categories make gaps that mean little and jitter fills them."""
    if not (evidence.sample.views[0].is_continuous or clustering.view.is_continuous):
        return ""
    if evidence.is_separated(clustering):
        return " A gap parts every two neighbouring clusters."
    return " Some of its clusters touch or overlap."


def _reason_for_level(evidence: Evidence, level: Clustering, chosen: Clustering) -> str:
    finer, coarser = sorted((level, chosen), key=lambda one: -one.k)
    reason = "It groups the rows in another way."
    if level.k != chosen.k and _share_nested(evidence, finer, coarser) >= _NESTED:
        reason = f"It {'splits' if level is finer else 'joins'} some of the recommended clusters."
    view = evidence.view_of(level)
    where = "" if view is evidence.view_of(chosen) else f" Found {DESCRIPTIONS[view.name]}."
    return f"{reason}{_about_gaps(evidence, level)}{where}"
