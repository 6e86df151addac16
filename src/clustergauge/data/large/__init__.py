"""Data that stays in files, or on a cluster's workers, and is met a chunk at a time."""
