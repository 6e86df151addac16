"""Texts as one `Corpus` of numbered tokens, for documents and topics alike."""
