"""Estimates from samples, and intervals for scores and for their differences."""
