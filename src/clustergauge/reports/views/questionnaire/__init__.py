"""The page on which a rater answers an intrusion study."""
