"""Users' words in charts: how wide they are, and how Matplotlib sets them as they stand."""

import functools
import unicodedata
from collections.abc import Iterable
from typing import Any

from clustergauge.reports.views.cells import printable

LABEL_EM = 12  # the room for a name on an axis

# Widths in em of a typical sans-serif face.
_WIDTHS = {
    **dict.fromkeys("iljI.,:;!|'` ", 0.26),
    **dict.fromkeys("ftr()[]/\\-", 0.34),
    **dict.fromkeys("mwMW%@\u0436\u0448\u0449\u044e\u0444\u044b\u043c", 0.82),
}


def em_width(text: str) -> float:
    """An estimate, since the face is the reader's."""
    return sum(map(_em_width, text))


def shortened(text: str, em: float) -> str:
    """Fit to a width by cutting the middle, as names often differ only at the end."""
    text = printable(text)
    if em_width(text) <= em:
        return text
    kept = max(2, int(len(text) * (em - 1) / em_width(text)))
    tail = max(1, kept // 3)
    return f"{text[: kept - tail]}\u2026{text[-tail:]}"


def literal(texts: Iterable[str]) -> dict[str, Any]:
    """Matplotlib's keywords for text that is no formula, in fonts that have its letters."""
    import matplotlib as mpl

    keywords: dict[str, Any] = {"parse_math": False, "usetex": False}
    if mpl.rcParams["svg.fonttype"] != "none":
        letters = {letter for text in texts for letter in text if ord(letter) > 0x24F}
        if extra := sorted({family for letter in letters if (family := _family_with(letter))}):
            keywords["fontfamily"] = [*mpl.rcParams["font.family"], *extra]
    return keywords


def _em_width(letter: str) -> float:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        return 0.0
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return _WIDTHS.get(letter, 0.68 if letter.isupper() else 0.55)


@functools.cache
def _family_with(letter: str) -> str | None:
    from matplotlib.font_manager import fontManager, get_font

    upright = (font for font in fontManager.ttflist if font.style == "normal")
    for font in sorted(upright, key=lambda f: (f.name != "DejaVu Sans", "Sans" not in f.name)):
        try:
            if "Last Resort" not in font.name and get_font(font.fname).get_char_index(ord(letter)):
                return font.name
        except (OSError, RuntimeError):  # removed since Matplotlib listed it
            continue
    return None
