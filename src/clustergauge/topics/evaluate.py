"""How good is this topic model?"""

import math
from dataclasses import replace
from functools import partial
from typing import Any, get_type_hints

import numpy as np

from clustergauge.data.embeddings.words import WORDLLAMA
from clustergauge.data.options import StopWords
from clustergauge.data.texts.reading import TextOptions
from clustergauge.data.texts.tokens import TokenizerLike
from clustergauge.data.topics.model import TopicId
from clustergauge.data.topics.prepare import ModelInput, TopicData, prepare_topics
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.inference.random_topics import Baseline, random_baseline, random_relatedness
from clustergauge.measures.catalog import MeasureNames
from clustergauge.measures.declaration import Measure, Score, Undefined
from clustergauge.measures.topics import PerTopic
from clustergauge.measures.topics.coherence import EPSILON, mean_where_defined
from clustergauge.runtime.arrays import AnyArray, Floats
from clustergauge.runtime.cluster import choose_runner
from clustergauge.runtime.threads import Runner
from clustergauge.tallies.topics.cooccurrence import Counting
from clustergauge.tallies.topics.meanings import Meanings
from clustergauge.tallies.topics.model import TopicTallies
from clustergauge.topics.counting import ModelCounts, count_for_models
from clustergauge.topics.evaluation import TopicEvaluation
from clustergauge.topics.flags import find_missing_words, flag_topics, warn_of_sparse_counts
from clustergauge.topics.held_out import HeldOutFit, completion
from clustergauge.topics.meanings import NOT_ENGLISH, is_named, meanings_of
from clustergauge.topics.names import topic_names
from clustergauge.topics.options import SEMANTIC, TopicOptions
from clustergauge.topics.sources import sources_of
from clustergauge.topics.truth import against_classes


def evaluate_topics(
    topics: Any = None,
    texts: Any = None,
    *,
    reference: Any = None,
    truth: Any = None,
    held_out: Any = None,
    embeddings: Any = None,
    measures: MeasureNames = None,
    top_n: int | None = None,
    vectorizer: Any = None,
    vocabulary: Any = None,
    topic_word: Any = None,
    doc_topic: Any = None,
    labels: Any = None,
    text_column: str | None = None,
    tokenizer: TokenizerLike | None = None,
    stop_words: StopWords = None,
    sheet: str | None = None,
    encoding: str | None = None,
    window: int | None = None,
    counting: Counting = "textbook",
    baseline: bool = True,
    random_state: int = 0,
    scheduler: Any = None,
    n_jobs: int | None = None,
) -> TopicEvaluation:
    """Score each topic and the model, and flag the topics to distrust.

    Read a coherence beside ``result.baseline``, which is what random words score, and read
    ``result.notes`` first: topic words that the texts lack spoil every score. Scores compare only
    at the same `top_n`, `window`, tokens and texts.

    Parameters
    ----------
    topics : list of lists of str, mapping, matrix, fitted model or path, optional
        Each topic's words from the best down, perhaps by name or as (word, weight) pairs; a
        topic-by-word matrix; a fitted scikit-learn model, pipeline or search; a gensim, tomotopy
        or BERTopic model; or the path of a file or MALLET folder. Give either this or
        `labels`.
    texts : iterable, table or path, optional
        The modelled documents: strings or lists of tokens; a table; a Dask bag, series or frame;
        or the path of a table, of a folder, or of a file with a document a line. Without texts or
        a reference, the only coherence is ``semantic_coherence``.
    reference : iterable, table or path, optional
        Other documents, such as Wikipedia's, in any of those forms, for ``external_coherence``.
    truth : array-like or str, optional
        Each document's known class, against which its main topic is scored. A string is a column
        of `texts`, FILE or FILE:COLUMN.
    held_out : iterable, table or path, optional
        Documents that the model was not fitted on, for ``perplexity``.
    embeddings : str, path, mapping or bool, optional
        The word vectors of ``semantic_coherence``: a model's name on the Hugging Face Hub or its
        folder; a text file of vectors; a mapping from words to vectors, the commonest first; or
        gensim's vectors. By default "wordllama", if the extra ``embeddings`` is installed and the
        topics are English. False uses none.
    measures : str or iterable of str, optional
        Names from `list_measures`, as a list or as "a,b", or "all". By default ``c_npmi``,
        ``topic_diversity``, and a few more that the input supports.
    top_n : int, optional
        How many top words count, at least 2. By default each measure's own number.
    vectorizer : fitted scikit-learn vectoriser, optional
        Gives the words of the model's columns, and splits the texts.
    vocabulary : sequence of str, mapping or path, optional
        The words of a matrix's columns.
    topic_word : matrix, table or path, optional
        Every word's weight in every topic, to go with word lists.
    doc_topic : matrix, table or path, optional
        Every topic's share of every document, with a row for each document.
    labels : array-like, str, or fitted clusterer or pipeline, optional
        Each document's cluster, in place of `topics`: the clusters become the topics, and -1 is
        left out. A string is a column of `texts`, FILE or FILE:COLUMN.
    text_column : str, optional
        The column of a table that holds the documents. By default the one with the most text.
    tokenizer : {"words", "whitespace", "characters", "segmented"} or callable, optional
        How a string becomes tokens: runs of letters and digits in lower case; what stands between
        spaces; as "words", but with each Chinese, Japanese or Thai character alone, or with their
        words found by a dictionary; or a function from a string to its tokens. By default the
        model's own vectoriser, or else "words".
    stop_words : str, path or list of str, optional
        With `labels`, what the clusters' words leave out: languages, "none", a file or the words.
        By default those of the texts' languages, unless the texts are all in English.
    sheet : str, optional
        The sheet to read of the topics' workbook or, if they are in none, of the texts'. By
        default the first. Any path may also be given as FILE:SHEET.
    encoding : str, optional
        The encoding of text files. By default it is detected.
    window : int, optional
        Tokens in a window of ``c_npmi``, ``c_uci`` and ``c_v``. By default 10, 10 and 110.
    counting : {"textbook", "gensim"}, default "textbook"
        "gensim" reproduces gensim's numbers, which lose a word that is repeated in a window.
    baseline : bool, default True
        Whether to compare with random words. False saves a pass over the texts.
    random_state : int, default 0
        Seeds the draw of random words.
    scheduler : str or distributed.Client, optional
        A Dask scheduler's address, or a client, whose workers count the texts. Texts in Dask use
        the active client unasked.
    n_jobs : int, optional
        Threads to use. By default one for each core.

    Returns
    -------
    TopicEvaluation
        The mean of each measure, each topic's values, what random words score, and the flags.

    Raises
    ------
    InputError
        If the topics, the texts or an option cannot be used.

    See Also
    --------
    compare_topics : Evaluate several models, with intervals.
    termite : See which terms tell the topics apart.
    intrusion_study : Ask people whether the topics make sense.

    Examples
    --------
    >>> import clustergauge as cg
    >>> texts = ["bake bread in the oven", "the striker scored a goal", "rain and wind today"] * 20
    >>> topics = {"food": ["bake", "bread", "oven"], "mixed": ["goal", "rain", "bread"]}
    >>> result = cg.evaluate_topics(topics, texts)
    >>> result.per_topic["c_npmi"].round(2).tolist()
    [1.0, -0.92]
    >>> result.flags["mixed"][0].name
    'no better than chance'
    >>> result.names["food"]
    'bake, oven, bread'
    """
    options = TopicOptions.checked(
        measures, top_n, window, counting, baseline, random_state, embeddings
    )
    runner, notes = choose_runner(n_jobs, scheduler, [texts, reference, held_out]), Notes()
    reading = TextOptions(text_column, tokenizer, sheet, encoding, stop_words)
    given = ModelInput(topics, labels, vocabulary, topic_word, doc_topic, vectorizer)
    data = prepare_topics(
        [given],
        texts,
        reference,
        reading,
        runner=runner,
        notes=notes,
        n_words=options.n_words,
        truth=truth,
        held_out=held_out,
    )
    sources = sources_of({"model": given}, texts, text_column, reference, truth, held_out)
    return replace(evaluate_models(data, options, runner, notes)[0], _sources=sources)


def evaluate_models(
    data: TopicData, options: TopicOptions, runner: Runner, notes: Notes
) -> list[TopicEvaluation]:
    """An evaluation of each model, from one count of the texts. Each starts with `notes`."""
    measures = options.measures_for(data, notes)
    meanings = _meanings(data, measures, options, runner, notes)
    if isinstance(meanings, Meanings) and len(data.models) > 1:
        notes.add(f"{SEMANTIC} follows people on single topics, but is not shown to rank models.")
    groups = data.by_corpus()
    by_model = [m for group in groups for m in count_for_models(group, measures, options, runner)]
    evaluations = []
    for model in by_model:
        own, tallies = Notes(notes), replace(model.tallies, meanings=meanings)
        if data.held_out is not None:
            fit = completion(tallies.topics, data.held_out, runner, own)
            tallies = replace(tallies, completion=fit)
        model = replace(model, tallies=tallies)
        evaluations.append(_evaluate(model, measures, options, data.classes, own))
    return evaluations


def _meanings(
    data: TopicData, measures: list[Measure], options: TopicOptions, runner: Runner, notes: Notes
) -> Meanings | str:
    """The top words' vectors, or the reason why there are none."""
    if not any("meanings" in measure.needs for measure in measures):
        if is_named(options.embeddings):
            notes.add("The embeddings were not read, since only semantic_coherence uses them.")
        return "it was not asked for"
    if options.embeddings is False:
        return "needs word vectors, and embeddings is off"
    try:
        words = options.top_words(data)
        return meanings_of(words, options.embeddings, WORDLLAMA, runner, notes) or NOT_ENGLISH
    except InputError as error:
        if options.embeddings is None:
            return str(error)
        raise


def _evaluate(
    model: ModelCounts,
    measures: list[Measure],
    options: TopicOptions,
    classes: AnyArray | None,
    notes: Notes,
) -> TopicEvaluation:
    tallies, topics, poor_matches = model.tallies, model.tallies.topics, Notes()
    missing = find_missing_words(topics, tallies.pairs, model.texts, notes, poor_matches)
    missing_in_reference = find_missing_words(
        topics, tallies.reference_pairs, model.reference, notes, poor_matches
    )
    scores, values = _score(tallies, measures, options, notes)
    if missing_in_reference and (total := scores.get("external_coherence")) and total.defined:
        notes.add(
            "external_coherence is a sum, so it is nearer 0 for a topic with words that the "
            "reference lacks. To compare topics, use external_coherence_per_pair."
        )
    baseline = _baseline(model, measures, options)
    means, relatedness = dict(baseline.means if baseline else {}), None
    if isinstance(tallies.meanings, Meanings) and tallies.meanings.is_broad and options.baseline:
        top_n = options.semantic_top_n
        lengths = np.array([sum(map(tallies.meanings.knows, words)) for words in topics.top(top_n)])
        mean, quantiles = random_relatedness(tallies.meanings, lengths, options.random_state)
        means[SEMANTIC], relatedness = mean, (values[SEMANTIC], quantiles)
    if isinstance(tallies.completion, HeldOutFit):
        means["perplexity"] = tallies.completion.baseline
    flags = flag_topics(tallies, model.passages, baseline, relatedness, **options.npmi_arguments)
    by_class: dict[str, AnyArray] = {}
    if classes is not None:
        agreement, by_class = against_classes(tallies, classes, notes)
        scores |= agreement
    _note_short_topics(tallies, measures, options, notes)
    _note_counting(model, options, notes)
    if tallies.pairs and any("pairs" in measure.needs for measure in measures):
        warn_of_sparse_counts(tallies, notes, **options.npmi_arguments)

    lists = topics.top(options.npmi_arguments["top_n"])
    per_topic: dict[str, AnyArray] = {
        "topic": topics.id_array,
        "name": np.array(list(topic_names(topics).values()), object),
        "words": np.array([", ".join(words) for words in lists], object),
        **({} if topics.shares is None else {"share": topics.shares}),
        **values,
        **by_class,
        **({} if baseline is None else {"chance_npmi": baseline.npmi_quantiles}),
    }
    if model.texts is not None:
        per_topic["missing"] = np.array([len(missing.get(name, ())) for name in topics.ids])
    per_topic["flags"] = np.array([", ".join(f.name for f in found) for found in flags], object)
    return TopicEvaluation(
        measures=scores,
        per_topic=per_topic,
        baseline=means,
        flags={name: found for name, found in zip(topics.ids, flags, strict=True) if found},
        missing_words=missing,
        missing_in_reference=missing_in_reference,
        notes=[*poor_matches, *notes],
        settings=_settings(model, measures, options),
        _poor_matches=list(poor_matches),
        _examples=model.passages.examples if model.passages else [[] for _ in topics.ids],
        _topics=replace(topics, analyzer=None, infer=None, assignments=None),
        _corpus=model.texts,
    )


def _score(
    tallies: TopicTallies, measures: list[Measure], options: TopicOptions, notes: Notes
) -> tuple[dict[str, Score], dict[str, Floats]]:
    """The model's scores, and each topic's values of the measures that have them."""
    scores: dict[str, Score] = {}
    values: dict[str, Floats] = {}
    for measure in measures:
        try:
            found = measure.formula(tallies, **options.arguments(measure))
        except Undefined as undefined:
            scores[measure.name] = Score(math.nan, str(undefined))
            if get_type_hints(measure.formula)["return"] is PerTopic:
                values[measure.name] = np.full(tallies.topics.k, np.nan)
            continue
        if isinstance(found, PerTopic):
            scores[measure.name] = _mean(measure, found, tallies.topics.ids, notes)
            values[measure.name] = found.values
        else:
            scores[measure.name] = Score(found)
    return scores, values


def _mean(measure: Measure, per_topic: PerTopic, ids: list[TopicId], notes: Notes) -> Score:
    skipped = [ids[number] for number in np.flatnonzero(np.isnan(per_topic.values))]
    if len(skipped) == len(ids):
        return Score(math.nan, f"every topic has {per_topic.reason}")
    if skipped:
        sign = " Many skipped topics are a sign of a failed model." * ("reference" in measure.needs)
        notes.add(
            f"The mean of {measure.name} skips {counted(len(skipped), 'topic')} with "
            f"{per_topic.reason}: {listed(skipped)}.{sign}"
        )
    return Score(float(mean_where_defined(per_topic.values)))


def _baseline(
    model: ModelCounts, measures: list[Measure], options: TopicOptions
) -> Baseline | None:
    if model.pool is None or model.counts is None:
        return None
    coherences = {
        measure.name: partial(measure.formula, **options.arguments(measure))
        for measure in measures
        if measure.needs & {"pairs", "reference"}
    }
    return random_baseline(
        model.tallies,
        coherences,
        model.pool,
        model.counts,
        model.reference_counts,
        options.random_state,
        **options.npmi_arguments,
    )


def _note_short_topics(
    tallies: TopicTallies, measures: list[Measure], options: TopicOptions, notes: Notes
) -> None:
    topics = tallies.topics
    wanted = {measure.name: options.arguments(measure).get("top_n", 0) for measure in measures}
    longest = max(map(len, topics.words))
    if unmet := [name for name, top_n in wanted.items() if top_n > longest]:
        notes.add(
            f"The topics have at most {counted(longest, 'word')}, fewer than {listed(unmet)} would "
            "use. Compare these scores only with others on as many words."
        )
    used = min(longest, max(wanted.values()))
    if short := [n for n, words in zip(topics.ids, topics.words, strict=True) if len(words) < used]:
        notes.add(
            f"These topics have fewer than {used} words, so their scores, and sums above all, do "
            f"not compare with the others': {listed(short)}."
        )


def _note_counting(model: ModelCounts, options: TopicOptions, notes: Notes) -> None:
    tallies, topics, counts = model.tallies, model.tallies.topics, model.counts
    if model.texts is not None and tallies.corpus is None:
        notes.add("No corpus was given, so every coherence was counted in the reference.")
    if model.reference is not None and not tallies.reference_pairs:
        notes.add("The reference was not read, since only external_coherence uses it.")
    if options.counting == "gensim":
        notes.add("Windows were counted as gensim does, which loses a word repeated in a window.")
    elif any(window and (c.single == c.units).any() for window, c in tallies.pairs.items()):
        notes.add("Some top words are in every window, so their NPMI with each other was left out.")
    if counts is None:
        return
    if 1 < counts.n_tokens == counts.n_documents:
        notes.warn(
            "The texts have just one token a document, so words never meet. Give a string or a "
            "list of words for each document, not one flat list of words."
        )
    documents = topics.doc_labels if topics.doc_topic is None else topics.doc_topic
    if tallies.corpus and documents is not None and len(documents) != counts.n_documents:
        notes.add(
            f"The model has topics for {counted(len(documents), 'document')}, but the corpus "
            f"has {counts.n_documents:,}."
        )


def _settings(model: ModelCounts, measures: list[Measure], options: TopicOptions) -> dict[str, Any]:
    arguments = {measure.name: options.arguments(measure) for measure in measures}
    settings: dict[str, Any] = {
        key: {name: chosen[key] for name, chosen in arguments.items() if key in chosen}
        for key in ("top_n", "window")
    }
    settings.update(counting=options.counting, epsilon=EPSILON, random_state=options.random_state)
    for key, corpus, counts in (
        ("corpus", model.tallies.corpus, model.counts),
        ("reference", model.reference, model.reference_counts),
    ):
        if corpus is not None and counts is not None:
            sizes = {"documents": counts.n_documents, "tokens": counts.n_tokens}
            settings[key] = {"name": corpus.name, **sizes, "tokenizer": corpus.splitting}
    if isinstance(meanings := model.tallies.meanings, Meanings):
        settings["embeddings"] = meanings.model
    if isinstance(fit := model.tallies.completion, HeldOutFit):
        settings["held_out"] = {"documents": fit.n_documents, "tokens_predicted": fit.n_tokens}
    return settings
