"""Short formulas over tallies, a file per family, each declared once in the catalog."""
