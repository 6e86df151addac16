# SHIM
from clustergauge.data.texts.counts import count_words as count_words
