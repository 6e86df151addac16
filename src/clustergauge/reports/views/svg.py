"""A chart as SVG, to set inside a page."""

import io
import re
import threading
import warnings
from typing import Any
from xml.etree import ElementTree

import matplotlib.style
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure

from clustergauge.reports.views import palette
from clustergauge.reports.views.cells import printable
from clustergauge.reports.views.document import Chart
from clustergauge.reports.views.drawing import draw, size_of
from clustergauge.reports.views.margins import fit_to_figure

_SVG_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "font.size": 9.5,
    "text.color": palette.INK,
    "axes.edgecolor": palette.GREY,
    "axes.labelcolor": palette.MUTED,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 7),
    "xtick.color": palette.GREY,
    "ytick.color": palette.GREY,
    "xtick.labelcolor": palette.INK,
    "ytick.labelcolor": palette.INK,
}
_EXCESS_DIGITS = re.compile(r"(\.\d\d)\d+")
_FONT_FAMILY = re.compile(r"font-family:[^;]*;?|(?<=px) '[^;]*")
_STYLE_IN_USE = threading.Lock()  # Matplotlib's style is shared by the whole process


def as_svg(chart: Chart, number: int) -> str:
    """Its words stay text, in the reader's own fonts. `number` keeps the ids of the charts of one
    page apart."""
    style = _SVG_STYLE | {"svg.hashsalt": str(number)}
    stream = io.BytesIO()
    with _STYLE_IN_USE, matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size_of(chart), dpi=72, frameon=False)
        canvas = FigureCanvasSVG(figure)
        ax = figure.add_subplot(facecolor="none")
        draw(chart, ax)
        ruler = RendererSVG(*figure.bbox.size, io.StringIO())  # type: ignore[no-untyped-call]
        fit_to_figure(ax, ruler)
        canvas.print_svg(stream)  # type: ignore[no-untyped-call]
    root = ElementTree.fromstring(stream.getvalue())
    _trim(root)
    root.attrib = {
        "viewBox": root.attrib["viewBox"],
        "role": "img",
        "aria-label": printable(chart.title),
    }
    return ElementTree.tostring(root, encoding="unicode")


def _trim(element: ElementTree.Element, defines: bool = False) -> None:
    """Drop what a page has no use for: namespaces, metadata, unused ids and repeated styles."""
    element.tag, element.tail = element.tag.rpartition("}")[2], None
    element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
    if not defines:
        element.attrib.pop("id", None)
    for name in element.attrib.keys() & {"x", "y", "d"}:
        element.set(name, " ".join(_EXCESS_DIGITS.sub(r"\1", element.attrib[name]).split()))
    if element.tag == "text":
        element.set("style", _FONT_FAMILY.sub("", element.get("style", "")))
    else:
        element.text = None
    element[:] = [child for child in element if not child.tag.endswith(("}metadata", "}style"))]
    for child in element:
        _trim(child, element.tag == "defs")
    styles = {child.get("style") if child.tag == "use" else None for child in element}
    if len(styles) == 1 and (shared := styles.pop()):
        element.set("style", shared)
        for child in element:
            del child.attrib["style"]
