"""Finds the documents in a table."""

from typing import Any

from clustergauge.errors import InputError, Notes


def is_table(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "shape")


def text_column_of(frame: Any, name: str | None, notes: Notes) -> list[Any]:
    """The column named, or else the one that holds the most text."""
    import narwhals as nw

    from clustergauge.data.frames import find_column

    table = nw.from_native(frame, eager_only=True)
    if name is not None:
        return list(table.get_column(find_column(frame, name)).to_list())
    columns = {column: list(table.get_column(column).to_list()) for column in table.columns}
    sizes = {column: _text_size(cells) for column, cells in columns.items()}
    if not any(sizes.values()):
        raise InputError("The table has no column of text. Give one with a document in each row.")
    longest = max(sizes, key=sizes.__getitem__)
    if len(columns) > 1:
        notes.add(
            f"Took the documents from the column {longest!r}, which holds the most text. "
            "Name another with --text-column."
        )
    return columns[longest]


def _text_size(cells: list[Any]) -> int:
    strings = sum(len(cell) for cell in cells if isinstance(cell, str))
    return strings + sum(len(str(cell)) for cell in cells if isinstance(cell, list))
