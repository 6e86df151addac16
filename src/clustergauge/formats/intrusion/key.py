"""key.json: everything needed to score a study, without its models or texts."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from clustergauge.errors import InputError
from clustergauge.formats.files import StrPath
from clustergauge.formats.intrusion import stored
from clustergauge.formats.intrusion.stored import Fields
from clustergauge.formats.text import read_text
from clustergauge.formats.topics.parts import TopicId

KEY_FILE, TASKS_FILE, QUESTIONNAIRE_FILE = "key.json", "tasks.csv", "questionnaire.html"
N_OPTIONS = {"word": 6, "topic": 4}


@dataclass(frozen=True)
class Topic:
    """`skipped` says why the topic has no word item."""

    model: str
    id: TopicId
    words: list[str]
    skipped: str | None = None


@dataclass(frozen=True)
class Item:
    """One question. `intruder` and `automatic` (the automatic rater's pick) count from 1.

    `topic` is the one under test: for a document, its largest. `option_topics` says where each
    option comes from, and `shares` how much of the document each of those topics has.
    """

    id: str
    kind: str
    model: str
    topic: TopicId
    prompt: str
    options: list[str]
    option_topics: list[TopicId]
    intruder: int
    document: int | None = None
    shares: list[float] | None = None
    automatic: int | None = None


@dataclass(frozen=True)
class Key:
    study: str
    topics: list[Topic]
    items: list[Item]
    settings: dict[str, Any]

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(topic.model for topic in self.topics))

    def as_json(self) -> str:
        """A line for each topic and item, so that people can read it too."""
        data = {"format": stored.KEY, "format_version": stored.VERSION} | asdict(self)
        fields = [f' "{name}": {_lines(value)}' for name, value in data.items()]
        return "{\n" + ",\n".join(fields) + "\n}\n"


def _lines(value: Any) -> str:
    if not isinstance(value, list):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    rows = [{name: cell for name, cell in row.items() if cell is not None} for row in value]
    return "[\n" + ",\n".join(f"  {_lines(row)}" for row in rows) + "\n ]"


def key_path(study: StrPath) -> Path:
    """`study` is the folder, or the key itself."""
    path = Path(study).expanduser()
    return path / KEY_FILE if path.is_dir() else path


def read_key(study: StrPath) -> Key:
    path = key_path(study)
    if not path.is_file():
        raise InputError(f"There is no study at {study}. Name its folder, or its {KEY_FILE}.")
    text = read_text(path, encoding="utf-8")
    data = stored.parse(text, str(path)) if text.lstrip().startswith("{") else None
    fields = stored.opened(data, str(path), stored.KEY)
    topics = [_topic(topic) for topic in fields.objects("topics")]
    items = [_item(item) for item in fields.objects("items")]
    known = {(topic.model, topic.id) for topic in topics}
    tested = [(item.model, item.topic) for item in items if item.kind == "word"]
    fields.require(len(known) == len(topics), "topics")
    fields.require(items and len({item.id.lower() for item in items}) == len(items), "items")
    fields.require(all((item.model, item.topic) in known for item in items), "topic")
    fields.require(len(set(tested)) == len(tested), "topic")
    settings = fields.get("settings", dict)
    fields.require(not any(isinstance(v, dict | list) for v in settings.values()), "settings")
    return Key(fields.get("study", str), topics, items, settings)


def _topic(fields: Fields) -> Topic:
    return Topic(
        model=fields.get("model", str),
        id=fields.get("id", int, str),
        words=fields.list_of("words", str),
        skipped=fields.get("skipped", str, None),
    )


def _item(fields: Fields) -> Item:
    kind = fields.get("kind", str)
    fields.require(kind in N_OPTIONS, "kind")
    item = Item(
        id=fields.get("id", str),
        kind=kind,
        model=fields.get("model", str),
        topic=fields.get("topic", int, str),
        prompt=fields.get("prompt", str),
        options=fields.list_of("options", str),
        option_topics=fields.list_of("option_topics", int, str),
        intruder=fields.get("intruder", int),
        document=fields.get("document", int) if kind == "topic" else None,
        shares=fields.list_of("shares", int, float) if kind == "topic" else None,
        automatic=fields.get("automatic", int, None),
    )
    size = N_OPTIONS[kind]
    fields.require(len(item.options) == len(item.option_topics) == size, "options")
    fields.require(1 <= item.intruder <= size, "intruder")
    fields.require(item.automatic is None or 1 <= item.automatic <= size, "automatic")
    if item.shares is not None:
        fields.require(len(item.shares) == size and all(0 <= s <= 1 for s in item.shares), "shares")
    return item
