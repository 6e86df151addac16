"""The files of an intrusion study: its folder, its key, and the answers that raters save.

Keys and answers are JSON that names its format and version, and must open in every later release.
So a field never changes its meaning, readers ignore fields that they don't know, and the version
rises only when an older reader would misread the file.
"""

import codecs
import json
import os
import secrets
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from clustergauge.errors import InputError
from clustergauge.formats.files import StrPath
from clustergauge.formats.text import read_text
from clustergauge.formats.topics.parts import TopicId

ItemKind = Literal["word", "topic"]
N_OPTIONS: dict[ItemKind, int] = {"word": 6, "topic": 4}

KEY_FILE, TASKS_FILE, QUESTIONNAIRE_FILE = "key.json", "tasks.csv", "questionnaire.html"
STUDY_FILES = (KEY_FILE, TASKS_FILE, QUESTIONNAIRE_FILE)

_VERSION = 1
_KEY_FORMAT = "clustergauge-intrusion-key"
_ANSWERS_FORMAT = "clustergauge-intrusion-answers"
_CONTENTS = {_KEY_FORMAT: "the key of a study", _ANSWERS_FORMAT: "a rater's answers"}


@dataclass(frozen=True)
class KeyTopic:
    """A topic of a model in the study. `skipped` says why it has no word item."""

    model: str
    id: TopicId
    words: list[str]
    skipped: str | None = None


@dataclass(frozen=True)
class Item:
    """One question. `intruder` and `automatic` (the automatic rater's pick) count from 1.

    `topic` is the one under test: for a document, its largest. `option_topics` says where each
    option comes from, and `shares` how much of the document each of those topics has.
    `automatic_share` is that of all possible intruders which the rater finds, if it tried them.
    """

    id: str
    kind: ItemKind
    model: str
    topic: TopicId
    prompt: str
    options: list[str]
    option_topics: list[TopicId]
    intruder: int
    document: int | None = None
    shares: list[float] | None = None
    automatic: int | None = None
    automatic_share: float | None = None


@dataclass(frozen=True)
class Key:
    """Everything needed to score a study, without its models or texts.

    `sources` name the files and columns that it was made from. Older keys have none.
    """

    study: str
    topics: list[KeyTopic]
    items: list[Item]
    settings: dict[str, Any]
    sources: list[dict[str, str]] = field(default_factory=list)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(topic.model for topic in self.topics))

    @property
    def items_per_rater(self) -> int:
        limit = self.settings.get("items_per_rater")
        return min(limit, len(self.items)) if limit and isinstance(limit, int) else len(self.items)

    def n_items(self, kind: ItemKind, model: str | None = None) -> int:
        return sum(item.kind == kind and model in (None, item.model) for item in self.items)

    def tasks(self) -> dict[str, list[str | None]]:
        """The columns of all that a rater may see. Topic items leave the last two options empty."""
        columns: dict[str, list[str | None]] = {
            "item": [item.id for item in self.items],
            "kind": [item.kind for item in self.items],
            "prompt": [item.prompt for item in self.items],
        }
        for n in range(max(N_OPTIONS.values())):
            columns[f"option_{n + 1}"] = [
                item.options[n] if n < len(item.options) else None for item in self.items
            ]
        return columns


@dataclass(frozen=True)
class Submission:
    """The file that the questionnaire saves for a rater, which messages call `source`.

    `rater` is the name typed, if any, and `former_names` those that the rater has corrected.
    `sitting` is a random code that stays with a set of answers in one browser. `saved` is
    ISO 8601 in UTC, so it sorts as text.
    """

    source: str
    study: str
    rater: str
    former_names: list[str]
    sitting: str
    saved: str
    answers: dict[str, Any]


def check_free(folder: StrPath) -> None:
    """Call this before long work too, so that the refusal comes at once."""
    path = Path(folder).expanduser()
    if os.path.lexists(path) and not path.is_dir():
        raise InputError(f"{folder} is a file. Name a new folder for the study.")
    for name in STUDY_FILES:
        if os.path.lexists(path / name):
            raise InputError(
                f"{folder} already holds a study ({name}), and answers to it can only be scored "
                "with its key. Name another folder."
            )


def write_study(folder: StrPath, key: Key, questionnaire: str) -> None:
    """Write the study's files together or not at all, and never over another study."""
    from clustergauge.formats.tables.writing import write_table

    check_free(folder)
    path = Path(folder).expanduser().resolve()
    is_new = not os.path.lexists(path)
    draft = (path.parent if is_new else path) / f".{secrets.token_hex(6)}.part"
    try:
        draft.mkdir(parents=True)
        (draft / KEY_FILE).write_bytes(_key_as_json(key).encode())
        (draft / QUESTIONNAIRE_FILE).write_bytes(questionnaire.encode())
        write_table(tasks := draft / TASKS_FILE, key.tasks())
        # Programs read this file, and would take a byte-order mark for part of the name "item".
        tasks.write_bytes(tasks.read_bytes().removeprefix(codecs.BOM_UTF8))
        if is_new:
            draft.rename(path)  # fails if another study got there first
        else:
            _move_files(draft, path)
    except OSError as error:
        raise InputError(f"Cannot write the study to {folder}: {error.strerror}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _move_files(draft: Path, folder: Path) -> None:
    claimed = []
    try:
        for name in STUDY_FILES:
            (folder / name).touch(exist_ok=False)
            claimed.append(folder / name)
            (draft / name).replace(folder / name)
    except BaseException:
        for path in claimed:
            path.unlink(missing_ok=True)
        raise


def _key_as_json(key: Key) -> str:
    """A line for each topic and item, so that people can read it too."""
    data = {"format": _KEY_FORMAT, "format_version": _VERSION} | asdict(key)
    fields = [f' "{name}": {_json_lines(value)}' for name, value in data.items()]
    return "{\n" + ",\n".join(fields) + "\n}\n"


def _json_lines(value: Any) -> str:
    if not (isinstance(value, list) and value):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    rows = [{name: cell for name, cell in row.items() if cell is not None} for row in value]
    return "[\n" + ",\n".join(f"  {_json_lines(row)}" for row in rows) + "\n ]"


def key_path(study: StrPath) -> Path:
    """`study` is the folder, or the key itself."""
    path = Path(study).expanduser()
    return path / KEY_FILE if path.is_dir() else path


def read_key(study: StrPath) -> Key:
    path = key_path(study)
    if not path.is_file():
        raise InputError(f"There is no study at {study}. Name its folder, or its {KEY_FILE}.")
    text = read_text(path, encoding="utf-8")
    data = parse_json(text, str(path)) if text.lstrip().startswith("{") else None
    fields = _JsonObject.of_format(_KEY_FORMAT, data, str(path))
    topics = [_read_topic(topic) for topic in fields.objects("topics")]
    items = [_read_item(item) for item in fields.objects("items")]
    known = {(topic.model, topic.id) for topic in topics}
    tested = [(item.model, item.topic) for item in items if item.kind == "word"]
    fields.require(len(known) == len(topics), "topics")
    fields.require(items and len({item.id.lower() for item in items}) == len(items), "items")
    fields.require(all((item.model, item.topic) in known for item in items), "topic")
    fields.require(len(set(tested)) == len(tested), "topic")
    settings = fields.get("settings", dict)
    fields.require(not any(isinstance(v, dict | list) for v in settings.values()), "settings")
    sources = fields.list_of("sources", dict) if "sources" in fields.data else []
    fields.require(
        all("role" in s and all(isinstance(v, str) for v in s.values()) for s in sources), "sources"
    )
    return Key(fields.get("study", str), topics, items, settings, sources)


def _read_topic(fields: "_JsonObject") -> KeyTopic:
    return KeyTopic(
        model=fields.get("model", str),
        id=fields.get("id", int, str),
        words=fields.list_of("words", str),
        skipped=fields.get("skipped", str, None),
    )


def _read_item(fields: "_JsonObject") -> Item:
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
        automatic_share=fields.get("automatic_share", float, int, None),
    )
    size = N_OPTIONS[kind]
    fields.require(len(item.options) == len(item.option_topics) == size, "options")
    fields.require(1 <= item.intruder <= size, "intruder")
    fields.require(item.automatic is None or 1 <= item.automatic <= size, "automatic")
    fields.require(0 <= (item.automatic_share or 0) <= 1, "automatic_share")
    if item.shares is not None:
        fields.require(len(item.shares) == size and all(0 <= s <= 1 for s in item.shares), "shares")
    return item


def submission_header(key: Key) -> dict[str, str | int]:
    """The fields with which the questionnaire opens each file that it saves."""
    return {"format": _ANSWERS_FORMAT, "format_version": _VERSION, "study": key.study}


def as_submission(data: Any, name: str) -> Submission:
    fields = _JsonObject.of_format(_ANSWERS_FORMAT, data, name)
    submission = Submission(
        source=name,
        study=fields.get("study", str),
        rater=(fields.get("rater", str, None) or "").strip(),
        former_names=fields.list_of("former_names", str) if "former_names" in data else [],
        sitting=fields.get("sitting", str, None) or "",
        saved=fields.get("saved", str, None) or "",
        answers=fields.get("answers", dict),
    )
    fields.require(submission.rater or submission.sitting, "rater")
    return submission


def parse_json(text: str, name: str) -> Any:
    try:
        data = json.loads(text)
        # Half of a surrogate pair is valid JSON, but no table or terminal can hold it.
        return json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is damaged or cut short: it is not JSON ({str(error)[:100]}). "
            "Use the file as it was saved."
        ) from error


def check_version(version: int, name: str) -> None:
    if version > _VERSION:
        raise InputError(
            f"{name} has format version {version}, which is newer than this release reads "
            f"({_VERSION}). Upgrade clustergauge."
        )
    if version < 1:
        raise _damaged(name, "format_version")


def _damaged(name: str, field: str) -> InputError:
    return InputError(
        f"{name} is damaged: a field {field!r} is missing or wrong. Use the file as it was saved."
    )


@dataclass(frozen=True)
class _JsonObject:
    """Read field by field. Its faults are reported as damage to the file `name`."""

    data: Mapping[str, Any]
    name: str

    @classmethod
    def of_format(cls, wanted: str, data: Any, name: str) -> "_JsonObject":
        found = data.get("format") if isinstance(data, Mapping) else None
        if found != wanted:
            other = f" It holds {_CONTENTS[found]}." if found in tuple(_CONTENTS) else ""
            raise InputError(
                f"{name} is not {_CONTENTS[wanted]}.{other} Name the study's folder first, and "
                "then the files that raters saved."
            )
        fields = cls(data, name)
        check_version(fields.get("format_version", int), name)
        return fields

    def get(self, field: str, *types: type | None) -> Any:
        """The field, which has one of `types`. With None among them it may be absent."""
        value = self.data.get(field)
        self.require((None if value is None else type(value)) in types, field)
        return value

    def list_of(self, field: str, *types: type) -> list[Any]:
        values: list[Any] = self.get(field, list)
        self.require(all(type(value) in types for value in values), field)
        return values

    def objects(self, field: str) -> list["_JsonObject"]:
        return [_JsonObject(data, self.name) for data in self.list_of(field, dict)]

    def require(self, sound: object, field: str) -> None:
        if not sound:
            raise _damaged(self.name, field)
