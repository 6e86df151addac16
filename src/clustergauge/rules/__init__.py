"""Stopping rules: pure functions from a curve over k to a choice."""
