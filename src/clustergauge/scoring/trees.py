"""Score a hierarchy, and find where to cut it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from clustergauge.data.dataset import Dataset
from clustergauge.data.k_range import as_k_values, describe_k_values
from clustergauge.data.metrics import MetricLike
from clustergauge.data.options import (
    ColumnModel,
    ColumnNames,
    DataOptions,
    Embed,
    Missing,
    RowModel,
    Scale,
    Similarity,
    StopWords,
)
from clustergauge.data.partition import Partition
from clustergauge.data.prepare import prepare, with_document_points
from clustergauge.data.row_sample import RowSample
from clustergauge.data.subject import Subject
from clustergauge.data.tree import Tree
from clustergauge.errors import InputError, Notes, counted
from clustergauge.measures.catalog import find_measure
from clustergauge.measures.declaration import Score, score_of
from clustergauge.models.trees import checked_linkage, method_of, tree_of
from clustergauge.results import Result, Tables
from clustergauge.runtime.arrays import AnyArray, Column, Floats, Ints
from clustergauge.scoring.breakdown import Columns
from clustergauge.scoring.evaluate import evaluate, settings_of
from clustergauge.scoring.evaluation import Evaluation, evaluation_of, measures_table
from clustergauge.scoring.options import ScoringOptions, default_panel, named_measures
from clustergauge.scoring.panel import score_labelings
from clustergauge.tallies.tree import TreeTallies

_USUAL_MOST_CLUSTERS = 30
# A cut whose second cluster is smaller than this share of its first only sets outliers apart.
_LEAST_SHARE = 0.01
_NOT_OFFERED = ("noise", "noise_label", "base", "sigma", "tolerance", "weighted")


@dataclass(frozen=True, eq=False, repr=False)
class TreeEvaluation(Result[Literal["measures", "cuts", "clusters", "points"]]):
    """The scores of a hierarchy, and its best cut. `result["cophenetic_correlation"]` is a score's
    value, and so is `result["silhouette"]`, of that cut.

    Attributes
    ----------
    measures : dict of Score
        Those of the whole tree: `cophenetic_correlation`, and with a truth `dendrogram_purity`.
    n : int
        The rows in the tree.
    k : int
        The clusters of the best cut. It is 1 where no height parts the rows.
    height : float
        Where that cut lies: halfway between the merge below it and the merge above.
    labels : array
        Each row's cluster, from 0 in the order of the dendrogram; -1 for a row that was dropped.
    evaluation : Evaluation
        The scores of that cut, with its tables of clusters and rows.
    cuts : dict of arrays
        A line for each cut that was tried: `k`, its `height`, the merges at `height_below` and
        `height_above`, its `silhouette`, whether it is `only_outliers`, and with a truth its
        `adjusted_rand`.
    linkage : array
        The tree, as SciPy's linkage matrix.
    notes : list of str
        What was done to the input, and what to bear in mind when reading the scores.
    settings : dict
        The options that were used.
    """

    _kind = "tree"

    measures: dict[str, Score]
    n: int
    k: int
    height: float
    labels: AnyArray
    evaluation: Evaluation
    cuts: Columns
    linkage: Floats
    notes: list[str]
    settings: dict[str, Any]
    _tree: Tree
    _row_names: Column
    _left_out: Ints

    def __getitem__(self, name: str) -> float:
        if name in self.measures:
            return self.measures[name].value
        if name in self.evaluation:
            return self.evaluation[name]
        how = "Pass truth" if name == "dendrogram_purity" else "Score the labels with evaluate"
        raise KeyError(f"{name!r} was not computed. {how}.")

    def __contains__(self, name: object) -> bool:
        return name in self.measures or name in self.evaluation

    def _content(self) -> dict[str, Any]:
        return {
            "n": self.n,
            "k": self.k,
            "height": self.height,
            "measures": {name: score.to_dict() for name, score in self.measures.items()},
            "cuts": self.cuts,
            "evaluation": self.evaluation._content(),
        }

    def _tables(self) -> Tables:
        return {
            "measures": measures_table(self.measures | self.evaluation.measures),
            "cuts": self.cuts,
            "clusters": self.evaluation.clusters,
            "points": lambda: self.evaluation.points,
        }


def evaluate_tree(
    X: Any,
    linkage: Any,
    truth: Any = None,
    *,
    k: int | str | Iterable[int] | None = None,
    metric: MetricLike | None = None,
    metric_params: Mapping[str, Any] | None = None,
    missing: Missing | None = None,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    scale: Scale | bool | None = "none",
    text: str | None = None,
    transpose: bool = False,
    representation: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    row_model: RowModel | None = None,
    column_model: ColumnModel | None = None,
    similarity: Similarity | None = None,
    stop_words: StopWords = None,
    embed: Embed = None,
    exact: bool = False,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> TreeEvaluation:
    """Score a hierarchical clustering as a whole, and find the cut with the best silhouette.

    Parameters
    ----------
    X : array, data frame, sparse matrix, list or path
        The data, in any form that `evaluate` takes, with a row for each leaf of the tree.
    linkage : array, AgglomerativeClustering, str or path
        SciPy's linkage matrix or its file; scikit-learn's fitted model; or a method by which to
        build the tree: "average", "complete", "single", "ward", "weighted", "centroid" or "median".
    truth : array-like or str, optional
        The true classes, as for `evaluate`. They are scored against, and never choose the cut.
    k : int, str or list of int, optional
        The numbers of clusters to try, such as "2-10" or [4]. One number means all up to it. By
        default, 2 to 30.
    metric : str or callable, optional
        As for `evaluate`. By default a model's own, or else "euclidean"; "cosine" for documents.
    metric_params, missing, columns, ignore, scale, transpose, representation, sheet, encoding
        How X is read, as for `evaluate`.
    text, row_model, column_model, similarity, stop_words, embed
        How documents become vectors, as for `evaluate`.
    exact : bool, default False
        True forbids estimates of the cuts' silhouettes. The measures of the tree are always exact.
    random_state : int, default 0
        Seeds the samples behind estimates.
    n_jobs : int, optional
        Threads; by default every core.

    Returns
    -------
    TreeEvaluation
        The tree's scores, the best cut with its height and labels, and the other cuts.

    Examples
    --------
    >>> import clustergauge as cg
    >>> result = cg.evaluate_tree([0, 1, 2, 10, 11, 13], "single", truth=list("aaabbb"))
    >>> result.k, result.height, result.labels.tolist()
    (2, 5.0, [0, 0, 0, 1, 1, 1])
    >>> round(result["cophenetic_correlation"], 3), result["dendrogram_purity"]
    (0.963, 1.0)
    """
    keywords, notes = (evaluate.__kwdefaults__ or {}) | dict(locals()), Notes()
    options = ScoringOptions.checked(n_jobs=n_jobs, exact=exact, random_state=random_state)
    ks = as_k_values(_USUAL_MOST_CLUSTERS if k is None else k)
    given = checked_linkage(linkage, encoding, notes)
    keywords["metric"] = metric or getattr(given, "metric", None)
    dataset = _read(X, truth, DataOptions.of(keywords), options, notes)
    tree = tree_of(given, dataset, notes)
    tallies = TreeTallies(tree, dataset.vectors, dataset.truth, options.runner)
    names = ["cophenetic_correlation", *["dendrogram_purity"] * (dataset.truth is not None)]
    cuts = _cuts(tree, _possible(tree, ks, asked=k is not None), dataset, options)
    best = _best(cuts, notes)
    best_k = 1 if best is None else int(cuts["k"][best])
    if best_k == ks[-1] and len(cuts["k"]) > 1:
        notes.add(f"The best cut is the last that was tried. Try a k (--k) above {best_k}.")
    if k is None and (own_k := getattr(given, "n_clusters_", best_k)) != best_k and own_k > 1:
        notes.add(
            f"The model's own labels have {own_k:,} clusters, and are not the ones scored here. "
            f"For that cut, pass k=[{own_k}]."
        )
    if n_inverted := int((tree.heights < tree.reaches).sum()):
        notes.add(
            f"{counted(n_inverted, 'merge lies', 'merges lie')} below an earlier one in the same "
            "branch. A cut keeps a branch whole only if all of it is lower."
        )
    partition = _partition(tree, best_k)
    dataset = replace(dataset, labelings={"labels": partition})
    panel = named_measures(default_panel(replace(dataset, documents=None)))
    scored = score_labelings(dataset, panel, options)["labels"]
    settings = settings_of(scored, keywords)
    sample = RowSample.of_dataset(dataset)
    evaluation = evaluation_of(scored, notes, settings, 0, sample, Subject.of(X, None, truth))
    own = {name: value for name, value in settings.items() if name not in _NOT_OFFERED}
    return TreeEvaluation(
        measures={name: score_of(find_measure(name), tallies) for name in names},
        n=tree.n,
        k=best_k,
        height=float(tree.reaches.max() if best is None else cuts["height"][best]),
        labels=dataset.labels_of(partition.codes, partition.names),
        evaluation=evaluation,
        cuts=cuts,
        linkage=tree.as_matrix(),
        notes=evaluation.notes,
        settings={"linkage": method_of(given), "k": describe_k_values(ks)} | own,
        _tree=tree,
        _row_names=_row_names(dataset),
        _left_out=dataset.rows_without_label(),
    )


def _read(
    X: Any, truth: Any, reading: DataOptions, options: ScoringOptions, notes: Notes
) -> Dataset:
    if X is None:
        raise InputError("A tree is scored and cut by the data that it was built from. Pass X.")
    dataset = prepare(X, reading, runner=options.runner, notes=notes, truth=truth, find_truth=True)
    if dataset.is_graph:
        raise InputError("A tree needs distances. Convert these, and pass metric='precomputed'.")
    if dataset.documents is not None:
        dataset = with_document_points(dataset, reading, notes, options.runner)
    if dataset.n < 3:
        raise InputError(f"A tree needs 3 rows or more to be judged, and X has {dataset.n}.")
    return dataset.in_memory()


def _possible(tree: Tree, ks: list[int], asked: bool) -> list[int]:
    """Merges at one height are undone together, so some k have no cut."""
    possible = [k for k in ks if 1 < k < tree.n and tree.gap(k)[0] < tree.gap(k)[1]]
    if asked and not possible:
        raise InputError(
            f"No height cuts this tree into k = {describe_k_values(ks)} clusters. k lies between 2 "
            f"and {tree.n - 1:,}, and merges at one height cannot be parted. Try a wider range."
        )
    return possible


def _partition(tree: Tree, k: int) -> Partition:
    return Partition.from_codes(tree.cut(k), np.arange(k))


def _cuts(tree: Tree, ks: list[int], dataset: Dataset, options: ScoringOptions) -> Columns:
    partitions = {k: _partition(tree, k) for k in ks}
    names = ["silhouette", *["adjusted_rand"] * (dataset.truth is not None)]
    scored = score_labelings(replace(dataset, labelings=partitions), named_measures(names), options)
    below, above = np.reshape([tree.gap(k) for k in ks], (-1, 2)).T
    second, first = np.reshape([np.sort(p.sizes)[-2:] for p in partitions.values()], (-1, 2)).T
    return {
        "k": np.array(ks, dtype=np.int64),
        "height": below + (above - below) / 2,
        "height_below": below,
        "height_above": above,
        **{name: np.array([scored[k].scores[name].value for k in ks]) for name in names},
        "only_outliers": second < np.maximum(2, _LEAST_SHARE * first),
    }


def _best(cuts: Columns, notes: Notes) -> int | None:
    """The line of the cut to take. One far row scores a high silhouette, but is no clustering."""
    if not len(cuts["k"]):
        notes.add("The tree's highest merges are all at one height, so no cut parts them.")
        return None
    values = np.nan_to_num(cuts["silhouette"], nan=-np.inf)
    highest = int(values.argmax())
    if cuts["only_outliers"].all():
        return highest
    best = int(np.where(cuts["only_outliers"], -np.inf, values).argmax())
    if best != highest:
        notes.add(
            f"The cut into {cuts['k'][highest]} has a higher silhouette ({values[highest]:.2f}), "
            "but only sets outliers apart from one large cluster, so it was passed over."
        )
    return best


def _row_names(dataset: Dataset) -> Column:
    """For the leaves of a dendrogram: a file's ids or a frame's index, or else row numbers."""
    rows = dataset.user_rows(np.arange(dataset.n))
    named = [*dataset.ids.values(), *([] if dataset.index is None else [dataset.index])]
    return named[-1].to_numpy()[rows] if named else rows
