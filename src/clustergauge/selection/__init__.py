"""How many clusters are there? `search` has the steps of the one search, in order."""
