"""The criteria, and the curves of them that the rules read."""

from dataclasses import dataclass, replace
from typing import Literal

from clustergauge.errors import InputError, unknown_name
from clustergauge.rules.choice import Curve
from clustergauge.rules.gap import References

CriterionName = Literal[
    "i1", "i2", "e1", "h1", "h2", "wss",
    "cluto_i1", "cluto_i2", "cluto_e1", "cluto_h1", "cluto_h2",
    "inertia", "sse", "wcss", "tot.withinss",
]  # fmt: skip


@dataclass(frozen=True)
class Criterion:
    """`rises` says whether better partitions, and so more clusters, make it larger."""

    name: str
    title: str
    rises: bool

    @property
    def sign(self) -> int:
        return 1 if self.rises else -1


@dataclass(frozen=True)
class Curves:
    """The criterion over k, and whatever else is known about the same partitions."""

    criterion: Criterion
    values: Curve
    n: int | None = None
    n_features: int | None = None
    within: Curve | None = None  # sums of squares
    total: float | None = None  # the sum of squares at k = 1
    h1: Curve | None = None
    references: References | None = None

    def up_to(self, end: int) -> "Curves":
        def cut(curve: Curve | None) -> Curve:
            return {k: value for k, value in (curve or {}).items() if k <= end}

        return replace(self, values=cut(self.values), within=cut(self.within), h1=cut(self.h1))


CRITERIA = {
    criterion.name: criterion
    for criterion in (
        Criterion("i1", "I1", rises=True),
        Criterion("i2", "I2", rises=True),
        Criterion("e1", "E1", rises=False),
        Criterion("h1", "H1", rises=True),
        Criterion("h2", "H2", rises=True),
        Criterion("wss", "the sum of squares", rises=False),
    )
}
_OTHER_NAMES = {"inertia": "wss", "sse": "wss", "wcss": "wss", "tot.withinss": "wss"}
_NOT_FOR_STOPPING = {"g1": "G1", "g1p": "G1'", "g1'": "G1'"}


def criterion_called(name: object) -> Criterion | None:
    key = str(name).strip().lower().removeprefix("cluto_")
    return CRITERIA.get(_OTHER_NAMES.get(key, key))


def find_criterion(name: object) -> Criterion:
    if criterion := criterion_called(name):
        return criterion
    if title := _NOT_FOR_STOPPING.get(str(name).strip().lower().removeprefix("cluto_")):
        raise InputError(
            f"{title} is not offered for choosing k, as it can worsen with k whatever the data. "
            f"Choose from: {', '.join(CRITERIA)}."
        )
    raise unknown_name("criterion", name, CRITERIA)
