"""A short name for each cluster, and no two alike."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from clustergauge.data.dates import roundest_date, spelled_date
from clustergauge.explaining.profile import Profile

NOTHING_STANDS_OUT, UNNAMED = "nothing stands out", "unnamed"

_LEAST_EFFECT, _LEAST_SHARE_OF_THE_FIRST = 0.3, 0.55
_MOST_TRAITS = 3
_LARGEST_COUNT = 30


def distinct_names(options: Sequence[Sequence[str]], labels: Sequence[Any]) -> list[str]:
    """Each takes the first of its `options` that no other has, or adds its label to the last."""
    steps = [0] * len(options)
    while True:
        names = [own[step] for own, step in zip(options, steps, strict=True)]
        counts = Counter(names)
        twins = [at for at, name in enumerate(names) if counts[name] > 1]
        if not (movable := [at for at in twins if steps[at] + 1 < len(options[at])]):
            break
        for at in movable:
            steps[at] += 1
    for at in twins:
        names[at] += f" ({labels[at]})"
    return names


def names_by_terms(terms: Sequence[str], shortest: int = 3) -> list[str]:
    """Ever longer names from a cluster's or a topic's terms, the most telling first."""
    lengths = range(min(shortest, len(terms)), min(shortest + 2, len(terms)) + 1)
    return [", ".join(terms[:length]) for length in lengths if length]


def names_by_traits(profile: Profile, cluster: int) -> list[str]:
    """Ever more exact names, or none if no column sets the cluster apart. The columns that made the
    clusters are asked first."""
    traits = naming_traits(profile, cluster)
    words = [_in_words(profile, cluster, trait) for trait in traits]
    figures = [_in_figures(profile, cluster, trait) for trait in traits]
    names = [", ".join(parts[:length]) for parts in (words, figures) for length in (2, 3)]
    return list(dict.fromkeys(filter(None, names)))


def naming_traits(profile: Profile, cluster: int) -> list[int]:
    sizes, is_sure = profile.effects.size[cluster], profile.effects.is_sure[cluster]
    strong = [at for at in profile.telling(cluster) if is_sure[at] and sizes[at] >= _LEAST_EFFECT]
    strong = [at for at in strong if profile.variable(at).is_clustered] or strong
    enough = _LEAST_SHARE_OF_THE_FIRST * sizes[strong[0]] if strong else 0
    return [at for at in strong if sizes[at] >= enough][:_MOST_TRAITS]


def spelled(value: float, step: float = 0.0, digits: int = 3) -> str:
    """A number to so many `digits`, or to more if it takes them to show a difference of `step`."""
    if not math.isfinite(value) or not value:
        return f"{value:z.0f}"
    size = math.floor(math.log10(abs(value)))
    last = size - digits + 1
    if 0 < step < math.inf:
        last = max(min(last, math.floor(math.log10(step))), size - 14)
    if not -5 < size < 15:
        return f"{value:.{size - last}e}"
    text = f"{round(value, -last):z,.{max(-last, 0)}f}"
    return text.rstrip("0").removesuffix(".") if "." in text else text


def spelled_centre(profile: Profile, trait: int, value: float) -> str:
    """A median or a quartile. That of ordered answers is one of them."""
    if levels := profile.variable(trait).levels:
        return levels[min(levels, key=lambda rank: abs(rank - value))]
    centres = profile.centres[:, trait]
    span = np.fmax.reduce(centres) - np.fmin.reduce(centres)
    if (unit := profile.variable(trait).date_unit) and math.isfinite(value):
        return spelled_date(roundest_date(value - (span / 20 or math.inf), value, unit), unit)
    # Whole numbers up to a year's size read best as they are.
    is_small_count = profile.are_counts[trait] and abs(value) < 10_000
    return spelled(value, min(span / 20 or math.inf, 1 if is_small_count else math.inf))


def _in_words(profile: Profile, cluster: int, trait: int) -> str:
    variable, direction = profile.variable(trait), profile.direction(cluster, trait)
    if (category := profile.category(trait)) is not None:
        share = profile.centres[cluster, trait]
        if direction == "more":
            return f"{variable.name} {'=' if share >= 0.75 else 'often'} {category}"
        return f"{variable.name} {'not' if share <= 0.05 else 'seldom'} {category}"
    name = variable.name
    is_plural = name.endswith("s") and not name.endswith(("ss", "us", "is")) and len(name) > 3
    # Larger whole numbers are as often amounts, such as expenses.
    is_count = profile.are_counts[trait] and profile.centres[-1, trait] <= _LARGEST_COUNT
    if variable.date_unit:
        direction = {"high": "late", "low": "early"}.get(direction, direction)
    elif is_plural and is_count and not variable.levels:
        direction = {"high": "many", "low": "few"}.get(direction, direction)
    return f"{direction} {name}"


def _in_figures(profile: Profile, cluster: int, trait: int) -> str:
    if profile.category_of[trait] >= 0:
        return _in_words(profile, cluster, trait)
    median = spelled_centre(profile, trait, profile.centres[cluster, trait])
    return f"{profile.variable(trait).name} near {median}"
