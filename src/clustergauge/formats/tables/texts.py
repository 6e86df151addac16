# SHIM: use formats.readers, which returns a Table
from typing import Any

from clustergauge.formats import readers
from clustergauge.formats.readers import is_table_file as is_table_file
from clustergauge.formats.tables.reading import bare


def read_texts(*arguments: Any) -> Any:
    return bare(readers.read_texts(*arguments))
