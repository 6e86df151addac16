"""The texts of a topic model, as a corpus of numbered tokens."""
