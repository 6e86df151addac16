# SHIM
from clustergauge.tallies.topics.corpus_pass import WordPool as WordPool
from clustergauge.tallies.topics.corpus_pass import counts_of_lists as counts_of_lists
