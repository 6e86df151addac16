"""The scores of one clustering in words, and what they are about."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from clustergauge.data.subject import Subject
from clustergauge.errors import counted, listed
from clustergauge.reports.views.cells import percent
from clustergauge.scoring.chance import is_beyond
from clustergauge.scoring.evaluation import Evaluation
from clustergauge.scoring.noise_hints import AS_SINGLETONS
from clustergauge.scoring.remarks import FAIR_SILHOUETTE, POOR_SILHOUETTE

# The silhouette's bands are Kaufman and Rousseeuw's (1990). Both scales are rules of thumb.
_SEPARATION = (
    (0.7, "are well separated"),
    (FAIR_SILHOUETTE, "are fairly well separated"),
    (POOR_SILHOUETTE, "are only weakly separated"),
    (-math.inf, "touch, overlap or are not round"),
)
_BY_CHANCE = "hardly better than chance"
_AGREEMENT = (
    (0.9, "closely"),
    (0.65, "fairly well"),
    (0.3, "in part"),
    (0.05, "little"),
    (-math.inf, _BY_CHANCE),
)


def opening(result: Evaluation) -> str:
    n, k, coverage = result.n, result.k, result.coverage
    noise = f", with {percent(1 - coverage).text} of the rows as noise" if coverage < 1 else ""
    rows = counted(round(n), "row") if n % 1 == 0 and n >= k else f"Rows of total weight {n:,.6g}"
    return f"{rows} in {counted(k, 'cluster')}{noise}."


def findings(result: Evaluation, groups: str = "clusters") -> str:
    """One sentence, or none."""
    found = [
        word(result)
        for name, word in (("silhouette", _separation), ("adjusted_rand", _agreement))
        if name in result.measures and result.measures[name].defined
    ]
    return f"The {groups} {' and '.join(found)}." if found else ""


def caveats(result: Evaluation) -> Iterator[str]:
    if (chance := _chance(result)) is not None:
        low = "The silhouette is low, but by" if is_beyond(result["silhouette"], chance) else "By"
        yield f"{low} chance, k-means reaches {_number(chance)} on such data without clusters."
    if result._hints.rand_as_singletons is not None:
        yield (
            f"These scores count the noise rows as one group (adjusted Rand "
            f"{result['adjusted_rand']:.2f}); to score them apart, pass {AS_SINGLETONS}."
        )
    if (name := result._hints.unmarked) is not None:
        yield f"But cluster {name} looks like noise, which would lower the scores: see the notes."


def titled(title: str, subject: Subject) -> str:
    """Such as "Clustering scores: cluster in iris.csv, against species"."""
    what = " in ".join(filter(None, (subject.labels, subject.data)))
    against = subject.truth and f"against {subject.truth}"
    return ": ".join(filter(None, (title, ", ".join(filter(None, (what, against))))))


def measured_on(settings: Mapping[str, Any]) -> str:
    """The columns behind the distances, if they have names."""
    if not (columns := settings["columns"]) or not settings["metric"]:
        return ""
    return f"Distances are {settings['metric']}, on {listed(columns, 8)}."


def how_well(index: float) -> str:
    """Such as "in part", for the adjusted Rand index or a measure on its scale."""
    return _band(_AGREEMENT, index)


def agreement_in_words(index: float, groups: str = "classes") -> str:
    """Such as "agree in part with the true classes"."""
    truth, how = f"the true {groups}", how_well(index)
    if index >= 1:
        return f"match {truth} exactly"
    return f"agree with {truth} {how}" if how == _BY_CHANCE else f"agree {how} with {truth}"


def two_places(index: float) -> str:
    """1 means identical, so nothing less may round to it."""
    return "over 0.99" if 0.995 <= index < 1 else f"{round(index, 2) + 0.0:.2f}"


def _separation(result: Evaluation) -> str:
    value, chance = result["silhouette"], _chance(result)
    if chance is None:
        return f"{_band(_SEPARATION, value)} (silhouette {value:.2f})"
    if is_beyond(value, chance):
        return f"stand out from chance (silhouette {_number(value)})"
    return f"{_band(_SEPARATION, value)} (silhouette {_number(value)}, not clearly above chance)"


def _agreement(result: Evaluation) -> str:
    apart = result._hints.rand_as_singletons
    value = result["adjusted_rand"] if apart is None else apart
    proviso = "" if apart is None else " if each noise row stands alone"
    return f"{agreement_in_words(value)}{proviso} (adjusted Rand {two_places(value)})"


def _chance(result: Evaluation) -> float | None:
    """Only a low silhouette above 0 needs it."""
    is_low = "silhouette" in result.measures and 0 < result["silhouette"] < POOR_SILHOUETTE
    return result._rows.chance_silhouette if is_low else None


def _band(bands: tuple[tuple[float, str], ...], value: float) -> str:
    return next(text for least, text in bands if value >= least)


def _number(value: float) -> str:
    return f"{value:.3f}" if abs(value) < 0.05 else f"{value:.2f}"
