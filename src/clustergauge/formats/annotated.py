"""Reads AnnData's .h5ad, of any version, through h5py: `obs` at once, and matrices on demand.

The anndata package would load every matrix, and holds pandas to versions of its own choosing.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from clustergauge.errors import InputError, Notes
from clustergauge.formats.files import Source, StrPath, unreadable
from clustergauge.formats.tables.table import STORED_INDEX, Origin, Table, column_names
from clustergauge.runtime.extras import from_extra

if TYPE_CHECKING:
    import polars as pl

OBS_NAMES = "obs_names"
MAIN_MATRIX = "X"


@dataclass(frozen=True, eq=False)
class AnnotatedData:
    """A row of `obs` for each row of any of the matrices, each of which is read when called.
    `variables` names the columns of X and of the layers."""

    obs: Table
    obsm: Mapping[str, Callable[[], Any]]
    layers: Mapping[str, Callable[[], Any]]  # with X, if there is one
    variables: list[str]


def obs_table(names: pl.Series, columns: list[pl.Series], file: str | None) -> Table:
    import polars as pl

    header = column_names([*(column.name for column in columns), OBS_NAMES], len(columns) + 1)
    *rest, index = map(pl.Series.alias, [*columns, names], header)
    rows = None if file is None else np.arange(1, len(names) + 1)
    return Table(pl.DataFrame([index, *rest]), Origin(file, rows, aside={index.name: STORED_INDEX}))


def read_obs(source: Source, notes: Notes) -> Table:
    return read_h5ad(source, notes).obs


def read_h5ad(source: Source, notes: Notes) -> AnnotatedData:
    path = source.path
    with _opened(path) as file:
        names, *columns = _frame(file["obs"], file.get("uns", {}))
        main = {MAIN_MATRIX: partial(_matrix, path, MAIN_MATRIX)} if MAIN_MATRIX in file else {}
        obsm, layers = (
            {key: partial(_matrix, path, group, key) for key in _keys(file.get(group, {}))}
            for group in ("obsm", "layers")
        )
        variables = _frame(file["var"], {}, only_index=True)[0].cast(str).to_list()
        return AnnotatedData(obs_table(names, columns, source.name), obsm, layers | main, variables)


@contextlib.contextmanager
def _opened(path: StrPath) -> Iterator[Any]:
    import polars as pl

    h5py = from_extra("h5py", "formats", f"Reading the AnnData file {path}")
    try:
        Path(path).open("rb").close()
    except OSError as error:
        raise unreadable(path, error) from error
    try:
        with h5py.File(path, "r") as file:
            yield file
    except MemoryError as error:
        raise InputError(f"{path} has a matrix that does not fit in memory.") from error
    except (
        AttributeError,
        LookupError,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
        pl.exceptions.PolarsError,
    ) as error:
        raise InputError(
            f"{path} is damaged, packed or not AnnData ({error}). Save it with write_h5ad."
        ) from error


def _keys(element: Any) -> list[str]:
    """Before AnnData 0.7, what is now a group was an array of records."""
    return list(element.dtype.names if hasattr(element, "dtype") else element)


def _frame(element: Any, uns: Any, *, only_index: bool = False) -> list[pl.Series]:
    """The index, and then the columns."""
    if hasattr(element, "dtype"):
        names = _keys(element)
    else:
        stored = [element.attrs["_index"], *element.attrs.get("column-order", ())]
        names = [name.decode() if isinstance(name, bytes) else str(name) for name in stored]
    return [
        _column(element[name], uns.get(f"{name}_categories")).alias(name)
        for name in (names[:1] if only_index else names)
    ]


def _column(element: Any, old_categories: Any = None) -> pl.Series:
    import polars as pl

    if not hasattr(element, "dtype"):
        if "codes" in element:
            return _categorical(element["codes"], element["categories"])
        return _column(element["values"]).scatter(np.flatnonzero(element["mask"][()]), None)
    if reference := getattr(element, "attrs", {}).get("categories"):  # AnnData 0.7
        return _categorical(element, element.file[reference])
    if isinstance(element, np.ndarray) and element.dtype.kind == "i" and old_categories is not None:
        return _categorical(element, old_categories)
    cells = element[()]
    if cells.dtype.kind in "OS":
        return pl.Series([bytes(cell).decode(errors="replace") for cell in cells], dtype=pl.String)
    return pl.Series(cells, nan_to_null=True)


def _categorical(codes: Any, categories: Any) -> pl.Series:
    import polars as pl

    places = pl.Series(codes[()].astype(np.int64)).replace(-1, None)
    return _column(categories).cast(pl.String).gather(places).cast(pl.Categorical)


def _matrix(path: StrPath, name: str, key: str | None = None) -> Any:
    from scipy import sparse

    with _opened(path) as file:
        element = file[name] if key is None else file[name][key]
        if hasattr(element, "dtype"):
            return element[()]
        if "indptr" not in element:
            return np.column_stack(_frame(element, {})[1:])
        about = element.attrs
        layout = str(about.get("encoding-type") or about["h5sparse_format"])
        shape = tuple(about["shape"] if "shape" in about else about["h5sparse_shape"])
        stored = tuple(element[part][()] for part in ("data", "indices", "indptr"))
        matrix = (sparse.csr_array if "csr" in layout else sparse.csc_array)(stored, shape=shape)
        # An index out of range would otherwise reach compiled code unchecked.
        matrix.check_format(full_check=True)
        return matrix
