"""Who are the clusters?"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from clustergauge.data.captions import Texts, ids_of, texts_beside
from clustergauge.data.dataset import Dataset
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
    check_seed,
)
from clustergauge.data.partition import LEFT_OUT, Partition
from clustergauge.data.prepare import prepare
from clustergauge.data.row_sample import RowSample
from clustergauge.data.subject import Subject
from clustergauge.data.texts.languages import languages_in
from clustergauge.data.texts.stop_words import stop_words_of
from clustergauge.data.variables import Variables, read_variables
from clustergauge.errors import InputError, Notes, counted
from clustergauge.explaining import names as naming
from clustergauge.explaining.explanation import Explanation
from clustergauge.explaining.phrases import Phrase, distinctive_phrases, phrases_in
from clustergauge.explaining.profile import MOST_LINES, Profile, effects_of, profile_of
from clustergauge.explaining.recipe import MOST_CLUSTERS, Recipe
from clustergauge.explaining.rows import Standing, standing_of
from clustergauge.explaining.rules import rules_of
from clustergauge.explaining.sample import Sample, cluster_codes
from clustergauge.runtime.arrays import Column, Floats
from clustergauge.runtime.cluster import choose_runner
from clustergauge.runtime.threads import Runner, one_blas_thread, runner_for

_MOST_PROFILED_VALUES = 1 << 25
_READ_CHARACTERS, _QUOTED_CHARACTERS = 3000, 280
_POOR_MODEL = 0.8


def explain(
    X: Any,
    labels: Any,
    texts: Any = None,
    *,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    metric: MetricLike | None = None,
    metric_params: Mapping[str, Any] | None = None,
    scale: Scale | bool | None = "auto",
    missing: Missing | None = None,
    noise_label: object = -1,
    row_model: RowModel | None = None,
    column_model: ColumnModel | None = None,
    similarity: Similarity | None = None,
    stop_words: StopWords = None,
    embed: Embed = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    text: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    transpose: bool = False,
    representation: str | None = None,
) -> Explanation:
    """Name and describe the clusters of any labelling, and make a model that places new rows.

    Parameters
    ----------
    X : array, frame, sparse matrix, list of texts, AnnData, Dask collection or path
        The data, a row or text for each item.
    labels : array-like or str
        The cluster of each row: values, a column of X, FILE or FILE:COLUMN. Up to 1,000 clusters.
    texts : list of str, or str, optional
        A text for each row, such as those behind embeddings: values, a column of X, or a file.
        The clusters are then named by their phrases.
    columns : list of str, optional
        The columns of a table that the clusters were made from. By default, all but ids, dates,
        free text and labels. The others are described too, and marked as not clustered on.
    ignore : list of str, optional
        Columns that the clusters were not made from.
    metric : str or callable, optional
        The distance that finds typical rows, outliers and neighbours, as in `evaluate`.
    metric_params : dict, optional
        The parameters of one of SciPy's metrics, or of a function.
    scale : {"auto", "standard", "none"} or bool, default "auto"
        Whether that distance standardises a table's columns. "auto" does if their spreads differ
        widely. The profile and the rules are always in the columns' own units.
    missing : {"error", "drop", "impute", "pairwise"}, optional
        What to do with missing values. By default their rows are dropped from a table, and are an
        error in an array.
    noise_label : object, default -1
        The label that marks noise, which is no cluster.
    row_model : {"none", "maxtf", "sqrt", "log"}, optional
        How the counts within a document are weighted.
    column_model : {"none", "idf"}, optional
        How words are weighted. The default is "idf" for texts and for sparse counts.
    similarity : {"cosine", "correlation", "graph"}, optional
        How documents are compared. "graph" says that X holds their similarities.
    stop_words : str, path or list of str, optional
        The words to leave out of texts and names, as in `evaluate`.
    embed : bool, str or path, optional
        Turn the texts into vectors with a sentence model, in place of counting their words: True
        for all-MiniLM-L6-v2, which knows English, or an ONNX model's name on the Hugging Face Hub
        or its folder. It needs the extra `embeddings`.
    random_state : int, default 0
        The seed of every sample.
    n_jobs : int, optional
        The number of threads; every core by default. Results do not depend on it.
    scheduler : str or distributed.Client, optional
        A Dask cluster on whose workers the data is read.
    text : str, optional
        The column of a table that holds the documents that were clustered.
    sheet : str or int, optional
        The sheet to read, where X is a workbook.
    encoding : str, optional
        The encoding of text files, where it is not recognised.
    transpose : bool, default False
        Whether the items are X's columns, and not its rows.
    representation : str, optional
        Where X is AnnData, the matrix to use: a key of `obsm`, a layer, or "X".

    Returns
    -------
    Explanation
        The clusters' `names`, `profile`, `rules`, `examples` and `outliers`, and a `model`.

    See Also
    --------
    choose_k : Finds the clusters, and explains them in the same way.
    assign : Places new rows with the model, and reports drift.

    Examples
    --------
    >>> import clustergauge as cg
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris(as_frame=True)
    >>> explanation = cg.explain(iris.data, iris.target)
    >>> explanation.names[0]
    'low petal length (cm), low petal width (cm)'
    >>> print(explanation.rules[0])
    petal length (cm) <= 2.6
    """
    options, notes, seed = DataOptions.of(locals()), Notes(), check_seed(random_state)
    if X is None or labels is None:
        raise InputError("Give the data as X, and each row's cluster as labels.")
    runner, threads = choose_runner(n_jobs, scheduler, [X, labels]), runner_for(n_jobs)
    by_angle = not options.weights_documents and (
        metric is None or options.distance.name == "cosine"
    )
    dataset = prepare(
        X,
        options,
        runner=runner,
        notes=notes,
        labelings={"labels": labels},
        by_angle=by_angle,
        all_kinds=True,
        describes=True,
    )
    dataset = dataset.with_local_labels().with_coordinates()
    partition = dataset.labelings["labels"]
    _check_count(partition.n_clusters)
    with one_blas_thread():
        sample = Sample.of(dataset, partition, seed)
        codes = cluster_codes(partition, partition.codes[sample.rows])
        own = [
            label for code, label in enumerate(partition.names.tolist()) if code != partition.noise
        ]
        recipe = Recipe.of(dataset, options, sample, codes, own, len(own), threads)
        found = explanation_of(dataset, partition, recipe, options, threads, notes)
    right, n_tested = recipe.tested
    if right < _POOR_MODEL * n_tested:
        notes.warn(
            f"The model gives only {right / n_tested:.0%} of the rows their own label, so it is a "
            "poor guide for new rows. The labels may have been made from other columns."
        )
    settings = {"scale": scale, "missing": missing, "noise_label": noise_label}
    settings |= {} if dataset.documents else {"metric": options.distance.name}
    settings |= dataset.text_settings
    row_sample = RowSample.for_maps(dataset, partition)
    return replace(
        found,
        notes=list(notes),
        settings=settings | {"random_state": seed},
        _subject=Subject.of(X, labels, None),
        _row_sample=row_sample,
        _map_codes=cluster_codes(partition, partition.codes[row_sample.rows if row_sample else []]),
    )


def explanation_of(
    dataset: Dataset,
    partition: Partition,
    recipe: Recipe,
    options: DataOptions,
    threads: Runner,
    notes: Notes,
) -> Explanation:
    """Without the notes, settings, subject and map, which are the caller's to add."""
    sample, k, labels = recipe.sample, recipe.k, recipe.labels[: recipe.k]
    whole_codes = partition.codes[sample.rows]
    is_labelled, counts = whole_codes != LEFT_OUT, np.bincount(whole_codes + 1)[1:]
    weights = (partition.sizes / np.maximum(counts, 1))[whole_codes[is_labelled]]
    texts = texts_beside(dataset, options, notes, seek=False)
    profile, sampled = _profile(dataset, partition, recipe, weights, texts, threads, notes)
    is_opaque = not any(variable.is_clustered for variable in profile.variables)
    if texts is None and is_opaque:
        texts = texts_beside(dataset, options, notes, seek=True)
    phrases = _phrases(dataset, recipe, texts, options, notes)
    choices = [
        naming.names_by_terms([phrase.text for phrase in phrases[at]] if phrases else [])
        or naming.names_by_traits(profile, at)
        for at in range(k)
    ]
    fallback = naming.NOTHING_STANDS_OUT
    if is_opaque and not phrases:
        fallback = naming.UNNAMED
        notes.add(
            "No single feature says much about these rows. To name the clusters, give a text for "
            "each row with --texts (texts= in Python)."
        )
    names = naming.distinct_names([own or [fallback] for own in choices], labels)
    rules = [None] * k if is_opaque else rules_of(sampled, recipe.codes[is_labelled], weights, k)
    recipe, distances = replace(recipe, names=names).with_reach()
    assert recipe.fitted is not None
    standing = standing_of(dataset, partition, sample, recipe.fitted[0], distances, threads)
    id_name, rows = _listed_rows(dataset, standing, labels, texts)
    sizes = np.delete(partition.sizes, [] if partition.noise is None else [partition.noise])
    return Explanation(
        names=dict(zip(labels, names, strict=True)),
        sizes=dict(zip(labels, sizes.tolist(), strict=True)),
        rules=dict(zip(labels, rules, strict=True)),
        id_name=id_name,
        nearest={
            a: None if b < 0 else labels[b] for a, b in zip(labels, standing.nearest, strict=True)
        },
        mergeable=[(labels[a], labels[b]) for a, b in standing.mergeable],
        notes=[],
        settings={},
        _subject=Subject(),
        _n_rows=int(partition.n),
        _n_features=dataset.n_features if dataset.has_coordinates else None,
        _is_named=list(map(bool, choices)),
        _profile=profile,
        _phrases=phrases,
        _rows=rows,
        _n_outliers=standing.n_outliers,
        _recipe=recipe,
        _row_sample=None,
        _map_codes=np.empty(0, np.intp),
    )


def _check_count(k: int) -> None:
    if not k:
        raise InputError("Every row is noise, so there is no cluster to explain.")
    if k > MOST_CLUSTERS:
        raise InputError(
            f"There are {k:,} clusters, and up to {MOST_CLUSTERS:,} can be explained. Check that "
            "the labels are no ids, or mark the smallest clusters as noise with -1."
        )


def _profile(
    dataset: Dataset,
    partition: Partition,
    recipe: Recipe,
    weights: Floats,
    texts: Texts | None,
    threads: Runner,
    notes: Notes,
) -> tuple[Profile, Variables]:
    """And the variables of the sampled rows that have a label."""
    sample, column = recipe.sample, texts.column if texts else None
    width = len(dataset.survey.table.dtypes) if dataset.survey else 0
    width = max(width, dataset.features.d if dataset.features else 0)
    is_held = dataset.features is None or not dataset.features.is_chunked
    is_whole = (is_held and dataset.n * width <= _MOST_PROFILED_VALUES) or sample.n == dataset.n
    variables = read_variables(dataset, None if is_whole else sample.rows, column)
    codes = partition.codes if is_whole else partition.codes[sample.rows]
    labelled = np.flatnonzero(partition.codes[sample.rows] != LEFT_OUT)
    sampled = variables.take(sample.rows[labelled] if is_whole else labelled)
    effects = effects_of(sampled, recipe.codes[labelled], weights, recipe.k)
    is_counted = (codes != LEFT_OUT) & (is_whole or sample.is_drawn)
    profile = profile_of(
        variables,
        cluster_codes(partition, codes),
        None if is_counted.all() else is_counted,
        effects,
        threads,
    )
    if sample.n < dataset.n:
        fewest = np.bincount(recipe.codes[recipe.codes >= 0]).min()
        notes.add(
            "Names, effects, rules, typical rows and border rows come from a sample of "
            f"{counted(sample.n, 'row')}."
        )
        if not is_whole and variables.columns:
            notes.add(
                "The profile is estimated from that sample. At 95% confidence the smallest "
                f"cluster's shares are within {98 / math.sqrt(fewest):.1f} points, and its medians "
                "within as many percentiles."
            )
    if len(profile.variable_of) > MOST_LINES:
        notes.add(f"The profile keeps each cluster's {MOST_LINES} largest effects.")
    return profile, sampled


def _phrases(
    dataset: Dataset, recipe: Recipe, texts: Texts | None, options: DataOptions, notes: Notes
) -> list[list[Phrase]]:
    """Documents that came as counts have just their columns for words."""
    rows, documents = recipe.sample.rows, dataset.documents
    if texts is not None:
        openings = texts.openings(rows, _READ_CHARACTERS)
        languages = languages_in(openings, notes, may_refuse=False)  # the clusters still stand
        stop_words, _ = stop_words_of(options.stop_words, options.encoding, notes, languages)
        counts, terms = phrases_in(openings, stop_words, segmented=languages.are_segmented)
    elif documents is not None and dataset.points is None and not documents.is_graph:
        counts = documents.counts[rows]
        terms = list(map(documents.column_name, documents.columns.tolist()))
    else:
        return []
    return distinctive_phrases(counts, terms, recipe.codes, recipe.k)


def _listed_rows(
    dataset: Dataset, standing: Standing, labels: list[Any], texts: Texts | None
) -> tuple[str, dict[str, Column]]:
    kinds = {"typical": standing.typical, "border": standing.border, "outlier": standing.outliers}
    lines = [
        (label, kind, row, None if own.neighbours is None else labels[own.neighbours[place]])
        for code, label in enumerate(labels)
        for kind, listed in kinds.items()
        for own in [listed[code]]
        for place, row in enumerate(own.rows.tolist())
    ]
    clusters, kind, places, neighbours = map(list, zip(*lines, strict=True))
    rows = np.array(places)
    id_name, ids = ids_of(dataset, rows, texts.column if texts else None)
    table: dict[str, Column] = {"cluster": clusters, "kind": kind, "id": ids}
    table |= {"row": dataset.user_rows(rows), "neighbour": neighbours}
    return id_name, table | ({"text": texts.openings(rows, _QUOTED_CHARACTERS)} if texts else {})
