"""How many clusters: from data, or from a criterion's curve over k."""
