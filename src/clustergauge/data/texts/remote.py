# SHIM
from clustergauge.data.texts.reading import as_corpus

dask_corpus = as_corpus
