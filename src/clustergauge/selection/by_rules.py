"""The decision for a named algorithm, for documents and for ready labellings, from the rules."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from clustergauge.data.k_range import describe_k_values
from clustergauge.errors import InputError
from clustergauge.measures.pair_counting import adjusted_rand
from clustergauge.models.family import Clustering
from clustergauge.rules import recommendation
from clustergauge.rules.confidence import LEVEL_SHARE, confidence_in, lowered, other_levels
from clustergauge.rules.recommendation import Confidence, Decision
from clustergauge.selection.evidence import Evidence
from clustergauge.selection.sample import FEWEST_ROWS
from clustergauge.selection.sweeps import ScoredSweep, merit
from clustergauge.selection.ties import tied_with
from clustergauge.tallies.contingency import contingency_of

Level = tuple[Clustering, str]

_MOST_OTHER_LEVELS, _RIVALS_TESTED = 2, 3
# Clusterings whose adjusted Rand index reaches this tell the same story.
_ALIKE = 0.8
# Kass and Raftery's bound for a difference in BIC that is "not worth more than a bare mention".
_TIED_BIC = 2.0
# Clusters that average fewer rows than the first may be chance, unless all have the second.
_ROWS_A_CLUSTER, _FEWEST_IN_A_CLUSTER = 5, 3


def decide_by_rules(evidence: Evidence) -> Decision[Clustering]:
    if not evidence.clusterings:
        raise nothing_in_range(evidence)
    return _Judge(evidence, evidence.scored(evidence.clusterings)).decision()


def nothing_in_range(evidence: Evidence) -> InputError:
    name, ks = evidence.options.algorithm, describe_k_values(evidence.ks)
    return InputError(f"{name} found no partition with k = {ks}. Try other k, or kmeans.")


@dataclass(frozen=True, eq=False)
class _Judge:
    evidence: Evidence
    scored: ScoredSweep

    def decision(self) -> Decision[Clustering]:
        decision = self._choice()
        if decision.warning:
            return decision
        decision = self._within_means(replace(decision, confidence=self._confidence(decision)))
        levels = []
        if (tie := self._tie(decision)) is not None:
            rival, scores = tie
            decision = replace(
                decision,
                reason=f"It is a tie with {self._name(rival)} ({scores}): too close to call.",
                confidence=lowered(decision.confidence),
            )
            levels.append((rival, f"It is tied with the recommendation ({scores})."))
        if self._has_too_few_rows:
            reason = f"{decision.reason} There are too few different rows to be sure."
            decision = replace(decision, reason=reason, confidence="weak")
        return replace(decision, other_levels=self._levels(decision.choice, levels))

    # Which clustering

    def _choice(self) -> Decision[Clustering]:
        clusterings, by_k = self.evidence.clusterings, self.scored.by_k
        if len(clusterings) == 1:
            return Decision(clusterings[0], "It is the only candidate.")
        found = self._recommended_k()
        doubt = found.doubt if len(by_k) > 1 and not self._has_run_out(found) else None
        if found.choice is not None and found.choice in by_k:
            return Decision(by_k[found.choice], found.reason, doubt, rule=found.rule)
        return Decision(
            by_k[min(by_k)],
            "It is merely the smallest, as no candidate could be preferred.",
            doubt,
            warning=f"No candidate could be preferred. {found.reason}",
            confidence="weak",
        )

    def _has_run_out(self, found: Decision[int | None]) -> bool:
        """Whether the choice is the top of what the family can make, and not of the range."""
        clusterings, ks, by_k = self.evidence.clusterings, self.evidence.ks, self.scored.by_k
        if found.choice != (top := max(by_k)):
            return False
        if clusterings[0].family.can_run_out:
            return top + 1 in ks
        # A mixture that was asked for more clusters may have found no use for them.
        return found.rule == "bic" and len(clusterings) > len(by_k) and top < max(ks)

    def _recommended_k(self) -> Decision[int | None]:
        evidence, rules = self.evidence, self.scored.rules
        silhouette = rules["silhouette"]
        if self.scored.curves is None:
            return recommendation.from_silhouette(silhouette)
        if evidence.options.rules.compat:
            return recommendation.from_senseclusters(rules["pk3"])
        if "bic" in rules and rules["bic"].k and not evidence.has_documents:
            return recommendation.from_bic(rules["bic"])
        ratio = rules["gain_ratio"]
        if not silhouette.scores:
            return recommendation.from_curve(ratio)
        if evidence.options.is_sweep:
            return recommendation.from_sweep(ratio, silhouette, topical=evidence.is_topical)
        return recommendation.from_silhouette(silhouette)

    def _within_means(self, decision: Decision[Clustering]) -> Decision[Clustering]:
        """Every score ends up favouring clusters of a row or two, so those must be plain to see."""
        chosen, most = decision.choice, self._most_clusters
        is_plain = decision.confidence != "weak" and self._smallest(chosen) >= _FEWEST_IN_A_CLUSTER
        fewer = [one for one in self._by_silhouette if one.k <= most]
        if chosen.k <= most or is_plain or not fewer:
            return decision
        if self._smallest(fewer[0]) < _FEWEST_IN_A_CLUSTER:  # the score is only climbing to the cap
            fewest = [one for one in fewer if one.k <= math.isqrt(self._n)]
            most, fewer = (math.isqrt(self._n), fewest) if fewest else (most, fewer)
        reason = (
            f"With {self._n:,} rows, more than {most} clusters would be too small to trust. Up to "
            f"there, its clusters stand apart best (silhouette {self._silhouette(fewer[0]):.3f})."
        )
        return Decision(fewer[0], reason, confidence="weak")

    @property
    def _most_clusters(self) -> int:
        options = self.evidence.options
        if options.labelings or options.rules.compat:
            return self._n
        return max(math.isqrt(self._n), self._n // _ROWS_A_CLUSTER)

    # How sure

    def _confidence(self, decision: Decision[Clustering]) -> Confidence:
        evidence, k = self.evidence, decision.choice.k
        confidence = confidence_in(k, self.scored.rules, topical=evidence.is_topical)
        if len(evidence.clusterings) == 1:  # it has beaten nothing
            return "weak" if confidence == "weak" or k == 1 else "likely"
        if not decision.doubt or evidence.options.labelings:
            return confidence
        could_be_more = evidence.sample.data.count_distinct(k + 1) > k
        return lowered(confidence) if could_be_more else confidence

    @property
    def _has_too_few_rows(self) -> bool:
        """Copies do not count, unless rows stay in chunks, which are never few."""
        data = self.evidence.sample.data
        is_chunked = data.points is not None and data.points.is_chunked
        return (data.n if is_chunked else data.count_distinct(FEWEST_ROWS)) < FEWEST_ROWS

    def _tie(self, decision: Decision[Clustering]) -> tuple[Clustering, str] | None:
        """A rival that the deciding score cannot tell from the choice, and both their scores."""
        chosen, scores = decision.choice, self.scored.scores
        if decision.rule == "bic":
            others = [one for one in self.scored.by_k.values() if one is not chosen]
            rival = min(others, key=lambda one: scores[one]["bic"], default=None)
            if rival is None or scores[rival]["bic"] - scores[chosen]["bic"] >= _TIED_BIC:
                return None
            return rival, f"BIC {scores[chosen]['bic']:,.1f} and {scores[rival]['bic']:,.1f}"
        if decision.rule != "silhouette":
            return None
        own, leads = self._silhouette(chosen), dict[Clustering, float]()
        for one in self._by_silhouette:
            is_new = (self._agreement(one, known) < 1 for known in (chosen, *leads))
            if len(leads) < _RIVALS_TESTED and self._is_borne(one) and all(is_new):
                leads[one] = own - self._silhouette(one)
        evidence, partitions = self.evidence, self.evidence.partitions([chosen, *leads])
        data, options = evidence.sample.data, evidence.options
        if not leads or not (tied := tied_with(chosen, leads, partitions, data, options)):
            return None
        rival = next((one for one in tied if self._agreement(one, chosen) < _ALIKE), tied[0])
        return rival, f"silhouettes {own:.4f} and {self._silhouette(rival):.4f}"

    # What else to offer

    def _levels(self, chosen: Clustering, first: Sequence[Level]) -> list[Level]:
        levels = list(first)
        for one, reason in self._offers(chosen):
            if len(levels) == _MOST_OTHER_LEVELS:
                break
            differs = (self._agreement(one, known) < _ALIKE for known in (chosen, *dict(levels)))
            if self._is_borne(one) and all(differs):
                levels.append((one, reason))
        return levels

    def _offers(self, chosen: Clustering) -> Iterator[Level]:
        by_k, scores = self.scored.by_k, self.scored.scores
        splits = [one for one in by_k.values() if one.k > 1 and "bic" in scores[one]]
        if chosen.k == 1 and splits:
            best = min(splits, key=lambda one: scores[one]["bic"])
            yield best, "If the rows must be split, this describes them best (by BIC)."
        yield from ((by_k[k], reason) for k, reason in other_levels(self.scored.rules))
        for one in self._by_silhouette if self.evidence.options.labelings else ():
            if 0 < LEVEL_SHARE * self._silhouette(chosen) <= (own := self._silhouette(one)):
                yield one, f"Its clusters stand apart nearly as well (silhouette {own:.3f})."

    # What is known of each clustering

    @property
    def _n(self) -> int:
        return self.evidence.sample.data.n

    @property
    def _by_silhouette(self) -> list[Clustering]:
        """Those that have one, the best first."""
        scored = [one for one in self.evidence.clusterings if self._silhouette(one) > -math.inf]
        return sorted(scored, key=self._silhouette, reverse=True)

    def _silhouette(self, clustering: Clustering) -> float:
        return merit(self.scored.scores[clustering])

    def _smallest(self, clustering: Clustering) -> float:
        return float(clustering.partition.with_noise("drop").sizes.min(initial=self._n))

    def _is_borne(self, clustering: Clustering) -> bool:
        """Whether there are rows enough for so many clusters."""
        is_few = clustering.k <= self._most_clusters
        return is_few or self._smallest(clustering) >= _FEWEST_IN_A_CLUSTER

    def _agreement(self, one: Clustering, other: Clustering) -> float:
        if one is other:
            return 1.0
        threads = self.evidence.options.threads
        return adjusted_rand(contingency_of(one.partition, other.partition, threads))

    def _name(self, clustering: Clustering) -> str:
        k = f"k = {clustering.k}"
        return f"{clustering.algorithm}, at {k}" if self.evidence.options.labelings else k
