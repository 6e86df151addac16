"""The parts behind the scores: a table per cluster and per row, and the raw counts."""

from dataclasses import dataclass

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.partition import LEFT_OUT, NoisePolicy, Partition
from clustergauge.measures import cuts, information, senseclusters, set_matching, silhouettes
from clustergauge.measures.pair_counting import confusion_of_pairs
from clustergauge.runtime.arrays import AnyArray, Floats, Ints
from clustergauge.scoring.cluto_report import DocumentReport
from clustergauge.scoring.panel import Scored
from clustergauge.tallies.external.contingency import Contingency

Columns = dict[str, AnyArray]


def raw_counts(scored: Scored) -> dict[str, float]:
    """Those that the measures computed have already paid for."""
    counts: dict[str, float] = {}
    internal, defined = scored.internal, {n for n, s in scored.scores.items() if s.defined}
    if internal.has("sums"):
        w_in, w_out = (total * internal.distance.unit for total in cuts.pair_weights(internal))
        n_in, n_out = cuts.pair_numbers(internal)
        counts |= {"w_in": w_in, "w_out": w_out, "n_in": n_in, "n_out": n_out}
    if defined & {"calinski_harabasz", "wss", "bss"}:
        unit = internal.euclidean.unit
        counts["bss"] = internal.between_squares * unit * unit
        counts["wss"] = float(internal.moments.squares.sum()) * unit * unit
    if scored.external is not None and scored.external.whole_numbers and scored.external.n:
        counts |= confusion_of_pairs(scored.external)
    return counts


def cluster_table(
    scored: Scored, truth: Partition | None, report: DocumentReport | None = None
) -> Columns:
    """A row per label as given. Noise has one unless every measure dropped it."""
    given, options = scored.partition, scored.options
    columns: Columns = {"cluster": given.names, "size": given.sizes}
    if scored.internal.has("neighbours"):
        places = _given_codes(given, options.internal_noise, scored.internal.k)
        values = silhouettes.cluster_silhouettes(scored.internal)
        columns["silhouette"] = _spread(values, places, given.k)
        margins = scored.estimates.silhouette_margins
        if margins is not None and scored.estimates.n_sampled:
            for name, bound in (("low", values - margins), ("high", values + margins)):
                columns[f"silhouette_{name}"] = _spread(np.clip(bound, -1, 1), places, given.k)
    if report is not None:
        places = _given_codes(given, options.internal_noise, scored.internal.k)
        own = (places != given.noise) | (options.internal_noise != "singletons")
        for name, column in report.clusters.items():
            columns[name] = _spread(column[own], places[own], given.k)
    if scored.external is not None and truth is not None and scored.external.n:
        table = scored.external
        places = _given_codes(given, options.external_noise, table.cluster_codes[-1] + 1)
        places = places[table.cluster_codes]
        own = (places != given.noise) | (options.external_noise != "singletons")
        matched = "maximum_matching" in scored.scores
        against = _against_classes(table, truth.names, matched)
        if "cluto_entropy" in scored.scores:
            against["cluto_entropy"] = senseclusters.scaled_entropies(table)
            against["purity"] = against["precision"]
        for name, column in against.items():
            columns[name] = _spread(column[own], places[own], given.k)
    policy = options.internal_noise if scored.external is None else options.external_noise
    if given.noise is not None and policy == "drop":
        return {name: np.delete(column, given.noise) for name, column in columns.items()}
    return columns


def contingency_cells(scored: Scored, truth: Partition | None) -> Columns:
    """The cells that are not empty, with those of the best pairing marked if it was sought."""
    table = scored.external
    if table is None or truth is None or not table.n:
        return {}
    policy = scored.options.external_noise
    places = _given_codes(scored.partition, policy, table.cluster_codes[-1] + 1)
    columns: Columns = {
        "cluster": scored.partition.names[places[table.cluster_codes[table.rows]]],
        "class": truth.names[table.class_codes[table.columns]],
        "count": table.counts.astype(np.int64) if table.whole_numbers else table.counts,
    }
    if "maximum_matching" in scored.scores:
        columns["matched"] = np.zeros(len(table.counts), dtype=bool)
        columns["matched"][table.matching] = True
    return columns


@dataclass(frozen=True, eq=False)
class PointFacts:
    """The table per row in compact form, since most users never ask for it."""

    n_rows: int
    kept: Ints | None
    partition: Partition
    measured: Ints | None = None
    silhouettes: Floats | None = None
    neighbours: Ints | None = None

    @classmethod
    def of(cls, scored: Scored, dataset: Dataset) -> "PointFacts":
        given, internal = scored.partition, scored.internal
        if not internal.has("neighbours"):
            return cls(dataset.n_rows, dataset.rows, given)
        found = internal.per_point("neighbours")
        neighbours = _given_codes(given, scored.options.internal_noise, internal.k)[found.neighbour]
        values = silhouettes.point_silhouettes(found, internal.partition.sizes)
        return cls(dataset.n_rows, dataset.rows, given, found.rows, values, neighbours)

    def table(self, report: DocumentReport | None = None) -> Columns:
        """A line for every row of the input. What a row lacks is NaN or None."""
        names, codes = self.partition.names, self.partition.codes
        places = np.arange(self.n_rows) if self.kept is None else self.kept
        labelled = codes != LEFT_OUT
        columns: Columns = {
            "row": np.arange(self.n_rows),
            "cluster": _spread(names[codes[labelled]], places[labelled], self.n_rows),
        }
        if self.silhouettes is not None:
            measured = places[self.measured]
            columns["silhouette"] = _spread(self.silhouettes, measured, self.n_rows)
            columns["nearest_cluster"] = _spread(names[self.neighbours], measured, self.n_rows)
        if report is not None:
            for name, column in report.points.items():
                columns[name] = _spread(column, places[report.rows], self.n_rows)
            if report.row_names is not None:
                columns["name"] = np.array(report.row_names, dtype=object)
        return columns


def _against_classes(table: Contingency, class_names: AnyArray, matched: bool) -> Columns:
    names = class_names[table.class_codes]
    cells = set_matching.majority_cells(table)
    columns: Columns = {
        "class": names[table.columns[cells]],
        "precision": table.counts[cells] / table.cluster_sizes,
        "recall": table.counts[cells] / table.class_sizes[table.columns[cells]],
        "f_measure": set_matching.cell_f_measures(table)[cells],
        "entropy": information.entropy_per_cluster(table),
    }
    if matched:
        partners = names[table.columns[table.matching]].astype(object)
        columns["matched_class"] = _spread(partners, table.rows[table.matching], table.shape[0])
    return columns


def _given_codes(given: Partition, policy: NoisePolicy, k: int) -> Ints:
    """For each of the `k` groups left by a noise policy, the code of its label as given."""
    codes = np.arange(k)
    if given.noise is None or policy == "cluster":
        return codes
    return np.where(codes < given.k - 1, codes + (codes >= given.noise), given.noise)


def _spread(values: AnyArray, places: Ints, length: int) -> AnyArray:
    """`values` at `places`, and NaN or None everywhere else."""
    if values.dtype.kind == "f":
        column = np.full(length, np.nan)
    elif np.count_nonzero(np.bincount(places)) < length:
        column = np.full(length, None, dtype=object)
    else:
        column = np.empty(length, dtype=values.dtype)
    column[places] = values
    return column
