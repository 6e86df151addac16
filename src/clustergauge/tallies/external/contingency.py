# SHIM: import from tallies.contingency
from clustergauge.tallies.contingency import Contingency, all_pairs, contingency_of, pairs_within

__all__ = ["Contingency", "all_pairs", "contingency_of", "pairs_within"]
