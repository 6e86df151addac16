# SHIM
from clustergauge.data.options import StopWords as StopWords
