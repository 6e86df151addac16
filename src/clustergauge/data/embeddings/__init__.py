"""Vectors for texts and words from pretrained models, which need the extra `embeddings`."""
