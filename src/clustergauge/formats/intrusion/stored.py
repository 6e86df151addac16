"""What keys and answers share: JSON that names its format and version, read field by field.

Both must open in every later release. So a field never changes its meaning, readers ignore fields
that they don't know, and the version rises only when an older reader would misread the file.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from clustergauge.errors import InputError

VERSION = 1
KEY = "clustergauge-intrusion-key"
ANSWERS = "clustergauge-intrusion-answers"
_CONTENTS = {KEY: "the key of a study", ANSWERS: "a rater's answers"}


@dataclass(frozen=True)
class Fields:
    """A JSON object whose faults are reported as damage to the file `name`."""

    data: Mapping[str, Any]
    name: str

    def get(self, field: str, *types: type | None) -> Any:
        """The field, which has one of `types`. With None among them it may be absent."""
        value = self.data.get(field)
        self.require(_is(value, types), field)
        return value

    def list_of(self, field: str, *types: type) -> list[Any]:
        values: list[Any] = self.get(field, list)
        self.require(all(_is(value, types) for value in values), field)
        return values

    def objects(self, field: str) -> list["Fields"]:
        return [Fields(data, self.name) for data in self.list_of(field, dict)]

    def require(self, sound: object, field: str) -> None:
        if not sound:
            raise InputError(
                f"{self.name} is damaged: a field {field!r} is missing or wrong. "
                "Use the file as it was saved."
            )


def parse(text: str, name: str) -> Any:
    try:
        data = json.loads(text)
        # Half of a surrogate pair is valid JSON, but no table or terminal can hold it.
        return json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is damaged or cut short: it is not JSON ({str(error)[:100]}). "
            "Use the file as it was saved."
        ) from error


def opened(data: Any, name: str, wanted: str) -> Fields:
    """Check the format's name and version."""
    found = data.get("format") if isinstance(data, Mapping) else None
    if found != wanted:
        other = f" It holds {_CONTENTS[found]}." if found in (KEY, ANSWERS) else ""
        raise InputError(
            f"{name} is not {_CONTENTS[wanted]}.{other} Name the study's folder first, and then "
            "the files that raters saved."
        )
    fields = Fields(data, name)
    check_version(fields.get("format_version", int), name)
    return fields


def check_version(version: int, name: str) -> None:
    if version > VERSION:
        raise InputError(
            f"{name} has format version {version}, which is newer than this release reads "
            f"({VERSION}). Upgrade clustergauge."
        )
    Fields({}, name).require(version >= 1, "format_version")


def _is(value: Any, types: tuple[type | None, ...]) -> bool:
    return (None if value is None else type(value)) in types
