# SHIM: use policy.estimate_if_due
import copy
from types import SimpleNamespace
from typing import Any

from clustergauge.inference import estimates


class Estimates(SimpleNamespace):
    def __init__(self) -> None:
        super().__init__(scores={}, n_sampled=0, within_tolerance=True, silhouette_margins=None)


def estimate(t: Any, measures: Any, tolerance: float, random_state: int) -> Any:
    found = estimates.estimate(copy.copy(t), measures, tolerance, random_state)
    t.__class__ = type(found.tallies)
    vars(t).update(vars(found.tallies))
    return found
