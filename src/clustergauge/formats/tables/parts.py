"""Finds the parts of a Parquet folder or a Delta table, in the order in which their writers read
them."""

import contextlib
import os
import re
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from clustergauge.errors import InputError, Notes, listed
from clustergauge.formats.files import exists
from clustergauge.formats.tables.parquet import PARQUET_SUFFIXES, Part, Parts, holds_parquet
from clustergauge.runtime.extras import from_extra
from clustergauge.runtime.threads import Runner

_DELTA_LOG = "_delta_log"
# These keep replaced and deleted rows in their files too, and only their logs say which.
_UNREAD_TABLES = {"metadata/*.metadata.json": "an Iceberg table", ".hoodie": "a Hudi table"}
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"
_BY_DASK = re.compile(r"part\.[0-9]+\.parquet")
_NUMBER = re.compile("([0-9]+)")


def open_parts(path: Path, notes: Notes, runner: Runner) -> Parts | None:
    """None if this is neither Parquet nor a folder of it."""
    if exists(path / _DELTA_LOG):
        return _open_delta(path)
    found = _files_at(path)
    if not (files := _parquet_among(found)):
        return None
    if not path.is_dir():
        return Parts.of_files({path: {}}, notes, runner)
    for pattern, kind in _UNREAD_TABLES.items():
        if any(path.glob(pattern)):
            raise InputError(f"{path} is {kind}. That format is not read. Export it as Parquet.")
    if len(files) < len(found):
        others = sorted(set(found) - set(files))
        notes.add(f"Passed over what is not Parquet in {path}: {listed(others, 3)}.")
    files = _in_order(files, notes)
    return Parts.of_files(dict(zip(files, _keys(files, path), strict=True)), notes, runner)


def parquet_files(path: Path) -> list[Path]:
    """The file itself, or a folder's Parquet files; else none."""
    return _parquet_among(_files_at(path))


def _files_at(path: Path) -> list[Path]:
    """The file itself, or those in and below a folder. Spark keeps drafts in such as _temporary."""
    if not exists(path):
        return []
    found = [path]
    for folder, below, names in os.walk(path):
        below[:] = [name for name in below if name[0] not in "._" or "=" in name]
        found += map(Path(folder).joinpath, (name for name in names if name[0] not in "._"))
    return [file for file in found if file.is_file()]


def _parquet_among(found: list[Path]) -> list[Path]:
    if len(files := list(filter(_is_parquet, found))) == len(found):
        return files
    # A part that has lost its opening is still known by the company it keeps, and is reported.
    patterns = {_NUMBER.sub("0", file.name) for file in files}
    damaged = (file for file in set(found) - set(files) if _NUMBER.sub("0", file.name) in patterns)
    return files + [file for file in damaged if file.stat().st_size]


def _is_parquet(file: Path) -> bool:
    """Hive and Athena give their parts no suffix."""
    if file.suffix.lower() in PARQUET_SUFFIXES:
        return True
    with contextlib.suppress(OSError), file.open("rb") as stream:
        return holds_parquet(stream.read(200))
    return False


def _in_order(files: list[Path], notes: Notes) -> list[Path]:
    """pandas and Polars sort paths as text, and Dask by their numbers. Dask's own files go its
    way, and so do other names that differ just in a counter; their folders go as text."""
    as_text = sorted(files, key=Path.as_posix)
    if all(_BY_DASK.fullmatch(file.name) for file in files):
        ordered = sorted(as_text, key=lambda file: _by_numbers(file.as_posix()))
    elif len({_NUMBER.sub("0", file.name) for file in files}) == 1:
        ordered = sorted(as_text, key=lambda f: (f"{f.parent.as_posix()}/", _by_numbers(f.name)))
    else:
        return as_text
    if moved := [pair for pair in zip(ordered, as_text, strict=True) if pair[0] != pair[1]]:
        notes.add(
            f"Read {moved[0][0]} before {moved[0][1]}, as Dask does. pandas and Polars read them "
            "the other way round, which matters for labels from outside that have no ids."
        )
    return ordered


def _by_numbers(name: str) -> list[Any]:
    return [int(piece) if at % 2 else piece for at, piece in enumerate(_NUMBER.split(name))]


def _keys(files: list[Path], root: Path) -> list[dict[str, Any]]:
    """Folders below the root that are named like cluster=3 give a column."""
    import polars as pl

    def named_by(file: Path) -> dict[str, str]:
        folders = (folder.partition("=") for folder in file.parts[len(root.parts) : -1])
        return {unquote(key): unquote(cell) for key, sign, cell in folders if sign}

    found = list(map(named_by, files))
    typed: list[dict[str, Any]] = [{} for _ in files]
    for key in dict.fromkeys(key for own in found for key in own):
        text = pl.Series([own.get(key) for own in found], dtype=pl.String).replace(_NO_KEY, None)
        numbers = (text.cast(dtype, strict=False) for dtype in (pl.Int64, pl.Float64))
        cells = next((n for n in numbers if n.count() == text.count()), text)
        # As numbers, 01 and 1 would be one.
        for own, cell in zip(
            typed, cells if cells.n_unique() == text.n_unique() else text, strict=True
        ):
            own[key] = cell
    return typed


def _open_delta(path: Path) -> Parts:
    """Its log says which files, and which rows of them, make the table now."""
    library = from_extra("deltalake", "formats", f"Reading the Delta table {path}")
    folder = os.fspath(path.absolute())
    try:
        version = library.DeltaTable(folder).version()
        part = Part.of(str(path), partial(_scan_delta, folder, version), {})
    except library.exceptions.DeltaError as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"The Delta table {path} cannot be read ({reason}). Export it as Parquet."
        ) from error
    return Parts([part], part.dtypes, {})


def _scan_delta(folder: str, version: int) -> Any:
    import polars as pl

    return pl.scan_delta(folder, version=version)
