# SHIM: use formats.readers, which returns a Table
from typing import Any

from clustergauge.formats import readers
from clustergauge.formats.readers import is_data_file as is_data_file
from clustergauge.formats.tables.reading import bare


def read_data(*arguments: Any, **keywords: Any) -> Any:
    return bare(readers.read_data(*arguments, **keywords))
