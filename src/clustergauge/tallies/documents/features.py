# SHIM
from clustergauge.tallies.documents import leading_features as leading_features
