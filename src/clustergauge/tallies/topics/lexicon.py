# SHIM
from clustergauge.data.texts.corpus import Corpus

spellings_in = Corpus.spellings
