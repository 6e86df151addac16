"""The decision for "auto" and the families that follow density, and its reasons in words."""

from clustergauge.models.family import Clustering
from clustergauge.rules.recommendation import Decision
from clustergauge.selection.evidence import Evidence


def decide_by_ranker(evidence: Evidence) -> Decision[Clustering]:
    w = evidence.weighing
    first, *rest = (evidence.rows[at] for at in w.levels)
    return Decision(first, "x", other_levels=[(one, "y") for one in rest])
