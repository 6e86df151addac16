"""Turns topic models into a blinded study."""

import hashlib
import json
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from clustergauge.data.options import check_count, check_name, check_seed
from clustergauge.data.texts.corpus import Corpus
from clustergauge.data.texts.tokens import Splitter
from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import exists
from clustergauge.formats.intrusion.key import N_OPTIONS, Item, Key, Topic
from clustergauge.runtime.threads import Runner, runner_for
from clustergauge.topics.intrusion import topic_items
from clustergauge.topics.intrusion.automatic import with_automatic_rater
from clustergauge.topics.intrusion.donors import Donors
from clustergauge.topics.intrusion.study import IntrusionStudy
from clustergauge.topics.intrusion.word_items import Place, draw_word_items
from clustergauge.topics.sources import ModelSource, TextSource, load

MAX_ITEMS = 2_000  # of each kind
# Consonants spell no word, and no spreadsheet takes them for a number or a date.
_LETTERS = "bcdfghjkmnpqrstvwxz"


@dataclass(frozen=True)
class Design:
    kind: str | None
    n_documents: int
    max_topics: int | None
    items_per_rater: int | None
    random_state: int

    @classmethod
    def of(
        cls, kind: Any, n_documents: Any, max_topics: Any, items_per_rater: Any, random_state: Any
    ) -> "Design":
        return cls(
            None if kind is None else check_name("kind of item", kind, [*N_OPTIONS, "both"]),
            check_count("n_documents", n_documents, 1),
            None if max_topics is None else check_count("max_topics", max_topics, 1),
            None if items_per_rater is None else check_count("items_per_rater", items_per_rater, 2),
            check_seed(random_state),
        )


def intrusion_study(
    topics: Any = None,
    texts: Any = None,
    *,
    kind: str | None = None,
    n_documents: int = 10,
    max_topics: int | None = None,
    items_per_rater: int | None = None,
    reference: Any = None,
    vectorizer: Any = None,
    vocabulary: Any = None,
    topic_word: Any = None,
    doc_topic: Any = None,
    labels: Any = None,
    text_column: str | None = None,
    tokenizer: Splitter | None = None,
    encoding: str | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> IntrusionStudy:
    """Draw the items of an intrusion study. `save(folder)` then writes its files.

    A word item is a topic's five top words and an intruder. A topic item is a document, its three
    largest topics and an intruder. People find the intruders of a model that makes sense to them.

    topics: one model, in any form that `evaluate_topics` takes, or a mapping from names to
        models. With several, `vectorizer`, `vocabulary`, `topic_word` and `doc_topic` may each be
        a mapping from the same names.
    texts: the modelled documents. Topic items show their openings, so give them as people read
        them. The automatic rater counts in them, unless there is a `reference` corpus.
    kind: "word", "topic" or "both". None makes whichever the input allows.
    n_documents: topic items for each model.
    max_topics: test only so many topics of each model, drawn at random.
    items_per_rater: the questionnaire shows each rater so many items, drawn at random.

    The other keywords are those of `evaluate_topics`.
    """
    design = Design.of(kind, n_documents, max_topics, items_per_rater, random_state)
    models = topics if _holds_models(topics) else {"model": topics}
    if len({str(name) for name in models}) < len(models):
        raise InputError("Two models have the same name. Give each its own.")

    def part(value: Any, name: Any) -> Any:
        by_name = models is topics and isinstance(value, Mapping) and set(value) <= set(models)
        return value.get(name) if by_name else value

    extras = (labels, vocabulary, topic_word, doc_topic, vectorizer)
    sources = {
        str(name): ModelSource(model, *(part(extra, name) for extra in extras))
        for name, model in models.items()
    }
    text_source = TextSource(texts, reference, text_column, tokenizer, encoding)
    return make_study(sources, text_source, design, runner_for(n_jobs), Notes())


def make_study(
    sources: Mapping[str, ModelSource],
    texts: TextSource,
    design: Design,
    runner: Runner,
    notes: Notes,
) -> IntrusionStudy:
    loaded = load(list(sources.values()), texts, runner, notes)
    models = {name: Donors(topics) for name, topics in zip(sources, loaded.models, strict=True)}
    # Seeded by the models too: the seed alone, 0 as a rule, must not give away the positions.
    secret = _digest(asdict(design), [topics.words for topics in loaded.models])
    rng = np.random.default_rng(secret)
    items: list[Item] = []
    skipped: dict[Place, str] = {}
    if design.kind != "topic":
        items, skipped = draw_word_items(models, _tested(models, design, rng, notes), rng, notes)
        if not items and design.kind:
            raise _no_items("word item", skipped.values())
    if design.kind != "word":
        items += _topic_items(models, loaded.corpus, design, rng, notes)
    if not items:
        raise _no_items("item", skipped.values())
    topics = [
        Topic(name, id, words[: topic_items.WORDS_OF_A_TOPIC], skipped.get((name, k)))
        for name, donors in models.items()
        for k, (id, words) in enumerate(zip(donors.topics.ids, donors.topics.words, strict=True))
    ]
    study, items = _blinded(items, secret)
    key = Key(study, topics, items, asdict(design))
    if counted_in := loaded.reference or loaded.corpus:
        key = with_automatic_rater(key, counted_in, runner, notes)
    return IntrusionStudy(key, list(notes))


def _tested(
    models: Mapping[str, Donors], design: Design, rng: np.random.Generator, notes: Notes
) -> list[Place]:
    places = [
        (name, int(k))
        for name, donors in models.items()
        for k in sorted(rng.permutation(donors.topics.k)[: design.max_topics])
    ]
    _check_size(len(places), "word", "Test a sample of the topics with --max-topics.")
    if len(places) < (n_topics := sum(donors.topics.k for donors in models.values())):
        notes.add(f"Drew {len(places):,} of the {n_topics:,} topics at random for word items.")
    return places


def _topic_items(
    models: Mapping[str, Donors],
    corpus: Corpus | None,
    design: Design,
    rng: np.random.Generator,
    notes: Notes,
) -> list[Item]:
    able = {}
    for name, donors in models.items():
        if reason := topic_items.obstacle(donors, corpus):
            text = f"There are no topic items{f' for {name}' if len(models) > 1 else ''}: {reason}."
            if design.kind:
                raise InputError(f"{text} For word items alone, give --kind word.")
            notes.add(text)
        else:
            able[name] = donors
    if not able or corpus is None:
        return []
    _check_size(len(able) * design.n_documents, "topic", "Lower --n-documents.")
    items = topic_items.draw_topic_items(able, corpus, design.n_documents, rng, notes)
    if not items and design.kind:
        raise InputError(
            "No topic item can be made: no document has three topics and an unlike one below them. "
            "For word items alone, give --kind word."
        )
    return items


def _blinded(items: list[Item], secret: int) -> tuple[str, list[Item]]:
    """The study's id, and the items named and ordered at random, word items first.

    The ids depend on every item, so that answers to another study match none of them.
    """
    rng = np.random.default_rng(_digest(secret, [(i.prompt, i.options) for i in items]))

    def code(length: int) -> str:
        return "".join(rng.choice(list(_LETTERS), length))

    ids: set[str] = set()
    while len(ids) < len(items):
        ids.add(code(7))
    shuffled = [items[n] for n in rng.permutation(len(items))]
    named = [replace(item, id=id) for item, id in zip(shuffled, sorted(ids), strict=True)]
    return code(10), sorted(named, key=lambda item: item.kind != "word")


def _digest(*parts: Any) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest())


def _check_size(n_items: int, kind: str, remedy: str) -> None:
    if n_items > MAX_ITEMS:
        raise InputError(f"{n_items:,} {kind} items are over the limit of {MAX_ITEMS:,}. {remedy}")


def _no_items(what: str, reasons: Iterable[str]) -> InputError:
    return InputError(
        f"No {what} can be made, since no topic has a fair intruder "
        f"({'; '.join(dict.fromkeys(reasons))}). Give at least two unlike topics of five words "
        "or more."
    )


def _holds_models(value: Any) -> bool:
    """Whether a mapping names models. One that names topics holds words, or words and weights."""
    if not isinstance(value, Mapping) or not value:
        return False
    first = next(iter(value.values()))
    if isinstance(first, str):
        return exists(first) or len(first.replace(",", " ").split()) == 1
    if isinstance(first, Mapping):
        return not all(isinstance(weight, numbers.Real) for weight in first.values())
    if isinstance(first, list | tuple) or getattr(first, "ndim", None) == 1:
        return not all(map(_is_word, first))
    return True


def _is_word(entry: Any) -> bool:
    if isinstance(entry, list | tuple) and len(entry) == 2:
        return sum(isinstance(part, str) for part in entry) == 1
    return isinstance(entry, str)
