"""Where a topic's top words gather: its best documents, and passages that repeat verbatim."""

from dataclasses import dataclass

import numpy as np

from clustergauge.data.texts.corpus import Chunk
from clustergauge.runtime.arrays import Floats, Ints
from clustergauge.runtime.jit import kernel
from clustergauge.tallies.topics.cooccurrence import Hits, WordLists

N_EXAMPLES = 3
TOP_WORDS = 10
RUN_LENGTH = 5
# A run is packed into one number: its list, then 5 bits of gap and 4 of rank for each word.
_MAX_GAP = 31
_RUN_BITS = 9 * RUN_LENGTH - 5
_RUNS_KEPT = 8


@dataclass(frozen=True)
class Example:
    """A document with many of a topic's top words. The whole part of `score` says how many.

    `share` is the topic's share of the document, where that is why it was chosen.
    """

    document: int
    score: float
    text: str
    share: float | None = None


@dataclass(frozen=True)
class Passages:
    """For each list: `carriers` documents hold `RUN_LENGTH` of its top words, and `runs` counts
    the documents in which that many follow each other in one order, at the same distances."""

    carriers: Ints
    runs: list[dict[int, int]]
    examples: list[list[Example]]

    @property
    def repeats(self) -> Ints:
        return np.array([max(runs.values(), default=0) for runs in self.runs])

    def of_lists(self, lists: slice) -> "Passages":
        return Passages(self.carriers[lists], self.runs[lists], self.examples[lists])

    def __add__(self, other: "Passages") -> "Passages":
        runs = []
        for ours, theirs in zip(self.runs, other.runs, strict=True):
            both = {run: ours.get(run, 0) + theirs.get(run, 0) for run in ours | theirs}
            runs.append(dict(sorted(both.items(), key=lambda item: -item[1])[: 4 * _RUNS_KEPT]))
        examples = [
            sorted(ours + theirs, key=lambda example: -example.score)[:N_EXAMPLES]
            for ours, theirs in zip(self.examples, other.examples, strict=True)
        ]
        return Passages(self.carriers + other.carriers, runs, examples)


def find_passages(chunk: Chunk, hits: Hits, lists: WordLists) -> Passages:
    carriers = np.zeros(lists.n_lists, np.int64)
    scores = np.zeros((lists.n_lists, N_EXAMPLES))
    documents = np.zeros((lists.n_lists, N_EXAMPLES), np.int64)
    room = int(np.diff(lists.starts) @ np.bincount(hits.targets, minlength=len(lists.starts) - 1))
    runs, homes = np.empty(room, np.int64), np.empty(room, np.int32)
    n_runs = _scan_passages(
        hits.positions,
        hits.targets,
        hits.firsts,
        hits.starts,
        lists.starts,
        lists.places,
        carriers,
        scores,
        documents,
        runs,
        homes,
    )
    documents += chunk.first
    texts = chunk.excerpts(set(documents[scores > 0].tolist()))
    examples = [
        [Example(n, score, texts[n]) for n, score in zip(*row, strict=True) if score]
        for row in zip(documents.tolist(), scores.tolist(), strict=True)
    ]
    return Passages(carriers, _repeated(runs[:n_runs], homes[:n_runs], lists.n_lists), examples)


def _repeated(runs: Ints, homes: Ints, n_lists: int) -> list[dict[int, int]]:
    """For each list, the runs found in the most documents."""
    order = np.argsort(runs, kind="stable")
    runs, homes = runs[order], homes[order]
    new_home = (np.diff(runs, prepend=-1) != 0) | (np.diff(homes, prepend=-1) != 0)
    distinct, counts = np.unique(runs[new_home], return_counts=True)
    distinct, counts = distinct[counts > 1], counts[counts > 1]
    owners = distinct >> _RUN_BITS
    order = np.lexsort((-counts, owners))
    kept = order[np.arange(len(order)) - np.searchsorted(owners, owners) < _RUNS_KEPT]
    repeated: list[dict[int, int]] = [{} for _ in range(n_lists)]
    for run, count in zip(distinct[kept].tolist(), counts[kept].tolist(), strict=True):
        repeated[run >> _RUN_BITS][run] = count
    return repeated


@kernel
def _scan_passages(
    positions: Ints,
    targets: Ints,
    firsts: Ints,
    starts: Ints,
    place_starts: Ints,
    places: Ints,
    carriers: Ints,
    scores: Floats,
    documents: Ints,
    runs: Ints,
    homes: Ints,
) -> int:
    n_lists = len(carriers)
    seen, distinct, n_hits, previous, run, length, touched = np.zeros((7, n_lists), np.int64)
    n_runs = 0
    for document in range(len(starts) - 1):
        n_touched = 0
        for hit in range(firsts[document], firsts[document + 1]):
            for place in range(place_starts[targets[hit]], place_starts[targets[hit] + 1]):
                number, rank = places[place, 0], places[place, 1]
                if rank >= TOP_WORDS:
                    continue
                gap = positions[hit] - previous[number]
                previous[number] = positions[hit]
                if n_hits[number] == 0:
                    touched[n_touched] = number
                    n_touched += 1
                elif gap <= _MAX_GAP and run[number] & 15 == rank:
                    continue
                length[number] = length[number] + 1 if n_hits[number] and gap <= _MAX_GAP else 1
                n_hits[number] += 1
                distinct[number] += 1 - (seen[number] >> rank & 1)
                seen[number] |= 1 << rank
                run[number] = (run[number] << 9 | (gap & 31) << 4 | rank) & (2**_RUN_BITS - 1)
                if length[number] >= RUN_LENGTH and distinct[number] >= RUN_LENGTH:
                    runs[n_runs] = np.int64(number) << _RUN_BITS | run[number]
                    homes[n_runs] = document
                    n_runs += 1
        for number in touched[:n_touched]:
            carriers[number] += distinct[number] >= RUN_LENGTH
            density = n_hits[number] / (starts[document + 1] - starts[document] + n_hits[number])
            score, holder = distinct[number] + density, document
            for i in range(N_EXAMPLES):
                if score == scores[number, i]:
                    break  # most likely a copy of that document
                if score > scores[number, i]:
                    score, scores[number, i] = scores[number, i], score
                    holder, documents[number, i] = documents[number, i], holder
            seen[number] = distinct[number] = n_hits[number] = 0
    return n_runs
