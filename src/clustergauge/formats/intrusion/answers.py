"""The file that the questionnaire saves for a rater."""

from dataclasses import dataclass
from typing import Any

from clustergauge.formats.intrusion import stored


@dataclass(frozen=True)
class Submission:
    """`sitting` is a random code that stays with one rater's answers in one browser.

    `rater` is the name typed, if any. `saved` is ISO 8601 in UTC, so it sorts as text.
    """

    source: str
    study: str
    rater: str
    sitting: str
    saved: str
    answers: dict[str, Any]


def as_submission(data: Any, name: str) -> Submission:
    fields = stored.opened(data, name, stored.ANSWERS)
    submission = Submission(
        source=name,
        study=fields.get("study", str),
        rater=(fields.get("rater", str, None) or "").strip(),
        sitting=fields.get("sitting", str, None) or "",
        saved=fields.get("saved", str, None) or "",
        answers=fields.get("answers", dict),
    )
    fields.require(submission.rater or submission.sitting, "rater")
    return submission
