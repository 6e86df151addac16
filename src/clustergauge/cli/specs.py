"""What an argument such as COLUMN, FILE, FILE:COLUMN or FILE:SHEET names."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from clustergauge.cli.flags import split_names
from clustergauge.data.frames.columns import is_frame, match_name
from clustergauge.data.frames.label_files import read_labels
from clustergauge.errors import InputError, Notes, unknown_name
from clustergauge.formats.files import StrPath, exists
from clustergauge.formats.tables.reading import read_table
from clustergauge.formats.tables.workbooks import has_sheet


def file_and_part(spec: str) -> tuple[str, str]:
    """The two sides of FILE:PART. Of a bare FILE or PART, the other is empty."""
    if _is_file(spec):
        return spec, ""
    file, _, part = spec.rpartition(":")
    return (file, part) if _is_file(file) else ("", spec)


def input_files(*specs: StrPath | None) -> list[str]:
    """The files that these arguments name, of which only one may be standard input."""
    files = [file_and_part(str(spec))[0] or str(spec) for spec in specs if spec is not None]
    if files.count("-") > 1:
        raise InputError("Only one file can come from standard input.")
    return files


def load_labels(
    spec: str, data: Any, *, encoding: str | None = None, notes: Notes
) -> str | NDArray[Any]:
    """The name of the column of `data` that `spec` means, or the labels in FILE or FILE:COLUMN.

    In a workbook, COLUMN may also be SHEET or SHEET!COLUMN.
    """
    names = data.columns if is_frame(data) else []
    if column := match_name(names, spec):
        return column
    file, column = file_and_part(spec)
    if file:
        sheet, _, in_sheet = column.partition("!")
        if sheet and has_sheet(file, sheet):
            return read_labels(file, data, column=in_sheet, sheet=sheet, encoding=None, notes=notes)
        return read_labels(file, data, column=column, encoding=encoding, notes=notes)
    if names:
        raise unknown_name("column or file", spec, names)
    return read_labels(spec, data, encoding=encoding, notes=notes)


def path_or_sheet(spec: str | None, notes: Notes, sheet: str | None = None) -> Any:
    """The table in FILE:SHEET, or in `sheet` of FILE. Any other path is left to its reader."""
    file, named = file_and_part(spec or "")
    if file and (named or sheet):
        return read_table(file, sheet=named or sheet, notes=notes)
    return spec


def named_labelings(specs: list[str]) -> dict[str, str]:
    """Each --labels under the shortest name that tells it apart: less the file, less its folders,
    or as typed. A lone A,B or FILE:A,B is a list. Among several, a comma belongs to the name."""
    if len(specs) == 1 and not _is_file(specs[0]):
        file, columns = file_and_part(specs[0])
        specs = [f"{file}:{name}" if file else name for name in split_names(columns) or ()]
    if repeated := [spec for spec in specs if specs.count(spec) > 1]:
        raise InputError(f"--labels {repeated[0]} is given twice. Give each labelling once.")
    parts = [file_and_part(spec) for spec in specs]
    bare = [column or Path(file).name for file, column in parts]
    with_files = [":".join(filter(None, (Path(file).name, column))) for file, column in parts]
    names = next(names for names in (bare, with_files, specs) if len(set(names)) == len(specs))
    return dict(zip(names, specs, strict=True))


def _is_file(spec: str) -> bool:
    return spec == "-" or (exists(spec) and not Path(spec).is_dir())
