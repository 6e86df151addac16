"""Who the clusters are, the model that keeps them, and where new rows fall."""
