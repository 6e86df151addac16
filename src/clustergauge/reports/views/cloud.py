"""Lays out a word cloud. Only boxes are placed here; the reader's browser sets the letters."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from clustergauge.reports.views.lettering import em_width, shortened

WIDTH, HEIGHT = 320, 180
_LARGEST, _SMALLEST = 40.0, 10.5
_FILLED = 0.5

_TURNS = np.arange(1200)
# Places from the centre outwards, evenly spread by the golden angle.
_SPIRAL = (np.sqrt(_TURNS / 1200) * 0.62 * np.exp(2.39996j * _TURNS)).view(float).reshape(-1, 2)
_PLACES = (_SPIRAL + 0.5) * (WIDTH, HEIGHT)


@dataclass(frozen=True)
class PlacedWord:
    """`x` and `y` give the word's centre, and `weight` is a share of the heaviest word's."""

    text: str
    x: float
    y: float
    size: float
    width: float
    weight: float


def lay_out(words: Mapping[str, float]) -> list[PlacedWord]:
    """Heavy words go first, nearest the centre. The cloud ends at the first that has no room."""
    ranked = sorted((item for item in words.items() if item[1] > 0), key=lambda item: -item[1])
    if not ranked:
        return []
    texts = [shortened(word, 14) for word, _ in ranked]
    weights = np.array([weight for _, weight in ranked]) / ranked[0][1]
    ems = np.array([max(em_width(text), 0.3) for text in texts])
    roots = np.sqrt(weights)
    roomy = np.sqrt(_FILLED * WIDTH * HEIGHT / (1.15 * ems * weights).sum())
    sizes = np.maximum(roots * min(_LARGEST, roomy, 0.9 * WIDTH / (ems * roots).max()), _SMALLEST)
    placed: list[PlacedWord] = []
    boxes = np.empty((0, 4))
    for text, weight, em, size in zip(texts, weights, ems, sizes, strict=True):
        half = np.array([em * size / 2 + 2.5, 0.56 * size])
        places = _PLACES[((half <= _PLACES) & (_PLACES + half <= (WIDTH, HEIGHT))).all(axis=1)]
        across = np.abs(places[:, :1] - boxes[:, 0]) < boxes[:, 2] + half[0]
        down = np.abs(places[:, 1:] - boxes[:, 1]) < boxes[:, 3] + half[1]
        free = places[~(across & down).any(axis=1)]
        if not len(free):
            break
        boxes = np.vstack([boxes, [*free[0], *half]])
        placed.append(PlacedWord(text, free[0, 0], free[0, 1], size, em * size, weight))
    return placed
