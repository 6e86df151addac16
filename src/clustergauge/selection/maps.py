"""Candidates drawn on one sample of the rows, side by side."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.data.partition import Partition
from clustergauge.reports.views.document import Block, Heading, Paragraph
from clustergauge.runtime.arrays import AnyArray, Ints
from clustergauge.scoring.row_sample import RowSample
from clustergauge.selection.every_row import LabelsOnDemand
from clustergauge.selection.subject import Subject

if TYPE_CHECKING:
    from clustergauge.selection.result import Candidate


@dataclass(frozen=True, eq=False)
class Maps:
    """`places` are those of the sampled rows among the user's."""

    sample: RowSample
    places: Ints

    @classmethod
    def of(cls, subject: Subject, chosen: "Candidate") -> "Maps | None":
        partitions = []
        if subject.sample is None:  # in chunks, the rows of rare clusters are not sought
            labels = chosen.labels if subject.rows is None else chosen.labels[subject.rows]
            partitions.append(_partition(chosen, labels))
        if subject.documents is None:
            sample = RowSample.of(subject.points, partitions)
        elif subject.is_graph:
            return None
        else:
            sample = RowSample.of_documents(subject.documents, partitions)
        return cls(sample, sample.rows if subject.rows is None else subject.rows[sample.rows])

    def side_by_side(self, remarks: Mapping["Candidate", str]) -> Iterator[Block]:
        yield Heading("Side by side")
        yield Paragraph(f"The same rows, coloured by each candidate. {self.sample.caption}")
        alike: dict[Any, list[tuple[Candidate, Partition]]] = {}
        for candidate in remarks:
            partition = _partition(candidate, self._labels(candidate))
            alike.setdefault(_shape(partition), []).append((candidate, partition))
        for same in alike.values():
            candidate, partition = same[0]
            remark = remarks[candidate]
            silhouette = candidate.scores.get("silhouette", np.nan)
            facts = [remark] + [f"Silhouette {silhouette:.2f}."] * bool(np.isfinite(silhouette))
            if candidate.coverage < 1:
                facts.append(f"{1 - candidate.coverage:.0%} noise, in grey.")
            if others := dict.fromkeys(other.algorithm for other, _ in same[1:]):
                facts.append(f"The same here: {', '.join(others)}.")
            title = f"k = {candidate.k}, by {candidate.algorithm}"
            yield self.sample.chart(partition, title, " ".join(facts).strip(), small=True)

    def _labels(self, candidate: "Candidate") -> AnyArray:
        if isinstance(candidate._labels, LabelsOnDemand):
            return candidate._labels.of(self.sample.points.values)
        return np.asarray(candidate.labels[self.places])


def _shape(partition: Partition) -> tuple[Any, ...]:
    """Equal for partitions that differ only in how their clusters are numbered."""
    _, firsts, inverse = np.unique(partition.codes, return_index=True, return_inverse=True)
    is_noise = partition.codes == partition.noise
    return np.where(is_noise, -1, firsts[inverse]).tobytes(), *sorted(partition.sizes.tolist())


def _partition(candidate: "Candidate", labels: AnyArray) -> Partition:
    """Some of the candidate's labels as codes. Those of no cluster are noise, the last code."""
    names, k = candidate._names, len(candidate._names)
    code_of = {name: code for code, name in enumerate(names.tolist())}
    if labels.dtype == object:
        codes = np.array([code_of.get(label, k) for label in labels.tolist()])
    else:
        distinct, inverse = np.unique(labels, return_inverse=True)
        codes = np.array([code_of.get(label, k) for label in distinct.tolist()])[inverse]
    if not (n_noise := np.count_nonzero(codes == k)):
        return Partition(codes, names, candidate.sizes)
    with_noise = np.append(names.astype(object), "noise")
    return Partition(codes, with_noise, np.append(candidate.sizes, n_noise), noise=k)
