"""Which terms tell the topics apart, and in what order are they best read?"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from clustergauge.data.options import check_count
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.reading import TextOptions
from clustergauge.data.texts.tokens import TokenizerLike
from clustergauge.data.topics.model import MAX_CELLS, TopicId, Topics, row_shares
from clustergauge.data.topics.prepare import ModelInput, prepare_topics
from clustergauge.errors import InputError, Notes, counted, listed
from clustergauge.measures.topics import seriation
from clustergauge.measures.topics.words import word_saliency
from clustergauge.results import Result
from clustergauge.runtime.arrays import AnyArray, Column, Floats, Ints
from clustergauge.runtime.threads import Runner, runner_for
from clustergauge.tallies.topics.passages import TOP_WORDS, Example
from clustergauge.tallies.topics.term_pairs import TermPairs, count_term_pairs
from clustergauge.topics.counting import example_documents
from clustergauge.topics.sources import Source, sources_of

MAX_TERMS = 1000


@dataclass(frozen=True)
class TermWeights:
    """Every word's weight in every topic, from whatever the model came with.

    Rows of `topic_word` sum to 1 or 0, and with `by_rank` they only stand in for weights. `scores`
    has each word's probability, distinctiveness and saliency. `counts` are the words' tokens in
    the model or else, for the words that were looked for, in the texts.
    """

    vocabulary: AnyArray
    topic_word: Floats
    shares: Floats
    scores: dict[str, Floats]
    counts: Floats | None
    by_rank: bool

    @property
    def frequencies(self) -> Floats:
        return self.scores["probability"] if self.counts is None else self.counts

    def by_saliency(self) -> Ints:
        """Of equally salient words, as all are with one topic, the commoner comes first."""
        probability = self.scores["probability"]
        order = np.lexsort((-probability, -self.scores["saliency"]))
        return order[probability[order] > 0]

    def joint(self, columns: Ints) -> Floats:
        """P(term, topic), with a row for each term."""
        return self.topic_word[:, columns].T * self.shares


@dataclass(frozen=True, repr=False, eq=False)
class Termite(Result[Literal["terms", "matrix", "vocabulary"]]):
    """The result of `termite`: the chosen terms of a topic model, in reading order.

    A notebook and `to_html` show the interactive matrix, and `plot` draws it for the first 100
    terms chosen. The tables for `to_pandas` and `to_polars` are "terms" (`per_term`), "matrix"
    and "vocabulary".

    Attributes
    ----------
    terms : list of str
        The chosen terms from top to bottom, as are the rows of `matrix`, `similarity` and
        `per_term`.
    insertion_order : list of str
        The same terms as they were chosen, so that the first n are the choice for ``n_terms=n``.
    topics : list of int or str
        The topics' ids, in the order of the columns of `matrix`.
    matrix : ndarray of shape (terms, topics)
        The probability of a term and a topic together.
    similarity : ndarray of shape (terms, terms)
        At ``[a, b]``, how well term a stands directly above term b.
    per_term : dict of str to ndarray
        A table with each "term", its "probability", "distinctiveness", "saliency" and
        "frequency", the step at which it was "inserted", and its main "topic". The frequency is
        the model's own count, or else the count in the texts, or else the probability.
    vocabulary : dict of str to ndarray
        The first four of those columns for every word, from the most salient down.
    saliency : dict of str to float
        Every word's saliency, from the highest.
    phrases : dict of str to int
        The neighbours that read as a phrase, with their counts in the texts.
    notes : list of str
        What was done to the input, and what stood in for anything that it lacked.
    settings : dict
        "n_terms", "original", and the "corpus" that was counted.
    """

    _kind: ClassVar[str] = "termite"

    terms: list[str]
    insertion_order: list[str]
    topics: list[TopicId]
    matrix: Floats
    similarity: Floats
    per_term: dict[str, AnyArray]
    vocabulary: dict[str, AnyArray]
    phrases: dict[str, int]
    notes: list[str]
    settings: dict[str, Any]
    _weights: TermWeights
    _top_words: list[list[str]]
    _shares: Floats | None  # the topics' sizes, where they are known
    _phrase_pairs: list[tuple[int, int]]  # places in `insertion_order`, be they neighbours or not
    _examples: list[list[Example]]
    _sources: Sequence[Source] = ()

    @property
    def saliency(self) -> dict[str, float]:
        """Every word's saliency, from the highest: it is common, and points to few topics."""
        words = self.vocabulary
        return dict(zip(words["term"], words["saliency"].tolist(), strict=True))

    def _content(self) -> dict[str, Any]:
        fields = ("terms", "insertion_order", "topics", "matrix", "per_term", "phrases")
        return {name: getattr(self, name) for name in fields}

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        columns = {f"topic {name}": self.matrix[:, k] for k, name in enumerate(self.topics)}
        return {
            "terms": self.per_term,
            "matrix": {"term": self.per_term["term"], **columns},
            "vocabulary": self.vocabulary,
        }


def termite(
    topics: Any = None,
    texts: Any = None,
    *,
    n_terms: int = 100,
    original: bool = False,
    vectorizer: Any = None,
    vocabulary: Any = None,
    topic_word: Any = None,
    doc_topic: Any = None,
    labels: Any = None,
    text_column: str | None = None,
    tokenizer: TokenizerLike | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    n_jobs: int | None = None,
) -> Termite:
    """Choose the terms that tell the topics apart, and order them so that they can be read.

    In ``result.terms``, words that occur together are neighbours and phrases read downward. In the
    matrix of ``to_html`` and ``plot``, a coherent topic is then a run of circles, and a scattered
    column is a topic to doubt. This is Termite (Chuang, Manning and Heer, 2012).

    Parameters
    ----------
    topics : list of lists of str, mapping, matrix, fitted model or path, optional
        The model, in any form that `evaluate_topics` takes. Words without weights are weighted by
        rank. Give either this or `labels`.
    texts : iterable, table or path, optional
        The modelled documents, in any form that `evaluate_topics` takes. Without them, the most
        salient terms are grouped by their main topic.
    n_terms : int, default 100
        How many terms to choose, at most 1,000.
    original : bool, default False
        Reproduce the released Termite program, whose cut-off loses the order of phrases.
    vectorizer : fitted scikit-learn vectoriser, optional
        Gives the words of the model's columns, and splits the texts.
    vocabulary : sequence of str, mapping or path, optional
        The words of a matrix's columns.
    topic_word : matrix, table or path, optional
        Every word's weight in every topic, to go with word lists.
    doc_topic : matrix, table or path, optional
        Every topic's share of every document, which gives the topics' sizes and examples.
    labels : array-like, str or fitted clusterer, optional
        Each document's cluster, in place of `topics`. A string is a column of `texts`, FILE or
        FILE:COLUMN.
    text_column : str, optional
        The column of a table that holds the documents. By default the one with the most text.
    tokenizer : {"words", "whitespace", "characters", "segmented"} or callable, optional
        How a string becomes tokens, as in `evaluate_topics`.
    sheet : str, optional
        The sheet to read of the topics' workbook or, if they are in none, of the texts'.
    encoding : str, optional
        The encoding of text files. By default it is detected.
    n_jobs : int, optional
        Threads to use. By default one for each core.

    Returns
    -------
    Termite
        The terms in reading order, their scores, and their weights in each topic.

    Raises
    ------
    InputError
        If the topics, the texts or an option cannot be used.

    Examples
    --------
    >>> import clustergauge as cg
    >>> texts = ["my mobile phone rang", "the oil price rose"] * 20
    >>> view = cg.termite([["phone", "mobile"], ["price", "oil"]], texts)
    >>> view.terms
    ['mobile', 'phone', 'oil', 'price']
    >>> view.phrases
    {'mobile phone': 20, 'oil price': 20}
    """
    n_terms = check_count("n_terms", n_terms, 1, MAX_TERMS)
    runner, notes = runner_for(n_jobs), Notes()
    given = ModelInput(topics, labels, vocabulary, topic_word, doc_topic, vectorizer)
    data = prepare_topics(
        [given],
        texts,
        None,
        TextOptions(text_column, tokenizer, sheet, encoding),
        runner=runner,
        notes=notes,
    )
    model, corpus = data.models[0], data.corpus
    if model.shares is None and model.doc_topic is not None:
        model = model.with_shares(corpus.lengths(runner) if corpus else None)
    result = seriate_terms(model, corpus, n_terms, runner, notes, original=bool(original))
    return replace(result, _sources=sources_of({"model": given}, texts, text_column))


def seriate_terms(
    topics: Topics,
    corpus: Corpus | None,
    n_terms: int,
    runner: Runner,
    notes: Notes,
    *,
    original: bool = False,
    examples: list[list[Example]] | None = None,
    also_count: Sequence[str] = (),
) -> Termite:
    """The topics' `examples` are looked for in the corpus, unless they are given.

    A page that gives them may name words to `also_count`, which it shows on request.
    """
    weights = _term_weights(topics, original, notes)
    # The released program multiplies distinctiveness by a word's count, not its probability.
    scale = weights.counts.sum() if original and weights.counts is not None else 1
    salient = weights.by_saliency()
    candidates = salient[: n_terms + seriation.LOOKAHEAD]
    terms = weights.vocabulary[candidates].tolist()
    if not terms:
        raise InputError("No topic with words has a share of any document. Check doc_topic.")
    if len(terms) < n_terms:
        notes.add(f"The topics have only {counted(len(terms), 'term')}.")

    settings: dict[str, Any] = {"n_terms": n_terms, "original": original}
    top_words, pairs = topics.top(TOP_WORDS), None
    if corpus is not None:
        lists = top_words if examples is None else [*top_words, also_count]
        pairs = count_term_pairs(corpus, terms, lists, runner, with_passages=examples is None)
        _note_missing(terms, pairs, corpus, notes)
        settings["corpus"] = _corpus_settings(corpus, pairs)
        weights = _with_occurrences(weights, pairs.occurrences)
        if pairs.passages:
            found = pairs.passages.examples
            examples = example_documents(topics, corpus, pairs.documents.units, found)
    bonds = _bonds(pairs, terms, original, notes)
    inserted, order = _choose_terms(weights, candidates, bonds, n_terms, original)
    phrases = seriation.phrases(pairs.successions, inserted) if pairs and bonds.any() else {}

    def scores_of(columns: Ints) -> dict[str, AnyArray]:
        scores = {name: values[columns] for name, values in weights.scores.items()}
        scores["saliency"] *= scale
        return {"term": weights.vocabulary[columns], **scores}

    chosen, rows = [terms[n] for n in inserted], inserted[order]
    matrix = weights.joint(candidates[rows])
    return Termite(
        terms=[terms[n] for n in rows],
        insertion_order=chosen,
        topics=list(topics.ids),
        matrix=matrix,
        similarity=bonds[np.ix_(rows, rows)],
        per_term={
            **scores_of(candidates[rows]),
            "frequency": weights.frequencies[candidates[rows]],
            "inserted": order,
            "topic": topics.id_array[matrix.argmax(axis=1)],
        },
        vocabulary=scores_of(salient),
        phrases={
            f"{chosen[a]} {chosen[b]}": phrases[a, b]
            for a, b in itertools.pairwise(order.tolist())
            if (a, b) in phrases
        },
        notes=list(notes),
        settings=settings,
        _weights=weights,
        _top_words=top_words,
        _shares=topics.shares,
        _phrase_pairs=list(phrases),
        _examples=examples or [[] for _ in topics.ids],
    )


def _term_weights(topics: Topics, original: bool, notes: Notes) -> TermWeights:
    vocabulary, topic_word, by_rank = topics.vocabulary, topics.topic_word, False
    if vocabulary is None or topic_word is None or not topic_word.any():
        vocabulary, topic_word, by_rank = _weights_of_lists(topics, notes)
    shares, counts = topics.shares_or_equal, None
    if topics.word_counts is not None:
        cells = topics.word_counts + (topics.beta or 0) if original else topics.word_counts
        shares, counts = cells.sum(axis=1) / cells.sum(), cells.sum(axis=0)
    elif topics.shares is None and topics.k > 1:
        notes.add("The topics' sizes are unknown and count as equal. doc_topic would give them.")
    scores = word_saliency(topic_word, shares)
    return TermWeights(np.array(vocabulary, object), topic_word, shares, scores, counts, by_rank)


def _weights_of_lists(topics: Topics, notes: Notes) -> tuple[list[str], Floats, bool]:
    """The vocabulary and matrix of the top words alone, and whether ranks stand in for weights."""
    given = topics.word_weights or []
    flat = np.concatenate(given or [[]])
    if by_rank := not (np.isfinite(flat).all() and flat.any() and flat.min() >= 0):
        given = [[1 / rank for rank in range(1, len(words) + 1)] for words in topics.words]
        notes.add(
            "The topics have no usable weights, so a word's weight is taken as 1 / its rank. A "
            "fitted model or topic_word would give real ones."
        )
    else:
        notes.add("Only the top words have weights, so every other word counts as 0 in a topic.")
    vocabulary = list(dict.fromkeys(word for words in topics.words for word in words))
    if topics.k * len(vocabulary) > MAX_CELLS:
        raise InputError(
            f"{topics.k:,} topics by {len(vocabulary):,} different words make more than "
            f"{MAX_CELLS:,} cells, which is the limit. Give fewer topics, or fewer words for each."
        )
    columns = {word: column for column, word in enumerate(vocabulary)}
    matrix = np.zeros((topics.k, len(vocabulary)))
    for row, words, weights in zip(matrix, topics.words, given, strict=True):
        row[[columns[word] for word in words]] = weights
    return vocabulary, row_shares(matrix), by_rank


def _with_occurrences(weights: TermWeights, occurrences: dict[str, int]) -> TermWeights:
    if weights.counts is not None or not any(occurrences.values()):
        return weights
    counts = np.array([occurrences.get(word, 0) for word in weights.vocabulary], float)
    return replace(weights, counts=counts)


def _bonds(pairs: TermPairs | None, terms: list[str], original: bool, notes: Notes) -> Floats:
    bonds: Floats = np.zeros((len(terms), len(terms)))
    if pairs is not None:
        bonds = seriation.original_bonds(pairs, terms) if original else seriation.bonds(pairs)
    if not bonds.any():
        cause = "Without texts" if pairs is None else "Since no terms keep company in the texts"
        notes.add(f"{cause}, the most salient terms are grouped by their main topic.")
    return bonds


def _choose_terms(
    weights: TermWeights, candidates: Ints, bonds: Floats, n_terms: int, original: bool
) -> tuple[Ints, Ints]:
    """The candidates in the order of their insertion, and from top to bottom each one's step."""
    if not bonds.any():
        joint = weights.joint(candidates[:n_terms])
        return np.arange(len(joint)), np.lexsort((-joint.max(axis=1), joint.argmax(axis=1)))
    merits = weights.scores["probability"] * weights.scores["saliency"]
    first = int(merits[candidates[: seriation.LOOKAHEAD + 1]].argmax())
    inserted, chain = seriation.seriate(bonds, first, n_terms, salient_half=not original)
    return inserted, np.argsort(inserted)[np.searchsorted(np.sort(inserted), chain)]


def _note_missing(terms: list[str], pairs: TermPairs, corpus: Corpus, notes: Notes) -> None:
    missing = [term for term in terms if not pairs.occurrences[term]]
    text = (
        f"Of the {counted(len(terms), 'most salient term')}, {corpus.name} lacks "
        f"{len(missing):,}: {listed(missing)}. The order says nothing about such terms."
    )
    if 2 * len(missing) > len(terms):
        notes.warn(f"{text} Give the texts with the words that the model saw, such as stems.")
    elif missing:
        notes.add(text)


def _corpus_settings(corpus: Corpus, pairs: TermPairs) -> dict[str, Any]:
    return {
        "name": corpus.name,
        "documents": pairs.documents.units,
        "tokens": pairs.successions.units,
        "windows": pairs.windows.units,
        "tokenizer": corpus.splitting,
    }
