"""Files to plain arrays and frames, and back."""
