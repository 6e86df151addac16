"""The criteria whose curves the rules read."""

from dataclasses import dataclass

from clustergauge.errors import InputError, unknown_name


@dataclass(frozen=True)
class Criterion:
    """`rises` says whether better partitions, and so more clusters, make it larger."""

    name: str
    title: str
    rises: bool

    @property
    def sign(self) -> int:
        return 1 if self.rises else -1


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
