# SHIM: import from tallies.concordance
from clustergauge.tallies.concordance import MOST_ROWS

__all__ = ["MOST_ROWS"]
