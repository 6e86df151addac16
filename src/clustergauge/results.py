"""What every result can do: print, display, plot, and turn into a page, JSON or a frame."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar, overload

import numpy as np

from clustergauge.errors import unknown_name
from clustergauge.formats.files import StrPath
from clustergauge.runtime.arrays import Column

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import typing_extensions
    from matplotlib.axes import Axes

    # The default, which `typing` offers from Python 3.13, lets a bare `Result` mean any result.
    TableName = typing_extensions.TypeVar("TableName", bound=str, default=Any)
else:
    TableName = TypeVar("TableName", bound=str)

FORMAT_VERSION = 1

# One that is too dear to make unasked stands as the function that makes it.
Tables = Mapping[str, Mapping[str, Column] | Callable[[], Mapping[str, Column]]]


class Result(ABC, Generic[TableName]):
    """What every result shares. It prints as a report, and displays as one in a notebook.

    Attributes
    ----------
    notes : list of str
        What was done to the input, and what to bear in mind when reading the numbers.
    settings : dict
        The options that were used.
    """

    # A result is plain data. `reports` words it and draws it, going by its kind.
    _kind: ClassVar[str]
    notes: list[str]
    settings: dict[str, Any]

    @abstractmethod
    def _content(self) -> dict[str, Any]:
        """The result's own part of the JSON. NumPy values, NaN and infinity are welcome."""

    @abstractmethod
    def _tables(self) -> Tables:
        """The tables on offer as data frames, by name. The first is the default."""

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON data: NaN becomes None, and infinity "Infinity"."""
        header = {"format_version": FORMAT_VERSION, "kind": self._kind}
        footer = {"notes": self.notes, "settings": self.settings}
        return dict(strict_json(header | self._content() | footer))

    def to_pandas(self, table: TableName | None = None) -> "pd.DataFrame":
        """One of the result's tables, as a pandas frame.

        Parameters
        ----------
        table : str, optional
            Its name. By default, the main table.

        Returns
        -------
        pandas.DataFrame
        """
        import pandas as pd

        return pd.DataFrame(dict(self._table(table)))

    def to_polars(self, table: TableName | None = None) -> "pl.DataFrame":
        """One of the result's tables, as a Polars frame.

        Parameters
        ----------
        table : str, optional
            Its name. By default, the main table.

        Returns
        -------
        polars.DataFrame
        """
        import polars as pl

        columns = self._table(table).items()
        return pl.DataFrame({name: _of_one_type(column) for name, column in columns}, strict=False)

    def to_text(self, *, details: bool = False) -> str:
        """The report as it prints.

        Parameters
        ----------
        details : bool, default False
            Add the evidence that did not bear on the answer. Only `choose_k` and `choose_topics`
            hold any back.

        Returns
        -------
        str
        """
        return display().to_text(self, details)

    def to_markdown(self, *, details: bool = False) -> str:
        """The report as it prints, in Markdown with GitHub's tables.

        Parameters
        ----------
        details : bool, default False
            As for `to_text`.

        Returns
        -------
        str
        """
        return display().to_markdown(self, details)

    def to_latex(self, *, details: bool = False) -> str:
        """The report as it prints, as LaTeX to include in a document. It needs no package.

        Parameters
        ----------
        details : bool, default False
            As for `to_text`.

        Returns
        -------
        str
        """
        return display().to_latex(self, details)

    @overload
    def to_html(self, path: None = None) -> str: ...

    @overload
    def to_html(self, path: StrPath) -> None: ...

    def to_html(self, path: StrPath | None = None) -> str | None:
        """The report as one page that works offline.

        Parameters
        ----------
        path : str or path, optional
            Where to write it. A file that exists is replaced only if it is empty or its name
            ends in .html or .htm.

        Returns
        -------
        str or None
            The page's text, if no path was given.
        """
        return display().to_html(self, path)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the report's main chart.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        return display().plot(self, ax)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return display().to_notebook(self)

    def _table(self, name: str | None) -> Mapping[str, Column]:
        tables = self._tables()
        if name is not None and name not in tables:
            raise unknown_name("table", name, tables)
        table = tables[name or next(iter(tables))]
        return table() if callable(table) else table


def display() -> "_Display":
    """The one import of a higher layer. It is late, as `reports` imports every result."""
    from clustergauge.reports import display

    return display


class _Display(Protocol):
    """What `reports.display` offers, for the type checker."""

    def to_html(self, result: Result, path: StrPath | None) -> str | None: ...
    def plot(self, result: Result, ax: "Axes | None") -> "Axes": ...
    def to_text(self, result: Result, details: bool) -> str: ...
    def to_markdown(self, result: Result, details: bool) -> str: ...
    def to_latex(self, result: Result, details: bool) -> str: ...
    def to_notebook(self, result: Result) -> str: ...
    def questionnaire(self, study: Result) -> str: ...
    def difference_text(self, difference: Any) -> str: ...


def as_records(table: Mapping[str, Column]) -> list[dict[str, Any]]:
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def as_columns(records: Sequence[Mapping[str, Any]]) -> dict[str, Column]:
    return {name: [record[name] for record in records] for name in records[0]}


def strict_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [strict_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return value if value is None or isinstance(value, int | float) else str(value)


def _of_one_type(column: Column) -> Column:
    """Polars has no mixed columns, so labels of several types become text."""
    if isinstance(column, np.ndarray) and column.dtype != object:
        return column
    values = [value.item() if isinstance(value, np.generic) else value for value in column]
    types = {type(value) for value in values if value is not None}
    if types <= {int, float} or types in ({str}, {bool}, {list}):
        return values
    return [None if value is None else str(value) for value in values]
