# SHIM
from dataclasses import dataclass
from typing import Any

from clustergauge.data.texts.reading import TextOptions
from clustergauge.data.topics.model import WORDS_KEPT
from clustergauge.data.topics.prepare import ModelInput, TopicData, prepare_topics

ModelSource, Loaded = ModelInput, TopicData


@dataclass(frozen=True)
class TextSource:
    texts: Any = None
    reference: Any = None
    text_column: str | None = None
    tokenizer: Any = None
    encoding: str | None = None


def load(sources: Any, texts: Any, runner: Any, notes: Any, n_words: int = WORDS_KEPT) -> TopicData:
    options = TextOptions(texts.text_column, texts.tokenizer, None, texts.encoding)
    return prepare_topics(
        sources, texts.texts, texts.reference, options, runner=runner, notes=notes, n_words=n_words
    )
