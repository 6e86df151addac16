"""Shows any result: as text, in a notebook, as a page or as a plot.

Results reach the reports through this module alone. It imports each report and view only when
it is used, since Rich, Jinja and Matplotlib are slow to load.
"""

import importlib
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from clustergauge.errors import InputError
from clustergauge.formats.files import StrPath, check_output, write_atomically
from clustergauge.reports.views import markup
from clustergauge.reports.views.document import Chart, Document, Embedded, for_page
from clustergauge.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The module that has `describe` for each kind of result.
_REPORTS = {
    "assign": "assignment",
    "explain": "explanation",
    "score": "evaluation",
    "cover": "cover",
    "compare": "comparison",
    "tree": "trees",
    "graph": "graphs",
    "runs": "runs",
    "agree": "agreement",
    "choose-k": "choice",
    "stop": "stopping",
    "topics": "topics",
    "compare-topics": "topic_comparison",
    "choose-topics": "topic_choice",
    "termite": "termite",
    "intrusion-study": "intrusion_study",
    "intrusion": "intrusion",
}


def describe(result: Result) -> Document:
    """What the result says about itself, once for every view."""
    document: Document = _report(_REPORTS[result._kind]).describe(result)
    return document


def to_text(result: Result, details: bool) -> str:
    from clustergauge.reports.views.text import as_text

    return as_text(describe(result), details=details)


def to_markdown(result: Result, details: bool) -> str:
    return markup.as_markdown(describe(result), details=details)


def to_latex(result: Result, details: bool) -> str:
    return markup.as_latex(describe(result), details=details)


def to_notebook(result: Result) -> str:
    from clustergauge.reports.views.text import as_fragment

    return as_fragment(describe(result))


def to_html(result: Result, path: StrPath | None) -> str | None:
    from clustergauge.reports.views.page import as_page

    if path is None:
        return as_page(describe(result))
    write_page(describe(result), path)
    return None


def plot(result: Result, ax: "Axes | None") -> "Axes":
    from clustergauge.reports.views import drawing

    document = describe(result)
    for block in for_page([*document.plot_blocks, *document.blocks, *document.details]):
        if isinstance(block, Chart) or (isinstance(block, Embedded) and block.draw):
            return drawing.plot(block, ax)
    raise InputError("This result has no defined value to plot. Print it to see why.")


def questionnaire(study: Result) -> str:
    """The page that the raters of an intrusion study fill in."""
    page: str = _report("intrusion_study").questionnaire(study)
    return page


def difference_text(difference: Any) -> str:
    text: str = _report("differences").as_sentence(difference)
    return text


def write_page(document: Document, path: StrPath) -> None:
    from clustergauge.reports.views.page import as_page

    path = Path(path).expanduser()
    check_page_path(path)
    write_atomically(path, as_page(document))


def check_page_path(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """A page replaces only a page, which also spares the files read beside an input."""
    check_output(path, inputs)
    target = Path(path)
    is_page = target.suffix.lower() in (".html", ".htm")
    if not is_page and target.exists() and (target.stat().st_size or not target.is_file()):
        raise InputError(
            f"{target} exists, and the report would replace it. Give a name that ends in .html."
        )


def _report(name: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{name}")
