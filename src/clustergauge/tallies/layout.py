# SHIM: patch tallies.blocks
import sys

from clustergauge.tallies import blocks

sys.modules[__name__] = blocks
