"""The decision for a named algorithm, for documents and for ready labellings, from the rules."""

from clustergauge.data.k_range import describe_k_values
from clustergauge.errors import InputError
from clustergauge.models.family import Clustering
from clustergauge.rules import recommendation
from clustergauge.rules.recommendation import Decision
from clustergauge.selection.evidence import Evidence
from clustergauge.selection.sweeps import ScoredSweep


def decide_by_rules(evidence: Evidence) -> Decision[Clustering]:
    if not evidence.clusterings:
        raise nothing_in_range(evidence)
    scored = evidence.scored(evidence.clusterings)
    found = _recommended_k(evidence, scored)
    k, reason = found.choice, found.reason
    doubt = found.doubt if len(scored.by_k) > 1 else None
    if len(evidence.clusterings) == 1:
        return Decision(evidence.clusterings[0], "It is the only candidate.", doubt)
    if k is not None and k in scored.by_k:
        return Decision(scored.by_k[k], reason, doubt)
    return Decision(
        scored.by_k[min(scored.by_k)],
        "It is merely the smallest, as no candidate could be preferred.",
        doubt,
        warning=f"No candidate could be preferred. {reason}",
    )


def _recommended_k(evidence: Evidence, scored: ScoredSweep) -> Decision[int | None]:
    rules, silhouette = scored.rules, scored.rules["silhouette"]
    if scored.curves is None:
        return recommendation.from_silhouette(silhouette)
    if evidence.options.rules.compat:
        return recommendation.from_senseclusters(rules["pk3"])
    if "bic" in rules and rules["bic"].k and not evidence.has_documents:
        return recommendation.from_bic(rules["bic"])
    ratio, criterion = rules["gain_ratio"], scored.curves.criterion
    if not silhouette.scores:
        return recommendation.from_curve(ratio, criterion)
    if evidence.options.is_sweep:
        return recommendation.from_sweep(ratio, silhouette, criterion, topical=evidence.is_topical)
    return recommendation.from_silhouette(silhouette)


def nothing_in_range(evidence: Evidence) -> InputError:
    name, ks = evidence.options.algorithm, describe_k_values(evidence.ks)
    return InputError(f"{name} found no partition with k = {ks}. Try smaller k.")
