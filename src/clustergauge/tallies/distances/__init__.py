"""Distances between two blocks of rows, a tile at a time, for every metric."""
