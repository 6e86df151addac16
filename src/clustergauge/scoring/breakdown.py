"""The parts behind the scores: raw counts, tables per cluster and per row, and CLUTO's report."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clustergauge.data.documents.vectors import Documents
from clustergauge.data.partition import LEFT_OUT, NoisePolicy, Partition
from clustergauge.data.row_sample import RowSample
from clustergauge.measures import cuts, information, senseclusters, set_matching
from clustergauge.measures.pair_counting import confusion_of_pairs
from clustergauge.runtime.arrays import AnyArray, Bools, Floats, Ints
from clustergauge.runtime.lazy import lazy
from clustergauge.scoring.chance import chance_silhouette
from clustergauge.scoring.panel import Scored
from clustergauge.tallies.contingency import Contingency
from clustergauge.tallies.documents import document_distances, leading_features, similarity_profiles
from clustergauge.tallies.pairs import point_silhouettes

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


@dataclass(frozen=True, eq=False)
class DocumentReport:
    """CLUTO's report on `documents`: columns for the clusters of `partition`, which is what the
    policy for noise left, columns for their `rows`, and each cluster's leading features."""

    documents: Documents
    partition: Partition
    clusters: Columns
    rows: Ints
    points: Columns
    features: Columns


def document_report(scored: Scored, n_features: int) -> DocumentReport | None:
    """The report, if documents were scored by one of CLUTO's criteria."""
    tallies = scored.internal
    documents = tallies.documents
    has_criterion = any("similarities" in measure.needs for measure in scored.measures)
    if documents is None or not tallies.k or not has_criterion:
        return None
    rows = tallies.row_similarities
    inside, outside = similarity_profiles(rows, counts_self=not documents.is_graph)
    clusters: Columns = {
        "isim": inside.means,
        "isdev": inside.deviations,
        "esim": outside.means,
        "esdev": outside.deviations,
    }
    points: Columns = {"internal_z": inside.z_scores, "external_z": outside.z_scores}
    wanted = n_features and not documents.is_graph
    found = list(leading_features(documents, rows, n_features)) if wanted else []
    features: Columns = {
        "cluster": tallies.partition.names[[feature.cluster for feature in found]],
        "kind": np.array([feature.kind for feature in found], dtype=object),
        "feature": np.array([feature.name for feature in found], dtype=object),
        "share": np.array([feature.share for feature in found]),
        "lacking": np.array([feature.lacking for feature in found], dtype=bool),
    }
    return DocumentReport(
        documents, tallies.partition, clusters, rows.rows, points, features if found else {}
    )


def cluster_table(scored: Scored, report: DocumentReport | None) -> Columns:
    """A row per label as given. Noise has one unless every measure dropped it."""
    given, truth, options = scored.partition, scored.dataset.truth, scored.options
    columns: Columns = {"cluster": given.names, "size": given.sizes}
    if scored.internal.has("neighbours"):
        places = _given_codes(given, options.internal_noise, scored.internal.k)
        values = scored.internal.mean_silhouettes
        columns["silhouette"] = scattered(values, places, given.k)
        margins = scored.estimates.silhouette_margins
        if margins is not None and scored.estimates.n_sampled:
            for name, bound in (("low", values - margins), ("high", values + margins)):
                columns[f"silhouette_{name}"] = scattered(np.clip(bound, -1, 1), places, given.k)
    if report is not None:
        places = _given_codes(given, options.internal_noise, scored.internal.k)
        own = (places != given.noise) | (options.internal_noise != "singletons")
        for name, column in report.clusters.items():
            columns[name] = scattered(column[own], places[own], given.k)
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
            columns[name] = scattered(column[own], places[own], given.k)
    policy = options.internal_noise if scored.external is None else options.external_noise
    if given.noise is not None and policy == "drop":
        return {name: np.delete(column, given.noise) for name, column in columns.items()}
    return columns


def contingency_cells(scored: Scored) -> Columns:
    """The cells that are not empty, with those of the best pairing marked if it was sought."""
    table, truth = scored.external, scored.dataset.truth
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


class RowSilhouettes(NamedTuple):
    """The silhouettes of the `rows` that were measured, and the code, among the labels as given,
    of each one's nearest other cluster. A sampled row's weight is that of all it stands for."""

    rows: Ints
    values: Floats
    neighbours: Ints
    weights: Floats


@dataclass(frozen=True, eq=False)
class RowDetails:
    """What is known of each row, in compact form, since most users never ask for it.

    `kept` gives the places of the scored rows among the user's `n_rows`, unless all were kept.
    `commonest` has the code of each cluster's commonest class, and `LEFT_OUT` for noise.
    """

    n_rows: int
    kept: Ints | None
    partition: Partition
    truth: Partition | None
    silhouettes: RowSilhouettes | None
    sample: RowSample | None
    report: DocumentReport | None
    commonest: Ints | None
    noise_policy: NoisePolicy

    @classmethod
    def of(
        cls, scored: Scored, sample: RowSample | None, report: DocumentReport | None
    ) -> "RowDetails":
        dataset, given, internal = scored.dataset, scored.partition, scored.internal
        by_row = None
        if internal.has("neighbours"):
            found = internal.per_point("neighbours")
            codes = _given_codes(given, scored.options.internal_noise, internal.k)
            values = point_silhouettes(found, internal.partition.sizes)
            by_row = RowSilhouettes(found.rows, values, codes[found.neighbour], found.weights)
        return cls(
            *(dataset.n_rows, dataset.rows, given, dataset.truth, by_row, sample, report),
            *(_commonest_classes(scored), scored.options.internal_noise),
        )

    @property
    def is_wrong(self) -> Bools:
        """Which rows are clustered, and of another class than most of their cluster."""
        assert self.truth is not None
        assert self.commonest is not None
        expected = np.append(self.commonest, LEFT_OUT)[self.partition.codes]
        classes = self.truth.codes
        return np.asarray((expected != LEFT_OUT) & (classes != LEFT_OUT) & (classes != expected))

    def table(self) -> Columns:
        """A line for every row of the input. What a row lacks is NaN or None."""
        names, codes = self.partition.names, self.partition.codes
        places = np.arange(self.n_rows) if self.kept is None else self.kept

        def column(values: AnyArray, rows: AnyArray) -> AnyArray:
            return scattered(values, places[rows], self.n_rows)

        labelled = codes != LEFT_OUT
        columns = {
            "row": np.arange(self.n_rows),
            "cluster": column(names[codes[labelled]], labelled),
        }
        if (found := self.silhouettes) is not None:
            columns["silhouette"] = column(found.values, found.rows)
            columns["nearest_cluster"] = column(names[found.neighbours], found.rows)
        if (truth := self.truth) is not None and self.commonest is not None:
            known = truth.codes != LEFT_OUT
            columns["class"] = column(truth.names[truth.codes[known]], known)
            columns["wrong"] = np.zeros(self.n_rows, dtype=bool)
            columns["wrong"][places[self.is_wrong]] = True
        if (report := self.report) is not None:
            columns |= {name: column(z, report.rows) for name, z in report.points.items()}
            if report.documents.row_names is not None:
                columns["name"] = np.array(report.documents.row_names, dtype=object)
        return columns

    @lazy
    def silhouettes_to_draw(self) -> RowSilhouettes | None:
        """CLUTO's criteria give no silhouettes, so a page of documents pays for its own."""
        if self.silhouettes is not None or self.report is None:
            return self.silhouettes
        clustered = self.report.partition
        if clustered.weights is not None or not 1 < clustered.k < clustered.n:
            return None
        found = document_distances(self.report.documents, clustered)
        codes = np.empty(clustered.k, np.intp)
        codes[found.codes] = self.partition.codes[found.rows]
        values = point_silhouettes(found, clustered.sizes)
        return RowSilhouettes(found.rows, values, codes[found.neighbour], found.weights)

    @lazy
    def chance_silhouette(self) -> float | None:
        """It takes a moment, so only a report asks for it."""
        if self.sample is None or not self.sample.has_own_metric:
            return None
        return chance_silhouette(self.sample, self.partition.with_noise(self.noise_policy))

    @lazy
    def sample_to_draw(self) -> RowSample | None:
        """Likewise, documents are sampled only for a map."""
        if self.sample is not None or self.report is None or self.report.documents.is_graph:
            return self.sample
        return RowSample.of_documents(self.report.documents, [self.partition])


def _commonest_classes(scored: Scored) -> Ints | None:
    table, given = scored.external, scored.partition
    if table is None or not table.n:
        return None
    places = _given_codes(given, scored.options.external_noise, table.cluster_codes[-1] + 1)
    commonest = np.full(given.k, LEFT_OUT)
    cells = set_matching.majority_cells(table)
    commonest[places[table.cluster_codes]] = table.class_codes[table.columns[cells]]
    if given.noise is not None:
        commonest[given.noise] = LEFT_OUT
    return commonest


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
        columns["matched_class"] = scattered(partners, table.rows[table.matching], table.shape[0])
    return columns


def _given_codes(given: Partition, policy: NoisePolicy, k: int) -> Ints:
    """For each of the `k` groups left by a noise policy, the code of its label as given."""
    codes = np.arange(k)
    if given.noise is None or policy == "cluster":
        return codes
    return np.where(codes < given.k - 1, codes + (codes >= given.noise), given.noise)


def scattered(values: AnyArray, places: Ints, length: int) -> AnyArray:
    """`values` at `places`, and NaN or None everywhere else."""
    if values.dtype.kind == "f":
        column = np.full(length, np.nan)
    elif np.count_nonzero(np.bincount(places)) < length:
        column = np.full(length, None, dtype=object)
    else:
        column = np.empty(length, dtype=values.dtype)
    column[places] = values
    return column
