"""Draws documents, and for each a topic that it is not about."""

from collections.abc import Iterator, Mapping

import numpy as np

from clustergauge.data.texts.corpus import Corpus
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.intrusion.key import N_OPTIONS, Item
from clustergauge.measures.intrusion import SHARE_FLOOR
from clustergauge.runtime.arrays import Bools, Floats, Ints
from clustergauge.tallies.topics.model import document_topics
from clustergauge.topics.intrusion.donors import Donors

WORDS_OF_A_TOPIC = 8
_OWN = N_OPTIONS["topic"] - 1
_EXCERPT_CHARACTERS = 500
_CLEAR_SHARE = 0.05
_DOCUMENTS_TRIED = 20_000


def obstacle(donors: Donors, corpus: Corpus | None) -> str | None:
    """Why this model can have no topic items."""
    topics = donors.topics
    if topics.k <= _OWN:
        return f"they need at least {_OWN + 1} topics"
    if topics.doc_topic is None and topics.doc_labels is not None:
        return "a document has one cluster, and an item needs three topics"
    if corpus is None or (topics.doc_topic is None and topics.infer is None):
        return "they need the texts (--corpus) and each document's topics (--doc-topic)"
    return None


def draw_topic_items(
    models: Mapping[str, Donors],
    corpus: Corpus,
    wanted: int,
    rng: np.random.Generator,
    notes: Notes,
) -> list[Item]:
    """Models take turns, and no document serves twice: its own topics would recur."""
    n_documents = sum(chunk.n_documents for chunk in corpus.chunks())
    tried = rng.permutation(n_documents)[:_DOCUMENTS_TRIED]
    texts = corpus.excerpts(tried, _EXCERPT_CHARACTERS)
    tried = np.array([number for number in tried if texts[number].strip()], np.int64)
    offers = {
        name: _offers(name, donors, _shares(donors, corpus, n_documents)[tried], tried, texts, rng)
        for name, donors in models.items()
    }
    items: dict[str, Item] = {}
    for _ in range(wanted):
        for offered in offers.values():
            if item := next((item for item in offered if item.prompt not in items), None):
                items[item.prompt] = item
    for name in models:
        drawn = sum(item.model == name for item in items.values())
        if drawn < wanted:
            notes.add(
                f"Made {counted(drawn, 'topic item')}{f' for {name}' if len(models) > 1 else ''}, "
                f"not {wanted:,}: no other document has three topics and an unlike one below them."
            )
    return list(items.values())


def _shares(donors: Donors, corpus: Corpus, n_documents: int) -> Floats:
    shares = document_topics(donors.topics, corpus)
    assert shares is not None
    if len(shares) != n_documents:
        raise InputError(
            f"The model has the topics of {counted(len(shares), 'document')}, but {corpus.name} "
            f"has {n_documents:,}. Give the texts that were modelled, in the same order."
        )
    return shares


def _offers(
    name: str,
    donors: Donors,
    shares: Floats,
    numbers: Ints,
    texts: Mapping[int, str],
    rng: np.random.Generator,
) -> Iterator[Item]:
    """An item for each document that allows one, first for those with a clear third topic."""
    topics = donors.topics
    labels = [", ".join(words) for words in topics.top(WORDS_OF_A_TOPIC)]
    has_words = np.array([bool(label) for label in labels])
    own = np.argsort(-shares, axis=1, kind="stable")[:, :_OWN]
    third = np.take_along_axis(shares, own, axis=1)[:, -1]
    lowest = shares.min(axis=1)
    usable = (third > np.maximum(lowest, SHARE_FLOOR)) & has_words[own].all(axis=1)
    clear = (third >= min(_CLEAR_SHARE, 1 / topics.k)) & (third >= 2 * lowest)
    ceilings = np.maximum(np.clip(np.median(shares, axis=1), third / 10, third / 2), lowest)
    low = (shares <= ceilings[:, None]) & has_words
    likely = usable & clear if (usable & clear).any() else usable
    appeal = _appeal(own[likely], low[likely])
    for row in (*np.flatnonzero(usable & clear), *np.flatnonzero(usable & ~clear)):
        alike = np.any([donors.kin(k) for k in own[row]], axis=0)
        weights = appeal * (low[row] & ~alike)
        if not weights.any():
            continue
        intruder = rng.choice(topics.k, p=weights / weights.sum())
        options = rng.permutation([*own[row], intruder]).tolist()
        if len({labels[k] for k in options}) == len(options):
            yield Item(
                id="",
                kind="topic",
                model=name,
                topic=topics.ids[own[row, 0]],
                prompt=texts[numbers[row]],
                options=[labels[k] for k in options],
                option_topics=[topics.ids[k] for k in options],
                intruder=options.index(intruder) + 1,
                document=int(numbers[row]),
                shares=shares[row, options].tolist(),
            )


def _appeal(own: Ints, low: Bools) -> Floats:
    """Weights under which a topic intrudes about as often as it belongs, fitted by rescaling.

    With equal weights, the option that a rater has seen least would tend to be the intruder.
    """
    wanted = np.bincount(own.ravel(), minlength=low.shape[1]) / _OWN + 0.1
    allowed, appeal = low.astype(np.float32), np.ones(low.shape[1], np.float32)
    for _ in range(10):
        expected = appeal * ((1 / np.maximum(allowed @ appeal, 1e-20)) @ allowed)
        appeal *= np.clip(wanted / (expected + 0.1), 0.3, 3).astype(np.float32)
    return appeal.astype(np.float64)
