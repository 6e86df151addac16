"""A short name for each topic, made as those of clusters are."""

from collections import Counter

from clustergauge.data.embeddings.spelling import is_number
from clustergauge.data.topics.model import TopicId, Topics
from clustergauge.explaining.names import UNNAMED, distinct_names, names_by_terms
from clustergauge.explaining.phrases import stem_of

_WORDS_TRIED = 10


def topic_names(topics: Topics) -> dict[TopicId, str]:
    lists = topics.top(_WORDS_TRIED)
    uses = Counter(word for words in lists for word in words)
    options = [names_by_terms(_telling(words, uses)) or [UNNAMED] for words in lists]
    return dict(zip(topics.ids, distinct_names(options, topics.ids), strict=True))


def _telling(words: list[str], uses: Counter[str]) -> list[str]:
    """A word's rank counts double if two topics list it, and so on. No stem stands twice."""
    costs = [(is_number(word), (rank + 2) * uses[word]) for rank, word in enumerate(words)]
    chosen, used = [], set[str]()
    for _, word in sorted(zip(costs, words, strict=True), key=lambda pair: pair[0]):
        stems = set(map(stem_of, word.replace("_", " ").split()))
        if not stems & used:
            chosen.append(word)
            used |= stems
    return chosen
