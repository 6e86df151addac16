# SHIM
import sys

from clustergauge.tallies import documents

document_distances = documents.document_distances
sys.modules[__name__] = documents
