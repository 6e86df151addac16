"""A study that is ready to be saved and sent out."""

import math
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from clustergauge.errors import counted
from clustergauge.formats.files import StrPath
from clustergauge.formats.intrusion import stored
from clustergauge.formats.intrusion.folder import task_columns, write_study
from clustergauge.formats.intrusion.key import (
    KEY_FILE,
    N_OPTIONS,
    QUESTIONNAIRE_FILE,
    TASKS_FILE,
    Key,
)
from clustergauge.reports.views.charts import Intervals
from clustergauge.reports.views.document import Block, Document, Paragraph, Table
from clustergauge.results import Result, as_records
from clustergauge.runtime.arrays import AnyArray, Column
from clustergauge.topics.intrusion.gathering import Responses
from clustergauge.topics.intrusion.marking import Marks, Outcome

_SECONDS = {"word": 10, "topic": 30}  # a guess, for the time that raters are told
_LONG_MINUTES = 20


class IntrusionStudy(Result):
    """The items of a study. Printing it, its JSON and `tasks` give no intruder away.

    `tasks` is the table that raters get, and `key` has each item's model, topic and `intruder`
    (the option's number). `skipped` lists the topics with no fair intruder.
    """

    _kind: ClassVar[str] = "intrusion-study"

    def __init__(self, key: Key, notes: list[str]) -> None:
        self._key, self._folder = key, ""
        self.id, self.notes, self.settings = key.study, notes, key.settings
        self.tasks = _arrays(task_columns(key))
        fields = ("kind", "model", "topic", "document", "intruder")
        self.key = _arrays(
            {"item": [item.id for item in key.items]}
            | {name: [getattr(item, name) for item in key.items] for name in fields}
        )
        skipped = [topic for topic in key.topics if topic.skipped]
        self.skipped = _arrays(
            {
                "model": [topic.model for topic in skipped],
                "topic": [topic.id for topic in skipped],
                "words": [" ".join(topic.words) for topic in skipped],
                "reason": [topic.skipped for topic in skipped],
            }
        )
        if self._minutes > _LONG_MINUTES:
            notes.append(
                "That is long for one sitting. --items-per-rater shares the items out at random."
            )
        if all(self._count(kind) for kind in N_OPTIONS):
            notes.append(
                "Topic items show the words that word items ask about. The questionnaire closes "
                f"the word items first. With {TASKS_FILE}, do the same or use different raters."
            )

    def save(self, folder: StrPath) -> None:
        """Write questionnaire.html and tasks.csv, for raters, and key.json, which stays with you.

        The folder is made if need be. One that already holds a study is refused.
        """
        from clustergauge.reports.views.questionnaire.page import Question, as_questionnaire

        page = as_questionnaire(
            [Question(item.id, item.kind, item.prompt, item.options) for item in self._key.items],
            header={"format": stored.ANSWERS, "format_version": stored.VERSION, "study": self.id},
            quotas=self._quotas,
            minutes=self._minutes,
        )
        write_study(folder, self._key, page)
        self._folder = str(folder)

    def _count(self, kind: str, model: str | None = None) -> int:
        return sum(i.kind == kind and model in (None, i.model) for i in self._key.items)

    @property
    def _quotas(self) -> dict[str, int]:
        """How many items of each kind one rater gets."""
        words, topics = self._count("word"), self._count("topic")
        total = min(self.settings["items_per_rater"] or math.inf, words + topics)
        of_topics = round(total * topics / (words + topics))
        of_topics = min(max(of_topics, bool(topics)), total - bool(words))
        return {"word": int(total - of_topics), "topic": int(of_topics)}

    @property
    def _minutes(self) -> int:
        return math.ceil(sum(_SECONDS[kind] * n for kind, n in self._quotas.items()) / 60)

    @property
    def _first_reading(self) -> dict[str, Outcome]:
        marks = Marks(self._key, Responses.automatic(self._key), automatic=True)
        readings = {model: marks.outcome("model_precision", model) for model in self._key.models}
        return readings if marks.responses.names else {}

    def _document(self) -> Document:
        items = [counted(n, f"{kind} item") for kind in N_OPTIONS if (n := self._count(kind))]
        verdict = (
            f"The study has {' and '.join(items)}. A rater needs about "
            f"{counted(self._minutes, 'minute')}."
        )
        return Document(
            f"Intrusion study {self.id}", verdict, list(self._blocks()), self.notes, self.settings
        )

    def _blocks(self) -> Iterator[Block]:
        models, readings = self._key.models, self._first_reading
        columns: dict[str, Column] = {"model": models}
        columns |= {f"{kind} items": [self._count(kind, m) for m in models] for kind in N_OPTIONS}
        caption = ""
        if readings:
            values = [reading.value for reading in readings.values()]
            columns["automatic precision"] = values
            caption = (
                "Automatic: the share of intruding words found by lowest mean NPMI, not by people. "
                "Guessing finds 1 in 6."
            )
            yield Intervals(
                title="A first reading, by the automatic rater",
                caption=caption,
                x_label="Automatic precision",
                labels=models,
                values=values,
                low=[np.nan if r.low is None else r.low for r in readings.values()],
                high=[np.nan if r.high is None else r.high for r in readings.values()],
                levels={"guessing": 1 / N_OPTIONS["word"]},
                span=(0, 1),
            )
        yield Table("Items", columns, caption)
        if len(self.skipped["topic"]):
            shown = {n: c for n, c in self.skipped.items() if n != "model" or len(models) > 1}
            yield Table("Topics with no fair intruder", shown, max_rows=None)
        if self._folder:
            folder = Path(self._folder)
            yield Paragraph(
                f"Send raters {folder / QUESTIONNAIRE_FILE}, or give {folder / TASKS_FILE} to a "
                f"crowd platform. Keep {folder / KEY_FILE} to yourself. Then run: clustergauge "
                f"intrusion score {shlex.quote(self._folder)} ANSWERS..."
            )

    def _content(self) -> dict[str, Any]:
        readings = self._first_reading
        models = {
            model: {f"{kind}_items": self._count(kind, model) for kind in N_OPTIONS}
            | ({"automatic_precision": readings[model].to_dict()} if readings else {})
            for model in self._key.models
        }
        return {
            "study": self.id,
            "models": models,
            "skipped": as_records(self.skipped),
        }

    def _tables(self) -> Mapping[str, Mapping[str, Column]]:
        return {"tasks": self.tasks, "key": self.key, "skipped": self.skipped}


def _arrays(columns: Mapping[str, list[Any]]) -> dict[str, AnyArray]:
    return {name: np.array(cells, object) for name, cells in columns.items()}
