"""Documents as unit vectors or a similarity graph, for CLUTO's criteria and methods."""
