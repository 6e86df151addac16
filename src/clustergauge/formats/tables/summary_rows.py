# SHIM: use formats.tables.digests
from clustergauge.formats.tables.digests import LAST_ROWS as LAST_ROWS
