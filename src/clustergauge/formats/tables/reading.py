# SHIM: use formats.readers, which returns a Table
from typing import Any

from clustergauge.formats import readers
from clustergauge.formats.tables.origin import remember_origin
from clustergauge.formats.tables.table import Table


def bare(read: Any) -> Any:
    if not isinstance(read, Table):
        return read
    remember_origin(read.frame, read.origin)
    return read.frame


def read_table(*arguments: Any, **keywords: Any) -> Any:
    return bare(readers.read_table(*arguments, **keywords))
