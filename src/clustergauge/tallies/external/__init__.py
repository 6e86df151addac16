"""Clusters against classes: their table, and what is worked out from it."""
