"""Which files and columns a page about topics is about, for a reader who was only sent the page."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from clustergauge.errors import listed
from clustergauge.reports.views.document import Paragraph
from clustergauge.topics.sources import Source

_ROLES = {
    "topics": "Topics",
    "labels": "Clusters",
    "topic_word": "Words' weights",
    "doc_topic": "Documents' topics",
    "vocabulary": "Vocabulary",
    "texts": "Texts",
    "reference": "Reference texts",
    "truth": "True classes",
    "held_out": "Held-out texts",
    "answers": "Answers",
}
_MOST_NAMED = 8


def titled(title: str, sources: Sequence[Source]) -> str:
    """With the name of the texts' file, or else of the topics'."""
    files = _file_names(sources)
    for role in ("texts", "topics", "labels"):
        if names := [files[s["file"]] for s in sources if s["role"] == role and "file" in s]:
            return f"{title}: {listed(dict.fromkeys(names), 3)}"
    return title


def subject(sources: Sequence[Source]) -> list[Paragraph]:
    files, sentences = _file_names(sources), []
    for role, heading in _ROLES.items():
        places = [_place(source, files) for source in sources if source["role"] == role]
        if places:
            more = f" and {len(places) - _MOST_NAMED:,} more" * (len(places) > _MOST_NAMED)
            sentences.append(f"{heading}: {', '.join(places[:_MOST_NAMED])}{more}.")
    return [Paragraph(" ".join(sentences))] if sentences else []


def _place(source: Source, files: dict[str, str]) -> str:
    parts = [f"the column “{source['column']}”"] if "column" in source else []
    parts += [files[source["file"]]] if "file" in source else []
    place, model = " of ".join(parts), source.get("model", "")
    return place if model in place else f"{place} (model {model})"


def _file_names(sources: Sequence[Source]) -> dict[str, str]:
    """The sender's folders mean nothing to a reader, unless they tell two files apart."""
    names = {s["file"]: PurePath(s["file"]).name or s["file"] for s in sources if "file" in s}
    uses = Counter(names.values())
    return {path: name if uses[name] == 1 else path for path, name in names.items()}
