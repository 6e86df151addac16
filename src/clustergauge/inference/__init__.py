"""Estimates with intervals, for data too large to visit every pair of rows."""
