"""The questionnaire as one HTML page. It is handed only what a rater may see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from string import Template

from clustergauge.reports.views.cells import printable
from clustergauge.reports.views.page import json_for_script


@dataclass(frozen=True)
class Question:
    id: str
    kind: str
    prompt: str
    options: Sequence[str]


def as_questionnaire(
    questions: Sequence[Question],
    *,
    header: Mapping[str, str | int],
    quotas: Mapping[str, int],
    minutes: int,
) -> str:
    """`header` opens each saved file. `quotas` says how many items of each kind a rater gets."""
    items = [
        {
            "id": question.id,
            "kind": question.kind,
            "prompt": printable(question.prompt),
            "options": [printable(option) for option in question.options],
        }
        for question in questions
    ]
    data = {"header": header, "quotas": quotas, "minutes": minutes, "items": items}
    return Template(_asset("html")).substitute(
        style=_asset("css"), script=_asset("js"), data=json_for_script(data)
    )


def _asset(suffix: str) -> str:
    return (resources.files(__package__) / f"questionnaire.{suffix}").read_text("utf-8")
