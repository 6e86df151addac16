"""Which terms tell the topics apart?"""

from typing import Any

from clustergauge.data.options import check_count
from clustergauge.data.texts.tokens import Splitter
from clustergauge.errors import Notes
from clustergauge.reports.termite import matrix_of
from clustergauge.runtime.threads import runner_for
from clustergauge.tallies.topics.term_pairs import document_lengths
from clustergauge.topics.sources import ModelSource, TextSource, load
from clustergauge.topics.termite.arrangement import arrange
from clustergauge.topics.termite.result import Termite, result_of

MAX_TERMS = 1000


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
    tokenizer: Splitter | None = None,
    encoding: str | None = None,
    n_jobs: int | None = None,
) -> Termite:
    """Choose the terms that tell the topics apart, and order them so that they can be read.

    In `result.terms`, words that occur together are neighbours and phrases read downward. In the
    matrix of `to_html` and `plot`, a coherent topic is then a run of circles, and a scattered
    column is a topic to doubt. This is Termite (Chuang, Manning and Heer, 2012).

    topics, texts: as for `evaluate_topics`, like the keywords not listed here. Words without
        weights are weighted by rank. Without texts, terms are grouped by their main topic.
    n_terms: how many terms to choose, at most 1,000.
    original: reproduce the released Termite program, whose cut-off loses the order of phrases.
    """
    n_terms = check_count("n_terms", n_terms, 1, MAX_TERMS)
    runner, notes = runner_for(n_jobs), Notes()
    loaded = load(
        [ModelSource(topics, labels, vocabulary, topic_word, doc_topic, vectorizer)],
        TextSource(texts, None, text_column, tokenizer, encoding),
        runner,
        notes,
    )
    model, corpus = loaded.models[0], loaded.corpus
    if model.shares is None and model.doc_topic is not None:
        model = model.with_shares(document_lengths(corpus, runner) if corpus else None)
    arranged = arrange(model, corpus, n_terms, runner, notes, original=original, with_passages=True)
    settings: dict[str, Any] = {"n_terms": n_terms, "original": bool(original)}
    examples: list[list[Any]] = [[] for _ in model.ids]
    if corpus is not None and (pairs := arranged.pairs) and pairs.passages:
        examples = pairs.passages.examples
        settings["corpus"] = {
            "name": corpus.name,
            "documents": pairs.documents.units,
            "tokens": pairs.successions.units,
            "windows": pairs.windows.units,
            "tokenizer": corpus.splitting,
        }
    block = matrix_of(arranged, model, corpus, examples, n_terms)
    return result_of(arranged, model.ids, block, notes, settings)
