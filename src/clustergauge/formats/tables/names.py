# SHIM: use formats.tables.table
from clustergauge.formats.tables.table import column_names as column_names
from clustergauge.formats.tables.table import is_pattern as is_pattern
