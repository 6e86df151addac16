# SHIM
from clustergauge.data.texts.reading import is_table as is_table
