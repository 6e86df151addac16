"""Silhouettes and a map for documents, which CLUTO's criteria alone do not provide."""

from dataclasses import dataclass, replace

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.data.partition import Partition
from clustergauge.measures.silhouettes import point_silhouettes
from clustergauge.scoring.breakdown import PointFacts
from clustergauge.scoring.row_sample import RowSample
from clustergauge.tallies.documents.neighbours import document_distances


@dataclass(frozen=True, eq=False)
class ClusteredDocuments:
    """`partition` is the one that was measured, after the policy for noise."""

    documents: Documents
    partition: Partition

    def with_silhouettes(self, facts: PointFacts) -> PointFacts:
        partition = self.partition
        is_defined = partition.weights is None and 1 < partition.k < partition.n
        if facts.silhouettes is not None or not is_defined:
            return facts
        found = document_distances(self.documents, partition)
        given_codes = np.empty(partition.k, np.intp)
        given_codes[found.codes] = facts.partition.codes[found.rows]
        values = point_silhouettes(found, partition.sizes)
        neighbours = given_codes[found.neighbour]
        return replace(facts, measured=found.rows, silhouettes=values, neighbours=neighbours)

    def sample(self, given: Partition) -> RowSample | None:
        return None if self.documents.is_graph else RowSample.of_documents(self.documents, [given])
