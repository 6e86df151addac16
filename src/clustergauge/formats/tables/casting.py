"""Collects a CSV's cells, as numbers in the columns that begin with numbers and hold no others."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

# Below this, Polars spends longer on planning for a column than on its cells.
_SHORT_COLUMN_BYTES = 2**16


def cast_columns(
    scan: pl.LazyFrame, kinds: Mapping[int, type], bytes_a_column: int
) -> list[pl.Series]:
    """The columns of a scan of text, below its first row. Those with `kinds` are numbers, unless
    a cell is none after all."""
    cast = _end_to_end if bytes_a_column < _SHORT_COLUMN_BYTES else _in_passing
    return cast(scan, kinds)


def _in_passing(scan: pl.LazyFrame, kinds: Mapping[int, type]) -> list[pl.Series]:
    """Long columns are cast as they stream by, so that their text is never held."""
    import polars as pl

    wanted = []
    for index, name in enumerate(names := scan.collect_schema().names()):
        cells = pl.col(name)
        if index in kinds:
            numbers, cells = _numbers_and_rest(cells, kinds[index])
            wanted.append(numbers.alias(f"number {name}"))
        wanted.append(cells)
    read = scan.select(wanted).collect(engine="streaming").slice(1)
    return [
        _joined(read[f"number {name}"].alias(name), read[name]) if index in kinds else read[name]
        for index, name in enumerate(names)
    ]


def _end_to_end(scan: pl.LazyFrame, kinds: Mapping[int, type]) -> list[pl.Series]:
    """Short columns of a kind are cast as one long one."""
    import polars as pl

    columns = scan.collect(engine="streaming").slice(1).get_columns()
    height = len(columns[0])
    for kind in set(kinds.values()):
        alike = [index for index in kinds if kinds[index] is kind]
        stacked = pl.concat([columns[index] for index in alike], rechunk=True).to_frame().lazy()
        numbers, rest = _numbers_and_rest(pl.first(), kind)
        all_numbers, all_rest = stacked.select(numbers=numbers, rest=rest).collect().get_columns()
        words = _are_words(all_rest).to_numpy().reshape(len(alike), height)
        for place, index in enumerate(alike):
            column = all_numbers.slice(place * height, height).alias(columns[index].name)
            if words[place].any():
                column = _joined(column, all_rest.slice(place * height, height))
            columns[index] = column
    return columns


def _numbers_and_rest(cells: pl.Expr, kind: type) -> tuple[pl.Expr, pl.Expr]:
    import polars as pl

    numbers = cells.cast(kind, strict=False)
    if kind is int:  # 007 and +4917 may be codes
        numbers = pl.when(~cells.str.contains("^(?:0[0-9]|[+])")).then(numbers)
    return numbers, pl.when(numbers.is_null()).then(cells)


def _are_words(rest: pl.Series) -> pl.Series:
    return (rest != "NA").fill_null(False)


def _joined(numbers: pl.Series, rest: pl.Series) -> pl.Series:
    if not (rest.count() and _are_words(rest).any()):
        return numbers
    return rest.fill_null(numbers.cast(str)).alias(numbers.name)
