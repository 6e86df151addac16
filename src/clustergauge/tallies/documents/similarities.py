# SHIM
from clustergauge.tallies.documents import RowSimilarities as RowSimilarities
from clustergauge.tallies.documents import SimilaritySums as SimilaritySums
from clustergauge.tallies.documents import row_similarities as row_similarities
