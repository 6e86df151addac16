"""The files and labellings that a command's arguments name, and the files that it writes."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from clustergauge.cli.flags import split_names
from clustergauge.data.ids import POSITION
from clustergauge.data.specs import file_and_part, is_file
from clustergauge.errors import InputError
from clustergauge.formats.files import StrPath
from clustergauge.formats.tables.writing import write_table
from clustergauge.runtime.arrays import AnyArray, Ints


def input_files(*specs: StrPath | None) -> list[str]:
    """The files that these arguments name, of which only one may be standard input."""
    files = [file_and_part(str(spec))[0] or str(spec) for spec in specs if spec is not None]
    if files.count("-") > 1:
        raise InputError("Only one file can come from standard input.")
    return files


def named_labelings(specs: list[str]) -> dict[str, str]:
    """Each --labels under the shortest name that tells it apart: less the file, less its folders,
    or as typed. A lone A,B or FILE:A,B is a list. Among several, a comma belongs to the name."""
    if len(specs) == 1 and not is_file(specs[0]):
        file, columns = file_and_part(specs[0])
        specs = [f"{file}:{name}" if file else name for name in split_names(columns) or ()]
    if repeated := [spec for spec in specs if specs.count(spec) > 1]:
        raise InputError(f"--labels {repeated[0]} is given twice. Give each labelling once.")
    parts = [file_and_part(spec) for spec in specs]
    bare = [column or Path(file).name for file, column in parts]
    with_files = [":".join(filter(None, (Path(file).name, column))) for file, column in parts]
    names = next(names for names in (bare, with_files, specs) if len(set(names)) == len(specs))
    return dict(zip(names, specs, strict=True))


def named_runs(flags: list[str], taken: Iterable[str]) -> dict[str, dict[str, str]]:
    """Each --runs NAME=A,B as its method's labellings. The names `taken` are --labels'."""
    methods: dict[str, dict[str, str]] = {}
    for flag in flags:
        name, _, runs = map(str.strip, flag.partition("="))
        if not name or not split_names(runs):
            raise InputError(f"--runs {flag} needs a name and its runs, as in kmeans=km1,km2,km3.")
        if name in (*methods, *taken):
            raise InputError(f"Two methods are named {name}. Give each a name of its own.")
        listed = split_names(runs) or []
        each_has_a_file = all(file_and_part(spec)[0] for spec in listed)
        methods[name] = named_labelings(listed if each_has_a_file else [runs])
    return methods


def save_rows(
    path: StrPath, ids: Mapping[str, Any], columns: Mapping[str, Any], inputs: Iterable[StrPath]
) -> None:
    """Write a value for each row beside the data's `ids`. Without any, rows are numbered from 0."""
    n_rows = len(next(iter(columns.values())))
    write_table(path, {**(ids or {POSITION: np.arange(n_rows)}), **columns}, inputs)


def label_cells(labels: AnyArray, left_out: Ints) -> Any:
    """The labels, with none for a row that was left out, so that it cannot pass for noise."""
    import polars as pl

    if labels.dtype != object:
        return pl.Series(labels).scatter(left_out, None)
    cells = labels.copy()
    cells[left_out] = None
    return cells
