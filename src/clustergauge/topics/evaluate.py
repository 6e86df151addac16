"""How good is this topic model?"""

from collections.abc import Iterable, Sequence
from typing import Any

from clustergauge.data.texts.tokens import Splitter
from clustergauge.errors import Notes
from clustergauge.runtime.cluster import choose_runner
from clustergauge.runtime.threads import Runner
from clustergauge.topics.plan import Plan
from clustergauge.topics.result import TopicEvaluation
from clustergauge.topics.scoring import score_model
from clustergauge.topics.sources import ModelSource, TextSource, load
from clustergauge.topics.survey import survey


def evaluate_topics(
    topics: Any = None,
    texts: Any = None,
    *,
    reference: Any = None,
    measures: str | Iterable[str] | None = None,
    top_n: int | None = None,
    vectorizer: Any = None,
    vocabulary: Any = None,
    topic_word: Any = None,
    doc_topic: Any = None,
    labels: Any = None,
    text_column: str | None = None,
    tokenizer: Splitter | None = None,
    encoding: str | None = None,
    window: int | None = None,
    counting: str = "textbook",
    baseline: bool = True,
    random_state: int = 0,
    scheduler: Any = None,
    n_jobs: int | None = None,
) -> TopicEvaluation:
    """Score each topic and the model, and flag the topics to distrust.

    Read a coherence beside `result.baseline`, which is what random words score, and read
    `result.notes` first: topic words that the texts lack spoil every score. Scores compare only
    at the same `top_n`, `window`, tokens and texts.

    topics: a list of words for each topic, best first; a topic-by-word matrix; a fitted
        scikit-learn, gensim, tomotopy or BERTopic model; or the path of a file or MALLET folder.
    texts: the modelled documents, as token lists, strings, a table, or the path of a folder or of
        a file with a document a line.
    reference: a second corpus in any of those forms, for `external_coherence`.
    measures: names or "all". By default `c_npmi`, and a few more that the input supports.
    top_n: how many top words count. None is each measure's own number.
    vectorizer: the fitted scikit-learn vectoriser, which gives the words and splits the texts.
    vocabulary: the words of a matrix's columns.
    topic_word, doc_topic: weights that go with word lists, a row for each topic or document.
    labels: instead of `topics`, each document's cluster. The clusters become the topics.
    tokenizer: "words", "whitespace", "characters", or a function from a string to its tokens.
    window: the window of `c_npmi`, `c_uci` and `c_v`, in tokens. None is each measure's own.
    counting: "gensim" reproduces gensim's numbers, which lose words repeated in a window.
    baseline: False saves a pass over the texts, and gives up the comparison with chance.
    scheduler: a Dask scheduler's address, or a client, whose workers count the texts. A Dask
        bag, series or frame of texts uses the active client unasked.
    """
    plan = Plan.of(measures, top_n, window, counting, baseline, random_state)
    model = ModelSource(topics, labels, vocabulary, topic_word, doc_topic, vectorizer)
    sources = TextSource(texts, reference, text_column, tokenizer, encoding)
    runner = choose_runner(n_jobs, scheduler, [texts, reference])
    return evaluate_models([model], sources, plan, runner, Notes())[0]


def evaluate_models(
    models: Sequence[ModelSource], texts: TextSource, plan: Plan, runner: Runner, notes: Notes
) -> list[TopicEvaluation]:
    loaded = load(models, texts, runner, notes, plan.n_words)
    measures = plan.measures(loaded)
    surveys = survey(loaded, measures, plan, runner)
    return [score_model(found, measures, plan, Notes(notes)) for found in surveys]
