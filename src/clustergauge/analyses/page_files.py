"""Where a report may be written."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from clustergauge.errors import InputError
from clustergauge.formats.paths import StrPath
from clustergauge.formats.writing import check_output, write_atomically
from clustergauge.views.document import Document

if TYPE_CHECKING:
    pass


def write_page(document: Document, path: StrPath) -> None:
    from clustergauge.views.page import as_page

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
