"""Colours that stay apart under the common kinds of colour blindness."""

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
_MARKERS = "os^DvPX"
N_STYLES = len(_COLOURS) * len(_MARKERS)


def colour(place: int | None) -> str:
    return GREY if place is None else _COLOURS[place % len(_COLOURS)]


def marker(place: int | None) -> str:
    """Shapes repeat at another period than colours, so `N_STYLES` groups all differ."""
    return "o" if place is None else _MARKERS[place % len(_MARKERS)]
