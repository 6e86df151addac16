"""Signs that noise is counted in another way than the labels mean it."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from clustergauge.data.dataset import with_noise_unfolded
from clustergauge.errors import Notes
from clustergauge.measures.catalog import find_measure
from clustergauge.runtime.arrays import Ints
from clustergauge.scoring.panel import Scored, score_labelings
from clustergauge.tallies.distances import SQUARED
from clustergauge.tallies.distances.metric import block_of
from clustergauge.tallies.internal import InternalTallies
from clustergauge.tallies.neighbours import NeighbourSearch

AS_SINGLETONS = 'noise="singletons" (--noise singletons)'

_MOST_SILHOUETTE_OF_NOISE, _LEAST_SILHOUETTE_OF_THE_REST = 0.1, 0.25
_LEAST_THINNESS = 2.5
_MOST_QUERIES, _MOST_REFERENCES = 100, 2000
_MOST_NOISE_ROWS_PER_CLASS = 3
_LEAST_GAIN = 0.1


@dataclass(frozen=True)
class NoiseHints:
    """`unmarked` names a cluster that looks like noise. `rand_as_singletons` is the adjusted Rand
    index with each noise row alone, where those look like records that matched no other."""

    unmarked: str | None = None
    rand_as_singletons: float | None = None

    @classmethod
    def of(cls, scored: Scored) -> "NoiseHints":
        return cls(_unmarked_noise(scored), _rand_as_singletons(scored))

    def notes(self) -> Iterator[str]:
        if (name := self.unmarked) is not None:
            yield (
                f"Cluster {name} may be noise: its rows are thinly scattered and do not hold "
                "together. Only the noise label counts as noise, and other programs use others, "
                f"such as 0 in R and Julia. If it is, give --noise-label={shlex.quote(name)} "
                f"(noise_label={name!r} in Python)."
            )
        if (rand := self.rand_as_singletons) is not None:
            yield (
                "The noise rows seldom share a class, like records that matched no other, and yet "
                f"count as one group. If each stands alone, pass {AS_SINGLETONS}: adjusted_rand is "
                f"then {rand:.2f}."
            )


def _unmarked_noise(scored: Scored) -> str | None:
    """A ring has a low silhouette too, and a wide cluster is thin too, but neither is both."""
    t = scored.internal
    if scored.partition.noise is not None or t.k < 3 or not t.has("neighbours"):
        return None
    if t.points.is_chunked or callable(t.points.metric.function):  # too slow to search unasked
        return None
    silhouettes, sizes = t.mean_silhouettes, t.partition.sizes
    worst = int(np.argmin(silhouettes))
    rest = np.average(np.delete(silhouettes, worst), weights=np.delete(sizes, worst))
    stands_out = silhouettes[worst] < _MOST_SILHOUETTE_OF_NOISE
    if not stands_out or rest < _LEAST_SILHOUETTE_OF_THE_REST or t.partition.is_single_row[worst]:
        return None
    return str(t.partition.names[worst]) if _is_thin(t, worst) else None


def _is_thin(t: InternalTallies, code: int) -> bool:
    """Whether the cluster's rows lie much farther from their nearest row than the others do."""
    codes = t.partition.codes
    search = NeighbourSearch.of(t.points, evenly(np.flatnonzero(codes >= 0), _MOST_REFERENCES))

    def usual_gap(chosen: Ints) -> float:
        queries = block_of(t.points, evenly(chosen, _MOST_QUERIES))
        return float(np.median(search.query(queries, 1, skip_copies=True).distances))

    own, others = np.flatnonzero(codes == code), np.flatnonzero((codes >= 0) & (codes != code))
    least = _LEAST_THINNESS ** (2 if t.distance.form == SQUARED else 1)
    return usual_gap(own) > least * usual_gap(others)


def _rand_as_singletons(scored: Scored) -> float | None:
    table, rand = scored.external, scored.scores.get("adjusted_rand")
    if table is None or table.noise_code is None or rand is None or not rand.defined:
        return None
    in_noise = table.counts[table.cluster_codes[table.rows] == table.noise_code]
    if not 0 < in_noise.sum() <= _MOST_NOISE_ROWS_PER_CLASS * len(in_noise):
        return None
    dataset = replace(scored.dataset, labelings={0: scored.partition}, points=None)
    dataset = with_noise_unfolded(replace(dataset, documents=None, graph=None), Notes())
    options = replace(scored.options, noise="singletons")
    apart = score_labelings(dataset, [find_measure("adjusted_rand")], options)[0]
    value = apart.scores["adjusted_rand"].value
    return value if value > rand.value + _LEAST_GAIN else None


def evenly(places: Ints, most: int) -> Ints:
    return places[:: -(-len(places) // most)]
