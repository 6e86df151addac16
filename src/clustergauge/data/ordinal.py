"""Reads ordered answers, such as "Strongly agree" or "2 - Rarely", as ranks.

An answer is a word and its degree. The word is a rung of a ladder such as poor, fair, good, or
else any one word and its opposite, as in likely and unlikely. The answer's score is the product
of the two, and only the order of the scores is used.
"""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from clustergauge.data.spellings import folded_label

MOST_ANSWERS = 15
_FEWEST_LEVELS = 3


def _by_phrase(scores: Mapping[str, float]) -> dict[str, float]:
    return {phrase: score for alike, score in scores.items() for phrase in alike.split("|")}


_DEGREES = _by_phrase(
    {
        "not very|not so|not too|not that|not really": -0.6,
        "not|do not|don't|of no": -1,
        "of little|very little|very slightly": 0.2,
        "slightly|a little|a little bit|a bit|mildly|possibly": 0.3,
        "somewhat|partly|partially|tend to": 0.5,
        "fairly": 0.6,
        "moderately|a moderate amount": 0.65,
        "rather|quite|quite a bit|probably": 0.8,
        "mostly|almost|nearly": 0.9,
        "very|highly|much|a lot": 1.5,
        "strongly|very much": 1.6,
        "extremely|at all|a great deal": 2,
        "completely|totally|absolutely|entirely|fully|definitely": 2.1,
    }
)
_LADDERS: tuple[Mapping[str, float], ...] = (
    {"never": -3, "hardly ever": -2.5, "occasionally": -0.4, "sometimes": 0, "always": 3}
    | _by_phrase({"rarely|seldom|infrequently": -1, "half the time|about half the time": 0.2})
    | _by_phrase({"often|frequently": 1, "usually|most of the time": 2}),
    {
        "never": -3,
        "rarely": -2,
        "yearly": -1,
        "quarterly": 0,
        "monthly": 1,
        "weekly": 2,
        "daily": 3,
    },
    {"below average": -0.7, "fair": -0.2, "above average": 0.7, "good": 1, "great": 2}
    | _by_phrase({"terrible|awful": -2.5, "poor|bad": -1, "excellent": 2.5, "outstanding": 3})
    | _by_phrase({"average|ok|okay|acceptable|adequate|satisfactory": 0}),
    _by_phrase({"none": -3, "low": -1, "medium|med|mid|middle|moderate|average|normal": 0})
    | {"high": 1, "critical": 3},
    {"none": -3, "mild": -1, "moderate": 0, "severe": 1},
    {"small": -1, "medium": 0, "large": 1},
    _by_phrase({"worse": -1, "same|the same|about the same": 0, "better": 1}),
    _by_phrase({"difficult|hard": -1, "moderate|medium": 0, "easy": 1}),
    {"negative": -1, "positive": 1},
    {"oppose": -1, "support": 1},
)
_OPPOSITES = ("dis", "un", "in", "im")
_DEGREE = re.compile(rf"\b({'|'.join(sorted(_DEGREES, key=len, reverse=True))})\b")
_MIDDLE = re.compile(r"neutral|neither( .*)?|undecided|unsure|not sure|(\w+) or \2 not")
_NO_ANSWER = re.compile(
    r"(i )?(don't|do not) know|not applicable|does not apply|no (opinion|answer|response)"
    r"|(i )?prefer not to \w+|can't say|refused|unknown|missing|[?.-]+"
)
_NUMBERED = re.compile(r"\(?(-?\d{1,2})\b[ ).:=\u2013\u2014-]*(.*?)\)?|(.*?) ?\((-?\d{1,2})\)")


class _Scale(NamedTuple):
    """Answers with their scores. Those of columns with one `name` can be compared."""

    name: object
    scores: dict[str, float]
    has_opposites: bool = False


_BY_NUMBER = object()


def is_scale(answers: Collection[str]) -> bool:
    return bool(ranks_by_column({"": answers}))


def ranks_by_column(columns: Mapping[str, Collection[str]]) -> dict[str, dict[str, float]]:
    """For each column of ordered answers, their ranks from 1, lowest first. Replies such as
    "Don't know" have none, and numbered answers keep their numbers.

    Columns in the same words share their ranks, so an answer that nobody gave keeps its place.
    """
    scales = {name: scale for name, answers in columns.items() if (scale := _scale_of(answers))}
    steps: dict[object, set[float]] = {}
    for scale in scales.values():
        steps.setdefault(scale.name, set()).update(scale.scores.values())
    known = {name for name, scores in steps.items() if len(scores) >= _FEWEST_LEVELS}
    for scale in scales.values():
        if scale.has_opposites:
            steps[scale.name] = _mirrored(steps[scale.name])

    def ranks(scale: _Scale) -> dict[str, float]:
        in_order = sorted(scale.scores.items(), key=lambda item: item[1])
        if scale.name is _BY_NUMBER:
            return dict(in_order)
        return {answer: sorted(steps[scale.name]).index(at) + 1.0 for answer, at in in_order}

    return {name: ranks(scale) for name, scale in scales.items() if scale.name in known}


def _mirrored(scores: set[float]) -> set[float]:
    """Where one side of a scale lacks just one of the other's degrees, nobody chose that."""
    above, below = {s for s in scores if s > 0}, {-s for s in scores if s < 0}
    return scores | {-s for s in scores} if len(above ^ below) == 1 else scores


def rank_among(ranks: Mapping[str, float], answer: str) -> float | None:
    """For an answer that the column did not have, a rank between its neighbours', or its end's."""
    scale = _scale_of([*ranks, answer])
    if scale is None or answer not in scale.scores:
        return None
    if scale.name is _BY_NUMBER:
        return scale.scores[answer]
    known = sorted((scale.scores[old], rank) for old, rank in ranks.items() if old in scale.scores)
    scores, places = [score for score, _ in known], [rank for _, rank in known]
    return float(np.interp(scale.scores[answer], scores, places)) if known else None


def _scale_of(answers: Collection[str]) -> _Scale | None:
    if len(answers) > MOST_ANSWERS + 1:
        return None
    parts = {answer: _number_and_words(answer) for answer in answers}
    parts = {answer: part for answer, part in parts.items() if not _NO_ANSWER.fullmatch(part[1])}
    scale = _scale_of_words({answer: words for answer, (_, words) in parts.items() if words})
    numbers = {answer: number for answer, (number, _) in parts.items() if number is not None}
    if scale is None or not numbers:
        return scale if scale and len(scale.scores) == len(parts) else None
    # Numbers alone do not make an order: "1 - Red" and "2 - Blue" are codes.
    if len(numbers) < len(parts) or len(set(scale.scores.values())) < 2:
        return None
    rises = np.diff(
        [scale.scores[answer] for answer in sorted(scale.scores, key=numbers.__getitem__)]
    )
    return _Scale(_BY_NUMBER, numbers) if (rises >= 0).all() or (rises <= 0).all() else scale


def _number_and_words(answer: str) -> tuple[float | None, str]:
    text = folded_label(answer).replace("\u2019", "'").replace("_", " ")
    if match := _NUMBERED.fullmatch(text):
        return float(match[1] or match[4]), (match[2] or match[3] or "").lstrip("(")
    return None, text


def _scale_of_words(phrases: Mapping[str, str]) -> _Scale | None:
    middle = {answer: 0.0 for answer, phrase in phrases.items() if _MIDDLE.fullmatch(phrase)}
    graded = {a: _degree_and_word(phrase) for a, phrase in phrases.items() if a not in middle}
    if not (words := {word for _, word in graded.values()}):
        return None
    for name, rungs, has_opposites in _ladders_for(words):
        if words <= rungs.keys():
            scores = {answer: degree * rungs[word] for answer, (degree, word) in graded.items()}
            return _Scale(name, scores | middle, has_opposites)
    return None


def _degree_and_word(phrase: str) -> tuple[float, str]:
    degree = math.prod(_DEGREES[found] for found in _DEGREE.findall(phrase))
    word = " ".join(_DEGREE.sub(" ", phrase).replace("-", " ").split())
    return degree, re.sub("(?<=[ae]n)ce$", "t", word)  # "of little importance" goes with important


def _ladders_for(words: Collection[str]) -> Iterable[tuple[object, Mapping[str, float], bool]]:
    """The known ladders, and then the shortest word with its opposites. A degree may stand alone,
    as in "Not at all"."""
    for place, rungs in enumerate(_LADDERS):
        yield place, rungs, False
    root = min(filter(None, words), key=len, default="")
    opposites = {prefix + root: -1.0 for prefix in _OPPOSITES}
    yield root, {"": 1.0, root: 1.0, **opposites}, any(word in opposites for word in words)
