"""Writes a value for each row beside the data's own ids."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from clustergauge.data.frames.columns import is_frame
from clustergauge.data.frames.ids import POSITION, own_ids
from clustergauge.formats.files import StrPath
from clustergauge.formats.tables.writing import write_table


def save_rows(
    path: StrPath, table: Any, columns: Mapping[str, Any], inputs: Iterable[StrPath]
) -> None:
    """`table` is the data as read. Rows of anything but a frame are numbered from 0."""
    n_rows = len(next(iter(columns.values())))
    ids = own_ids(table).to_dict() if is_frame(table) else {POSITION: np.arange(n_rows)}
    write_table(path, {**ids, **columns}, inputs)
