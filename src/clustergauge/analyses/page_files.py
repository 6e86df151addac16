"""Where a report may be written."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from clustergauge.errors import InputError
from clustergauge.formats.writing import StrPath, refuse_overwriting, write_atomically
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
    target = Path(path)
    try:
        refuse_overwriting(target, inputs)
        if target.is_dir():
            raise InputError(
                f"{target} is a folder. Name a file, such as {target / 'report.html'}."
            )
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {target}: there is no folder {target.parent}.")
        named_as_page = target.suffix.lower() in (".html", ".htm")
        if (
            not named_as_page
            and target.exists()
            and (target.stat().st_size or not target.is_file())
        ):
            raise InputError(
                f"{target} exists, and the report would replace it. Give a name that ends in .html."
            )
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
