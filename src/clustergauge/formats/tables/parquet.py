"""Reads a Parquet file whole, or opens it, or a folder of them, without reading its rows."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import Source, exists
from clustergauge.formats.tables.layout import Cells
from clustergauge.formats.tables.table import column_names

if TYPE_CHECKING:
    import polars as pl

_SUFFIXES = (".parquet", ".pq")


def holds_parquet(content: bytes) -> bool:
    """A file that is cut short lacks its closing mark, but text has no zero bytes."""
    return content.startswith(b"PAR1") and (content.endswith(b"PAR1") or b"\0" in content[:200])


def read_parquet(source: Source, notes: Notes) -> Cells:
    import polars as pl

    try:
        frame = pl.read_parquet(io.BytesIO(source.content))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{source.name} is a damaged Parquet file. Save it again.") from error
    frame.columns = column_names(frame.columns, frame.width)
    return Cells(frame, layout=None, decimal_mark=None)


def parquet_files(path: object) -> list[Path]:
    """The file itself, or a folder's Parquet files in the order of their numbers; else none."""
    if not isinstance(path, str | os.PathLike) or not exists(path):
        return []
    root = Path(path)
    found = [root] if root.is_file() else _visible_below(root)
    files = [file for file in found if file.suffix.lower() in _SUFFIXES and file.is_file()]
    # Dask writes part.2 and part.10, so shorter names go first.
    return sorted(files, key=lambda file: [(len(part), part) for part in file.parts])


def _visible_below(root: Path) -> list[Path]:
    """Spark and Delta keep drafts and logs in folders such as _temporary and _delta_log."""
    return [
        file
        for file in root.rglob("[!._]*")
        if not any(part[0] in "._" and "=" not in part for part in file.relative_to(root).parts)
    ]


def scan_parquet(files: list[Path]) -> pl.LazyFrame:
    """Folders named like cluster=3 give a column."""
    import polars as pl

    try:
        paths = [file.absolute() for file in files]
        scan = pl.scan_parquet(paths, glob=False, hive_partitioning=len(files) > 1)
        scan.collect_schema()
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"{files[0]} is a damaged Parquet file. Save it again.") from error
    return scan


def collect(scan: pl.LazyFrame) -> pl.DataFrame:
    import polars as pl

    try:
        return scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"The Parquet data cannot be read ({reason}). Check that no file is damaged, and "
            "that all have the same columns."
        ) from error
