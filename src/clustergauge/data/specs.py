"""What an argument such as FILE, FILE:COLUMN or FILE:SHEET names."""

from pathlib import Path
from typing import Any

from clustergauge.errors import Notes
from clustergauge.formats.files import exists
from clustergauge.formats.readers import read_table


def file_and_part(spec: str) -> tuple[str, str]:
    """The two sides of FILE:PART. Of a bare FILE or PART, the other is empty."""
    if _is_file(spec):
        return spec, ""
    file, _, part = spec.rpartition(":")
    return (file, part) if _is_file(file) else ("", spec)


def path_or_sheet(spec: str | None, notes: Notes, sheet: str | None = None) -> Any:
    """The table in FILE:SHEET, or in `sheet` of FILE. Any other path is left to its reader."""
    file, named = file_and_part(spec or "")
    if file and (named or sheet):
        return read_table(file, sheet=named or sheet, notes=notes)
    return spec


def _is_file(spec: str) -> bool:
    return spec == "-" or (exists(spec) and not Path(spec).is_dir())
