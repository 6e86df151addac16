"""How many clusters does the data hold?"""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

from clustergauge.data.metrics import MetricLike
from clustergauge.data.options import (
    ColumnModel,
    ColumnNames,
    Embed,
    Missing,
    RowModel,
    Scale,
    Similarity,
    StopWords,
)
from clustergauge.data.partition import NoisePolicy
from clustergauge.measures.catalog import MeasureNames
from clustergauge.models.cluto import Split
from clustergauge.models.registry import AlgorithmName
from clustergauge.rules.criteria import CriterionName
from clustergauge.rules.gap import GapSelection
from clustergauge.rules.panel import Compat
from clustergauge.rules.pk import PK1_THRESHOLD
from clustergauge.selection.options import SearchOptions
from clustergauge.selection.result import ChoiceOfK
from clustergauge.selection.search import search


class EstimatorLike(Protocol):
    """A scikit-learn estimator or pipeline."""

    def get_params(self) -> Any: ...


def choose_k(
    X: Any,
    *,
    algorithm: AlgorithmName | EstimatorLike | type | Callable[[Any, int], Any] | None = None,
    k: int | str | Iterable[int] | None = None,
    labelings: Any = None,
    criterion: CriterionName | None = None,
    measures: MeasureNames = None,
    stability: bool = False,
    n_resamples: int = 10,
    gap: bool = False,
    n_references: int = 20,
    gap_selection: GapSelection = "Tibs2001SEmax",
    pk1_threshold: float = PK1_THRESHOLD,
    compat: Compat | None = None,
    delta: int | None = None,
    precision: int | None = None,
    scale: Scale | bool | None = "auto",
    metric: MetricLike | None = None,
    missing: Missing | None = None,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    noise: NoisePolicy | None = None,
    noise_label: object = -1,
    row_model: RowModel | None = None,
    column_model: ColumnModel | None = None,
    similarity: Similarity | None = None,
    stop_words: StopWords = None,
    embed: Embed = None,
    n_trials: int = 10,
    n_iter: int = 10,
    split: Split = "best",
    exact: bool = False,
    tolerance: float | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    text: str | None = None,
    texts: Any = None,
    transpose: bool = False,
    representation: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> ChoiceOfK:
    """Cluster the data for each k, and recommend one clustering.

    For a table or embeddings it chooses the algorithm too. It makes some hundreds of clusterings,
    on up to three views of the data, and weighs their borders, agreement, stability and fit.
    k = 1 means that there are no clusters.

    Parameters
    ----------
    X : array, frame, sparse matrix, list of texts, Dask collection or path
        The data, a row or text for each item. A path may name a table, an array, a CLUTO file or
        texts. Data too large to load is searched on a sample, and then every row is labelled.
    algorithm : str, estimator or callable, optional
        "auto", the default for dense data, tries "kmeans", "gmm", "tied_gmm", "diagonal_gmm",
        "latent_class", "hdbscan", "single", "graph" and "leiden" on up to 5,000 rows. Each can be
        named alone, and so can "ward", "average", "complete", "kmedoids" and CLUTO's "rb", "direct"
        and "rbr", which is the default for texts and sparse data. Or give a scikit-learn
        estimator with `n_clusters` or `n_components`, or a function ``(X, k) -> labels``.
    k : int, str or iterable of int, optional
        The values to try: a range, a list, text such as "2-10", or a number that means 1 up to it.
        By default the search covers 1 to 20, and goes on as far as the evidence points.
    labelings : list, mapping or frame, optional
        Clusterings made elsewhere, to choose among in place of running an algorithm. Each is an
        array of labels, a column of X, FILE or FILE:COLUMN.
    criterion : {"wss", "i1", "i2", "e1", "h1", "h2"}, optional
        The curve that the stopping rules read, and what CLUTO's methods optimise. The default is
        "i2" for documents, and otherwise "wss", the sum of squares within clusters.
    measures : str or list of str, optional
        Internal measures whose best k is reported beside the silhouette's, or "all".
    stability : bool, default False
        Cluster both halves of random splits, and add each cluster's stability and two rules.
    n_resamples : int, default 10
        The number of splits for `stability`.
    gap : bool, default False
        Add the gap statistic, which repeats the search on data without clusters.
    n_references : int, default 20
        The number of such repeats for `gap`.
    gap_selection : {"Tibs2001SEmax", "firstSEmax", "globalSEmax", "firstmax", "globalmax"}
        How the gap curve is read. The names are those of R's `maxSE`; the first is the default.
    pk1_threshold : float, default -0.7
        PK1 answers the last k whose score is not above this.
    compat : {"senseclusters"}, optional
        Give that program's answers, defects and all.
    delta : int, optional
        With `compat`: the sweep ends at a gain of this many units of the third digit.
    precision : int, optional
        With `compat`: the decimals kept at each step, 4 by default.
    scale : {"auto", "standard", "none"} or bool, default "auto"
        Whether to standardise a table's columns. "auto" does if their spreads differ widely.
        "none" also keeps the search from transforming them.
    metric : str or callable, optional
        The distance of the measures: Euclidean by default, and cosine for documents.
        "precomputed" works with "kmedoids" (then the default), "average", "complete", "hdbscan",
        "single", "graph" and "leiden", and with estimators, functions and ready labellings.
    missing : {"error", "drop", "impute", "pairwise"}, optional
        What to do with missing values. By default their rows are dropped from a table, and are an
        error in an array.
    columns : list of str, optional
        The columns of a table to cluster on. By default, all numbers, categories and ordered
        answers, but no ids, dates or labels.
    ignore : list of str, optional
        Columns of a table to leave out.
    noise : {"drop", "cluster", "singletons"}, optional
        How the measures count noise. By default each noise row counts as 0 in the silhouette, and
        candidates that leave out different rows are ranked by nothing else.
    noise_label : object, default -1
        The label that marks noise in ready labellings, and in those of an estimator or function.
    row_model : {"none", "maxtf", "sqrt", "log"}, optional
        How the counts within a document are weighted.
    column_model : {"none", "idf"}, optional
        How words are weighted. The default is "idf" for texts and for sparse counts.
    similarity : {"cosine", "correlation", "graph"}, optional
        How documents are compared. "graph" says that X holds their similarities.
    stop_words : str, list of str or path, optional
        The words to leave out of texts and names: languages, such as "german" or "de,en", "none",
        the words themselves, or a file of them. By default, those of the texts' languages.
    embed : bool, str or path, optional
        Turn the texts into vectors with a sentence model, in place of counting their words: True
        for all-MiniLM-L6-v2, which knows English, or an ONNX model's name on the Hugging Face Hub
        or its folder. It needs the extra `embeddings`.
    n_trials : int, default 10
        Random starts for each fit of "kmeans" or "gmm", or each split of CLUTO's methods.
    n_iter : int, default 10
        Passes in a trial of CLUTO's methods.
    split : {"best", "large"}, default "best"
        The cluster that "rb" and "rbr" halve next.
    exact : bool, default False
        Never estimate a measure. Otherwise silhouettes are estimated above 50,000 rows.
    tolerance : float, optional
        Estimate silhouettes to within this, at 95% confidence.
    random_state : int, default 0
        The seed of every sample and random start.
    n_jobs : int, optional
        The number of threads; every core by default. Results do not depend on it.
    scheduler : str or distributed.Client, optional
        A Dask cluster on whose workers the candidates are made.
    text : str, optional
        The column of a table that holds the documents to cluster.
    transpose : bool, default False
        Take the columns of X as its rows, as for a table of genes by samples.
    representation : str, optional
        Of AnnData: a key of `obsm` or `layers`, or "X". By default "X_pca", or else "X".
    texts : list of str, or str, optional
        A text for each row, such as those behind embeddings, to name the clusters by: values, a
        column of X, or a file.
    sheet : str or int, optional
        The sheet to read, where X is a workbook.
    encoding : str, optional
        The encoding of text files, where it is not recognised.

    Returns
    -------
    ChoiceOfK
        The recommended `k`, its `labels`, the `reason` and the `confidence`, with other `levels`,
        the clusters' `names` and `explanation`, a `model` for new rows, and what each of the
        stopping `rules` said.

    See Also
    --------
    stopping_rules : The same rules, from a criterion's curve alone.
    compare : Whether one ready labelling scores better than another.

    Examples
    --------
    >>> import clustergauge as cg
    >>> from sklearn.datasets import make_blobs, make_moons
    >>> moons, _ = make_moons(300, noise=0.05, random_state=0)
    >>> choice = cg.choose_k(moons)
    >>> choice.k, choice.algorithm
    (2, 'hdbscan')
    >>> blobs, _ = make_blobs(200, centers=[(0, 0), (9, 1), (1, 10)], random_state=0)
    >>> cg.choose_k(blobs, algorithm="kmeans", k=range(1, 9)).k
    3
    """
    return search(X, SearchOptions.of(locals()))
