"""Colours that stay apart under the common kinds of colour blindness."""

from typing import Any

INK = "#1c2530"
MUTED = "#5b6673"
LINE = "#dfe3e8"
GREY = "#a9b1ba"
ACCENT = "#0072b2"
WARNING = "#d55e00"

# Okabe and Ito's set without its yellow and black, then four of Paul Tol's muted set.
_COLOURS = (
    *(ACCENT, WARNING, "#009e73", "#e69f00", "#cc79a7", "#56b4e9"),
    *("#332288", "#882255", "#999933", "#117733"),
)
# With the sizes at which they look equally heavy.
_MARKERS = (("o", 1.0), ("s", 0.9), ("^", 1.25), ("D", 0.85), ("v", 1.25), ("P", 1.3), ("X", 1.3))
_GLYPHS = "\u25cf\u25a0\u25b2\u25c6\u25bc\u271a\u2716"  # the markers, as text
_LOW, _HIGH = (110, 175, 222), (243, 155, 85)  # light enough for dark text
N_STYLES = len(_COLOURS) * len(_MARKERS)


def colour(place: int | None) -> str:
    return GREY if place is None else _COLOURS[place % len(_COLOURS)]


def marker(place: int | None, size: float) -> dict[str, Any]:
    """Shapes repeat at another period than colours, so `N_STYLES` groups all differ."""
    shape, scale = _MARKERS[(place or 0) % len(_MARKERS)]
    return {"marker": shape, "markersize": size * scale, "markeredgewidth": 0}


def glyph(place: int | None) -> str:
    return _GLYPHS[(place or 0) % len(_GLYPHS)]


def diverging(shade: float) -> str:
    """Blue at -1, white at 0 and orange at 1."""
    channels = (round(255 + abs(shade) * (end - 255)) for end in (_LOW, _HIGH)[shade > 0])
    return "#{:02x}{:02x}{:02x}".format(*channels)
