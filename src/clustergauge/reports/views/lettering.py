"""Users' words in charts: how wide they are, how they are set, and where they find room."""

import functools
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.reports.views import palette
from clustergauge.reports.views.cells import printable
from clustergauge.reports.views.charts import Scatter
from clustergauge.runtime.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LABEL_EM = 12  # the room for a name on an axis

# Widths in em of a typical sans-serif face.
_WIDTHS = {
    **dict.fromkeys("iljI.,:;!|'` ", 0.26),
    **dict.fromkeys("ftr()[]/\\-", 0.34),
    **dict.fromkeys("mwMW%@\u0436\u0448\u0449\u044e\u0444\u044b\u043c", 0.82),
}

_WORD = re.compile(r"[^\W_]+(?:\.\d+)?")

_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1), (1, -1), (-1, 1)])
_GAPS = (3.5, 14, 26)  # in points, as are all boxes here
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center_baseline", "size": 8}


def em_width(text: str) -> float:
    """An estimate, since the face is the reader's."""
    return sum(map(_em_width, text))


def shortened(text: str, em: float) -> str:
    """Fit to a width by cutting the middle, as names often differ only at the end."""
    text = printable(text)
    cut = _middle_to_cut(text, em)
    return f"{text[: cut.start]}\u2026{text[cut.stop :]}" if cut else text


def told_apart(names: Iterable[str], em: float) -> list[str]:
    """Fit the names of one chart to a width, and keep the places where they differ."""
    texts = [printable(name) for name in names]
    labels = {text: shortened(text, em) for text in texts}
    forks = {text: _forks(text, labels) for text in labels if labels[text] != text}
    if any(places.intersection(_middle_to_cut(text, em)) for text, places in forks.items()):
        labels |= {text: _around(text, places, em) for text, places in forks.items()}
    # Names can differ in more places than there is room for.
    uses, seen = Counter(labels.values()), Counter[str]()
    for text, label in labels.items():
        if uses[label] > 1:
            seen[label] += 1
            labels[text] = f"{label} ({seen[label]})"
    return [labels[text] for text in texts]


def _middle_to_cut(text: str, em: float) -> range:
    if em_width(text) <= em:
        return range(0)
    kept = max(2, int(len(text) * (em - 1) / em_width(text)))
    tail = max(1, kept // 3)
    return range(kept - tail, len(text) - tail)


def _forks(text: str, others: Iterable[str]) -> set[int]:
    """Where `text` first departs from each of the others."""
    # Names are not paths, so they are rightly compared letter by letter.
    shared = (commonprefix([text, other]) for other in others if other != text)  # noqa: RUF071
    return {min(len(prefix), len(text) - 1) for prefix in shared}


def _around(text: str, forks: set[int], em: float) -> str:
    """Keep the letters at `forks`, then the rest of their words, then the opening."""
    words = [range(*word.span()) for word in _WORD.finditer(text)]
    near = [n for word in words if forks.intersection(word) for n in word]
    near.sort(key=lambda n: min(abs(n - fork) for fork in forks))
    kept, label = set(), "\u2026"
    for place in dict.fromkeys([*sorted(forks), *near, *range(len(text))]):
        kept.add(place)
        runs = itertools.groupby(range(len(text)), kept.__contains__)
        wider = "".join("".join(text[n] for n in run) if keep else "\u2026" for keep, run in runs)
        if em_width(wider) > em:
            break
        label = wider
    return label


def literal(texts: Iterable[str]) -> dict[str, Any]:
    """Matplotlib's keywords for text that is no formula, in fonts that have its letters."""
    import matplotlib as mpl

    keywords: dict[str, Any] = {"parse_math": False, "usetex": False}
    if mpl.rcParams["svg.fonttype"] != "none":
        letters = {letter for text in texts for letter in text if ord(letter) > 0x24F}
        if extra := sorted({family for letter in letters if (family := _family_with(letter))}):
            keywords["fontfamily"] = [*mpl.rcParams["font.family"], *extra]
    return keywords


def name_groups(chart: Scatter, ax: "Axes", extent: Floats) -> None:
    """Each group is named where it lies, the largest first, as far as there is room."""
    named = [group for group in chart.groups if group.name and group.colour is not None]
    everywhere = np.concatenate([np.column_stack([g.x, g.y]) for g in chart.groups])
    scale = 1 / (max(np.ptp(everywhere, axis=0) / extent) or 1)
    taken = np.empty((0, 4))
    named.sort(key=lambda group: -len(group.x))
    for group, text in zip(named, told_apart((group.name for group in named), 8), strict=True):
        points = np.column_stack([group.x, group.y])
        # The median of a ring or an arc lies outside it, so the name goes on the nearest point.
        centre = points[np.square(points - np.median(points, axis=0)).sum(axis=1).argmin()]
        box = np.append(centre * scale, _half_sides(text) + 1)
        if not _overlaps(box, taken):
            taken = np.vstack([taken, box])
            plate = {"boxstyle": "round,pad=0.12", "fc": "white", "lw": 0, "alpha": 0.8}
            ax.text(centre[0], centre[1], text, bbox=plate, zorder=4, **_CENTRED, **literal([text]))


def name_points(chart: Scatter, ax: "Axes", extent: Floats) -> None:
    """Each label takes the nearest free place, with a line if that is not beside its point.

    The last group chooses first, and a label with no room is left out.
    """
    groups = reversed(chart.groups)
    named = [row for g in groups for row in zip(g.x, g.y, g.labels, strict=False)]
    if not named:
        return
    ax.autoscale_view()
    places = ax.transLimits.transform([row[:2] for row in named]) * extent
    taken = np.column_stack([places, np.full_like(places, 2.5)])
    texts = told_apart((label for _, _, label in named), 9)
    for (x, y, _), text, place in zip(named, texts, places, strict=True):
        half = _half_sides(text)
        for gap, side in itertools.product(_GAPS[: 1 if len(named) > 40 else None], _SIDES):
            offset = side * (half + gap)
            box = np.append(place + offset, half)
            inside = (box[:2] > half).all() and (box[:2] + half < extent + 4).all()
            if inside and not _overlaps(box, taken):
                taken = np.vstack([taken, box])
                line = {"arrowstyle": "-", "color": palette.GREY, "lw": 0.6, "shrinkA": 0}
                style = _CENTRED | literal([text])
                style["arrowprops"] = line if gap > _GAPS[0] else None
                ax.annotate(text, (x, y), tuple(offset), textcoords="offset points", **style)
                break


def _half_sides(text: str) -> Floats:
    return np.array([em_width(text) * 4.2 + 1, 4.5])


def _overlaps(box: Floats, others: Floats) -> bool:
    """A box is a centre and half of each side."""
    return bool((np.abs(others[:, :2] - box[:2]) < others[:, 2:] + box[2:]).all(axis=1).any())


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
