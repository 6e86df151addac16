"""Set several labellings of the same rows side by side, with or without the data."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clustergauge.data import sources
from clustergauge.data.annotated import is_anndata
from clustergauge.data.labels import labelings_by_name
from clustergauge.data.metrics import MetricLike
from clustergauge.data.options import ColumnNames, DataOptions, Missing, Scale
from clustergauge.data.partition import LEFT_OUT, NOISE, NoisePolicy, Partition
from clustergauge.data.prepare import prepare
from clustergauge.data.row_sample import RowSample
from clustergauge.data.runs import Header, is_standard_input, with_patterns_expanded
from clustergauge.data.subject import Subject
from clustergauge.errors import NO_FEATURES, InputError, Notes, listed
from clustergauge.inference.consensus_stability import StabilityTally
from clustergauge.measures.catalog import MeasureNames, measure_names
from clustergauge.models.consensus import by_size, consensus_of, rand_of, tables_against
from clustergauge.runtime.arrays import AnyArray, Floats
from clustergauge.runtime.threads import Runner
from clustergauge.scoring.agreement import Agreement
from clustergauge.scoring.breakdown import Columns
from clustergauge.scoring.evaluate import evaluate, score_input, settings_of
from clustergauge.scoring.options import ScoringOptions
from clustergauge.scoring.standings import Standings
from clustergauge.tallies.contingency import contingency_of


def agreement(
    labelings: Any,
    X: Any = None,
    *,
    measures: MeasureNames = None,
    metric: MetricLike | None = None,
    noise: NoisePolicy | None = None,
    noise_label: object = -1,
    missing: Missing | None = None,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    scale: Scale | bool | None = "none",
    text: str | None = None,
    representation: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    exact: bool = False,
    tolerance: float | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Agreement:
    """Say how far several labellings of the same rows agree, and find their consensus.

    They may be runs with other seeds, other methods, or a range of k or of resolutions. The data
    has no bearing on the agreement or the consensus. `evaluate` says more of the parameters that
    the two share.

    Parameters
    ----------
    labelings : dict, data frame, matrix, list or str
        Two or more: labels by name; a frame or matrix with a column per labelling; a list of
        labellings, which are named 0, 1, ...; or names of columns of `X`, in which * stands for
        any text, as in "leiden_*".
    X : array, data frame, sparse matrix, AnnData or path, optional
        The data. If it has features, each labelling and the consensus are scored on them too.
    measures : str or list of str, optional
        Those scores; by default the silhouette. "none" reads only the labels from `X`.
    metric : str or callable, optional
        The distance between rows; by default Euclidean, or cosine for documents.
    noise : {"drop", "cluster", "singletons"}, optional
        How noise rows count. By default they are one group in the agreement, and are left out of
        the scores.
    noise_label : hashable or None, default -1
        The label that marks noise.
    missing : {"error", "drop", "impute"}, optional
        What to do with empty cells. With "drop", the default for tables, a row with no label in
        one labelling still counts in the others.
    columns : list of str, optional
        The columns of a table to score on.
    ignore : list of str, optional
        The columns of a table to leave out.
    scale : {"none", "standard", "auto"}, default "none"
        Whether to standardise the columns.
    text : str, optional
        The column of a table that holds raw text.
    representation : str, optional
        Of AnnData: a key of `obsm` or `layers`, or "X". By default "X_pca", or else "X".
    sheet : str or int, optional
        The sheet of a workbook to read.
    encoding : str, optional
        Of text files.
    exact : bool, default False
        True forbids estimates of the scores. The agreement is always exact.
    tolerance : float, optional
        Asks for estimates this close, on data of any size.
    random_state : int, default 0
        Seeds the samples behind estimates.
    n_jobs : int, optional
        Threads; by default every core.

    Returns
    -------
    Agreement
        The adjusted Rand index of each pair, the consensus with each row's and cluster's
        stability, and how clusters split from one labelling to the next.

    Examples
    --------
    >>> import clustergauge as cg
    >>> a, b, c = [0, 0, 0, 1, 1, 1], ["y", "y", "y", "x", "x", "x"], [0, 0, 1, 1, 1, 1]
    >>> result = cg.agreement({"a": a, "b": b, "c": c})
    >>> result.matrix[0].round(2).tolist(), result.consensus.tolist()
    ([1.0, 1.0, 0.32], [0, 0, 0, 1, 1, 1])
    >>> result.row_stability.round(2).tolist()
    [0.83, 0.83, 0.67, 1.0, 1.0, 1.0]
    """
    keywords, notes = (evaluate.__kwdefaults__ or {}) | locals(), Notes()
    how = ("n_jobs", "noise", "exact", "tolerance", "random_state")
    options = ScoringOptions.checked(**{name: keywords[name] for name in how})
    reading, runner, subject = DataOptions.of(keywords), options.runner, Subject.of(X, None, None)
    if isinstance(X, Mapping) or is_anndata(labelings):
        raise InputError("The labellings come first, and the data second: agreement(labelings, X).")
    if is_standard_input(X):  # it is needed for the labels, and again for the scores
        X, reading = sources.opened(X, reading, notes, runner), replace(reading, sheet=None)
        keywords["sheet"] = None
    given = _two_or_more(labelings, Header(X, reading))
    dataset = prepare(X, reading, runner=runner, notes=notes, labelings=given, features=False)
    marked = list(dataset.with_local_labels().labelings.values())
    partitions = [one.with_noise(options.external_noise) for one in marked]
    names = list(given)

    matrix = _matrix(partitions, runner)
    with_others = _with_others(matrix, names, notes)
    if len(names) == 2 and matrix[0, 1] < 1:
        notes.add("Two labellings make no majority, so where they differ the consensus is a guess.")
    leaders = np.argsort(-np.nan_to_num(with_others, nan=-1).round(12), kind="stable")
    consensus = _with_noise_marked(consensus_of(partitions, leaders, runner), marked)
    counted = consensus.with_noise(options.external_noise)
    tally, with_consensus = StabilityTally(counted), []
    for one, table in zip(partitions, tables_against(counted, partitions, runner), strict=True):
        tally.add(one, table)
        with_consensus.append(rand_of(table))
    labels = dataset.labels_of(consensus.codes, consensus.names)
    stability = np.full(dataset.n_rows, np.nan)
    stability[dataset.user_rows(np.arange(dataset.n))] = tally.of_rows

    order = np.argsort([one.n_clusters for one in marked], kind="stable")
    with_next = np.full(len(names), np.nan)
    with_next[order[:-1]] = matrix[order[:-1], order[1:]]
    scoring = _scoring(X, given, labels, keywords, notes)
    k = consensus.n_clusters
    return Agreement(
        names=names,
        matrix=matrix,
        mean=float(np.nanmean(matrix[np.triu_indices(len(names), 1)])),
        consensus=labels,
        row_stability=stability,
        labelings={
            "labeling": np.fromiter(names, object),
            "k": np.array([one.n_clusters for one in marked]),
            "coverage": np.array([one.coverage for one in marked]),
            "with_others": with_others,
            "with_consensus": np.array(with_consensus),
            "with_next": with_next,
            **scoring.columns,
        },
        clusters={
            "cluster": np.arange(k),
            "size": consensus.sizes[:k],
            "stability": tally.of_clusters[:k],
        },
        scores=scoring.of_consensus,
        row_ids=dataset.ids,
        notes=list(map(str, notes)),
        settings={"noise": options.noise, "noise_label": noise_label, **scoring.settings},
        _by_k={names[place]: marked[place] for place in order},
        _standings=scoring.standings,
        _map=scoring.map,
        _subject=subject,
    )


def _two_or_more(labelings: Any, header: Header) -> dict[Any, Any]:
    given = with_patterns_expanded(labelings_by_name(labelings), header)
    if len(given) < 2:
        raise InputError(
            "There is one labelling, and nothing for it to agree with. Give two or more, such as "
            '{"a": a, "b": b} or --labels a,b,c.'
        )
    return given


def _matrix(partitions: Sequence[Partition], runner: Runner) -> Floats:
    pairs = list(itertools.combinations(range(len(partitions)), 2))

    def rand(pair: tuple[int, int]) -> float:
        return rand_of(contingency_of(partitions[pair[0]], partitions[pair[1]], Runner()))

    matrix = np.eye(len(partitions))
    for (one, other), value in zip(pairs, runner.map(rand, pairs, "Agreement"), strict=True):
        matrix[one, other] = matrix[other, one] = value
    return matrix


def _with_others(matrix: Floats, names: Sequence[Any], notes: Notes) -> Floats:
    """Each labelling's mean index with those that it shares rows with."""
    is_known = ~np.isnan(matrix) & ~np.eye(len(matrix), dtype=bool)
    if not is_known.any():
        raise InputError("No two labellings label the same two rows, so they cannot be compared.")
    if apart := [f"{names[a]} with {names[b]}" for a, b in np.argwhere(np.triu(np.isnan(matrix)))]:
        notes.add(f"No adjusted Rand for {listed(apart, 3)}: they share fewer than two rows.")
    partners = is_known.sum(axis=1)
    return np.asarray(matrix.sum(axis=1, where=is_known) / np.where(partners, partners, np.nan))


def _with_noise_marked(found: Partition, labellings: Sequence[Partition]) -> Partition:
    """Clusters by size, and after them as noise all those that are mostly called so."""
    lead = np.zeros(found.n_rows, np.int32)
    for one in labellings:
        lead += np.where(one.codes == one.noise, 1, -1) * (one.codes != LEFT_OUT)
    is_noise = np.bincount(found.codes + 1, lead)[found.codes + 1] > 0
    is_noise &= found.codes != LEFT_OUT
    clusters = by_size(np.where(is_noise, LEFT_OUT, found.codes))
    codes, names = np.where(is_noise, clusters.k, clusters.codes), np.append(clusters.names, NOISE)
    return Partition.from_codes(codes, names, noise=clusters.k)


@dataclass(frozen=True)
class _Scoring:
    """What the data adds, if there is any."""

    columns: Columns = field(default_factory=dict)
    of_consensus: dict[str, float] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    standings: Standings | None = None
    map: tuple[RowSample, Partition] | None = None


class _Consensus:
    """Its name among the labellings, which no user's can equal."""

    def __repr__(self) -> str:
        return "of the consensus"


def _scoring(
    X: Any, given: Mapping[Any, Any], labels: AnyArray, keywords: Mapping[str, Any], notes: Notes
) -> _Scoring:
    """A pass of its own, so that a row with an empty feature still has a consensus."""
    asked = keywords["measures"]
    if (X is None) if asked is None else (measure_names(asked) == ["none"]):
        return _Scoring()
    if X is None:
        raise InputError("measures score the labellings on the data. Pass X, or leave them out.")
    own, reading, noise_label = _Consensus(), Notes(notes), keywords["noise_label"]
    spelled = labels
    if noise_label != NOISE:
        spelled = np.array([noise_label, *(f"#{c}" for c in range(labels.max() + 1))])[labels + 1]
    try:
        scored = score_input(
            X, {**given, own: spelled}, keywords, reading, lambda _: ["silhouette"]
        )
    except InputError as error:
        if asked is None and keywords["columns"] is None and str(error).startswith(NO_FEATURES):
            return _Scoring()
        raise
    notes.add(*reading)
    consensus = scored.pop(own)
    for name, one in {**scored, "the consensus": consensus}.items():
        for measure, score in one.scores.items():
            if not score.defined:
                notes.add(f"No value of {measure} for {name}: {score.reason}.")
            elif score.low != score.high:
                notes.add(f"The {measure} is estimated from a sample. `compare` gives intervals.")
    standings = (Standings.of(measure, scored) for measure in consensus.measures)
    sample = RowSample.of_dataset(replace(consensus.dataset, labelings={own: consensus.partition}))
    return _Scoring(
        {m: np.array([one.scores[m].value for one in scored.values()]) for m in consensus.scores},
        {measure: score.value for measure, score in consensus.scores.items()},
        settings_of(consensus, keywords),
        next((one for one in standings if one.decides and not one.swayed_by_k), None),
        (sample, sample.part_of(consensus.partition)) if sample else None,
    )
