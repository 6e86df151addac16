"""Takes from AnnData the one matrix that is to be measured, and the table of its rows."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from clustergauge.data.options import DataOptions
from clustergauge.data.tables import ChunkedTable, as_polars
from clustergauge.errors import InputError, Notes, counted, listed, unknown_name
from clustergauge.formats.annotated import MAIN_MATRIX, AnnotatedData, obs_table

_USUAL = "X_pca"


@dataclass(frozen=True, eq=False)
class AnnotatedMatrix:
    """`values` are the features, and labels may name a column of `table`."""

    values: Any
    table: ChunkedTable
    feature_names: tuple[str, ...]


def is_anndata(X: object) -> bool:
    return isinstance(X, getattr(sys.modules.get("anndata"), "AnnData", ()))


def of_object(adata: Any) -> AnnotatedData:
    import polars as pl

    names = pl.Series(list(map(str, adata.obs_names)), dtype=pl.String)
    layers = {key: partial(adata.layers.get, key) for key in adata.layers if key is not None}
    main = {} if adata.X is None else {MAIN_MATRIX: lambda: _loaded(adata.X)}
    return AnnotatedData(
        obs_table(names, as_polars(adata.obs).get_columns(), None),
        {key: partial(adata.obsm.get, key) for key in adata.obsm},
        {**layers, **main},
        list(map(str, adata.var_names)),
    )


def _loaded(matrix: Any) -> Any:
    """An object that is backed by its file has a sparse X there still."""
    return matrix.to_memory() if hasattr(matrix, "to_memory") else matrix


def represented(
    data: AnnotatedData, options: DataOptions, notes: Notes
) -> AnnotatedMatrix | ChunkedTable:
    """Where the options name columns as the features or the text, those are in `obs`."""
    table = ChunkedTable.of(data.obs)
    if options.columns is not None or options.text is not None:
        if options.representation is not None:
            raise InputError("Give either a representation, or columns of obs, but not both.")
        return table
    name = _chosen(data, options.representation)
    values = (data.obsm[name] if name in data.obsm else data.layers[name])()
    values = values if hasattr(values, "tocsr") else np.asarray(values)
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or values.shape[0] != table.n_rows:
        raise InputError(
            f"{name} has the shape {values.shape}, and obs has {counted(table.n_rows, 'row')}. "
            "Name another representation."
        )
    width = values.shape[1]
    text = f"Used the {counted(width, 'column')} of {name}"
    if options.representation is None and (others := [n for n in _names(data) if n != name]):
        text += (
            f". Name another with --representation (representation= in Python): {listed(others)}"
        )
    notes.add(f"{text}.")
    is_named = name not in data.obsm and len(data.variables) == width
    names = data.variables if is_named else [f"{name}[{place}]" for place in range(width)]
    return AnnotatedMatrix(values, table, tuple(names))


def _names(data: AnnotatedData) -> list[str]:
    return [*data.obsm, *data.layers]


def _chosen(data: AnnotatedData, wanted: str | None) -> str:
    """By default, the principal components or else X: scanpy finds neighbours in those, and a map
    such as UMAP's distorts distances."""
    names = _names(data)
    for spelling in (_USUAL, MAIN_MATRIX) if wanted is None else (wanted, f"X_{wanted}"):
        alike = [name for name in names if name.casefold() == spelling.casefold()]
        if spelling in alike or len(alike) == 1:
            return spelling if spelling in alike else alike[0]
    if not names:
        raise InputError("The AnnData has no matrix. Name columns of its obs with --columns.")
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted is None:
        raise InputError(f"The AnnData has no X. Give --representation one of: {listed(names)}.")
    raise unknown_name("representation", wanted, names)
