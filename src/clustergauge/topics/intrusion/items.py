"""Draws the items of a study: a fair intruder for a topic's words, or for a document's topics."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.topics.model import WORDS_KEPT, Topics
from clustergauge.errors import InputError, Notes, counted
from clustergauge.formats.intrusion import N_OPTIONS, Item
from clustergauge.measures.intrusion import SHARE_FLOOR
from clustergauge.runtime.arrays import Bools, Floats, Ints

WORDS_OF_A_TOPIC = 8  # that stand for it in a topic item

_INTRUDER_RANKS = 10  # an intruding word is among this many top words of its own topic
_SHARED_BY_SIMILAR_TOPICS = 3  # top words in common, beyond those that most topics have in common
_TIMES_RARER = 10  # than in its own topic

_WORD_PROMPT = "Which word does not belong with the others?"
_WORDS_SHOWN = N_OPTIONS["word"] - 1
_MOST_CANDIDATES = 200
_STEM_LETTERS = 4
_MOST_CONSPICUOUS = 0.25  # share of intruders whose recurrence could not be disguised

_TOPICS_SHOWN = N_OPTIONS["topic"] - 1
_EXCERPT_CHARACTERS = 500
_CLEAR_SHARE = 0.05
_DOCUMENTS_TRIED = 20_000

ModelTopic = tuple[str, int]  # a model's name, and a topic's position in it


class IntruderPool:
    """The top words of all topics of one model in one list, from which intruders are drawn.

    Entry n is `words[n]` of the topic `homes[n]`. `entries` finds them by word, in any case.
    """

    def __init__(self, topics: Topics) -> None:
        self.topics = topics
        lists = topics.top(_INTRUDER_RANKS)
        self.words = [word for words in lists for word in words]
        self.homes = np.repeat(np.arange(topics.k), [len(words) for words in lists])
        self.entries: dict[str, list[int]] = {}
        for entry, word in enumerate(self.words):
            self.entries.setdefault(word.casefold(), []).append(entry)
        self._first_entries = np.array([self.entries[word.casefold()][0] for word in self.words])
        self._columns = np.concatenate([columns[:_INTRUDER_RANKS] for columns in topics.columns])
        # In a small vocabulary every topic lists most words, so the weights must decide.
        size = None if topics.vocabulary is None else len(topics.vocabulary)
        self._n_own_words = WORDS_KEPT if size is None else max(size // 4, _INTRUDER_RANKS)

    def similar_topics(self, k: int) -> Bools:
        """The topics so like topic k that they cannot intrude on it. It is one of them."""
        in_common = self._same_words(self.homes == k)
        shared = np.bincount(self.homes[in_common], minlength=self.topics.k)
        usual = min(np.sort(shared)[(len(shared) - 1) // 4], _INTRUDER_RANKS // 2)
        similar: Bools = shared >= usual + _SHARED_BY_SIMILAR_TOPICS
        similar[k] = True
        return similar

    def improbable_in(self, k: int) -> Bools:
        """The entries that can fairly intrude on topic k."""
        near = self.similar_topics(k)[self.homes]
        for word in self.topics.words[k][: self._n_own_words]:
            near[self.entries.get(word.casefold(), [])] = True
        improbable = ~self._same_words(near)
        if (weights := self.topics.topic_word) is not None:
            here, at_home = weights[k, self._columns], weights[self.homes, self._columns]
            in_lower_half = (here <= np.median(weights[k])) & (here < at_home)
            improbable &= (here * _TIMES_RARER <= at_home) | in_lower_half | (self._columns < 0)
        return improbable

    def _same_words(self, entries: Bools) -> Bools:
        marked = np.zeros(len(self.words), bool)
        marked[self._first_entries[entries]] = True
        same: Bools = marked[self._first_entries]
        return same


def draw_word_items(
    pools: Mapping[str, IntruderPool],
    tested: Sequence[ModelTopic],
    rng: np.random.Generator,
    notes: Notes,
) -> tuple[list[Item], dict[ModelTopic, str]]:
    """The items, still without ids, and the reason for each topic that has none.

    A rater can see which words stand in several items, so that must not mark the intruder. Items
    with most words in common get one intruder, or it would be the word in which they differ.
    Otherwise an intruder stands elsewhere about as often as the words around it do.
    """
    shown: dict[ModelTopic, list[str]] = {}
    skipped: dict[ModelTopic, str] = {}
    for model, k in tested:
        if len(words := pools[model].topics.words[k]) < _WORDS_SHOWN:
            skipped[model, k] = f"fewer than {_WORDS_SHOWN} words"
        else:
            shown[model, k] = [word.casefold() for word in words[:_WORDS_SHOWN]]
    uses = Counter(word for words in shown.values() for word in words)
    planted: set[str] = set()
    items, conspicuous = [], 0
    waiting = _near_duplicates(shown, rng)
    while waiting:
        group = waiting.pop()
        words = [word for topic in group for word in shown[topic]]
        typical = words[rng.integers(len(words))]
        should_recur = uses[typical] > words.count(typical)
        candidates = _candidates(pools, group, rng)
        ranked = sorted(candidates, key=lambda w: (w in planted, (w in uses) != should_recur))
        intruder = next((word for word in ranked if not _resembles(word, words)), None)
        if intruder is not None:
            conspicuous += len(group) * (intruder in planted or (intruder in uses) > should_recur)
            planted.add(intruder)
            entries = candidates[intruder]
            items += [_word_item(model, pools[model], k, entries[model], rng) for model, k in group]
        elif len(group) > 1:
            waiting += [group[::2], group[1::2]]
        else:
            skipped[group[0]] = "no top word of an unlike topic is improbable in it"
    if conspicuous > _MOST_CONSPICUOUS * len(items):
        notes.warn(
            f"For want of other words, the intruder recurs in {counted(conspicuous, 'item')}, "
            f"which an attentive rater could notice. Give at least {_INTRUDER_RANKS} words for "
            "each topic."
        )
    return items, skipped


def _near_duplicates(
    shown: Mapping[ModelTopic, list[str]], rng: np.random.Generator
) -> list[list[ModelTopic]]:
    """Each topic joins the group of one with which it shares most of the words shown.

    Within one model that takes four words, since three may be stop words that all topics have.
    """
    topics = list(shown)
    holders: dict[str, list[int]] = defaultdict(list)
    groups: list[list[ModelTopic]] = []
    group_of: list[list[ModelTopic]] = []
    for number, position in enumerate(rng.permutation(len(topics))):
        topic = topics[position]
        overlaps = Counter(other for word in shown[topic] for other in holders[word])
        group: list[ModelTopic] = []
        for other, shared in overlaps.most_common(3):
            is_new_model = all(model != topic[0] for model, _ in group_of[other])
            if shared >= (3 if is_new_model else 4):
                group = group_of[other]
                break
        else:
            groups.append(group)
        group.append(topic)
        group_of.append(group)
        for word in shown[topic]:
            holders[word].append(number)
    return groups


def _candidates(
    pools: Mapping[str, IntruderPool], group: list[ModelTopic], rng: np.random.Generator
) -> dict[str, dict[str, int]]:
    """In random order, words improbable in the whole group, with their entry in each model."""
    masks: dict[str, Bools] = {}
    for model, k in group:
        masks[model] = pools[model].improbable_in(k) & masks.get(model, True)
    first = group[0][0]
    found: dict[str, dict[str, int]] = {}
    for drawn in rng.permutation(np.flatnonzero(masks[first])):
        word = pools[first].words[drawn].casefold()
        entries = {
            model: next((n for n in pools[model].entries.get(word, ()) if mask[n]), -1)
            for model, mask in masks.items()
        }
        if min(entries.values()) >= 0:
            found[word] = entries
            if len(found) == _MOST_CANDIDATES:
                break
    return found


def _resembles(candidate: str, words: list[str]) -> bool:
    """Whether it is another form of one of the words, or shares a part of a phrase with one."""
    parts = {part for word in words for part in re.split(r"[\s_]+", word)}
    return any(
        one == other or min(len(one), len(other)) >= _STEM_LETTERS
        for one in re.split(r"[\s_]+", candidate)
        for other in parts
        if one.startswith(other) or other.startswith(one)
    )


def _word_item(
    model: str, pool: IntruderPool, k: int, entry: int, rng: np.random.Generator
) -> Item:
    ids = pool.topics.ids
    words = [*pool.topics.words[k][:_WORDS_SHOWN], pool.words[entry]]
    homes = [ids[k]] * _WORDS_SHOWN + [ids[pool.homes[entry]]]
    order = rng.permutation(len(words)).tolist()
    return Item(
        id="",
        kind="word",
        model=model,
        topic=ids[k],
        prompt=_WORD_PROMPT,
        options=[words[n] for n in order],
        option_topics=[homes[n] for n in order],
        intruder=order.index(_WORDS_SHOWN) + 1,
    )


def why_no_topic_items(topics: Topics, corpus: Corpus | None) -> str | None:
    if topics.k <= _TOPICS_SHOWN:
        return f"they need at least {_TOPICS_SHOWN + 1} topics"
    if topics.doc_topic is None and topics.doc_labels is not None:
        return "a document has one cluster, and an item needs three topics"
    if corpus is None or (topics.doc_topic is None and topics.infer is None):
        return "they need the texts (--corpus) and each document's topics (--doc-topic)"
    return None


def draw_topic_items(
    pools: Mapping[str, IntruderPool],
    corpus: Corpus,
    wanted: int,
    rng: np.random.Generator,
    notes: Notes,
) -> list[Item]:
    """Models take turns, and no document serves twice: its own topics would recur."""
    n_documents = corpus.count_documents()
    tried = rng.permutation(n_documents)[:_DOCUMENTS_TRIED]
    texts = corpus.excerpts(tried, _EXCERPT_CHARACTERS)
    tried = np.array([number for number in tried if texts[number].strip()], np.int64)
    supplies = []
    for model, pool in pools.items():
        shares = _document_shares(pool.topics, corpus, n_documents)[tried]
        supplies.append(_possible_topic_items(model, pool, shares, tried, texts, rng))
    items: dict[str, Item] = {}
    for _ in range(wanted):
        for supply in supplies:
            if item := next((item for item in supply if item.prompt not in items), None):
                items[item.prompt] = item
    for model in pools:
        drawn = sum(item.model == model for item in items.values())
        if drawn < wanted:
            notes.add(
                f"Made {counted(drawn, 'topic item')}{f' for {model}' if len(pools) > 1 else ''}, "
                f"not {wanted:,}: no other document has three topics and an unlike one below them."
            )
    return list(items.values())


def _document_shares(topics: Topics, corpus: Corpus, n_documents: int) -> Floats:
    shares = topics.document_topics(corpus)
    assert shares is not None
    if len(shares) != n_documents:
        raise InputError(
            f"The model has the topics of {counted(len(shares), 'document')}, but {corpus.name} "
            f"has {n_documents:,}. Give the texts that were modelled, in the same order."
        )
    return shares


def _possible_topic_items(
    model: str,
    pool: IntruderPool,
    shares: Floats,
    documents: Ints,
    texts: Mapping[int, str],
    rng: np.random.Generator,
) -> Iterator[Item]:
    """An item for each document that allows one, first for those with a clear third topic."""
    topics = pool.topics
    labels = [", ".join(words) for words in topics.top(WORDS_OF_A_TOPIC)]
    has_words = np.array([bool(label) for label in labels])
    largest = np.argsort(-shares, axis=1, kind="stable")[:, :_TOPICS_SHOWN]
    third = np.take_along_axis(shares, largest, axis=1)[:, -1]
    lowest = shares.min(axis=1)
    usable = (third > np.maximum(lowest, SHARE_FLOOR)) & has_words[largest].all(axis=1)
    clear = (third >= min(_CLEAR_SHARE, 1 / topics.k)) & (third >= 2 * lowest)
    ceilings = np.maximum(np.clip(np.median(shares, axis=1), third / 10, third / 2), lowest)
    improbable = (shares <= ceilings[:, None]) & has_words
    preferred = usable & clear if (usable & clear).any() else usable
    balancing = _balancing_weights(largest[preferred], improbable[preferred])
    for row in (*np.flatnonzero(usable & clear), *np.flatnonzero(usable & ~clear)):
        similar = np.any([pool.similar_topics(k) for k in largest[row]], axis=0)
        weights = balancing * (improbable[row] & ~similar)
        if not weights.any():
            continue
        intruder = rng.choice(topics.k, p=weights / weights.sum())
        options = rng.permutation([*largest[row], intruder]).tolist()
        if len({labels[k] for k in options}) == len(options):
            yield Item(
                id="",
                kind="topic",
                model=model,
                topic=topics.ids[largest[row, 0]],
                prompt=texts[documents[row]],
                options=[labels[k] for k in options],
                option_topics=[topics.ids[k] for k in options],
                intruder=options.index(intruder) + 1,
                document=int(documents[row]),
                shares=shares[row, options].tolist(),
            )


def _balancing_weights(largest: Ints, improbable: Bools) -> Floats:
    """Weights under which a topic intrudes about as often as it belongs, by iterative scaling.

    With equal weights, the option that a rater has seen least would tend to be the intruder.
    """
    k = improbable.shape[1]
    wanted = np.bincount(largest.ravel(), minlength=k) / _TOPICS_SHOWN + 0.1
    allowed, weights = improbable.astype(np.float32), np.ones(k, np.float32)
    for _ in range(10):
        expected = weights * ((1 / np.maximum(allowed @ weights, 1e-20)) @ allowed)
        weights *= np.clip(wanted / (expected + 0.1), 0.3, 3).astype(np.float32)
    return weights.astype(np.float64)
